"""Training examples for the combiner: features and labels, in whole utterances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from misheard.models.alignment import Outcome
from misheard.models.arrays import Bools, Floats, Ints
from misheard.models.comparison import Comparison


class Labels(NamedTuple):
    """For each row of a `Tokens`: its outcome, and the deletions in the gap before it."""

    is_token: Bools
    wrong: Bools
    inserted: Bools
    deleted_before: Ints


@dataclass(frozen=True)
class Examples:
    """`features` is (feature, row). Each utterance has `lengths` rows, and one `fold`."""

    features: Floats
    labels: Labels
    lengths: np.ndarray
    fold: np.ndarray

    @cached_property
    def row_start(self) -> np.ndarray:
        return np.concatenate([[0], self.lengths.cumsum()])

    @property
    def flawless(self) -> Bools:
        errors = self.labels.wrong + self.labels.deleted_before
        return np.asarray(np.add.reduceat(errors, self.row_start[:-1]) == 0)

    def select(self, utterances: Bools) -> "Examples":
        rows = utterances.repeat(self.lengths)
        labels = Labels._make(column[rows] for column in self.labels)
        features = self.features.compress(rows, axis=1)
        return Examples(features, labels, self.lengths[utterances], self.fold[utterances])


def label_rows(comparisons: Sequence[Comparison]) -> Labels:
    closing = np.full(1, -1, np.int8)
    outcomes = np.concatenate([part for c in comparisons for part in (c.token_outcome, closing)])
    deletions = np.concatenate([comparison.gap_deletions for comparison in comparisons])
    return Labels(
        outcomes >= 0, outcomes > Outcome.CORRECT, outcomes == Outcome.INSERTED, deletions
    )


def join_examples(parts: Sequence[Examples]) -> Examples:
    return Examples(
        np.hstack([part.features for part in parts]),
        Labels._make(map(np.concatenate, zip(*(part.labels for part in parts), strict=True))),
        np.concatenate([part.lengths for part in parts]),
        np.concatenate([part.fold for part in parts]),
    )
