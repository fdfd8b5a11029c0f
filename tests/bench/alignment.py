"""Word alignment beside kaldialign and jiwer, all three given the same lists of tokens."""

import gzip
import json
from itertools import chain

import jiwer
import kaldialign
import numpy as np

from misheard.models.alignment import align
from tests.bench.harness import CORPORA, Row, seconds, speedups

HOUR_WORDS = 10_000


def rows():
    for corpus in "librispeech", "earnings21", "an4":
        yield race(f"word alignment, {corpus}/test", *utterances(corpus))
    for corpus in "librispeech", "earnings21":
        references, hypotheses = utterances(corpus)
        count = np.searchsorted(np.cumsum([len(tokens) for tokens in references]), HOUR_WORDS)
        said, heard = (list(chain(*side[:count])) for side in (references, hypotheses))
        yield race(f"word alignment, an hour of {corpus} in one record", [said], [heard])
    half = heard[: len(heard) // 2]
    yield race("word alignment, an hour with half missing", [said], [half], target=None)
    other = list(chain(*hypotheses[-count:]))[:HOUR_WORDS]
    yield race("word alignment, two unrelated hours", [said], [other], target=None)


def utterances(corpus):
    with gzip.open(CORPORA / corpus / "test.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    references = [record["reference"].lower().split() for record in records]
    return references, [[word["word"].lower() for word in record["words"]] for record in records]


def race(job, references, hypotheses, target=2):
    def ours():
        outcomes, _, gaps = align(references, hypotheses)
        _, substituted, inserted = np.bincount(outcomes, minlength=3)
        return substituted, inserted, gaps.sum()

    def with_kaldialign():  # counts alone, which is quicker than its `align`
        counts = kaldialign.batch_error_rate(references, hypotheses, sclite_mode=True)
        return counts["sub"], counts["ins"], counts["del"]

    def with_jiwer():  # `list` in place of its own text normalisation
        counts = jiwer.process_words(references, hypotheses, list, list)
        return counts.substitutions, counts.insertions, counts.deletions

    # Each tool breaks ties in its own way, and jiwer's weights are all 1, so compare the costs.
    assert np.dot(ours(), (4, 3, 3)) == np.dot(with_kaldialign(), (4, 3, 3))
    assert np.dot(ours(), (4, 3, 3)) <= np.dot(with_jiwer(), (4, 3, 3))
    errors = f"errors: {sum(ours())} ours, {sum(with_jiwer())} jiwer's"
    peers = {"kaldialign": with_kaldialign, "jiwer": with_jiwer}
    faster = min(peers, key=lambda name: min(seconds(peers[name]) for _ in range(2)))
    return Row(job, faster, speedups(ours, peers[faster], repeats=9), "×", target, note=errors)
