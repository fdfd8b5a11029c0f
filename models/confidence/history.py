"""How each word, and each pair of words, fared in the training data."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.language.ngrams import Ngrams, find_sorted


class Tally(IntEnum):
    """The columns of `History.words`. The first five are also those of `History.pairs`."""

    HEARD = 0
    WRONG = 1
    SURPRISE = 2
    """Errors beyond those that the recogniser's confidence led one to expect."""
    DELETED_BEFORE = 3
    PREVIOUS_WRONG = 4
    INSERTED = 5
    DELETED_AFTER = 6
    SPOKEN = 7
    MISSED = 8
    TIMED = 9
    LOG_SECONDS = 10
    """The sum over the `TIMED` occurrences, which are correct ones."""


PAIR_TALLIES = 5


class History(NamedTuple):
    """The pairs that follow word w are `pair_start[w]` up to `pair_start[w + 1]`, sorted by
    `pair_word`; the last row of `pairs` is zero, for those never heard.

    `spoken` is a trigram of the references: the language that this recogniser really meets.
    """

    words: Floats
    pair_start: Ints
    pair_word: Ints
    pairs: Floats
    spoken: Ngrams
    error_rate: float


def history_columns(history: History, tokens: Tokens) -> Columns:
    """Rates are shrunk toward the broader rate, by a few occurrences' worth."""
    word = history.words[tokens.ids].T
    pair = history.pairs[_find_pairs(history, tokens.previous_ids, tokens.ids)].T
    heard, pair_heard, prior = word[Tally.HEARD], pair[Tally.HEARD], history.error_rate
    wrong = (word[Tally.WRONG] + 4 * prior) / (heard + 4)
    next_heard = tokens.shifted(pair_heard, 1, 0)
    next_wrong = tokens.shifted(pair[Tally.PREVIOUS_WRONG], 1, 0)
    return {
        "times_heard": np.log1p(heard),
        "times_spoken": np.log1p(word[Tally.SPOKEN]),
        "heard_over_spoken": np.log((heard + 1) / (word[Tally.SPOKEN] + 1)),
        "error_history": np.log(wrong),
        "surprise_history": word[Tally.SURPRISE] / (heard + 10),
        "insertion_history": np.sqrt((word[Tally.INSERTED] + prior) / (heard + 8)),
        "miss_history": (word[Tally.MISSED] + 4 * prior) / (word[Tally.SPOKEN] + 4),
        "deleted_before_history": np.sqrt((word[Tally.DELETED_BEFORE] + 2 * prior) / (heard + 15)),
        "deleted_after_history": np.sqrt((word[Tally.DELETED_AFTER] + 2 * prior) / (heard + 15)),
        "pair_heard": np.log1p(pair_heard),
        "pair_error_history": np.log((pair[Tally.WRONG] + 4 * wrong) / (pair_heard + 4)),
        "pair_surprise_history": pair[Tally.SURPRISE] / (pair_heard + 5),
        "pair_deletion_history": np.sqrt((pair[Tally.DELETED_BEFORE] + prior) / (pair_heard + 8)),
        "next_pair_error_history": np.log((next_wrong + 4 * wrong) / (next_heard + 4)),
    }


@kernel
def _find_pairs(history: History, previous_ids: Ints, ids: Ints) -> Ints:
    found = np.empty(len(ids), np.int32)
    for row, previous in enumerate(previous_ids):
        low, high = history.pair_start[previous], history.pair_start[previous + 1]
        found[row] = find_sorted(history.pair_word, low, high, ids[row])
    return found
