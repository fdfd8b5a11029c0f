"""A source's running figures: the payload of `misheard/wcr/...`, and what the gauges show."""

from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct

from misheard.daemon.accuracy.counts import Sample
from misheard.daemon.accuracy.ledger import Account
from misheard.daemon.accuracy.references import References

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle


class Diagnosis(StrEnum):
    OK = "ok"
    HARDER_LANGUAGE = "harder_language"
    ACOUSTIC_MISMATCH = "acoustic_mismatch"
    BOTH = "both"
    INSUFFICIENT_DATA = "insufficient_data"


class Interval(Struct, frozen=True):
    low: float
    mid: float
    high: float


class Losses(Struct, frozen=True):
    language: float
    acoustic: float


class Figures(Struct, frozen=True, omit_defaults=True):
    """The kinds of WCR over one running window of `words` words."""

    words: int
    estimated: float | None = None
    predicted: float | None = None
    observed: float | None = None


class Report(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Whatever has no data is absent."""

    source: str
    window: int
    wcr: dict[str, Figures]  # by sample: all, audit, unasked
    corrected: Interval | None = None
    development: float | None = None
    loss: Losses | None = None
    diagnosis: Diagnosis


def make_report(source: str, account: Account, window: int, bundle: "Bundle | None") -> Report:
    wcr = {}
    recent = account.traffic.recent
    if recent.words > 0:
        wcr["all"] = Figures(round(recent.words), recent.correct / recent.words)
    for sample in Sample:
        if figures := _figures(account.references(sample)):
            wcr[sample.value] = figures
    return Report(source=source, window=window, wcr=wcr, diagnosis=Diagnosis.INSUFFICIENT_DATA)


def _figures(references: References) -> Figures | None:
    counts = [entry.counts for entry in references.recent.values()]
    words = sum(each.words for each in counts)
    if not words:
        return None
    expected_words = sum(each.estimated_words for each in counts)
    predictions = [each.predicted for each in counts if each.predicted is not None]
    return Figures(
        words,
        sum(each.estimated for each in counts) / expected_words if expected_words else None,
        # The kinds are comparable only over the same utterances.
        sum(predictions) / words if len(predictions) == len(counts) else None,
        sum(each.observed for each in counts) / words,
    )
