"""Sphinx's binary language model (`*.lm.bin`): a bit-packed trie, newest word first."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Floats, Ints
from misheard.offline.readers.binary import BinaryFile
from misheard.offline.readers.listing import LOG_ZERO, MAX_ORDER, Entries, Listing

MAGIC = b"Trie Language Model"
_LOG_BASE = math.log(1.0001)
_INDEX_BITS = 16  # probabilities and back-offs are indices into tables of floats


def read_sphinx_lm(path: Path) -> Listing:
    file = BinaryFile(path)
    file.take(len(MAGIC))
    order = file.take(1)[0]
    counts = file.integers(order)
    file.require(counts and counts[0] > 0 and min(counts) >= 0, "the n-gram counts are damaged")
    if order > 1:
        file.integer()  # the kind of quantisation, of which there is one
    tables = [_logs(file, file.array("f4", 1 << _INDEX_BITS)) for _ in range(2 * order - 3)]
    unigrams = file.array("u4", counts[0] + 1, 3)
    log_prob, backoff = (_logs(file, unigrams[:-1, column].view("<f4")) for column in (0, 1))

    listed = {n: Entries.allocate(0, n) for n in (2, 3)}
    suffixes = np.arange(counts[0], dtype=np.int32)[:, None]
    child_start = unigrams[:, 2].astype(np.int64)
    for n in range(2, order + 1):
        highest = n == order
        widths = [counts[0].bit_length(), _INDEX_BITS]
        if not highest:
            widths += [_INDEX_BITS, counts[n].bit_length()]
        packed = file.array("u1", ((counts[n - 1] + 1) * sum(widths) + 7) // 8 + 8)
        if n > MAX_ORDER:
            continue
        # The header can overstate a count, so the pointers decide how many records there are.
        children = np.diff(child_start)
        count = int(child_start[-1])
        in_order = child_start[0] == 0 and (children >= 0).all() and count <= counts[n - 1]
        file.require(in_order, f"the pointers to the {n}-grams are damaged")
        fields = _unpack(packed, count + 1, widths)
        file.require((fields[0][:-1] < counts[0]).all(), f"a {n}-gram's word is not listed")
        suffixes = np.column_stack([fields[0][:-1], np.repeat(suffixes, children, axis=0)])
        if highest:
            values = tables[-1][fields[1][:-1]], np.zeros(count, np.float32)
        else:
            values = tables[2 * n - 4][fields[2][:-1]], tables[2 * n - 3][fields[1][:-1]]
            child_start = fields[3].astype(np.int64)
        listed[n] = Entries(suffixes, *values)

    words = file.take(file.integer()).decode(errors="replace").split("\0")[:-1]
    file.require(len(words) == counts[0], f"lists {len(words)} words, not {counts[0]}")
    return Listing(words, log_prob, backoff, listed[2], listed[3])


def _logs(file: BinaryFile, stored: Floats) -> Floats:
    file.require(not np.isnan(stored).any(), "a probability is not a number")
    logs: Floats = np.clip(stored * np.float32(_LOG_BASE), LOG_ZERO, -LOG_ZERO)
    return logs


def _unpack(packed: NDArray[np.uint8], count: int, widths: list[int]) -> list[Ints]:
    """Each field of the first `count` records, which are packed least significant bit first."""
    eight_bytes_at = np.ndarray(len(packed) - 7, "<i8", packed.data, strides=(1,))
    bit = np.arange(count, dtype=np.int64) * sum(widths)
    fields = []
    for width in widths:
        fields.append((eight_bytes_at[bit >> 3] >> (bit & 7) & (1 << width) - 1).astype(np.int32))
        bit += width
    return fields
