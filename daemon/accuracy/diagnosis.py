"""Accuracy fell: is it the audio, or what people are saying?

Development WCR − predicted is the loss to harder language; predicted − observed is the loss to
acoustic mismatch. A loss is reported as a cause when it is large enough to matter, and larger than
matched speech from as few speakers would show by chance.
"""

import math
from collections.abc import Collection
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from misheard.daemon.accuracy.counts import Transcribed
from misheard.daemon.accuracy.speakers import (
    concentration,
    measure_spread,
    speaker_totals,
    t_quantile,
)
from misheard.models.arrays import Doubles

if TYPE_CHECKING:
    from misheard.models.bundle import Development

_MIN_WORDS = 300  # or half of a shorter window


class Diagnosis(StrEnum):
    OK = "ok"
    HARDER_LANGUAGE = "harder_language"
    ACOUSTIC_MISMATCH = "acoustic_mismatch"
    BOTH = "both"
    INSUFFICIENT_DATA = "insufficient_data"


class Losses(Struct, frozen=True):
    """Shares of the reference words. Below zero is a gain."""

    language: float
    acoustic: float


class _Test(NamedTuple):
    """When a loss counts. Judge a change by `python -m tests.bench.monitoring training`."""

    least_loss: float
    level: float
    usual_spread: float  # between speakers
    word_variance: float  # of one word's part in the loss, as a multiple of WCR × (1 − WCR)

    def limit(self, amounts: Doubles, words: Doubles, wcr: float, window_words: Doubles) -> float:
        """The largest loss that passes. `amounts` and `words` are by development speaker."""
        word_variance = self.word_variance * wcr * (1 - wcr)
        spread = measure_spread(amounts, words, word_variance, self.usual_spread)
        variance = word_variance / window_words.sum()
        variance += spread.variance * concentration(window_words)
        return max(self.least_loss, t_quantile(self.level, spread.freedom) * math.sqrt(variance))


_ACOUSTIC = _Test(least_loss=0.05, level=0.99, usual_spread=0.05, word_variance=2.0)
_LANGUAGE = _Test(least_loss=0.02, level=0.95, usual_spread=0.005, word_variance=0.1)


def diagnose(
    audit: Collection[Transcribed], losses: Losses, development: "Development", window: int
) -> Diagnosis:
    """Name the cause of `losses`, which were measured on `audit`."""
    window_words = speaker_totals(audit, [entry.counts.words for entry in audit])
    if window_words.sum() < min(_MIN_WORDS, window / 2):
        return Diagnosis.INSUFFICIENT_DATA
    wcr, words = development.wcr, development.speaker_words
    predicted = development.speaker_predicted
    lost = predicted - development.speaker_correct
    language = losses.language > _LANGUAGE.limit(predicted, words, wcr, window_words)
    acoustic = losses.acoustic > _ACOUSTIC.limit(lost, words, wcr, window_words)
    if acoustic:
        return Diagnosis.BOTH if language else Diagnosis.ACOUSTIC_MISMATCH
    return Diagnosis.HARDER_LANGUAGE if language else Diagnosis.OK
