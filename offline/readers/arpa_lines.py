"""Kernels that turn the lines of an ARPA section into arrays.

Words are known by a 64-bit hash of their bytes, so no line makes a Python object.
"""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import kernel
from misheard.offline.readers.listing import LOG_ZERO, Entries

Bytes = NDArray[np.uint8]
WordTable = NDArray[np.uint64]  # open addressing; rows are (hash, word id + 1), or zeros

_NEWLINE, _SPACE, _BACKSLASH, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _I, _N, _F = (
    b"\n \\+-.09einf"
)
_TAB, _RETURN = b"\t\r"
_LOWER_CASE = 0x20
_LN_10 = math.log(10)
_TENTHS = 10.0 ** -np.arange(16)
_ONE = np.uint64(1)  # unsigned positions spare numba its test for negative indices


class Stop(IntEnum):
    """Why `parse_lines` returned."""

    BLOCK_END = 0
    SECTION_END = 1
    BAD_LINE = 2
    UNLISTED_WORD = 3


def index_words(words: list[bytes]) -> WordTable:
    table = np.zeros((1 << (2 * len(words)).bit_length(), 2), np.uint64)
    _fill(table, np.frombuffer(b"\n".join(words) + b"\n", np.uint8), len(words))
    return table


@kernel
def _fill(table: WordTable, text: Bytes, count: int) -> None:
    at = np.uint64(0)
    for word_id in range(count):
        code, at = _hash_word(text, at)
        slot = _slot(table, code)
        table[slot, 0], table[slot, 1] = code, word_id + 1
        at += _ONE


@kernel
def _slot(table: WordTable, code: np.uint64) -> np.uint64:
    mask = np.uint64(len(table) - 1)
    slot = (code ^ code >> np.uint64(32)) & mask
    while table[slot, 0] != code and table[slot, 1] != 0:
        slot = (slot + _ONE) & mask
    return slot


@kernel
def _ends_field(byte: int) -> bool:
    """ASCII white space, as `bytes.split` has it."""
    return byte <= _SPACE and (byte == _SPACE or _TAB <= byte <= _RETURN)


@kernel
def _skip_blanks(text: Bytes, at: np.uint64) -> np.uint64:
    while text[at] != _NEWLINE and _ends_field(text[at]):
        at += _ONE
    return at


@kernel
def _hash_word(text: Bytes, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The FNV-1a hash of the field at `at`, and where it ends."""
    code = np.uint64(0xCBF29CE484222325)
    while not _ends_field(text[at]):
        code = (code ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
        at += _ONE
    return code, at


@kernel
def _digits(text: Bytes, at: np.uint64, value: float) -> tuple[float, np.uint64]:
    """Append the digits at `at` to `value`."""
    while _ZERO <= text[at] <= _NINE:
        value = value * 10 + (text[at] - _ZERO)
        at += _ONE
    return value, at


@kernel
def _sign(text: Bytes, at: np.uint64) -> tuple[float, np.uint64]:
    if text[at] == _MINUS:
        return -1.0, at + _ONE
    return 1.0, at + np.uint64(text[at] == _PLUS)


@kernel
def _logarithm(text: Bytes, at: np.uint64) -> tuple[float, np.uint64]:
    """The base 10 logarithm at `at` as a natural one, or NaN, and where it ends."""
    sign, first = _sign(text, at)
    value, at = _digits(text, first, 0.0)
    has_digits = at > first
    if text[at] == _POINT:
        first = at + _ONE
        value, at = _digits(text, first, value)
        places = np.int64(at - first)
        value *= _TENTHS[places] if places < len(_TENTHS) else 10.0 ** -float(places)
        has_digits |= places > 0
    if not has_digits:
        for letter in (_I, _N, _F):
            if text[at] | _LOWER_CASE != letter:
                return np.nan, at
            at += _ONE
        value = np.inf
    elif text[at] | _LOWER_CASE == _E:
        exponent_sign, first = _sign(text, at + _ONE)
        exponent, at = _digits(text, first, 0.0)
        value *= 10.0 ** (exponent_sign * exponent) if at > first else np.nan
    if np.isnan(value) or not _ends_field(text[at]):
        return np.nan, at
    return sign * min(value * _LN_10, -LOG_ZERO), at


@kernel
def parse_lines(text: Bytes, start: int, table: WordTable, out: Entries) -> tuple[Stop, int, int]:
    """Fill `out` from `text[start:]`, which ends with a newline. `out` has room for every line.

    Returns why it stopped, the start of the first line not taken, and the entries written.
    """
    count = 0
    at = np.uint64(start)
    while at < np.uint64(len(text)):
        line = int(np.int64(at))
        at = _skip_blanks(text, at)
        if text[at] == _BACKSLASH:
            return Stop.SECTION_END, line, count
        if text[at] != _NEWLINE:
            log_prob, at = _logarithm(text, at)
            for column in range(out.words.shape[1]):
                at = _skip_blanks(text, at)
                if text[at] == _NEWLINE or np.isnan(log_prob):
                    return Stop.BAD_LINE, line, count
                code, at = _hash_word(text, at)
                word_id = np.int64(table[_slot(table, code), 1]) - 1
                if word_id < 0:
                    return Stop.UNLISTED_WORD, line, count
                out.words[count, column] = word_id
            backoff = 0.0
            at = _skip_blanks(text, at)
            if text[at] != _NEWLINE:
                backoff, at = _logarithm(text, at)
                at = _skip_blanks(text, at)
            if text[at] != _NEWLINE or np.isnan(backoff):
                return Stop.BAD_LINE, line, count
            out.log_prob[count], out.backoff[count] = log_prob, backoff
            count += 1
        at += _ONE
    return Stop.BLOCK_END, len(text), count
