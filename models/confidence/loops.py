"""Neural recognisers can stick, and write one phrase over and over with full confidence.

That is too rare to learn from a few hours of speech, and too damaging to miss, so it has a rule.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Bools, kernel
from misheard.models.confidence.predictions import Predictions

_LONGEST_PHRASE = 32
_LEAST_REPEATS = 3
_LEAST_TOKENS = 16  # people do say "no no no no", and "zero" eight times
_LEAST_WRONG = 0.95


def find_loops(spelling: Sequence[str], place: np.ndarray) -> Bools:
    """The rows that repeat a phrase, after its first time. `place` restarts with each utterance."""
    return _find_loops(np.fromiter(map(hash, spelling), np.int64, len(spelling)), place)


def doubt_loops(looped: Bools, predictions: Predictions) -> Predictions:
    """Count the tokens of a loop as insertions."""
    if not looped.any():
        return predictions
    wrong = np.maximum(predictions.wrong, _LEAST_WRONG * looped)
    inserted = np.where(looped, wrong, predictions.inserted)
    deleted = np.where(looped, 0, predictions.deleted_before)
    return Predictions(wrong, inserted, deleted, predictions.flawless)


@kernel
def _find_loops(codes: NDArray[np.int64], place: np.ndarray) -> Bools:
    looped = np.zeros(len(codes), np.bool_)
    for period in range(1, _LONGEST_PHRASE + 1):
        run, needed = 0, max(_LEAST_REPEATS * period, _LEAST_TOKENS)
        for row in range(len(codes)):
            run = run + 1 if place[row] >= period and codes[row] == codes[row - period] else 0
            if run >= needed:
                looped[row + 1 - (needed if run == needed else 1) : row + 1] = True
    return looped
