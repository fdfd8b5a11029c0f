"""The daemon's long runs, against a real Mosquitto. Each ends in an assertion.

python -m tests.bench.endurance replay|crashes|instances|noise|memory|overload [--scale 0.1]
"""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA, WORK, bundle_for
from tests.bench.load import steady_load
from tests.bench.serving import full_load
from tests.brokers import Mosquitto
from tests.daemon.scenarios import (
    check_replay,
    disturbed_run,
    divided_run,
    noisy_run,
    publish,
    rejections,
)
from tests.daemon.traffic import messages, repeated, words_alone
from tests.daemons import Daemon, status_bytes

STYLES = {
    "parts": {},
    "streaming, with ids": {"streaming": True},
    "streaming, on the timeline": {"streaming": True, "timeline": True},
}
FLAT = 1.1
"""Memory is flat if it ends within this factor of where it stood when the run had settled."""


def corpus(name):
    return bundle_for(name), read_corpus([CORPORA / name / "test.jsonl.gz"])


def replay(directory, _scale):
    """Each test set, through a Mosquitto and a daemon with their default limits."""
    for name in ("librispeech", "an4", "earnings21"):
        bundle, records = corpus(name)
        (own := directory / name).mkdir()
        cpu, correct, words = check_replay(own, bundle, CORPORA / name / "test.jsonl.gz")
        audio = sum(record.duration or 0 for record in records)
        speed = f", at {audio / cpu:.0f} s of audio per CPU second" if audio else ""
        print(
            f"{name}: {len(records):,} results equal `score`'s{speed};"
            f" Prometheus and sclite both have {correct:,} of {words:,} words correct"
        )


def instances(directory, _scale):
    """Two instances on disjoint prefixes, against one."""
    bundle, records = corpus("librispeech")
    sent = messages(repeated(records, len(records)))
    run = divided_run(directory, bundle, sent, len(records))
    run.assert_same_as(disturbed_run(directory, bundle, sent, len(records)))
    print(f"{len(run.results):,} results and {len(run.counters)} summed counters equal one's")


def crashes(directory, scale):
    """20,000 utterances and references, through 10 kills, 3 broker restarts and a SIGHUP."""
    bundle, records = corpus("an4")
    spoken = list(repeated(records, round(20_000 * scale)))
    calm = disturbed_run(directory, bundle, messages(spoken), len(spoken))
    for seed, (name, style) in enumerate(STYLES.items()):
        sent = messages(spoken, **style)
        mishaps = {"kills": 10, "restarts": 3, "reloads": 1, "seed": seed}
        run = disturbed_run(directory, bundle, sent, len(spoken), **mishaps)
        run.assert_same_as(calm)
        print(
            f"{name}: {len(sent):,} messages; {len(run.results):,} results and"
            f" {len(run.counters)} counters equal the undisturbed run's; {run.repeats} sent twice"
        )


def noise(directory, scale):
    """10,000 malformed and oversized messages among good ones, under a memory cap."""
    bundle, records = corpus("an4")
    spoken = list(repeated(records, round(3000 * scale)))
    sent = messages(spoken)
    calm = disturbed_run(directory, bundle, sent, len(spoken))
    run, reasons, peak = noisy_run(directory, bundle, sent, len(spoken), round(10_000 * scale))
    assert rejections(run) == reasons == Counter(error["reason"] for error in run.errors[:-1])
    run.assert_same_as(calm)
    print(f"counted {dict(reasons)}; {len(spoken):,} results unchanged; peak {peak / 1e6:.0f} MB")


def memory(directory, scale):
    """A million words-only utterances on 10,000 streams, in bursts."""
    bundle, records = corpus("an4")
    burst, bursts = round(10_000 * scale), 100
    spoken = repeated(words_alone(records), burst * bursts, streams=10_000)
    sizes = []
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--bundle", bundle, "--max-state", 256) as daemon,
    ):
        for done in range(1, bursts + 1):
            publish(broker.url, messages(itertools.islice(spoken, burst), references=False))
            daemon.wait_for_total("utterances_total", done * burst, timeout=600)
            sizes.append(status_bytes(daemon.process.pid, "VmRSS") / 1e6)
        state = daemon.total("store_size_bytes") / 2**20
    print(f"{burst * bursts:,} utterances; MB at each tenth:", *(f"{s:.0f}" for s in sizes[9::10]))
    print(f"state {state:.0f} MB, of 256 allowed")
    assert max(sizes[-10:]) < FLAT * max(sizes[:20])


def overload(directory, scale):
    """Five minutes at twice the load that is carried in full, between two spells at a quarter."""
    bundle, records = corpus("librispeech")
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--bundle", bundle, "--no-shed") as daemon,
    ):
        spoken = list(repeated(records, len(records)))
        capacity = max(full_load(broker, daemon, spoken)[1] for _ in range(3))
    spells = (("before", 0.25, 20), ("overload", 2, 300), ("after", 0.25, 20))
    p99 = {}
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--bundle", bundle) as daemon,
    ):
        for name, load, seconds in spells:
            count = round(load * capacity * seconds * scale)
            spoken = repeated(records, count)
            start = time.monotonic()
            waits, evidence, sizes = _spell(broker, daemon, spoken, load * capacity)
            assert len(waits) == count
            p99[name] = np.percentile(waits, 99)
            print(
                f"{name}: {count:,} utterances at {load * capacity:.0f} a second, all answered in"
                f" {time.monotonic() - start:.0f} s; p99 {1000 * p99[name]:.0f} ms;",
                dict(evidence),
            )
            if name == "overload":
                fifths = [max(fifth) for fifth in np.array_split(sizes, 5)]
                print("peak MB in each fifth:", *(f"{size:.0f}" for size in fifths))
                assert fifths[-1] < FLAT * fifths[1]
    assert p99["after"] < 2 * p99["before"] + 0.025


def _spell(broker, daemon, spoken, rate):
    waits, evidence, sizes = [], Counter(), []

    def note(result, seconds):
        waits.append(seconds)
        evidence["+".join(result.evidence)] += 1
        if len(waits) % 100 == 1:
            sizes.append(status_bytes(daemon.process.pid, "VmRSS") / 1e6)

    steady_load(broker.url, spoken, rate, note)
    return waits, evidence, sizes


if __name__ == "__main__":
    runs = {run.__name__: run for run in (replay, crashes, instances, noise, memory, overload)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=WORK.parent) as name:
        runs[arguments.run](Path(name), arguments.scale)
