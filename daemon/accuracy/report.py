"""A source's running figures: the payload of `misheard/wcr/...`, and what the gauges show."""

from typing import TYPE_CHECKING

from msgspec import Struct

from misheard.daemon.accuracy.corrected import Interval, corrected_wcr
from misheard.daemon.accuracy.counts import Sample
from misheard.daemon.accuracy.diagnosis import Diagnosis, Losses, diagnose
from misheard.daemon.accuracy.ledger import Account
from misheard.daemon.accuracy.references import References

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle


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
    """Unasked references have figures of their own, and feed nothing else."""
    wcr = _figures_by_sample(account)
    audit, span = account.audit.recent.values(), account.traffic.audit_span
    corrected = corrected_wcr(audit, span.correct / span.words, span.drawn) if span.words else None
    development = bundle.development if bundle else None
    loss, diagnosis = None, Diagnosis.INSUFFICIENT_DATA
    audited = wcr.get(Sample.AUDIT)
    if development and audited and audited.predicted is not None and audited.observed is not None:
        loss = Losses(development.wcr - audited.predicted, audited.predicted - audited.observed)
        diagnosis = diagnose(audit, loss, development, window)
    return Report(
        source=source,
        window=window,
        wcr=wcr,
        corrected=corrected,
        development=development.wcr if development else None,
        loss=loss,
        diagnosis=diagnosis,
    )


def _figures_by_sample(account: Account) -> dict[str, Figures]:
    wcr = {}
    recent = account.traffic.recent
    if recent.words:
        wcr["all"] = Figures(round(recent.words), recent.correct / recent.words)
    for sample in Sample:
        if figures := _figures(account.references(sample)):
            wcr[sample.value] = figures
    return wcr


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
