"""A report's own findings as tables: accuracy, confidence, evidence, thresholds and rejection."""

from msgspec.structs import astuple

from misheard.offline.evaluation.accuracy import Rate
from misheard.offline.evaluation.baselines import Method
from misheard.offline.evaluation.evidence import Evidence
from misheard.offline.evaluation.mistakes import MissedWord
from misheard.offline.evaluation.presentation.tables import (
    Cell,
    Table,
    change,
    decimal,
    each,
    percent,
    points,
    row,
    whole,
)
from misheard.offline.evaluation.report import Report

METHOD_NAMES = {
    Method.MISHEARD: "Misheard",
    Method.GUESSING: "Guessing",
    Method.RECOGNISER_RAW: "Recogniser, raw",
    Method.RECOGNISER_CALIBRATED: "Recogniser, calibrated",
    Method.KALDI_STYLE: "Kaldi-style",
    Method.NBEST_COUNT: "N-best count",
    Method.META_ANYWHERE: "Meta-models, anywhere",
    Method.META_IN_PLACE: "Meta-models, in place",
}
_EVIDENCE_NAMES = {
    Evidence.EVERYTHING: "Everything",
    Evidence.NO_NBEST: "No N-best list",
    Evidence.NO_PHONES: "No phones",
    Evidence.NO_CONFIDENCES: "No recogniser confidence",
    Evidence.WORDS_ALONE: "No N-best list or phones",
    Evidence.BARE_TEXT: "Bare text",
}
_LISTED_STREAMS = 10
_TELLING_SHIFT = 0.01  # a stream that moves the estimate's error by this much is named


def summary(report: Report) -> str:
    return (
        f"Bundle {report.bundle}. Utterances: {report.utterances:,}. "
        f"Speakers: {report.speakers:,}. Hypothesis words: {report.words:,}. "
        "Ranges are 95% intervals, from resampling speakers."
    )


def counts(report: Report) -> Table:
    observed, estimated = astuple(report.accuracy.observed), astuple(report.accuracy.estimated)
    return Table(
        "Word errors",
        "Observed counts are sclite's, on normalised words. Estimates use no reference.",
        ["", "Correct", "Substituted", "Inserted", "Deleted"],
        [row("Observed", *each(whole, observed)), row("Estimated", *each(whole, estimated))],
    )


def rates(report: Report) -> Table:
    def rate(name: str, of: Rate) -> list[Cell]:
        return row(name, *each(percent, [of.observed, of.estimated]), (points, of.difference))

    accuracy = report.accuracy
    rows = [rate("WCR", accuracy.wcr), rate("Word error rate", accuracy.word_error_rate)]
    note = "WCR is correct words ÷ reference words."
    rest = accuracy.wcr_without_worst_stream
    if rest and abs(rest.difference.value - accuracy.wcr.difference.value) >= _TELLING_SHIFT:
        worst = accuracy.streams[0].stream
        rows.append(rate(f"WCR without {worst}", rest))
        note += f" Stream {worst} is the one whose estimate is furthest off."
    return Table("Accuracy", note, ["", "Observed", "Estimated", "Difference, points"], rows)


def stream_errors(report: Report) -> Table:
    accuracy = report.accuracy
    errors = {
        "Estimated WCR": accuracy.median_stream_error,
        f"Always the development WCR, {percent(accuracy.development_wcr)}": (
            accuracy.median_stream_error_of_development
        ),
    }
    return Table(
        "Single streams",
        f"How far from observed WCR each answer is. Streams: {len(accuracy.streams):,}.",
        ["", "Median error, points"],
        [[Cell(name), Cell(f"{100 * error:.2f}")] for name, error in errors.items() if error >= 0],
    )


def streams(report: Report) -> Table:
    rows = [
        row(
            stream.stream,
            (whole, stream.reference_words),
            *each(percent, [stream.observed, stream.estimated]),
            (points, stream.estimated - stream.observed),
        )
        for stream in report.accuracy.streams[:_LISTED_STREAMS]
    ]
    header = ["Stream", "Words", "Observed WCR", "Estimated WCR", "Difference, points"]
    return Table("Streams whose estimate is furthest off", "", header, rows)


def methods(report: Report) -> Table:
    rows, partial = [], []
    for method, q in report.methods.items():
        figures = [q.nce, q.roc_auc, q.average_precision, q.equal_error_rate, q.calibration_error]
        rows.append(row(METHOD_NAMES[method], *each(decimal, [*figures, q.tagging_error])))
        if q.count < report.words:
            partial.append(f" “{METHOD_NAMES[method]}” covers only {q.count:,} of the words.")
    note = (
        "Higher is better in the first three columns, lower in the rest. NCE is 0 for guessing "
        "and 1 for perfect; average precision is of finding wrong words. Words are tagged at "
        f"{report.threshold:g}. Baselines were fitted on the bundle's training data."
    )
    if decimal(report.token_nce) != decimal(report.methods[Method.MISHEARD].nce.value):
        note += f" Over tokens, as sclite counts, Misheard's NCE is {decimal(report.token_nce)}."
    header = ["", "NCE", "ROC AUC", "Average precision", "Equal error", "Calib. error"]
    return Table("Word confidence", note + "".join(partial), [*header, "Tagging error"], rows)


def evidence(report: Report) -> Table:
    rows = []
    for kind, ablation in report.evidence.items():
        q = ablation.quality
        rest = each(decimal, [q.roc_auc, q.calibration_error]) + each(percent, [q.tagging_gain])
        name = _EVIDENCE_NAMES[kind]
        rows.append(row(name, (decimal, q.nce), (change, ablation.nce_change), *rest))
    note = (
        "A part is worth its cost if NCE falls without it. Bare text has no times or confidences. "
        "Tagging gain is how far tagging error lies below that of calling every word correct."
    )
    if (sampled := report.evidence[Evidence.EVERYTHING].quality.count) < report.words:
        note += f" Measured on a random sample of {sampled:,} words."
    header = ["", "NCE", "Change in NCE", "ROC AUC", "Calib. error", "Tagging gain"]
    return Table("What each kind of evidence adds", note, header, rows)


def thresholds(report: Report) -> Table:
    rows = [
        row(
            f"{t.threshold:g}",
            *each(percent, [t.kept, t.wrong_among_kept, t.wrong_caught, t.right_lost]),
            (percent, t.tagging_error),
        )
        for t in report.thresholds
    ]
    note = "Pick the row whose error you can bear, and pass it as --threshold."
    header = ["Threshold", "Words kept", "Wrong among kept", "Wrong caught", "Right lost"]
    return Table("Thresholds", note, [*header, "Mistagged"], rows)


def rejection(report: Report) -> Table:
    found = report.rejection
    shares = {
        "Right, with no error at all": found.right,
        "Accepted": found.accepted,
        "Wrong among the accepted": found.wrong_among_accepted,
        "Right ones accepted": found.right_accepted,
        "Wrong ones rejected": found.wrong_rejected,
    }
    measures = {
        "NCE of utterance confidence": found.quality.nce,
        "Its ROC AUC": found.quality.roc_auc,
        "Its calibration error": found.quality.calibration_error,
    }
    rows = [row(name, (percent, value)) for name, value in shares.items()]
    rows += [row(name, (decimal, value)) for name, value in measures.items()]
    note = (
        f"With --max-wrong-accepted {found.max_wrong_accepted:g}, "
        f"{whole(found.accepted.value * report.utterances)} of {report.utterances:,} are accepted."
    )
    return Table("Whole utterances", note, ["", "Value"], rows)


def missed_words(report: Report) -> list[Table]:
    usually = "Missed two times in three or more. Are they in the recogniser's lexicon?"
    return [
        _missed("Words missed most often", "Substituted or deleted.", report.missed_words),
        _missed("Other words that are usually missed", usually, report.usually_missed_words),
    ]


def _missed(title: str, note: str, words: list[MissedWord]) -> Table:
    rows = [
        [
            *row(w.word, *each(whole, [w.said, w.missed])),
            Cell(", ".join(f"{word} ({count})" for word, count in w.heard_as)),
        ]
        for w in words
    ]
    return Table(title, note, ["Word", "Said", "Missed", "Most often heard as"], rows, (0, 3))
