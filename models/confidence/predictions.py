"""What a confidence model says of a batch of tokens."""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles, Floats

_GARBAGE_CONFIDENCE = 0.25


class Predictions(NamedTuple):
    """For each row of a `Tokens`, and then for each utterance. A closing row is never wrong."""

    wrong: Doubles
    inserted: Doubles
    deleted_before: Doubles
    """An expected count; the others are probabilities."""
    flawless: Doubles


class Acceptance(NamedTuple):
    """Accepting the development utterances whose confidence is `confidence[i]` or more lets
    through a share `wrong_share[i]` of wrong ones. Confidences rise.
    """

    confidence: Floats
    wrong_share: Floats

    def threshold(self, max_wrong_accepted: float) -> float:
        """The least utterance confidence to accept.

        A recogniser that is seldom wrong could meet the share by accepting everything. That would
        let through speech that is plainly garbage, so the threshold has a floor.
        """
        on_its_own = 1 - max_wrong_accepted
        allowed = self.confidence[self.wrong_share <= max_wrong_accepted]
        if len(allowed) == 0:
            return max(on_its_own, float(self.confidence.max(initial=0)))
        return max(float(allowed[0]), min(_GARBAGE_CONFIDENCE, on_its_own))


def sigmoid(log_odds: np.ndarray) -> Doubles:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30, dtype=np.float64))))
