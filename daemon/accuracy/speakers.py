"""Uncertainty when each speaker has a rate of their own: a one-way random-effects model.

A rate over a window varies for two reasons: which words were drawn, and which speakers.
More words from the same speakers shrink only the first.
"""

from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from misheard.daemon.accuracy.counts import Transcribed
from misheard.models.arrays import Doubles

# A spread measured on a handful of speakers is unreliable, so a usual one is blended in
# as though it had been seen in this many more.
_PRIOR_SPEAKERS = 4


class SpeakerSpread(NamedTuple):
    """The variance of a rate from one speaker to the next, and its degrees of freedom."""

    variance: float
    freedom: int


def speaker_totals(utterances: Iterable[Transcribed], amounts: ArrayLike) -> Doubles:
    """Add up an amount for each utterance into one for each speaker."""
    _, speakers = np.unique([entry.speaker for entry in utterances], return_inverse=True)
    return np.bincount(speakers, np.asarray(amounts, dtype=np.float64)).astype(np.float64)


def measure_spread(
    amounts: Doubles, words: Doubles, word_variance: float, usual_spread: float
) -> SpeakerSpread:
    """The spread of `amounts / words` among speakers, less what sampling words explains.

    This is the analysis-of-variance estimator for groups of unequal size.
    """
    amounts, words = amounts[words > 0], words[words > 0]
    freedom = len(words) - 1
    measured = 0.0
    if freedom > 0:
        between = float(words @ (amounts / words - amounts.sum() / words.sum()) ** 2)
        scale = float(words.sum()) * (1 - concentration(words))
        measured = max(between - freedom * word_variance, 0.0) / scale
    total = freedom + _PRIOR_SPEAKERS
    return SpeakerSpread((freedom * measured + _PRIOR_SPEAKERS * usual_spread**2) / total, total)


def t_quantile(level: float, freedom: float) -> float:
    """Student's t, by the Cornish-Fisher series: within 2% from four degrees of freedom up.

    SciPy has the exact one, but is too heavy an import for the daemon.
    """
    z = NormalDist().inv_cdf(level)
    return (
        z
        + (z**3 + z) / (4 * freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    )


def concentration(words: Doubles) -> float:
    """One over the effective number of speakers."""
    return float(words @ words / words.sum() ** 2)
