"""Putting a measured load on a daemon through Mosquitto."""

import asyncio
import gc
import itertools
import random
import signal
import subprocess
import time

import msgspec

from misheard.daemon.broker import parse_broker
from misheard.daemon.bus import connect
from tests.brokers import wait_for
from tests.daemon.scenarios import publish
from tests.daemon.traffic import messages
from tests.daemons import cpu_seconds

sources = (f"run{number}" for number in itertools.count())  # so that ids never repeat


class Heard(msgspec.Struct):
    id: str
    evidence: list[str]


def drain(broker, process, sent, answers):
    """Queue messages for a stopped subscriber, and let it go: its wall and CPU seconds.

    The clock stops at the last answer. The listener is in C, so that it takes little of the CPU.
    """
    listener_name = f"listener-{time.time_ns()}"
    command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-i", listener_name]
    command += ["-t", "misheard/out/#", "-C", str(answers), "-W", "900"]
    output = broker.directory / "answers"
    with output.open("w") as file, subprocess.Popen(command, stdout=file) as listener:
        process.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: listener_name in broker.log.read_text(), "the listener")
            publish(broker.url, sent)
            wall, cpu = time.perf_counter(), cpu_seconds(process.pid)
        finally:
            process.send_signal(signal.SIGCONT)
        assert listener.wait() == 0
        spent = time.perf_counter() - wall, cpu_seconds(process.pid) - cpu
    return *spent, output.read_bytes().splitlines()


def steady_load(url, records, rate, on_result):
    """Send utterances in parts, at random times averaging `rate` a second, and hear every result.

    `on_result` is given each result and the seconds since its last part was sent.
    """
    rng = random.Random(0)
    source, due = next(sources), {}
    decode = msgspec.json.Decoder(Heard).decode

    async def listen(connection):
        while True:
            received = await connection.receive()
            for message in received:
                result = decode(message.payload)
                on_result(result, message.arrived - due.pop(result.id))
            connection.acknowledge(received)

    async def run():
        async with connect(parse_broker(url)) as speaker, connect(parse_broker(url)) as listener:
            await listener.listen_to(["misheard/out/#"])
            listening = asyncio.create_task(listen(listener))
            when = time.monotonic()
            for record in records:
                *earlier, last = messages([record], source, references=False)
                for part in earlier:
                    speaker.send(part.topic, part.payload, lambda _: None)
                when += rng.expovariate(rate)
                await asyncio.sleep(when - time.monotonic())
                due[record.id] = time.monotonic()
                speaker.send(last.topic, last.payload, lambda _: None)
            while due and not listening.done():
                await asyncio.sleep(0.05)
            assert not listening.done(), listening.exception()
            listening.cancel()

    gc.freeze()  # a pause of ours would count against the daemon
    asyncio.run(run())
