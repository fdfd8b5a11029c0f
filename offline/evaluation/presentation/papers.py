"""The two papers' tables, from a report."""

from collections.abc import Iterator

from misheard.offline.evaluation.presentation.findings import METHOD_NAMES
from misheard.offline.evaluation.presentation.tables import (
    Cell,
    Table,
    decimal,
    each,
    percent,
    points,
    row,
    whole,
)
from misheard.offline.evaluation.report import Report

_THIRDS = "Hardest third", "Middle third", "Easiest third"


def prediction(report: Report) -> Iterator[Table]:
    """Bouwman, Cranen and Boves: nothing if the bundle has no WCR table."""
    found = report.prediction
    if found is None:
        return
    sets = [("All utterances", found.whole), *zip(_THIRDS, found.thirds, strict=False)]
    yield Table(
        "WCR predicted from the reference text",
        "Thirds are of the utterances, by predicted WCR. Observed below predicted means that the "
        "audio is harder than the development set's. The log loss of predicting which words fail "
        f"is {decimal(found.log_loss)}, against {decimal(found.log_loss_of_constant)} for the "
        "development WCR as a constant.",
        ["", "Predicted", "Observed", "Difference, points"],
        [
            row(name, *each(percent, [s.predicted, s.observed]), (points, s.difference))
            for name, s in sets
        ],
    )
    rows = []
    for size in zip(found.lm.agreement, found.transcription.agreement, strict=False):
        cells = [
            Cell(percent(a.mean), f"{100 * a.lowest:.0f}–{100 * a.highest:.0f}" * (a.sets > 1))
            for a in size
        ]
        rows.append([Cell(f"{size[0].sets} × {size[0].words:,}"), *cells])
    yield Table(
        "Cells that agree with the prediction",
        "The first paper's Table 1: the share of (AC, LC) cells whose WCR does not differ from "
        "development at the 5% level. Its test takes words to be independent, so a few speakers "
        "who are all easy or all hard fail many cells. Ranges are the lowest and highest set.",
        ["Sets × words", "LM-based LC", "Transcription-based LC"],
        rows,
    )


def tag_pairs(report: Report) -> Iterator[Table]:
    """Dasmahapatra and Cox: both tables for each reading of their rule."""
    for rule, found in report.tag_pairs.items():
        errors = (f"{METHOD_NAMES[m]} {percent(e)}" for m, e in found.tagging_error.items())
        yield Table(
            f"{METHOD_NAMES[rule]}: words tagged rightly",
            f"The second paper's Table 1. Tagging errors on these words: {'; '.join(errors)}.",
            ["", "Meta-models right", "Meta-models wrong"],
            [
                row("N-best right", *each(whole, [found.both_right, found.only_nbest_right])),
                row("N-best wrong", *each(whole, [found.only_meta_right, found.both_wrong])),
            ],
        )
        yield Table(
            f"{METHOD_NAMES[rule]}: each pair of tags",
            "The second paper's Table 2.",
            ["N-best tag, meta-model tag", "Words", "Correct", "Incorrect"],
            [
                row(
                    f"{_tag(pair.nbest_accepts)}, {_tag(pair.meta_accepts)}",
                    (whole, pair.words),
                    *each(percent, [pair.correct, 1 - pair.correct]),
                )
                for pair in found.pairs
            ],
        )


def _tag(accepts: bool) -> str:
    return "correct" if accepts else "incorrect"
