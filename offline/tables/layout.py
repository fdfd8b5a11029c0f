"""Users' text in tables: columns for a terminal, and cells for a spreadsheet."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from misheard.models.text.display import printable

# Where commas are decimal points, a spreadsheet starts a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])')


def spreadsheet_cell(value: str | int | float | None) -> str | int | None:
    """Numbers stay numbers; text that would be taken for a formula gets a leading apostrophe."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return value if value.isalpha() else _BEFORE_FORMULA.sub("'", printable(value))
    return value


def columns(alignment: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines of a table. `alignment` has < or > for each column."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return ["  ".join(map(pad, row, widths, alignment)).rstrip() for row in cells]
