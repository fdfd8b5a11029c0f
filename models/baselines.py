"""Simpler confidences, fitted on a bundle's training data, for `evaluate` to set beside ours."""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles


class Curve(NamedTuple):
    """A rising map from a score to the probability that a word is correct."""

    scores: Doubles
    probabilities: Doubles

    def read(self, scores: Doubles) -> Doubles:
        """NaN, for a word that has no score, stays NaN."""
        known = np.interp(scores, self.scores, self.probabilities)
        return np.where(np.isnan(scores), np.nan, known)


class Regression(NamedTuple):
    """Logistic regression in the style of Kaldi's `steps/conf`.

    `word_logits` holds what each of `words` adds through its count and its identity.
    """

    intercept: float
    weights: Doubles
    words: list[str]
    word_logits: Doubles


class Baselines(NamedTuple):
    """A baseline is None when the training data lacked what it needs."""

    correct_share: float
    recogniser: Curve | None
    nbest: Curve | None
    regression: Regression | None
    votes_anywhere: Curve | None
    votes_in_place: Curve | None
