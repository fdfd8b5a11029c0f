"""Runs against a real Mosquitto, which the tests make small and the benchmarks full size."""

import asyncio
import json
import random
import resource
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import msgpack
import pytest
from click.testing import CliRunner

from misheard.daemon.broker import parse_broker
from misheard.daemon.messages import Message
from misheard.daemon.publisher import Publisher
from misheard.models import limits
from misheard.models.comparison import compare
from misheard.offline.cli import main
from misheard.offline.corpus.reading import read_corpus
from tests.brokers import Mosquitto, Probe, wait_for
from tests.daemons import Daemon, cpu_seconds, status_bytes
from tests.monitoring import Monitoring
from tests.sclite import sclite_edits

_OF_THE_PROCESS = ("broker_disconnections", "refused_publications", "reloads", "store_errors")
_PATIENCE_SECONDS = 3600


def counters(samples):
    """The counters that describe the traffic. How many partials gave way depends on timing."""
    return {
        key: value
        for key, value in samples.items()
        if key[0].startswith("misheard_") and key[0].endswith("_total")
        if key[0].removeprefix("misheard_").removesuffix("_total") not in _OF_THE_PROCESS
        if ("what", "partials") not in key
    }


def publish(url, messages, before_each=None):
    """Publish in order, through any restart of the broker. `before_each` is awaited."""

    async def run():
        async with Publisher(parse_broker(url)) as publisher:
            for number, message in enumerate(messages):
                if before_each:
                    await before_each(number)
                await publisher.publish(message.topic, message.payload)

    asyncio.run(run())


class Finals(Probe):
    """Keeps each utterance's final result, and checks that any repeat is the same."""

    def __init__(self, port, **options):
        super().__init__(port, "misheard/out/#", "misheard/error/#", **options)
        self.results, self.changed, self.errors, self.repeats = {}, [], [], 0

    def hear(self, topic, payload):
        document = json.loads(payload)
        if topic.startswith("misheard/error/"):
            self.errors.append(document)
        elif document["final"]:
            self.repeats += document["id"] in self.results
            if self.results.setdefault(document["id"], document) != document:
                self.changed.append(document["id"])


@dataclass
class Run:
    results: dict
    counters: dict
    repeats: int
    errors: list

    def assert_same_as(self, other):
        assert self.results == other.results
        assert self.counters == pytest.approx(other.counters, rel=1e-9, abs=1e-4)


def finish(url, daemon, probe, count):
    """Wait until all that was published has been handled: a last, bad message marks the end."""
    publish(url, [Message("misheard/in/end/end", b"end")])
    daemon.wait_for_total("rejected_messages_total", 1, _PATIENCE_SECONDS, source="end")
    daemon.wait_for_total("utterances_total", count, _PATIENCE_SECONDS)
    wait_for(lambda: len(probe.results) >= count, "the results", _PATIENCE_SECONDS)
    assert probe.changed == []
    found = {k: v for k, v in counters(daemon.samples()).items() if ("source", "end") not in k}
    return Run(probe.results, found, probe.repeats, probe.errors)


def disturbed_run(directory, bundle, messages, count, *, kills=0, restarts=0, reloads=0, seed=0):
    """Send `messages`, which hold `count` utterances, with mishaps at random points among them.

    The publisher waits near the next mishap, so that each one finds the daemon at work.
    """
    rng = random.Random(seed)
    mishaps = ["kill"] * kills + ["restart"] * restarts + ["reload"] * reloads
    rng.shuffle(mishaps)
    points = sorted(rng.sample(range(len(messages) * 9 // 10), len(mishaps)))
    lead = max(50, len(messages) // 50)
    progress = {"sent": 0, "allowed": 0}

    async def hold_back(number):
        progress["sent"] = number
        while number > progress["allowed"]:
            await asyncio.sleep(0.01)

    with (
        Mosquitto(directory) as broker,
        Finals(broker.port) as probe,
        Daemon(directory, broker.url, "--bundle", bundle, "--no-shed") as daemon,
        ThreadPoolExecutor() as threads,
    ):
        publishing = threads.submit(publish, broker.url, messages, hold_back)
        try:
            for point, mishap in zip(points, mishaps, strict=True):
                progress["allowed"] = point + lead
                wait_for(
                    lambda point=point: progress["sent"] >= point or publishing.done(),
                    "the publisher",
                    _PATIENCE_SECONDS,
                    interval=0.001,
                )
                time.sleep(rng.uniform(0, 0.02))
                _cause(mishap, broker, daemon)
        finally:
            progress["allowed"] = len(messages)
        publishing.result()
        run = finish(broker.url, daemon, probe, count)
    shutil.rmtree(daemon.state)
    return run


def _cause(mishap, broker, daemon):
    if mishap == "kill":
        daemon.kill()
        daemon.start()
    elif mishap == "restart":
        broker.restart()
    else:
        done = daemon.total("reloads_total", outcome="ok")
        daemon.hang_up()
        daemon.wait_for_total("reloads_total", done + 1, outcome="ok")
    daemon.wait_until_ready()


def divided_run(directory, bundle, messages, count):
    """Two instances take a rack each, one of them with two workers. Their counters are summed."""
    flags = ("--bundle", bundle, "--no-shed")
    with (
        Mosquitto(directory) as broker,
        Finals(broker.port) as probe,
        Daemon(directory, broker.url, *flags, "--only", "+/rack0") as one,
        Daemon(directory, broker.url, *flags, "--only", "ivr/rack1", "--workers", 2) as two,
    ):
        ends = [Message(f"misheard/in/ivr/rack{number}/end", b"end") for number in range(2)]
        publish(broker.url, [*messages, *ends])
        wait_for(
            lambda: (len(probe.results), len(probe.errors)) == (count, 2),
            "the results",
            _PATIENCE_SECONDS,
        )
        assert one.total("utterances_total") == two.total("utterances_total")
        summed = Counter(counters(one.samples()))
        summed.update(counters(two.samples()))
    summed["misheard_rejected_messages_total", ("reason", "malformed"), ("source", "ivr")] -= 2
    assert probe.repeats == 0
    return Run(probe.results, dict(summed), probe.repeats, probe.errors)


def misheard(*arguments):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def check_replay(directory, bundle, corpus, *flags):
    """`replay` is answered as `score` would, and a real Prometheus sees sclite's counts.

    Returns the daemon's CPU seconds, the correct words and the reference words.
    """
    records = read_corpus([corpus])
    scored = map(json.loads, misheard("score", "--bundle", bundle, corpus).splitlines())
    pairs = [compare(record.words, record.reference) for record in records]
    sides = [each.reference_tokens for each in pairs], [each.hypothesis_tokens for each in pairs]
    edits = "".join(sclite_edits(directory, *sides))
    correct, words = edits.count("C"), len(edits) - edits.count("I")
    with (
        Mosquitto(directory, "max_queued_messages 1000") as broker,  # its default
        Finals(broker.port) as probe,
        Daemon(directory, broker.url, "--bundle", bundle, *flags) as daemon,
        Monitoring(directory, daemon.metrics_port) as monitoring,
    ):
        cpu = cpu_seconds(daemon.process.pid)
        misheard("replay", corpus, "--broker", broker.url, "--source", "ivr")
        run = finish(broker.url, daemon, probe, len(records))
        cpu = cpu_seconds(daemon.process.pid) - cpu
        scrape = daemon.get("/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=scrape, text=True, check=True)
        monitoring.wait_for_data(f"sum(misheard_reference_words_total) == {words}")
        observed = 'sum(misheard_reference_correct_words_total{kind="observed"})'
        assert monitoring.query(observed) == [correct]
        assert daemon.total("result_latency_seconds_count") == len(records)
        assert daemon.total("shed_total") == 0
    expected = {result["id"]: {**result, "source": "ivr"} for result in scored}
    differing = [
        (each, run.results.get(n)) for n, each in expected.items() if each != run.results.get(n)
    ]
    assert not differing, differing[0]
    assert len(run.results) == len(expected)
    assert run.repeats == 0
    return cpu, correct, words


def _bad_payloads():
    """Each with the reason for which it must be refused. The first few are megabytes long."""

    def dump(**fields):
        return json.dumps({"id": "bad", **fields}).encode()

    good = dump(text="secret words")
    huge = [
        (b" " * limits.MAX_PAYLOAD_BYTES + good, "too_large"),
        (dump(words=[{"word": "a"}] * (limits.MAX_WORDS + 1)), "too_large"),
        (dump(phones=[{"phone": "T"}] * (limits.MAX_PHONES + 1)), "too_large"),
        (dump(nbest=[{"text": "a"}] * (limits.MAX_NBEST + 1)), "too_large"),
        (dump(text="a " * limits.MAX_TEXT_CHARS), "too_large"),
        (good[:-1] + b', "x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}", "too_large"),
    ]
    small = [
        (b"", "malformed"),
        (good[:-3], "malformed"),
        (b"\xff\xfe\x00secret", "malformed"),
        (msgpack.packb({"id": "bad", "text": "secret"})[:-2], "malformed"),
        (b"\x81\xa5words\xdd\xff\xff\xff\xff", "malformed"),
        (dump(), "invalid"),
        (dump(words="secret"), "invalid"),
        (dump(words=[{"word": "secret", "start": "soon"}]), "invalid"),
        (msgpack.packb({"words": [{"word": "secret", "confidence": float("nan")}]}), "invalid"),
        (dump(phones=[{"phone": "T"}], final=False), "invalid"),
        (json.dumps({"phones": [{"phone": "T"}]}).encode(), "invalid"),
        (dump(words=[{"word": "a" * (limits.MAX_WORD_CHARS + 1)}]), "too_large"),
        (dump(id="a" * (limits.MAX_NAME_CHARS + 1), text="secret"), "too_large"),
    ]
    return huge, small


def noisy_run(directory, bundle, messages, count, bad_count, *, headroom_bytes=400 << 20):
    """Mix bad messages into good ones, with the daemon's memory capped. Also returns reasons."""
    rng = random.Random(0)
    huge, small = _bad_payloads()
    bad = [
        huge[n // 50 % len(huge)] if n % 50 == 0 else rng.choice(small) for n in range(bad_count)
    ]
    placed = [(rng.uniform(0, len(messages)), payload) for payload, _ in bad]
    noise = [
        (at, Message(rng.choice(messages).topic.replace("/ref/", "/in/"), p)) for at, p in placed
    ]
    mixed = [each for _, each in sorted([*enumerate(messages), *noise], key=lambda pair: pair[0])]
    with (
        Mosquitto(directory) as broker,
        Finals(broker.port) as probe,
        Daemon(directory, broker.url, "--bundle", bundle, "--no-shed") as daemon,
    ):
        cap = status_bytes(daemon.process.pid, "VmData") + headroom_bytes
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))
        publish(broker.url, mixed)
        run = finish(broker.url, daemon, probe, count)
        wait_for(lambda: len(probe.errors) > bad_count, "the errors")
        peak = status_bytes(daemon.process.pid, "VmHWM")
        assert "secret" not in daemon.log + json.dumps(probe.errors)
    return run, Counter(reason for _, reason in bad), peak


def rejections(run):
    """Take the counts of refusals out of a run's counters, and return them by reason."""
    found = Counter()
    for key in run.counters:
        if key[0] == "misheard_rejected_messages_total":
            found[dict(key[1:])["reason"]] += run.counters[key]
            run.counters[key] = 0
    return +found
