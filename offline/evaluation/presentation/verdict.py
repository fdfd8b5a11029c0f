"""A report in a few sentences, for the reader who stops before the tables."""

import math
from collections.abc import Iterator

from misheard.offline.evaluation.baselines import Method
from misheard.offline.evaluation.evidence import Evidence
from misheard.offline.evaluation.methods import MOST
from misheard.offline.evaluation.presentation.findings import METHOD_NAMES
from misheard.offline.evaluation.presentation.tables import decimal, percent
from misheard.offline.evaluation.report import Report
from misheard.offline.evaluation.resampling import Figure

_WELL_CALIBRATED = 0.03
_WCR_GAP = 0.02  # a smaller difference between kinds of WCR is not worth a sentence
_PARTS = {Evidence.NO_PHONES: "Phones", Evidence.NO_NBEST: "N-best lists"}


def in_short(report: Report) -> list[str]:
    """Nothing for a set that is too small to tell."""
    if report.too_small:
        return []
    topics = _confidence, _threshold, _evidence, _accuracy
    return [text for topic in topics if (text := " ".join(topic(report)))]


def _confidence(report: Report) -> Iterator[str]:
    ours = report.methods[Method.MISHEARD]
    yield f"The confidences have an NCE of {decimal(ours.nce.value)}."
    if report.nce_lead:
        method = min(report.nce_lead, key=lambda each: report.nce_lead[each].value)
        lead = report.nce_lead[method]
        side = "above" if lead.value > 0 else "below"
        yield (
            f"That is {decimal(abs(lead.value))} {side} the best baseline, "
            f"“{METHOD_NAMES[method]}”{_doubt(lead)}."
        )
    error = ours.calibration_error.value
    if error <= _WELL_CALIBRATED:
        yield f"They can be read as probabilities, to within {100 * error:.1f} points on average."
    else:
        yield f"Take care in reading them as probabilities: they are {100 * error:.1f} points off."


def _threshold(report: Report) -> Iterator[str]:
    chosen = next(row for row in report.thresholds if row.threshold == report.threshold)
    yield (
        f"A threshold of {chosen.threshold:g} catches {percent(chosen.wrong_caught)} of the wrong "
        f"words, and loses {percent(chosen.right_lost)} of the right ones."
    )
    strict = next(row for row in report.thresholds if row.wrong_caught >= MOST)
    if strict is not chosen:
        lost = percent(strict.right_lost)
        yield f"To catch {MOST:.0%}, use {strict.threshold:g}, which loses {lost}."


def _evidence(report: Report) -> Iterator[str]:
    for kind, name in _PARTS.items():
        if kind in report.evidence:
            change = report.evidence[kind].nce_change
            verb = "raise" if change.value < 0 else "lower"
            yield f"{name} {verb} NCE by {decimal(abs(change.value))}{_doubt(change)}."


def _accuracy(report: Report) -> Iterator[str]:
    wcr = report.accuracy.wcr
    yield (
        f"The recogniser's WCR is {percent(wcr.observed.value)}; "
        f"without transcripts, the estimate is {percent(wcr.estimated.value)}."
    )
    if report.prediction:
        whole = report.prediction.whole
        if whole.difference.value < -_WCR_GAP and whole.difference.high < 0:
            yield (
                f"The text alone predicts {percent(whole.predicted.value)}, "
                "so this audio is harder than the development set's."
            )


def _doubt(difference: Figure) -> str:
    if math.isnan(difference.low) or difference.low <= 0 <= difference.high:
        return ", which could be chance"
    return ""
