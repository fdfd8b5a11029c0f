"""A language model as its file lists it, before words are normalised."""

import math
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Floats, Ints

MAX_ORDER = 3
LOG_ZERO = -99 * math.log(10)  # ARPA's stand-in for zero, which keeps sums finite


class Entries(NamedTuple):
    """The n-grams of one order, in any sequence. `words` is [count, order], oldest word first."""

    words: Ints
    log_prob: Floats
    backoff: Floats

    @staticmethod
    def allocate(count: int, order: int) -> "Entries":
        return Entries(
            np.empty((count, order), np.int32),
            np.empty(count, np.float32),
            np.empty(count, np.float32),
        )


class Listing(NamedTuple):
    """Natural logarithms throughout. A word's id is its place in `words`."""

    words: list[str]
    unigram_log_prob: Floats
    unigram_backoff: Floats
    bigrams: Entries
    trigrams: Entries
