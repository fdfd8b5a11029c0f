"""The report in a terminal. Every string goes in as `Text`, so none is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from misheard.models.text.display import printable
from misheard.offline.evaluation.presentation import findings, papers
from misheard.offline.evaluation.presentation.tables import Cell, Table
from misheard.offline.evaluation.report import Report

_WIDTH = 110
_LISTED = 5
_ROOMY_COLUMNS = 5  # with more, an interval goes below its value
_NAME_WIDTH = 12  # kept for the first column, however many follow


def print_report(report: Report) -> None:
    console = Console()
    console.width = min(console.width, _WIDTH)
    console.print(_text(findings.summary(report)))
    for warning in report.warnings:
        console.print(_text(f"Warning: {warning}", "bold yellow"))
    missed = findings.missed_words(report)
    for table in [
        findings.counts(report),
        findings.rates(report),
        findings.stream_errors(report),
        findings.methods(report),
        findings.evidence(report),
        findings.thresholds(report),
        findings.rejection(report),
        *papers.prediction(report),
        *papers.tag_pairs(report),
        missed._replace(rows=missed.rows[:_LISTED]),
    ]:
        if table.rows:
            console.print(_text(""), _text(table.title, "bold"), sep="\n")
            console.print(_grid(table, console.width))
            console.print(_text(table.note, "dim"))
    _print_mistakes(console, report)


def _grid(table: Table, room: int) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    roomy = len(table.header) <= _ROOMY_COLUMNS
    share = max((room - _NAME_WIDTH) // (len(table.header) - 1) - 2, 1)
    layout, width = (" ({})", None) if roomy else ("\n{}", share)
    grid.add_column(table.header[0], overflow="fold")
    for name in table.header[1:]:
        grid.add_column(name, justify="right", overflow="fold", max_width=width)
    for cells in table.rows:
        grid.add_row(*(_cell(cell, layout) for cell in cells))
    return grid


def _cell(cell: Cell, layout: str) -> Text:
    return _text(cell.text).append(layout.format(cell.interval) if cell.interval else "", "dim")


def _print_mistakes(console: Console, report: Report) -> None:
    if report.confident_mistakes:
        console.print(_text(""), _text("Confident mistakes", "bold"), sep="\n")
    for mistake in report.confident_mistakes[:_LISTED]:
        word = _text(f"[{mistake.word}]", "bold red")
        console.print(_text(f"{mistake.id}, at confidence {mistake.confidence:.3f}", "dim"))
        console.print(_text(f"  heard: {mistake.before}"), word, _text(mistake.after))
        console.print(_text(f"  said:  {mistake.reference}"))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
