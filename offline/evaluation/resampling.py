"""95% intervals from resampling speakers, since one speaker's words are not independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from misheard.models.arrays import Bools, Doubles, Ints
from misheard.offline.evaluation import measures
from misheard.offline.evaluation.measures import SCLITE_FLOOR, Measures, Tally

RESAMPLES = 1000
FEWEST_SPEAKERS = 3  # two speakers have only three different resamples
_MAX_GROUPS = 200  # more speakers are pooled at random, which leaves the variance as it was
_LOGIT_STEP = 0.05  # resamples see confidences rounded to this: some 600 levels at most


class Figure(Struct, frozen=True):
    """A value and its 95% interval. NaN, or null in JSON, where the data cannot say."""

    value: float
    low: float
    high: float


class Resampler(NamedTuple):
    """Arrays of draws have the whole set in row 0, and a resample in each later row.

    Every figure sees the same resamples, so the difference of two arrays of draws is paired.
    """

    utterance_group: Ints
    times_drawn: Doubles

    def totals(self, values: ArrayLike, utterance: Ints | None = None) -> Doubles:
        """Draws of the sum of `values`: one for each utterance, or for each of `utterance`."""
        group = self.utterance_group if utterance is None else self.utterance_group[utterance]
        sums = np.bincount(group, np.asarray(values, np.float64), self.times_drawn.shape[1])
        return self.times_drawn @ sums

    def measures(self, confidence: Doubles, correct: Bools, utterance: Ints) -> Doubles:
        """Draws of `Measures`, one to a column, with tags at one half."""
        logits = logit(confidence.clip(SCLITE_FLOOR, 1 - SCLITE_FLOOR))
        steps, level = np.unique(np.floor(logits / _LOGIT_STEP), return_inverse=True)
        shape = self.times_drawn.shape[1], len(steps)
        cell = self.utterance_group[utterance] * len(steps) + level
        right, wrong = (
            self.times_drawn @ np.bincount(cell[kind], minlength=np.prod(shape)).reshape(shape)
            for kind in (correct, ~correct)
        )
        rounded = Tally(expit((steps + 0.5) * _LOGIT_STEP), right, wrong)
        draws = measures.measure_tally(rounded, threshold=0.5)
        exact: Measures = measures.measure(confidence, correct)
        unrounded: Doubles = np.array(exact) + (draws - draws[0])
        unrounded[:, 1:] = unrounded[:, 1:].clip(0, 1)  # all but NCE are shares
        return unrounded


def resample_speakers(speakers: Sequence[str]) -> Resampler:
    """Draw speakers with replacement. `speakers` has one entry for each utterance."""
    rng = np.random.default_rng(0)
    names = sorted(set(speakers))
    groups = dict(zip(names, rng.permutation(len(names)) % _MAX_GROUPS, strict=True))
    size = min(len(names), _MAX_GROUPS)
    draws = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES * (size >= FEWEST_SPEAKERS))
    utterance_group = np.array([groups[speaker] for speaker in speakers], np.int32)
    return Resampler(utterance_group, np.vstack([np.ones(size), draws]))


def figure(draws: Doubles) -> Figure:
    """The whole set's value, and the percentile interval of the resamples that define one."""
    defined = draws[1:][~np.isnan(draws[1:])]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return Figure(float(draws[0]), float(low), float(high))
