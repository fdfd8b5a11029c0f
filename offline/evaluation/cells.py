"""Bouwman, Cranen and Boves's test: does each (AC, LC) cell's WCR recur on new speech?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from misheard.models.arrays import Bools, Doubles, Ints
from misheard.offline.evaluation.measures import ratio

SET_SIZES = (20_000, 10_000, 5_000)  # the paper's T2 to T4; T1 is the whole set
SIGNIFICANT_Z = 1.96


class CellCounts(NamedTuple):
    """Reference tokens in each cell, and how many were recognised. Leading axes are sets."""

    tokens: Doubles
    correct: Doubles


class Agreement(Struct, frozen=True):
    """A row of Table 1: the share of cells with no significant difference, over `sets` sets."""

    sets: int
    words: int
    mean: float
    lowest: float
    highest: float


def z_scores(development: CellCounts, test: CellCounts) -> Doubles:
    """The pooled two-proportion test of test minus development; NaN where either is empty."""
    pooled = ratio(development.correct + test.correct, development.tokens + test.tokens)
    variance = pooled * (1 - pooled) * (ratio(1, development.tokens) + ratio(1, test.tokens))
    difference = ratio(test.correct, test.tokens) - ratio(development.correct, development.tokens)
    return np.where(difference == 0, 0, ratio(difference, np.sqrt(variance)))


def count_cells(
    cell: Ints, correct: Bools, cells: int, token_set: Ints | int = 0, sets: int = 1
) -> CellCounts:
    """Counts of shape (sets, cells). Tokens of later sets are left out."""
    index, size = token_set * cells + cell, sets * cells
    tokens, right = (np.bincount(index, weights, size)[:size] for weights in (None, correct))
    return CellCounts(*np.array([tokens, right], np.float64).reshape(2, sets, cells))


def agreements(
    development: CellCounts, cell: Ints, correct: Bools, utterance: Ints
) -> Iterator[Agreement]:
    """Table 1: the whole set, then random partitions of its utterances at each smaller size."""
    sizes = np.bincount(utterance)
    order = np.random.default_rng(0).permutation(len(sizes))
    words_before = np.empty(len(sizes), np.int32)
    words_before[order] = sizes[order].cumsum() - sizes[order]
    for words in [len(cell), *(size for size in SET_SIZES if size < len(cell))]:
        token_set = words_before[utterance] // words
        test = count_cells(cell, correct, len(development.tokens), token_set, len(cell) // words)
        z = z_scores(development, test)
        shares = ratio((np.abs(z) <= SIGNIFICANT_Z).sum(-1), (~np.isnan(z)).sum(-1))
        shares = shares[~np.isnan(shares)]  # one long utterance can swallow several sets
        if len(shares):
            summary = shares.mean(), shares.min(), shares.max()
            yield Agreement(len(shares), words, *map(float, summary))
