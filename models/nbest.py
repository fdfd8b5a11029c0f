"""Aligning a whole N-best list with a hypothesis.

A list repeats a few words thousands of times. So a kernel splits its text and numbers the distinct
words, and only those pass through Python to be normalised.
"""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from misheard.models.alignment import Alignment, align_numbered
from misheard.models.arrays import Ints, kernel, leaf_kernel
from misheard.models.text.normalise import tokenise, word_tokens

_SPACE = ord(" ")


def align_entries(texts: Sequence[str], tokens: Sequence[str]) -> Alignment:
    """The same as `align` with each text's tokens as a reference and `tokens` as its hypothesis."""
    text = " ".join([*texts, ""])
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    words, entry_start, spans = _number_words(characters, np.array([*map(len, texts)], np.int32))
    pieces = [text[start:end] for start, end in spans.tolist()]
    # The kernel splits only at spaces. Any other white space is not printable.
    spelled = [tokens, *map(word_tokens if "".join(pieces).isprintable() else tokenise, pieces)]
    first_seen: dict[str, int] = {}
    ids = np.array([*map(first_seen.setdefault, chain.from_iterable(spelled), count())], np.int32)
    sizes = np.array([*map(len, spelled)], np.int32)
    return Alignment(*align_numbered(*_lay_out(words, entry_start, ids, sizes)))


@kernel
def _number_words(characters: Ints, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Each word's number, each entry's first word, and where each distinct word is in the text."""
    most = len(characters) // 2 + 1
    words, spans = np.empty(most, np.int32), np.empty((most, 2), np.int32)
    entry_start = np.zeros(len(lengths) + 1, np.int32)
    slots = np.full(2 * most, -1, np.int32)
    at = total = distinct = 0
    for entry, length in enumerate(lengths):
        start, code = at, np.uint64(0)
        for end in range(at, at + length + 1):
            if characters[end] != _SPACE:
                code = (code + np.uint64(characters[end])) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(29)
                continue
            if end > start:
                slot = np.int64((code >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
                while slots[slot] >= 0 and not _same(characters, spans, slots[slot], start, end):
                    slot = (slot + 1) % len(slots)
                if slots[slot] < 0:
                    slots[slot], spans[distinct, 0], spans[distinct, 1] = distinct, start, end
                    distinct += 1
                words[total] = slots[slot]
                total += 1
            start, code = end + 1, np.uint64(0)
        at, entry_start[entry + 1] = start, total
    return words[:total], entry_start, spans[:distinct]


@leaf_kernel
def _same(characters: Ints, spans: Ints, word: int, start: int, end: int) -> bool:
    """The space after each word is compared too, so a word never equals its own prefix."""
    for offset in range(end - start + 1):
        if characters[spans[word, 0] + offset] != characters[start + offset]:
            return False
    return True


@kernel
def _lay_out(words: Ints, entry_start: Ints, ids: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The entries' tokens, and then the hypothesis once for each. It is the first run of `ids`."""
    entries, ends = len(entry_start) - 1, np.cumsum(sizes)
    total = entries * sizes[0]
    for word in words:
        total += sizes[word + 1]
    laid, starts, at = np.empty(total, np.int32), np.zeros(2 * entries + 1, np.int32), 0
    for entry in range(entries):
        for word in words[entry_start[entry] : entry_start[entry + 1]]:
            for token in range(ends[word], ends[word + 1]):
                laid[at] = ids[token]
                at += 1
        starts[entry + 1] = at
    for entry in range(entries):
        for token in range(sizes[0]):
            laid[at + token] = ids[token]
        at += sizes[0]
        starts[entries + entry + 1] = at
    return laid, starts
