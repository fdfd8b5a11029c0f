"""Choose among the forms of a text by aligning it, as NIST's scorer does with alternations.

A form counts only when it matches whole and in its place. The compiled aligner finds the stretches
where the texts differ, so the slow search here sees only a few words at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from misheard.models.text.forms import Form

_SUBSTITUTION_COST, _GAP_COST = 4, 3  # sclite's weights
_FORM_COST = 0.001  # among equal alignments, keep the reference as it was written
_CONTEXT_TOKENS = 2
_MAX_CELLS = 48 * 48

_Cell = tuple[int, int]
"""How many reference tokens and how many hypothesis tokens lie behind."""


class _Text(NamedTuple):
    tokens: list[str]
    forms: dict[int, list[Form]]

    def matches(self, place: int, other: list[str], other_place: int) -> Iterator[_Cell]:
        """Where the two texts go on from, after each form here that the other text has there."""
        for _, end, tokens in self.forms.get(place, ()):
            other_end = other_place + len(tokens)
            if tuple(other[other_place:other_end]) == tokens:
                yield end, other_end


def settle(
    reference: list[str], hypothesis: list[str], said_forms: list[Form], heard_forms: list[Form]
) -> list[str]:
    """The reference, with the hypothesis's tokens wherever a form of one equals the other."""
    said, heard = _text(reference, said_forms), _text(hypothesis, heard_forms)
    settled: list[str] = []
    done = 0
    for start, end in _stretches(said, heard):
        if _has_form(said, start[0], end[0]) or _has_form(heard, start[1], end[1]):
            settled += reference[done : start[0]]
            settled += _search(said, heard, start, end)
            done = end[0]
    return settled + reference[done:]


def _text(tokens: list[str], forms: list[Form]) -> _Text:
    by_start = defaultdict(list)
    for form in forms:
        by_start[form.start].append(form)
    return _Text(tokens, by_start)


def _has_form(text: _Text, start: int, end: int) -> bool:
    return not text.forms.keys().isdisjoint(range(start, end))


def _stretches(said: _Text, heard: _Text) -> Iterator[tuple[_Cell, _Cell]]:
    """The first and last cell of each stretch with errors, with matches on either side."""
    cells, wrong = _path(said.tokens, heard.tokens)
    steps = [step for step, is_wrong in enumerate(wrong) if is_wrong]
    said_inside, heard_inside = _inside_forms(said), _inside_forms(heard)

    def splits_form(step: int) -> bool:
        return cells[step][0] in said_inside or cells[step][1] in heard_inside

    def area(first: int, last: int) -> int:
        return (cells[last][0] - cells[first][0] + 1) * (cells[last][1] - cells[first][1] + 1)

    spans: list[list[int]] = []
    for step in steps:
        done = spans[-1][1] if spans else 0
        first, last = max(step - _CONTEXT_TOKENS, done), min(step + 1 + _CONTEXT_TOKENS, len(wrong))
        if last <= done:
            continue
        while first > done and splits_form(first) and area(first, last) < _MAX_CELLS:
            first -= 1
        while last < len(wrong) and splits_form(last) and area(first, last) < _MAX_CELLS:
            last += 1
        if spans and first == done and area(spans[-1][0], last) <= _MAX_CELLS:
            spans[-1][1] = last
        else:
            spans.append([first, last])
    return ((cells[first], cells[last]) for first, last in spans)


def _inside_forms(text: _Text) -> set[int]:
    spans = {(form.start + 1, form.end) for forms in text.forms.values() for form in forms}
    return {place for span in spans for place in range(*span)}


def _path(reference: list[str], hypothesis: list[str]) -> tuple[list[_Cell], list[bool]]:
    """The cells of the plain alignment, and whether each step between two is an error."""
    from misheard.models.alignment import Outcome, align  # numba is slow to import

    outcomes, _, gaps = align([reference], [hypothesis])
    inserted, correct = Outcome.INSERTED.value, Outcome.CORRECT.value
    cells, wrong = [(0, 0)], []
    row = 0
    for column, (deleted, outcome) in enumerate(
        zip(gaps.tolist(), [*outcomes.tolist(), None], strict=True)
    ):
        for _ in range(deleted):
            row += 1
            cells.append((row, column))
            wrong.append(True)
        if outcome is not None:
            row += outcome != inserted
            cells.append((row, column + 1))
            wrong.append(outcome != correct)
    return cells, wrong


def _search(said: _Text, heard: _Text, start: _Cell, end: _Cell) -> list[str]:
    """The reference tokens along the cheapest path from one cell to another."""
    best: dict[_Cell, tuple[float, _Cell, bool]] = {start: (0, start, False)}

    def reach(cell: _Cell, cost: float, origin: _Cell, by_form: bool = False) -> None:
        if cell not in best or cost < best[cell][0]:
            best[cell] = cost, origin, by_form

    for row in range(start[0], end[0] + 1):
        for column in range(start[1], end[1] + 1):
            here = row, column
            cost = best[here][0]
            if row < end[0] and column < end[1]:
                differ = said.tokens[row] != heard.tokens[column]
                reach((row + 1, column + 1), cost + _SUBSTITUTION_COST * differ, here)
            reach((row + 1, column), cost + _GAP_COST, here)
            reach((row, column + 1), cost + _GAP_COST, here)
            if row in said.forms:
                for cell in said.matches(row, heard.tokens, column):
                    reach(cell, cost + _FORM_COST, here, by_form=True)
            if column in heard.forms:
                for next_column, next_row in heard.matches(column, said.tokens, row):
                    reach((next_row, next_column), cost + _FORM_COST, here, by_form=True)

    pieces = []
    while end != start:
        _, origin, by_form = best[end]
        pieces.append(
            heard.tokens[origin[1] : end[1]] if by_form else said.tokens[origin[0] : end[0]]
        )
        end = origin
    return [token for piece in reversed(pieces) for token in piece]
