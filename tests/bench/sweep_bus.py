"""The wide sweep on the bus: the daemon's CPU seconds through Mosquitto, as its input grows."""

import asyncio
import json
import random
import tempfile
import time
from functools import partial
from operator import itemgetter
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from misheard.daemon import topics
from misheard.models.wire import decode_message
from misheard.offline.replay import Style, schedule
from tests.bench import sweep_dialects as dialects
from tests.bench import sweep_inputs as inputs
from tests.bench.harness import WORK, Row, bundle_for
from tests.bench.load import Heard, drain, sources, steady_load
from tests.bench.sweep import HOUR, growth
from tests.brokers import Mosquitto, wait_for
from tests.daemon.scenarios import publish
from tests.daemon.traffic import message, messages, repeated
from tests.daemons import Daemon, cpu_seconds, status_bytes

TEN_MINUTES = HOUR // 6


def cost(broker, daemon, sent, answers, parts=3):
    """The daemon's CPU seconds for these messages, whose results must have so many parts."""
    _, cpu, results = drain(broker, daemon.process, sent, answers)
    assert min(len(msgspec.json.decode(each, type=Heard).evidence) for each in results) >= parts
    return cpu


def in_parts(records):
    return messages(records, next(sources), references=False)


def open_streams(broker, daemon):
    """Every stream has sent its phones and its N-best list before any sends its words."""
    short = [record for record in inputs.source("librispeech") if record.duration < 3]
    sizes, times = (10, 1_000, 10_000), []
    for size in sizes:
        sent = in_parts(repeated(short, size, streams=size))
        sent.sort(key=lambda each: b'"words"' in each.payload)
        times.append(cost(broker, daemon, sent, size))
    row = growth("bus: streams that are all open at once", sizes, times, "streams")
    peak = status_bytes(daemon.process.pid, "VmHWM") / 1e6
    yield Row(**vars(row) | {"note": f"{row.note}. Peak memory {peak:.0f} MB"})


def long_inputs(broker, daemon):
    sizes, lengths = (10, HOUR // 10, HOUR), (1, 100, 1_000)
    times = [cost(broker, daemon, in_parts([inputs.one_record(size)]), 1) for size in sizes]
    yield growth("bus: one record with every part", sizes, times)
    spoken = inputs.corpus("librispeech", 1_500)
    lists = (in_parts(inputs.with_nbest(record, n) for record in spoken) for n in lengths)
    times = [cost(broker, daemon, sent, len(spoken)) for sent in lists]
    yield growth(f"bus: {len(spoken)} N-best lists", lengths, times, "entries")


def each_dialect(broker, daemon):
    sizes = 10, HOUR // 10, HOUR
    recordings = (inputs.end_to_end(inputs.corpus("earnings21", size)) for size in sizes)
    by_size = [dialects.documents([record.words for record in each]) for each in recordings]

    def least_cost(document):
        payload = json.dumps(document).encode()
        answers = len(decode_message(payload))
        tries = ([message(payload, f"misheard/in/words/{next(sources)}")] for _ in range(3))
        return min(cost(broker, daemon, sent, answers, parts=1) for sent in tries)

    rows = [
        growth(name, sizes, [least_cost(each[name]) for each in by_size]) for name in by_size[0]
    ]
    worst = max(rows, key=lambda row: row.median)
    job = f"bus: the worst of {len(rows)} dialects"
    yield Row(**vars(worst) | {"job": job, "note": f"{worst.job}, {worst.note}"})


def beside_a_long_utterance(broker, daemon, rate=20):
    """One utterance in twenty lasts ten minutes."""
    long = inputs.one_record(TEN_MINUTES)
    usual = list(repeated(inputs.source("librispeech"), 10 * rate))
    mixed = [r if n % 20 else replace(long, id=f"long{n}") for n, r in enumerate(usual)]

    def waits(records):
        heard = {}
        steady_load(broker.url, records, rate, lambda r, wait: heard.update({r.id: 1000 * wait}))
        return [[ms for name, ms in heard.items() if name[0] == kind] for kind in "ul"]

    (alone, _), (beside, own) = waits(usual), waits(mixed)
    note = (
        f"{np.percentile(alone, 99):.0f} ms with none;"
        f" each is itself answered in {np.median(own):.0f} ms"
    )
    job = "bus: other streams, beside a 10-minute utterance a second"
    yield Row(job, "", [np.percentile(beside, 99)], "ms at p99", note=note)


def live_streams(broker, daemon, streams=1_000, seconds=20):
    """In real time, with partial words and 200 ms chunks of phones. The ramp up is not timed."""
    rng, source, corpus = random.Random(0), next(sources), inputs.source("librispeech")
    ramp, events = seconds / 2, []
    for stream in range(streams):
        start = rng.uniform(0, ramp)
        spoken = [replace(r, stream=f"call{stream}") for r in rng.sample(corpus, 12)]
        for at, channel, name, record in schedule(spoken, Style(streaming=True, references=False)):
            if start + at > seconds:
                break
            events.append(
                (start + at, message(record, topics.topic(channel, source, name)), record)
            )
    events.sort(key=itemgetter(0))
    with_words = [record.final for _, _, record in events if record.words is not None]
    began, marks = time.monotonic(), []

    async def in_time(number):
        if (early := began + events[number][0] - time.monotonic()) > 0.002:
            await asyncio.sleep(early)
        if not marks and events[number][0] > ramp:
            marks.append(cpu_seconds(daemon.process.pid))

    publish(broker.url, [each for _, each, _ in events], in_time)
    total = partial(daemon.total, source=source)
    wait_for(lambda: total("utterances_total") == sum(with_words), "the finals", interval=0.2)
    cpu, late = cpu_seconds(daemon.process.pid) - marks[0], time.monotonic() - began - seconds
    answered = 1 - total("shed_total", what="partials") / with_words.count(False)
    note = (
        f"{answered:.0%} of partials answered; {total('shed_total', what='phones'):.0f} finals"
        f" without their phones; done {late:.1f} s after the last message was due"
    )
    job = f"bus: {streams:,} live streams, with partials and chunks"
    yield Row(job, "", [cpu / (seconds - ramp)], "cores", note=note)


SECTIONS = {
    open_streams: ["--no-shed"],
    long_inputs: ["--no-shed"],
    each_dialect: ["--parts", "words"],
    beside_a_long_utterance: [],
    live_streams: [],
}


def rows(sections=SECTIONS):
    for section in sections:
        flags = ("--bundle", bundle_for("librispeech"), *SECTIONS[section])
        with (
            tempfile.TemporaryDirectory(dir=WORK.parent) as name,
            Mosquitto(Path(name)) as broker,
            Daemon(Path(name), broker.url, *flags) as daemon,
        ):
            yield from section(broker, daemon)
