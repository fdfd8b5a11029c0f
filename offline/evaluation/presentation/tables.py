"""Tables of text, which the terminal and the page both show, and how numbers are written there."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from misheard.offline.evaluation.resampling import Figure


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Table(NamedTuple):
    """Each row starts with its name. `note` says how to read it."""

    title: str
    note: str
    header: list[str]
    rows: list[list[Cell]]
    text_columns: tuple[int, ...] = (0,)


Format = Callable[[float], str]
UNDEFINED = "–"


def decimal(value: float) -> str:
    return _written(value, "z.3f")


def change(value: float) -> str:
    return _written(value, "+z.3f")


def percent(value: float) -> str:
    return _written(value, "z.1%")


def points(value: float) -> str:
    """A difference of two shares, in percentage points."""
    return _written(100 * value, "+z.1f")


def whole(value: float) -> str:
    return _written(value, ",.0f")


def row(name: str, *columns: tuple[Format, Figure | float]) -> list[Cell]:
    """A name, then each value in its own format."""
    return [Cell(name), *(_cell(written, value) for written, value in columns)]


def each(written: Format, values: Sequence[Figure | float]) -> list[tuple[Format, Figure | float]]:
    """Columns for `row` that share one format."""
    return [(written, value) for value in values]


def _cell(written: Format, value: Figure | float) -> Cell:
    if not isinstance(value, Figure):
        return Cell(written(value))
    if math.isnan(value.value + value.low) or value.low == value.high:
        return Cell(written(value.value))
    # Bounds drop the leading zero and the per cent sign, so that six columns fit a terminal.
    low, high = (written(bound).rstrip("%") for bound in (value.low, value.high))
    if written in (decimal, change):
        low, high = (re.sub(r"\b0\.", ".", bound) for bound in (low, high))
    return Cell(written(value.value), f"{low}–{high}" if low[0] not in "+−" else f"{low} to {high}")


def _written(value: float, spec: str) -> str:
    return UNDEFINED if math.isnan(value) else format(value, spec).replace("-", "−")
