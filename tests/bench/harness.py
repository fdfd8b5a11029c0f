"""What every benchmark shares: its row in the table, interleaved timing, and the public data."""

import functools
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPORA = ROOT.parent / "shared" / "corpora"
WORK = ROOT / "build" / "bench"
MISHEARD = str(Path(sys.executable).with_name("misheard"))


@dataclass(frozen=True)
class Row:
    """One line of the table. `samples` holds the ratio or figure from each repeat."""

    job: str
    peer: str
    samples: list[float]
    unit: str
    target: float | None = None
    at_most: bool = False
    note: str = ""

    @property
    def median(self):
        return statistics.median(self.samples)

    @property
    def met(self):
        return self.median <= self.target if self.at_most else self.median >= self.target


def seconds(job, clock=time.perf_counter):
    """How long one call takes."""
    start = clock()
    job()
    return clock() - start


def speedups(ours, peer, repeats=5, peer_scale=1.0):
    """The peer's time over ours, taking turns so that both meet the same machine.

    `peer_scale` multiplies the time of a peer that runs on a sample of the input.
    Call both once beforehand, to check their answers and to compile.
    """
    return [seconds(peer) * peer_scale / seconds(ours) for _ in range(repeats)]


def build_command(corpus, out):
    """The command that builds a bundle from a public corpus's training speakers."""
    command = [MISHEARD, "build", "--out", out, "--corpus", CORPORA / corpus / "train.jsonl.gz"]
    if corpus == "an4":
        command += ["--lexicon", CORPORA / "an4/an4.dic", "--lm", CORPORA / "an4/an4.lm"]
    return command


@functools.cache
def bundle_for(corpus):
    """The path of that corpus's bundle, built unless build/bench has it."""
    path = WORK / corpus
    if not path.exists():
        subprocess.run(build_command(corpus, path), check=True)
    return path
