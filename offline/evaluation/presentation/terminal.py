"""The report in a terminal. Every string goes in as `Text`, so none is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from misheard.models.text.display import printable
from misheard.offline.evaluation.mistakes import Excerpt
from misheard.offline.evaluation.presentation import findings, papers, verdict
from misheard.offline.evaluation.presentation.tables import Cell, Table
from misheard.offline.evaluation.report import Report

_WIDTH = 110
_NARROWEST = 80  # below this, numbers have to fold too
_LISTED = 5


def print_report(report: Report) -> None:
    console = Console()
    console.width = min(console.width, _WIDTH)
    console.print(_text(findings.summary(report)))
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
        *(table._replace(rows=table.rows[:_LISTED]) for table in findings.missed_words(report)),
    ]:
        if table.rows:
            console.print(_text(""), _text(table.title, "bold"), sep="\n")
            console.print(_grid(table, console))
            console.print(_text(table.note, "dim"))
    _print_mistakes(console, report)
    # Last, because the end is what stays on the screen.
    if sentences := verdict.in_short(report):
        bullets = Grid.grid(padding=(0, 1))
        for sentence in sentences:
            bullets.add_row("-", _text(sentence))
        console.print(_text(""), _text("In short", "bold"), bullets, sep="\n")
    for warning in report.warnings:
        console.print(_text(""), _text(f"Warning: {warning}", "bold yellow"), sep="\n")


def _grid(table: Table, console: Console) -> Grid:
    """The roomiest layout that fits: headings wrap first, then intervals go below their values."""
    unbounded = console.options.update_width(2 * _WIDTH)
    for layout, wrap_headings in (" ({})", False), (" ({})", True), ("\n{}", True):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index, name in enumerate(table.header):
            is_text = index in table.text_columns
            grid.add_column(
                "\n".join(name.rsplit(" ", 1)) if wrap_headings else name,
                justify="left" if is_text else "right",
                overflow="fold",
                no_wrap=not is_text and console.width >= _NARROWEST,
            )
        for cells in table.rows:
            grid.add_row(*(_cell(cell, layout) for cell in cells))
        if console.measure(grid, options=unbounded).maximum <= console.width:
            break
    return grid


def _cell(cell: Cell, layout: str) -> Text:
    interval = cell.interval.replace(" to ", ",") if "\n" in layout else cell.interval
    return _text(cell.text).append(layout.format(interval) if interval else "", "dim")


def _print_mistakes(console: Console, report: Report) -> None:
    if report.confident_mistakes:
        console.print(_text(""), _text("Confident mistakes", "bold"), sep="\n")
    for mistake in report.confident_mistakes[:_LISTED]:
        console.print(_text(f"{mistake.id}, at confidence {mistake.confidence:.3f}", "dim"))
        lines = Grid.grid(padding=(0, 1))
        lines.add_column(no_wrap=True)
        lines.add_column(overflow="fold")
        lines.add_row("  heard:", _excerpt(mistake.heard, "bold red"))
        lines.add_row("  said:", _excerpt(mistake.said, "bold green"))
        console.print(lines)


def _excerpt(excerpt: Excerpt, style: str) -> Text:
    parts = _text(excerpt.before), _text(f"[{excerpt.word}]", style), _text(excerpt.after)
    return Text(" ").join(filter(None, parts))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
