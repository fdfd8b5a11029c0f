"""How each word, and each pair of words, fared in the training data."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Bools, Floats, Ints, kernel
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.language.ngrams import Ngrams, find_sorted


class Tally(IntEnum):
    """The columns of `History.words`. The first six are also those of `History.pairs`.

    Errors are *expected* at the rate of all tokens with the same confidence from the recogniser.
    Each count of wrong tokens is followed at once by its expected count.
    """

    HEARD = 0
    WRONG = 1
    EXPECTED = 2
    DELETED_BEFORE = 3
    PREVIOUS_WRONG = 4
    PREVIOUS_EXPECTED = 5
    NEXT_WRONG = 6
    NEXT_EXPECTED = 7
    DOUBTED_WRONG = 8
    DOUBTED_EXPECTED = 9
    ENDING_WRONG = 10
    """Summed over all the rare words that end in the same two letters, as is the next."""
    ENDING_EXPECTED = 11
    INSERTED = 12
    DELETED_AFTER = 13
    SPOKEN = 14
    MISSED = 15
    TIMED = 16
    LOG_SECONDS = 17
    """The sum over the `TIMED` occurrences, which are correct ones."""
    LOG_SECONDS_SQUARED = 18


PAIR_TALLIES = 6
RIVALS = 4


class History(NamedTuple):
    """The pairs that follow word w are `pair_start[w]` up to `pair_start[w + 1]`, sorted by
    `pair_word`; the last row of `pairs` is zero, for those never heard.

    `rivals[w]` are the words that were most often said when w was heard, padded with -1, and
    `rival_share[w]` how often. `spoken` is a trigram of the references: the language that this
    recogniser really meets. A token is *doubted* at a confidence of `doubted_up_to` or less.
    """

    words: Floats
    pair_start: Ints
    pair_word: Ints
    pairs: Floats
    rivals: Ints
    rival_share: Floats
    spoken: Ngrams
    error_rate: float
    doubted_up_to: float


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
        "insertion_history": np.sqrt((word[Tally.INSERTED] + prior) / (heard + 8)),
        "miss_history": (word[Tally.MISSED] + 4 * prior) / (word[Tally.SPOKEN] + 4),
        "deleted_before_history": np.sqrt((word[Tally.DELETED_BEFORE] + 2 * prior) / (heard + 15)),
        "deleted_after_history": np.sqrt((word[Tally.DELETED_AFTER] + 2 * prior) / (heard + 15)),
        "pair_heard": np.log1p(pair_heard),
        "pair_error_history": np.log((pair[Tally.WRONG] + 4 * wrong) / (pair_heard + 4)),
        "pair_deletion_history": np.sqrt((pair[Tally.DELETED_BEFORE] + prior) / (pair_heard + 8)),
        "next_pair_error_history": np.log((next_wrong + 4 * wrong) / (next_heard + 4)),
        **_surprise_columns(tokens, word, pair, tokens.confidence <= history.doubted_up_to),
    }


def _surprise_columns(tokens: Tokens, word: Floats, pair: Floats, doubted: Bools) -> Columns:
    """Where the recogniser's confidence has misled before: log errors over expected errors."""

    def surprise(tallies: np.ndarray, wrong: int, prior: float) -> np.ndarray:
        return np.asarray(np.log((tallies[wrong] + prior) / (tallies[wrong + 1] + prior)))

    when_doubted = word[Tally.DOUBTED_WRONG : Tally.DOUBTED_EXPECTED + 1]
    when_sure = word[Tally.WRONG : Tally.EXPECTED + 1] - when_doubted
    return {
        "surprise": surprise(word, Tally.WRONG, 2),
        "surprise_at_confidence": surprise(np.where(doubted, when_doubted, when_sure), 0, 2),
        "ending_surprise": surprise(word, Tally.ENDING_WRONG, 5),
        "pair_surprise": surprise(pair, Tally.WRONG, 1),
        "next_pair_surprise": tokens.shifted(surprise(pair, Tally.PREVIOUS_WRONG, 1), 1),
        "surprise_before_next": tokens.shifted(surprise(word, Tally.PREVIOUS_WRONG, 3), 1),
        "surprise_after_previous": tokens.shifted(surprise(word, Tally.NEXT_WRONG, 3), -1),
    }


@kernel
def _find_pairs(history: History, previous_ids: Ints, ids: Ints) -> Ints:
    found = np.empty(len(ids), np.int32)
    for row, previous in enumerate(previous_ids):
        low, high = history.pair_start[previous], history.pair_start[previous + 1]
        found[row] = find_sorted(history.pair_word, low, high, ids[row])
    return found
