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
_CONTEXT_STEPS = 2
_WINDOW_STEPS = 40

_Cell = tuple[int, int]
"""How many reference tokens and how many hypothesis tokens lie behind."""


class _Text(NamedTuple):
    tokens: list[str]
    forms: dict[int, list[Form]]
    inside_forms: set[int]

    @staticmethod
    def of(tokens: list[str], forms: list[Form]) -> "_Text":
        by_start = defaultdict(list)
        for form in forms:
            by_start[form.start].append(form)
        inside = {place for form in forms for place in range(form.start + 1, form.end)}
        return _Text(tokens, by_start, inside)

    def has_form(self, start: int, end: int, other: list[str]) -> bool:
        """Whether a form that starts in this stretch can be made from the `other` text's."""
        places = self.forms.keys() & range(start, end)
        can_make = set(other).issuperset
        return any(can_make(form.tokens) for place in places for form in self.forms[place])

    def matches(self, place: int, other: list[str], other_place: int) -> Iterator[_Cell]:
        """Where the two texts go on from, after each form here that the other text has there."""
        for _, end, tokens in self.forms[place]:
            other_end = other_place + len(tokens)
            if tuple(other[other_place:other_end]) == tokens:
                yield end, other_end


def settle(
    reference: list[str], hypothesis: list[str], said_forms: list[Form], heard_forms: list[Form]
) -> list[str]:
    """The reference, with the hypothesis's tokens wherever a form of one equals the other."""
    said, heard = _Text.of(reference, said_forms), _Text.of(hypothesis, heard_forms)
    settled: list[str] = []
    done = 0
    for cells in _stretches(said, heard):
        (row, column), (end_row, end_column) = cells[0], cells[-1]
        if said.has_form(row, end_row, hypothesis[column:end_column]) or heard.has_form(
            column, end_column, reference[row:end_row]
        ):
            settled += reference[done:row]
            settled += _settle_stretch(said, heard, cells)
            done = end_row
    return settled + reference[done:]


def _stretches(said: _Text, heard: _Text) -> Iterator[list[_Cell]]:
    """The plain alignment's cells in each stretch of errors, with some matches on either side."""
    cells, errors = _plain_alignment(said.tokens, heard.tokens)

    def splits_form(step: int) -> bool:
        return cells[step][0] in said.inside_forms or cells[step][1] in heard.inside_forms

    first = last = 0
    for step in errors:
        start = max(step - _CONTEXT_STEPS, last)
        while start > last and splits_form(start):
            start -= 1
        if start > last:
            yield cells[first : last + 1]
            first = start
        last = max(last, min(step + 1 + _CONTEXT_STEPS, len(cells) - 1))
        while last < len(cells) - 1 and splits_form(last):
            last += 1
    yield cells[first : last + 1]


def _plain_alignment(reference: list[str], hypothesis: list[str]) -> tuple[list[_Cell], list[int]]:
    """Its cells in order, and the numbers of those that an error follows."""
    from misheard.models.alignment import Outcome, align  # numba is slow to import

    outcomes, _, gaps = align([reference], [hypothesis])
    inserted, correct = Outcome.INSERTED.value, Outcome.CORRECT.value
    cells, errors = [(0, 0)], []
    row = 0
    steps = zip(gaps.tolist(), [*outcomes.tolist(), None], strict=True)
    for column, (deleted, outcome) in enumerate(steps):
        for _ in range(deleted):
            row += 1
            errors.append(len(cells) - 1)
            cells.append((row, column))
        if outcome is not None:
            row += outcome != inserted
            if outcome != correct:
                errors.append(len(cells) - 1)
            cells.append((row, column + 1))
    return cells, errors


def _settle_stretch(said: _Text, heard: _Text, cells: list[_Cell]) -> Iterator[str]:
    """Search a long stretch in overlapping windows, trusting each only as far as its middle."""
    here = cells[0]
    for step in range(0, len(cells), _WINDOW_STEPS // 2):
        is_last = step + _WINDOW_STEPS >= len(cells) - 1
        end = cells[-1 if is_last else step + _WINDOW_STEPS]
        enough = sum(end if is_last else cells[step + _WINDOW_STEPS // 2])
        for cell, by_form in _search(said, heard, here, end):
            if sum(here) >= enough:
                break
            yield from (
                heard.tokens[here[1] : cell[1]] if by_form else said.tokens[here[0] : cell[0]]
            )
            here = cell
        if is_last:
            return


def _search(said: _Text, heard: _Text, start: _Cell, end: _Cell) -> list[tuple[_Cell, bool]]:
    """The cells along the cheapest path after `start`, and whether a form led to each."""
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

    path = []
    while end != start:
        _, origin, by_form = best[end]
        path.append((end, by_form))
        end = origin
    return path[::-1]
