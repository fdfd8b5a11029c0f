"""How well confidences tell right words from wrong ones.

Every measure is a function of a `Tally`, so that a thousand resamples are one array operation.
A measure that the data leave undefined, such as AUC with no wrong word, is NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from misheard.models.arrays import Doubles

CALIBRATION_BINS = 10
SCLITE_FLOOR = 1e-7  # sclite keeps confidences this far from 0 and 1


class Tally(NamedTuple):
    """Right and wrong words at each confidence, ascending. Counts may have leading axes."""

    confidence: Doubles
    right: Doubles
    wrong: Doubles


class Measures(NamedTuple):
    nce: float
    roc_auc: float
    average_precision: float
    equal_error_rate: float
    calibration_error: float
    tagging_error: float


def measure(confidence: ArrayLike, correct: ArrayLike, threshold: float = 0.5) -> Measures:
    """All the measures, from each word's confidence and whether it was correct."""
    return Measures(*measure_tally(tally(confidence, correct), threshold).tolist())


def tally(confidence: ArrayLike, correct: ArrayLike) -> Tally:
    levels, level = np.unique(np.asarray(confidence, np.float64), return_inverse=True)
    right = np.bincount(level, np.asarray(correct, np.float64), len(levels)).astype(np.float64)
    return Tally(levels, right, np.bincount(level, minlength=len(levels)) - right)


def measure_tally(counts: Tally, threshold: float) -> Doubles:
    """The fields of `Measures`, along a new last axis."""
    functions = _nce, _roc_auc, _average_precision, _equal_error_rate, _calibration_error
    values = [function(counts) for function in functions]
    return np.stack([*values, _tagging_error(counts, threshold)], axis=-1)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Doubles:
    """`top / bottom`, or NaN where there is nothing to divide by."""
    divisor = np.asarray(bottom, np.float64)
    return np.asarray(np.divide(top, np.where(divisor == 0, np.nan, divisor)))


def log_loss(counts: Tally) -> Doubles:
    """Cross entropy, in nats per word."""
    clipped = counts.confidence.clip(SCLITE_FLOOR, 1 - SCLITE_FLOOR)
    nats = -(counts.right @ np.log(clipped) + counts.wrong @ np.log1p(-clipped))
    return ratio(nats, _words(counts))


def error_curve(counts: Tally) -> tuple[Doubles, Doubles]:
    """False alarms and false acceptances, as the threshold rises from below all to above all.

    These are the shares of right words that are rejected, and of wrong words that are accepted.
    """
    return _share_below(counts.right), 1 - _share_below(counts.wrong)


def calibration_bins(counts: Tally) -> tuple[Doubles, Doubles, Doubles]:
    """Words, expected right words and right words, in bins of confidence of equal width."""
    index = np.minimum((counts.confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    in_bin = index[:, None] == np.arange(CALIBRATION_BINS)
    words = counts.right + counts.wrong
    return words @ in_bin, (words * counts.confidence) @ in_bin, counts.right @ in_bin


def _words(counts: Tally) -> Doubles:
    return np.asarray(counts.right.sum(-1) + counts.wrong.sum(-1))


def _share_below(words: Doubles) -> Doubles:
    running = np.cumulative_sum(words, axis=-1, include_initial=True)
    return ratio(running, running[..., -1:])


def _nce(counts: Tally) -> Doubles:
    """0 for guessing the set's own share of right words, 1 for perfect."""
    share = ratio(counts.right.sum(-1), _words(counts))
    return 1 - ratio(log_loss(counts), -xlogy(share, share) - xlogy(1 - share, 1 - share))


def _roc_auc(counts: Tally) -> Doubles:
    alarms, acceptances = error_curve(counts)
    area = np.trapezoid(1 - acceptances, alarms)
    return np.where(_words(counts) > 0, area, np.nan)


def _average_precision(counts: Tally) -> Doubles:
    """Of finding wrong words, from the lowest confidence up."""
    found = counts.wrong.cumsum(-1)
    precision = found / np.maximum(found + counts.right.cumsum(-1), 1)
    return ratio((counts.wrong * precision).sum(-1), counts.wrong.sum(-1))


def _equal_error_rate(counts: Tally) -> Doubles:
    """Where the error curve crosses the diagonal, on a straight line between its points."""
    alarms, acceptances = error_curve(counts)
    gap = acceptances - alarms
    before, after = gap[..., :-1], gap[..., 1:]
    crossing = alarms[..., :-1] + np.diff(alarms) * ratio(before, before - after)
    rate = np.where((before > 0) & (after <= 0), crossing, 0).sum(-1)
    return np.where(np.isnan(gap[..., 0]), np.nan, rate)


def _calibration_error(counts: Tally) -> Doubles:
    _, expected, right = calibration_bins(counts)
    return ratio(np.abs(expected - right).sum(-1), _words(counts))


def _tagging_error(counts: Tally, threshold: float) -> Doubles:
    mistagged = np.where(counts.confidence >= threshold, counts.wrong, counts.right)
    return ratio(mistagged.sum(-1), _words(counts))
