"""Word alignment with sclite's weights and sclite's choice among equal alignments.

sclite charges 4 for a substitution and 3 for an insertion or a deletion. Minimising that is
maximising 3 for each match and 1 for each substitution, which is the longest common subsequence
once every token t is written as three symbols, `$ t t` (Tiskin's blow-up). So a row of the table
is a bit vector, with 21 hypothesis tokens in each 64-bit block, and takes three additions a block
(Crochemore and others' recurrence). A clear bit marks a step up in the score along the row.
"""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Bools, Ints, kernel, leaf_kernel, run_starts

_Bits = NDArray[np.int64]

_BLOCK_TOKENS = 21
_FULL = (1 << 63) - 1  # the sign bit is left free, to catch the carry
_DOLLARS = _FULL // 0b111  # the first bit of every token
_STRIP_ROWS = 256  # reference tokens whose rows are in memory at once


class Outcome(IntEnum):
    """What became of a hypothesis token."""

    CORRECT = 0
    SUBSTITUTED = 1
    INSERTED = 2


class Alignment(NamedTuple):
    """One or more aligned pairs, end to end. A hypothesis of n tokens has n + 1 gaps."""

    token_outcome: NDArray[np.int8]
    reference_correct: Bools
    gap_deletions: Ints


def align(
    references: Sequence[Sequence[Hashable]], hypotheses: Sequence[Sequence[Hashable]]
) -> Alignment:
    """Align each reference with its hypothesis. Many pairs in one call are far faster."""
    if len(references) != len(hypotheses):
        raise ValueError(f"{len(references)} references for {len(hypotheses)} hypotheses")
    starts = run_starts([*references, *hypotheses])
    first_seen: dict[Hashable, int] = {}
    tokens = chain.from_iterable(chain(references, hypotheses))
    ids = np.fromiter(map(first_seen.setdefault, tokens, count()), np.int32, starts[-1])
    return Alignment(*align_numbered(ids, starts))


@kernel
def align_numbered(ids: Ints, starts: Ints) -> tuple[NDArray[np.int8], Bools, Ints]:
    """`ids` holds all references and then all hypotheses; each id is below `len(ids)`."""
    pairs = len(starts) // 2
    middle = starts[pairs]
    outcomes = np.full(len(ids) - middle, Outcome.INSERTED.value, np.int8)
    reference_correct = np.zeros(middle, np.bool_)
    gaps = np.zeros(len(outcomes) + pairs, np.int32)
    latest = np.full(len(ids), -1, np.int32)
    for pair in range(pairs):
        low, high = starts[pair], starts[pair + 1]
        first, last = starts[pairs + pair] - middle, starts[pairs + pair + 1] - middle
        reference, hypothesis = ids[low:high], ids[middle + first : middle + last]
        result = outcomes[first:last], reference_correct[low:high], gaps[first + pair :]
        if len(reference) > _STRIP_ROWS:
            _align_in_strips(reference, hypothesis, latest, *result)
        else:
            first_row = np.full(len(hypothesis) // _BLOCK_TOKENS + 1, _FULL, np.int64)
            rows = _fill_rows(first_row, reference, hypothesis, latest)
            _trace(rows, reference, hypothesis, *result)
    return outcomes, reference_correct, gaps


@kernel
def _align_in_strips(
    reference: Ints,
    hypothesis: Ints,
    latest: Ints,
    outcomes: NDArray[np.int8],
    reference_correct: Bools,
    gaps: Ints,
) -> None:
    """Keep only each strip's first row, and compute the strip again on the way back."""
    strips = -(-len(reference) // _STRIP_ROWS)
    first_rows = np.empty((strips + 1, len(hypothesis) // _BLOCK_TOKENS + 1), np.int64)
    perfect = 3 * min(len(reference), len(hypothesis))
    slack = perfect // 8 + 1  # enough at once for a word error rate of 15% or so
    while not _sweep(first_rows, reference, hypothesis, latest, perfect - slack):
        slack *= 2
    column = len(hypothesis)
    score = _score(first_rows, strips, column)
    for strip in range(strips - 1, -1, -1):
        top = strip * _STRIP_ROWS
        tokens = reference[top : top + _STRIP_ROWS]
        low = _first_block(first_rows[strip], score - 3 * len(tokens))
        left, high = low * _BLOCK_TOKENS, column // _BLOCK_TOKENS + 1
        band = hypothesis[left:column]
        rows = _fill_rows(first_rows[strip, low:high], tokens, band, latest)
        result = outcomes[left:], reference_correct[top:], gaps[left:]
        column = left + _trace(rows, tokens, band, *result)
        score = _score(first_rows, strip, column)


@kernel
def _sweep(first_rows: _Bits, reference: Ints, hypothesis: Ints, latest: Ints, target: int) -> bool:
    """Fill `first_rows` in the band that a path scoring `target` can cross; False if none does.

    This is Ukkonen's cut-off. Cells on every best path come out exact, so ties break as ever.
    """
    first_rows[:] = _FULL
    columns = len(hypothesis)
    for strip in range(len(first_rows) - 1):
        rest = reference[strip * _STRIP_ROWS :]
        best, needed = _score(first_rows, strip, columns), target - 3 * len(rest)
        if best < needed:
            return False
        low = _first_block(first_rows[strip], needed)
        right = min(columns, columns - (target - best) // 3 + _STRIP_ROWS)
        high = max(right // _BLOCK_TOKENS, low) + 1
        band = hypothesis[low * _BLOCK_TOKENS : high * _BLOCK_TOKENS]
        rows = _fill_rows(first_rows[strip, low:high], rest[:_STRIP_ROWS], band, latest)
        for block in range(high):
            kept = first_rows[strip, block]
            first_rows[strip + 1, block] = kept if block < low else rows[-1, block - low]
    return _score(first_rows, len(first_rows) - 1, columns) >= target


@leaf_kernel
def _first_block(row: _Bits, needed: int) -> int:
    """The block in which the row's score reaches `needed`."""
    for block, bits in enumerate(row):
        needed -= _count_bits(bits ^ _FULL)
        if needed <= 0:
            return block
    return len(row) - 1


@kernel
def _list_places(hypothesis: Ints, latest: Ints) -> _Bits:
    """Linked lists, from `latest[token]`, of (block, the token's bits there, next entry or -1)."""
    places = np.empty((len(hypothesis), 3), np.int64)
    for column, token in enumerate(hypothesis):
        block, entry = column // _BLOCK_TOKENS, latest[token]
        bits = 0b110 << 3 * (column % _BLOCK_TOKENS)
        if entry >= 0 and places[entry, 0] == block:
            places[entry, 1] |= bits
        else:
            places[column, 0], places[column, 1], places[column, 2] = block, bits, entry
            latest[token] = column
    return places


@kernel
def _fill_rows(first_row: _Bits, tokens: Ints, hypothesis: Ints, latest: Ints) -> _Bits:
    """`first_row`, then a row for each token. `latest` is scratch: all -1 before and after."""
    places = _list_places(hypothesis, latest)
    rows = np.empty((len(tokens) + 1, len(first_row)), np.int64)
    matches = np.zeros(len(first_row), np.int64)
    for block in range(len(first_row)):
        rows[0, block] = first_row[block]
    for row, token in enumerate(tokens):
        entry = latest[token]
        while entry >= 0:
            matches[places[entry, 0]] = places[entry, 1]
            entry = places[entry, 2]
        first = second = third = 0
        for block in range(len(first_row)):
            bits, first = _advance(rows[row, block], _DOLLARS, first)
            bits, second = _advance(bits, matches[block], second)
            rows[row + 1, block], third = _advance(bits, matches[block], third)
            matches[block] = 0
    for token in hypothesis:
        latest[token] = -1
    return rows


@leaf_kernel
def _advance(bits: int, matches: int, carry: int) -> tuple[int, int]:
    """One block of the common-subsequence recurrence, and its carry."""
    matched = bits & matches
    total = np.uint64(bits) + np.uint64(matched) + np.uint64(carry)
    return (np.int64(total) & _FULL) | (bits ^ matched), np.int64(total >> np.uint64(63))  # type: ignore[return-value]


@leaf_kernel
def _trace(
    rows: _Bits,
    tokens: Ints,
    hypothesis: Ints,
    outcomes: NDArray[np.int8],
    reference_correct: Bools,
    gaps: Ints,
) -> int:
    """Walk back through a strip; return the column at its top.

    Like sclite, prefer a match or substitution, then an insertion, then a deletion.
    """
    row, column = len(tokens), len(hypothesis)
    score = _score(rows, row, column)
    while row > 0 and column > 0:
        if tokens[row - 1] == hypothesis[column - 1]:
            row, column, score = row - 1, column - 1, score - 3
            outcomes[column] = Outcome.CORRECT.value
            reference_correct[row] = True
        elif _score(rows, row - 1, column - 1) == score - 1:
            row, column, score = row - 1, column - 1, score - 1
            outcomes[column] = Outcome.SUBSTITUTED.value
        elif _score(rows, row, column - 1) == score:
            column -= 1
        else:
            row -= 1
            gaps[column] += 1
    gaps[0] += row
    return column


@leaf_kernel
def _score(rows: _Bits, row: int, column: int) -> int:
    """The table's value: the number of clear bits in the row's first `column` tokens."""
    whole, rest = divmod(column, _BLOCK_TOKENS)
    score = 3 * column - _count_bits(rows[row, whole] & ((1 << 3 * rest) - 1))
    for block in range(whole):
        score -= _count_bits(rows[row, block])
    return score


@leaf_kernel
def _count_bits(bits: int) -> int:
    """LLVM turns this loop into the processor's own instruction."""
    total = 0
    while bits:
        bits &= bits - 1
        total += 1
    return total
