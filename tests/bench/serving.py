"""The daemon: throughput, words alone against an echo, latency, two cores, and starting."""

import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgspec
import numpy as np

from misheard.daemon.engine import Engine, Turn
from misheard.daemon.pump import STEP_MESSAGES
from misheard.daemon.scoring import Pool
from misheard.daemon.settings import Scoring, Settings
from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA, ROOT, WORK, Row, bundle_for
from tests.bench.load import Heard, drain, sources, steady_load
from tests.brokers import Mosquitto
from tests.daemon.traffic import messages, repeated, words_alone
from tests.daemons import Daemon, status_bytes


def rows(repeats=3, utterances=1148):
    records = list(repeated(read_corpus([CORPORA / "librispeech/test.jsonl.gz"]), utterances))
    bundle = bundle_for("librispeech")
    with tempfile.TemporaryDirectory(dir=WORK.parent) as name:  # a real disk, as /tmp may not be
        directory = Path(name)
        yield from _full_records(directory, bundle, records, repeats)
        yield _words_against_echo(directory, bundle, records, repeats)
        yield _two_cores(directory, bundle, records, repeats)
        yield from _starting(directory, bundle, repeats)


def full_load(broker, daemon, records):
    """Seconds of audio per CPU second, and utterances per second, with nothing shed."""
    sent = messages(records, next(sources), references=False)
    wall, cpu, answers = drain(broker, daemon.process, sent, len(records))
    heard = [msgspec.json.decode(answer, type=Heard) for answer in answers]
    assert {each.id for each in heard if len(each.evidence) == 3} == {r.id for r in records}
    return sum(record.duration for record in records) / cpu, len(records) / wall


def _full_records(directory, bundle, records, repeats):
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--bundle", bundle, "--no-shed") as daemon,
    ):
        speeds, rates = zip(
            *(full_load(broker, daemon, records) for _ in range(repeats)), strict=True
        )
        rate = np.median(rates) / 2
        waits = []
        spoken = repeated(records, repeats * len(records))
        steady_load(broker.url, spoken, rate, lambda _, seconds: waits.append(1000 * seconds))
    yield Row(
        "daemon: words, 100-best and phones",
        "real time",
        list(speeds),
        "s of audio per CPU second",
        1000,
        note=f"{np.median(rates):.0f} utterances a second",
    )
    yield Row(
        "last part in to result out, at half load",
        "",
        [np.percentile(part, 99) for part in np.array_split(waits, repeats)],
        "ms at p99",
        25,
        at_most=True,
        note=f"{rate:.0f} utterances a second, at random times; median {np.median(waits):.1f} ms",
    )


def _words_against_echo(directory, bundle, records, repeats):
    spoken = list(repeated(words_alone(records), 10 * len(records)))
    flags = ("--bundle", bundle, "--no-shed", "--parts", "words")
    with (
        Mosquitto(directory) as our_broker,
        Mosquitto(directory) as their_broker,
        Daemon(directory, our_broker.url, *flags) as daemon,
        subprocess.Popen(
            [sys.executable, "-m", "tests.bench.echo", str(their_broker.port)],
            cwd=ROOT,
            stdout=subprocess.PIPE,
        ) as echo,
    ):
        try:
            assert echo.stdout.readline() == b"ready\n"
            ours, theirs = [], []
            for _ in range(repeats):
                sent = messages(spoken, next(sources), references=False)
                ours.append(drain(our_broker, daemon.process, sent, len(sent))[:2])
                theirs.append(drain(their_broker, echo, sent, len(sent))[:2])
        finally:
            echo.kill()
    wall_ratios, cpu_ratios = (np.array(theirs) / np.array(ours)).T
    our_rate, their_rate = (len(spoken) / np.median(runs, axis=0)[0] for runs in (ours, theirs))
    return Row(
        "daemon: words alone",
        "an aiomqtt QoS 1 echo",
        list(wall_ratios),
        "×",
        0.5,
        note=f"{our_rate:.0f} against {their_rate:.0f} messages a second;"
        f" {np.median(cpu_ratios):.2f}× by CPU time",
    )


def _two_cores(directory, bundle, records, repeats):
    cores = sorted(os.sched_getaffinity(0))
    scoring = Scoring({None: bundle})
    engines, ratios = {}, []
    scored = threading.Event()
    try:
        for _ in range(1 + repeats):  # the first round warms each process up
            sent = messages(repeated(records, 2 * len(records)), next(sources), references=False)
            runs = []
            for workers in (1, 2):
                os.sched_setaffinity(0, cores[:workers])  # new threads and processes inherit it
                if workers not in engines:
                    state = directory / next(sources)
                    settings = Settings(state=state, scoring=scoring, max_lag_seconds=None)
                    engines[workers] = Engine(settings, Pool(scoring, workers), scored.set)
                runs.append(_run_engine(engines[workers], scored, sent))
            assert runs[0][1] == runs[1][1]
            ratios.append(runs[0][0] / runs[1][0])
    finally:
        os.sched_setaffinity(0, cores)
        for engine in engines.values():
            engine.close()
    job = "two cores, without the broker"
    return Row(job, "one core", ratios[1:], "×", 1.7, note="`--workers 2`, state on")


def _run_engine(engine, scored, sent):
    """Give an engine encoded messages as fast as it takes them: the seconds, and the results."""
    pending, results, taken = iter(sent), [], []
    start = time.perf_counter()
    while True:
        scored.clear()
        accepting = engine.accepting
        batch = list(itertools.islice(pending, STEP_MESSAGES if accepting else 0))
        turn = Turn(now=time.monotonic(), messages=batch, behind=True, confirmed=taken)
        published = [each for each in engine.step(turn).publications if each.number]
        taken = [each.number for each in published]
        results += [each.payload for each in published]
        if not batch:
            if engine.backlog.size:
                scored.wait()
            elif accepting:
                return time.perf_counter() - start, sorted(results)


def _starting(directory, bundle, repeats):
    seconds, megabytes = [], []
    with Mosquitto(directory) as broker:
        for _ in range(repeats):
            start = time.perf_counter()
            with Daemon(directory, broker.url, "--bundle", bundle) as daemon:
                seconds.append(time.perf_counter() - start)
                megabytes.append(status_bytes(daemon.process.pid, "VmHWM") / 1e6)
    yield Row("serve, start to ready", "", seconds, "s", 2, at_most=True)
    yield Row("serve, memory when ready", "", megabytes, "MB", 400, at_most=True)
