"""What the demo shows: less than `watch` does, for someone who has never seen the figures."""

from collections.abc import Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from misheard.daemon.accuracy.counts import Sample
from misheard.daemon.accuracy.diagnosis import Diagnosis
from misheard.daemon.accuracy.report import Report
from misheard.models.result import Result
from misheard.offline.watch.display import tagged_words

_VERDICTS = {
    Diagnosis.OK: "The recogniser is doing as well as it did in development.",
    Diagnosis.HARDER_LANGUAGE: "What the callers say costs {language:.0f} points of WCR.",
    Diagnosis.ACOUSTIC_MISMATCH: "The audio costs {acoustic:.0f} points of WCR.",
    Diagnosis.BOTH: "Harder words cost {language:.0f} points of WCR, and the audio {acoustic:.0f}.",
    Diagnosis.INSUFFICIENT_DATA: "Too few words have a transcript.",
}


def utterance(result: Result, reference: str | None) -> Table:
    """The decision and the tagged words, and under them the truth if it differs."""
    decision, style = ("accept", "green") if result.accept else ("reject", "red")
    grid = Table.grid(padding=(0, 2))
    grid.add_column(min_width=len("accept 0.00"), justify="right", no_wrap=True)
    grid.add_row(
        Text(f"{decision} {result.utterance_confidence:.2f}", style),
        tagged_words(result.words) or Text("(nothing heard)", "dim"),
    )
    if " ".join(word.word for word in result.words) != reference:
        grid.add_row("really said", Text(reference or ""), style="dim")
    return grid


def figures(reports: Mapping[str, Report]) -> Table:
    """A row for each report: the three kinds of WCR, over the same words."""
    table = Table("WCR", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("estimated", "predicted", "observed"):
        table.add_column(heading, justify="right")
    table.add_column("diagnosis")
    for name, report in reports.items():
        if wcr := report.wcr.get(Sample.AUDIT):
            rates = (f"{rate or 0:.1%}" for rate in (wcr.estimated, wcr.predicted, wcr.observed))
            table.add_row(name, *rates, _diagnosis(report))
    return table


def verdict(report: Report) -> Text:
    """The diagnosis, and what it means."""
    language, acoustic = (report.loss.language, report.loss.acoustic) if report.loss else (0, 0)
    meaning = _VERDICTS[report.diagnosis].format(language=100 * language, acoustic=100 * acoustic)
    return Text.assemble(_diagnosis(report), ": ", meaning)


def _diagnosis(report: Report) -> Text:
    styles = {Diagnosis.OK: "bold green", Diagnosis.INSUFFICIENT_DATA: "dim"}
    return Text(report.diagnosis, styles.get(report.diagnosis, "bold red"))
