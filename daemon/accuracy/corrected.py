"""The corrected WCR: the estimate over all traffic, less the bias that the audit finds in it.

This is prediction-powered inference (Angelopoulos and others, 2023) for a ratio. The audit makes
it unbiased however poor the estimate is, and a good estimate makes its interval narrower.
"""

from collections.abc import Collection

import numpy as np
from msgspec import Struct

from misheard.daemon.accuracy.counts import Transcribed
from misheard.daemon.accuracy.speakers import measure_spread, speaker_totals
from misheard.models.arrays import Doubles

_MIN_UTTERANCES = 10  # fewer say too little about their own variance
_USUAL_BIAS_SPREAD = 0.02  # the estimate's bias differs by about this between speakers


class Interval(Struct, frozen=True):
    """A WCR with its 95% interval."""

    low: float
    mid: float
    high: float


def corrected_wcr(audit: Collection[Transcribed], traffic_estimate: float) -> Interval | None:
    """`traffic_estimate` is the estimated WCR of the traffic that `audit` was drawn from."""
    if len(audit) < _MIN_UTTERANCES:
        return None
    counts = [entry.counts for entry in audit]
    words, observed, expected_words, estimated = np.array(
        [(each.words, each.observed, each.estimated_words, each.estimated) for each in counts]
    ).T
    if not words.any() or not expected_words.any():
        return None
    observed_wcr, observed_shifts = _ratio(observed, words)
    estimated_wcr, estimated_shifts = _ratio(estimated, expected_words)
    mid = observed_wcr + traffic_estimate - estimated_wcr
    margin = _margin(observed_shifts - estimated_shifts, words, audit)
    return Interval(*(min(max(bound, 0.0), 1.0) for bound in (mid - margin, mid, mid + margin)))


def _ratio(amounts: Doubles, words: Doubles) -> tuple[float, Doubles]:
    """A pooled ratio, and how far each utterance pulls it (its linearisation)."""
    ratio = float(amounts.sum() / words.sum())
    return ratio, (amounts - ratio * words) / words.sum()


def _margin(shifts: Doubles, words: Doubles, audit: Collection[Transcribed]) -> float:
    """Utterances are the sampling unit, and a speaker's utterances share a bias."""
    sampling_variance = float(shifts @ shifts) * len(shifts) / (len(shifts) - 1)
    speaker_words, total = speaker_totals(audit, words), words.sum()
    spread = measure_spread(
        speaker_totals(audit, shifts * total),
        speaker_words,
        sampling_variance * total,
        _USUAL_BIAS_SPREAD,
    )
    return spread.margin(0.975, speaker_words, sampling_variance)
