"""A scorer's results over a whole corpus, as arrays."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from misheard.models.arrays import Bools, Doubles
from misheard.models.record import Record
from misheard.models.scorer import Scorer

_BATCH_RECORDS = 128


class Answers(NamedTuple):
    """`confidence` runs over input words, the rest over utterances.

    `estimated` has the columns of `Estimate`: correct, substituted, inserted, deleted.
    """

    confidence: Doubles
    estimated: Doubles
    utterance_confidence: Doubles
    accept: Bools


def score_all(
    scorer: Scorer, records: Sequence[Record], advance: Callable[[int], None] = lambda _: None
) -> Answers:
    """Score one or more records on every core, telling `advance` of each batch."""

    def score_batch(start: int) -> Answers:
        results = scorer.score_many(records[start : start + _BATCH_RECORDS])
        advance(len(results))
        return Answers(
            np.array([word.confidence for result in results for word in result.words]),
            np.array([astuple(result.estimated) for result in results]),
            np.array([result.utterance_confidence for result in results]),
            np.array([result.accept for result in results]),
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = pool.map(score_batch, range(0, len(records), _BATCH_RECORDS))
        return Answers(*map(np.concatenate, zip(*batches, strict=True)))
