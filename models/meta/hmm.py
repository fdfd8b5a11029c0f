"""Discrete left-to-right HMMs with skips, over a phone recogniser's output.

A *unit* is one such HMM: a phone, a phone in context, a pause or an unknown sound. A *position*
counts the outputs consumed so far. Weights are likelihood ratios against a free phone loop, so
paths that have reached different positions can be compared and pruned together.
"""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints, kernel, leaf_kernel

STATES = 3
OUTSIDE = STATES  # the row of a transition matrix that enters, and the column that leaves
PAUSE, ANY_SOUND, FIRST_PHONE = 0, 1, 2  # phone p's context-free unit is FIRST_PHONE + p
WINDOW = 64  # positions that are alive at once
_CHAIN_BEAM = 1e-9


class Hmms(NamedTuple):
    """`transitions` is (unit, from, to) and `emissions` is (unit, symbol, state).

    Going from `OUTSIDE` to `OUTSIDE` deletes the phone. A 2-state model never enters state 2.
    """

    transitions: Floats
    emissions: Floats


class Stream(NamedTuple):
    """Each output's symbol, and one over its probability in the free phone loop."""

    symbols: Ints
    inverse_background: Doubles


@leaf_kernel
def advance(
    hmms: Hmms,
    unit: int,
    stream: Stream,
    origin: int,
    rows: Doubles,
    row: int,
    low: int,
    high: int,
    floor: float,
    states: Doubles,
) -> tuple[int, int, float]:
    """The forward algorithm through one unit, from `rows[row, low:high]` into the next row.

    Column c is position `origin + c`. Returns the columns that reach `floor`, which may be
    none, and the greatest weight. `states[c]` receives the state weights after output c.
    """
    move, emit = hmms.transitions, hmms.emissions
    last = min(WINDOW - 1, len(stream.symbols) - origin)
    first = second = third = best = 0.0
    new_low = new_high = 0
    for column in range(low, last + 1):
        entering = rows[row, column] if column < high else 0.0
        leaving = (
            entering * move[unit, OUTSIDE, OUTSIDE]
            + first * move[unit, 0, OUTSIDE]
            + second * move[unit, 1, OUTSIDE]
            + third * move[unit, 2, OUTSIDE]
        )
        rows[row + 1, column] = leaving
        best = max(best, leaving)
        if leaving >= floor:
            new_low = column if new_high == 0 else new_low
            new_high = column + 1
        if column == last or (column >= high and first + second + third < floor):
            break
        symbol = stream.symbols[origin + column]
        ratio = stream.inverse_background[origin + column]
        third = (ratio * emit[unit, symbol, 2]) * (
            entering * move[unit, OUTSIDE, 2]
            + first * move[unit, 0, 2]
            + second * move[unit, 1, 2]
            + third * move[unit, 2, 2]
        )
        second = (ratio * emit[unit, symbol, 1]) * (
            entering * move[unit, OUTSIDE, 1] + first * move[unit, 0, 1] + second * move[unit, 1, 1]
        )
        first = (ratio * emit[unit, symbol, 0]) * (
            entering * move[unit, OUTSIDE, 0] + first * move[unit, 0, 0]
        )
        states[column, 0], states[column, 1], states[column, 2] = first, second, third
    return new_low, new_high, best


@leaf_kernel
def run_word(
    hmms: Hmms,
    units: Ints,
    stream: Stream,
    origin: int,
    floor: float,
    rows: Doubles,
    states: Doubles,
) -> tuple[int, int]:
    """Enter a chain of units at `origin`. Where it can end is left in `rows[0, low:high]`."""
    rows[0, 0] = 1.0
    low, high = 0, 1
    for unit in units:
        low, high, _ = advance(hmms, unit, stream, origin, rows, 0, low, high, floor, states)
        if high == 0:
            break
        for column in range(low, high):
            rows[0, column] = rows[1, column]
    return low, high


@kernel
def forward_backward(
    hmms: Hmms, units: Ints, stream: Stream, slots: Ints, counts: Hmms
) -> tuple[float, Ints]:
    """Align a chain of units with the whole stream, within a beam.

    Returns the log likelihood ratio, and the likeliest position before each unit and after the
    last. If `slots` is not empty, link i's expected counts are added to unit `slots[i]` of
    `counts`. A chain that cannot reach the stream's end has a ratio of -inf and adds nothing.
    """
    links, length = len(units), len(stream.symbols)
    entries = np.zeros((links + 1, WINDOW))  # row i starts at position origins[i]
    origins, widths = np.zeros(links + 1, np.int32), np.ones(links + 1, np.int32)
    rows, states = np.zeros((2, WINDOW)), np.zeros((WINDOW, STATES))
    entries[0, 0], log_ratio = 1.0, 0.0
    for link in range(links):
        rows[0] = entries[link]
        low, high, best = advance(
            hmms, units[link], stream, origins[link], rows, 0, 0, widths[link], _CHAIN_BEAM, states
        )
        if high == 0:
            return -np.inf, np.maximum(origins, origins[link])
        low = max(low, low + int(np.argmax(rows[1, low:high])) - WINDOW // 2)
        origins[link + 1], widths[link + 1] = origins[link] + low, high - low
        for column in range(low, high):
            entries[link + 1, column - low] = rows[1, column] / best
        log_ratio += np.log(best)

    end = length - origins[links]
    if end < widths[links] and entries[links, end] > 0:
        log_ratio += np.log(entries[links, end])
    else:
        log_ratio, end, slots = -np.inf, np.argmax(entries[links]), slots[:0]
    boundaries = np.full(links + 1, origins[links] + end, np.int32)
    ahead, exits = np.zeros(WINDOW), np.zeros(WINDOW)
    ahead[end] = 1.0
    for link in range(links - 1, -1, -1):
        shift = origins[link + 1] - origins[link]
        top = shift + widths[link + 1]
        rows[0], exits[:] = entries[link], 0.0
        exits[shift:top] = ahead[: widths[link + 1]]
        unit, origin = units[link], origins[link]
        advance(hmms, unit, stream, origin, rows, 0, 0, widths[link], _CHAIN_BEAM, states)
        total = 0.0
        for column in range(shift, top):
            total += rows[1, column] * exits[column]
        exits /= total
        slot = slots[link] if len(slots) else -1
        ahead[:] = 0.0
        _retreat(hmms, unit, stream, origin, rows[0], states, exits[:top], ahead, slot, counts)
        boundaries[link] = min(origin + np.argmax(ahead * rows[0]), boundaries[link + 1])
    return log_ratio, boundaries


@leaf_kernel
def _retreat(
    hmms: Hmms,
    unit: int,
    stream: Stream,
    origin: int,
    entries: Doubles,
    states: Doubles,
    exits: Doubles,
    backward: Doubles,
    slot: int,
    counts: Hmms,
) -> None:
    """The backward algorithm through one unit. `exits` is scaled to make products posteriors."""
    move = hmms.transitions
    first = second = third = 0.0  # each state's weight for emitting this column and all after it
    for column in range(len(exits) - 1, -1, -1):
        onward = (first, second, third, exits[column])
        backward[column] = _step_back(move, unit, OUTSIDE, onward, entries[column], slot, counts)
        if column == 0:
            break
        symbol = stream.symbols[origin + column - 1]
        ratio = stream.inverse_background[origin + column - 1]
        rests = (
            _step_back(move, unit, 0, onward, states[column - 1, 0], slot, counts),
            _step_back(move, unit, 1, onward, states[column - 1, 1], slot, counts),
            _step_back(move, unit, 2, onward, states[column - 1, 2], slot, counts),
        )
        if slot >= 0:
            for state in range(STATES):
                counts.emissions[slot, symbol, state] += states[column - 1, state] * rests[state]
        first = rests[0] * ratio * hmms.emissions[unit, symbol, 0]
        second = rests[1] * ratio * hmms.emissions[unit, symbol, 1]
        third = rests[2] * ratio * hmms.emissions[unit, symbol, 2]


@leaf_kernel
def _step_back(
    move: Floats,
    unit: int,
    state: int,
    onward: tuple[float, float, float, float],
    forward: float,
    slot: int,
    counts: Hmms,
) -> float:
    """A state's backward weight, counting each of its transitions on the way."""
    total = 0.0
    for target in range(STATES + 1):
        weight = move[unit, state, target] * onward[target]
        total += weight
        if slot >= 0:
            counts.transitions[slot, state, target] += forward * weight
    return total
