"""Plain columns for a terminal or a pipe."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from misheard.models.text.display import printable


def columns(alignment: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines of a table. `alignment` has < or > for each column."""
    cells = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return ["  ".join(map(pad, row, widths, alignment)).rstrip() for row in cells]
