"""The corrected WCR: the estimate over all traffic, less the bias that the audit finds in it.

This is prediction-powered inference (Angelopoulos and others, 2023) for a ratio. The audit makes
it unbiased however poor the estimate is, and a good estimate makes its interval narrower.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from msgspec import Struct

from misheard.daemon.accuracy.counts import Transcribed
from misheard.daemon.accuracy.speakers import measure_spread, speaker_totals, t_quantile
from misheard.models.arrays import Doubles

_MIN_UTTERANCES = 10  # fewer say too little about their own variance
_USUAL_BIAS_SPREAD = 0.05  # between training speakers, of the starter model's bias


class Interval(Struct, frozen=True):
    """A WCR with its 95% interval."""

    low: float
    mid: float
    high: float


def corrected_wcr(
    audit: Collection[Transcribed], traffic_estimate: float, drawn: Mapping[int, float]
) -> Interval | None:
    """Correct the estimated WCR of some traffic by the transcripts in `audit`.

    `drawn` has each speaker's estimated words in that traffic's draw, transcribed or not.
    """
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
    below, above = _margins(observed_shifts - estimated_shifts, words, audit, drawn)
    return Interval(*(min(max(bound, 0.0), 1.0) for bound in (mid - below, mid, mid + above)))


def _ratio(amounts: Doubles, words: Doubles) -> tuple[float, Doubles]:
    """A pooled ratio, and how far each utterance pulls it (its linearisation)."""
    ratio = float(amounts.sum() / words.sum())
    return ratio, (amounts - ratio * words) / words.sum()


def _margins(
    shifts: Doubles, words: Doubles, audit: Collection[Transcribed], drawn: Mapping[int, float]
) -> tuple[float, float]:
    """Below and above: the luck of the draw, and the speakers whom the audit misrepresents.

    A speaker's utterances share a bias. That cancels as far as the transcripts are those of the
    traffic's own draw, and counts in full where they lag or skip speakers.
    """
    draw_freedom = len(shifts) - 1
    draw_variance = float(shifts @ shifts) * len(shifts) / draw_freedom
    total = float(words.sum())
    spread = measure_spread(
        speaker_totals(audit, shifts * total),
        speaker_totals(audit, words),
        draw_variance * total,
        _USUAL_BIAS_SPREAD,
    )
    speaker_variance = spread.variance * _misrepresentation(audit, drawn)
    variance = draw_variance + speaker_variance
    unsteadiness = draw_variance**2 / draw_freedom + speaker_variance**2 / spread.freedom
    t = t_quantile(0.975, variance**2 / unsteadiness if unsteadiness else math.inf)  # Satterthwaite
    # A few utterances lose long stretches of speech, and an audit that misses them looks both
    # better and surer than it should. So the lower bound allows for one more like the worst seen.
    worst = -float(shifts.min())
    return worst + t * math.sqrt(variance + worst**2), t * math.sqrt(variance)


def _misrepresentation(audit: Collection[Transcribed], drawn: Mapping[int, float]) -> float:
    """The squared distance between speakers' shares of the transcripts and of the draw."""
    drawn_words = sum(drawn.values())
    audit_words = sum(entry.counts.estimated_words for entry in audit)
    gaps = {speaker: words / drawn_words for speaker, words in drawn.items()}
    for entry in audit:
        share = entry.counts.estimated_words / audit_words
        gaps[entry.speaker] = gaps.get(entry.speaker, 0.0) - share
    return sum(gap**2 for gap in gaps.values())
