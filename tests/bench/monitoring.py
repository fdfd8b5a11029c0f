"""The figures in docs/monitoring.md: how well accuracy is followed on real speech.

    python -m tests.bench.monitoring [estimate] [audits] [diagnosis] [training]

Each corpus is scored once; audits and windows are then simulated from its counts. `training` runs
the simulations on training speakers, and is the one to choose settings by.
"""

import functools
import random
import sys
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from misheard.daemon.accuracy.corrected import corrected_wcr
from misheard.daemon.accuracy.counts import ReferenceCounts, Transcribed, count_reference
from misheard.daemon.accuracy.ledger import Ledger
from misheard.daemon.accuracy.report import make_report
from misheard.models.bundle import load_bundle
from misheard.models.scorer import Scorer
from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA, bundle_for

TRIALS = 1000
AUDIT_RATE = 0.05
WINDOWS = (1000, 5000)
BROKEN_CALL = "4346923"  # the recogniser gave no words for half of it
MISMATCHES = ("acoustic_mismatch", "both")


class Utterance(NamedTuple):
    id: str
    speaker: str
    counts: ReferenceCounts


@functools.cache
def bundle_of(name):
    return load_bundle(bundle_for(name.partition("/")[0]))


@functools.cache
def counted(name):
    bundle, records = bundle_of(name), read_corpus([CORPORA / f"{name}.jsonl.gz"])
    return [
        Utterance(
            record.id,
            record.group,
            count_reference(bundle, record.words, result.estimated, record.reference),
        )
        for record, result in zip(records, Scorer(bundle).score_many(records), strict=True)
    ]


def total(utterances, field):
    return sum(getattr(utterance.counts, field) for utterance in utterances)


def observed_and_estimated(utterances):
    return (
        total(utterances, "observed") / total(utterances, "words"),
        total(utterances, "estimated") / total(utterances, "estimated_words"),
    )


def whole_calls():
    return [each for each in counted("earnings21/test") if each.speaker != BROKEN_CALL]


def by_speaker(utterances):
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[utterance.speaker].append(utterance)
    return list(speakers.values())


def textbook_interval(audit):
    """The ratio estimator's interval, as though utterances were independent."""
    words, correct = np.array([(entry.counts.words, entry.counts.observed) for entry in audit]).T
    wcr = correct.sum() / words.sum()
    margin = 1.96 * np.std(correct - wcr * words, ddof=1) * len(audit) ** 0.5 / words.sum()
    return wcr - margin, wcr + margin


def audit_intervals(audit, draw, estimated):
    """The corrected WCR's interval, and two from the audit alone."""
    drawn = Counter()
    for entry in draw:
        drawn[entry.speaker] += entry.counts.estimated_words
    # An estimate of zero throughout leaves the same method with the audit alone.
    blind = [replace(entry, counts=replace(entry.counts, estimated=0.0)) for entry in audit]
    corrected, alone = corrected_wcr(audit, estimated, drawn), corrected_wcr(blind, 0.0, drawn)
    return {
        "corrected": (corrected.low, corrected.high),
        "audit alone, same method": (alone.low, alone.high),
        "audit alone, textbook": textbook_interval(audit),
    }


def simulate_audits(name, utterances, speakers_transcribed=1.0):
    """How often each interval holds the truth, and its mean width."""
    truth, estimated = observed_and_estimated(utterances)
    speakers = by_speaker(utterances)
    entries = [Transcribed(n, each.counts) for n, spoken in enumerate(speakers) for each in spoken]
    rng, trials = random.Random(0), []
    for _ in range(TRIALS):
        draw = [entry for entry in entries if rng.random() < AUDIT_RATE]
        reached = rng.sample(range(len(speakers)), round(speakers_transcribed * len(speakers)))
        audit = [entry for entry in draw if entry.speaker in reached]
        trials.append(audit_intervals(audit, draw, estimated))
    print(f"{name}: true WCR {truth:.1%}, estimated {estimated:.1%}")
    for method in trials[0]:
        low, high = np.array([trial[method] for trial in trials]).T
        held = np.mean((low <= truth) & (truth <= high))
        print(f"  {method}: holds it in {held:.1%}, {100 * np.mean(high - low):.2f} points wide")


class Monitor:
    """The daemon's own bookkeeping, with every utterance audited."""

    def __init__(self, bundle, window):
        self.bundle, self.ledger, self.words, self.heard = bundle, Ledger(window), 0, 0

    def hear(self, utterance):
        self.words += utterance.counts.words
        self.heard += 1
        self.ledger.add_reference(
            "source",
            utterance=str(self.heard),
            speaker=utterance.speaker,
            audit=True,
            counts=utterance.counts,
        )

    def fill(self, utterances):
        for utterance in utterances:
            if self.words >= self.ledger.window:
                break
            self.hear(utterance)
        return self

    def diagnosis(self):
        ledger = self.ledger
        ledger.mark_saved(ledger.unsaved_rows())
        return make_report("source", ledger.saved("source"), ledger.window, self.bundle).diagnosis


def in_turn(speakers, rng):
    """Speakers drawn with replacement, each saying all that they have to say."""
    while True:
        spoken = rng.choice(speakers)
        yield from rng.sample(spoken, len(spoken))


def at_once(speakers, rng):
    """A resample of the speakers, whose utterances are interleaved."""
    pool = [utterance for spoken in rng.choices(speakers, k=len(speakers)) for utterance in spoken]
    while True:
        yield rng.choice(pool)


def simulate_windows(name, bundle, utterances):
    """The share of windows that get each diagnosis."""
    print(f"{name}:")
    speakers, rng = by_speaker(utterances), random.Random(0)
    for window in WINDOWS:
        for order in (in_turn, at_once):
            states = Counter(
                Monitor(bundle, window).fill(order(speakers, rng)).diagnosis()
                for _ in range(TRIALS)
            )
            shares = ", ".join(f"{state} {n / TRIALS:.1%}" for state, n in states.most_common())
            print(f"  window {window}, speakers {order.__name__.replace('_', ' ')}: {shares}")


def words_until_mismatch(monitor, utterances):
    start = monitor.words
    for utterance in utterances:
        monitor.hear(utterance)
        if monitor.diagnosis() in MISMATCHES:
            return monitor.words - start, monitor.diagnosis()
    return np.inf, None


def simulate_switch(bundle, clean, noisy):
    """How soon noise is noticed, in the files' own order and in random orders of speakers."""
    monitor = Monitor(bundle, 1000)
    for utterance in clean:
        monitor.hear(utterance)
    words, state = words_until_mismatch(monitor, noisy)
    print(f"switch to noise, window 1000: in file order, {state} after {words} words")
    rng, clean_speakers, noisy_speakers = random.Random(0), by_speaker(clean), by_speaker(noisy)
    delays = []
    for _ in range(TRIALS // 10):
        rng.shuffle(noisy_speakers)
        monitor = Monitor(bundle, 1000).fill(in_turn(clean_speakers, rng))
        shuffled = [utterance for spoken in noisy_speakers for utterance in spoken]
        delays.append(words_until_mismatch(monitor, shuffled)[0])
    print(
        f"  in {len(delays)} random orders: median {np.median(delays):.0f}, at most {max(delays)}"
    )


def hardest_third(utterances):
    """The third with the lowest predicted WCR, in their own order."""
    rates = [each.counts.predicted / max(each.counts.words, 1) for each in utterances]
    limit = np.quantile(rates, 1 / 3)
    return [each for each, rate in zip(utterances, rates, strict=True) if rate <= limit]


def follow(name, bundle, utterances):
    """The diagnosis after each utterance, in file order, once the window is full."""
    print(f"{name}, in file order:")
    for window in WINDOWS:
        monitor, states = Monitor(bundle, window), Counter()
        for utterance in utterances:
            monitor.hear(utterance)
            if monitor.words >= window:
                states[monitor.diagnosis().value] += 1
        print(f"  window {window}: {dict(states)}, ending {monitor.diagnosis()}")


def estimate():
    """Estimated against observed WCR, in all and by stream. Here each stream is one speaker."""
    broken = [each for each in counted("earnings21/test") if each.speaker == BROKEN_CALL]
    names = "librispeech/test", "librispeech/noisy", "an4/test", "earnings21/test"
    sets = {name: counted(name) for name in names}
    sets[f"earnings21/test, less call {BROKEN_CALL}"] = whole_calls()
    sets[f"earnings21/test, call {BROKEN_CALL}"] = broken
    print("| set | observed | estimated | difference | by stream | always development | ratio |")
    for name, utterances in sets.items():
        observed, estimated = 100 * np.array(observed_and_estimated(utterances))
        seen, hoped = 100 * np.array(list(map(observed_and_estimated, by_speaker(utterances)))).T
        development = 100 * bundle_of(name).development.wcr
        ours, constant = np.median(abs(hoped - seen)), np.median(abs(development - seen))
        print(
            f"| {name} | {observed:.1f} | {estimated:.1f} | {estimated - observed:+.2f} "
            f"| {ours:.2f} | {constant:.2f} | {ours / constant:.2f} |"
        )


def audits():
    simulate_audits("5% audits of earnings21/test", counted("earnings21/test"))
    for name, utterances in (
        (f"earnings21/test, less call {BROKEN_CALL}", whole_calls()),
        ("librispeech/test", counted("librispeech/test")),
    ):
        simulate_audits(name, utterances)
        simulate_audits("the same, with half of the speakers transcribed", utterances, 0.5)


def diagnosis():
    bundle, clean = bundle_of("librispeech"), counted("librispeech/test")
    simulate_windows("matched speech, librispeech/test", bundle, clean)
    simulate_switch(bundle, clean, counted("librispeech/noisy"))
    follow("its hardest third", bundle, hardest_third(clean))
    simulate_windows("its hardest third, resampled", bundle, hardest_third(clean))
    for name in "earnings21/test", "an4/test":
        simulate_windows(name, bundle_of(name), counted(name))
    simulate_windows(f"earnings21, less call {BROKEN_CALL}", bundle_of("earnings21"), whole_calls())


def training():
    for name in "librispeech/train", "earnings21/train", "an4/train":
        simulate_audits(f"5% audits of {name}", counted(name))
        simulate_windows(name, bundle_of(name), counted(name))
        simulate_windows("its hardest third", bundle_of(name), hardest_third(counted(name)))


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (estimate, audits, diagnosis, training)}
    for name in sys.argv[1:] or experiments:
        experiments[name]()
