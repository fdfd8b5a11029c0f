"""ARPA language models, read in blocks so that the text is never in memory whole."""

import math
import re
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from misheard.models.arrays import Floats
from misheard.models.errors import MisheardError
from misheard.offline.readers.arpa_lines import Stop, WordTable, index_words, parse_lines
from misheard.offline.readers.listing import LOG_ZERO, MAX_ORDER, Entries, Listing

_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 1 << 16
_MAX_PREAMBLE_LINES = 10_000
_SECTION = re.compile(rb"\\(\d{1,2})-grams:")


class _Lines:
    """A position in a stream, which is held one block of whole lines at a time."""

    def __init__(self, stream: BufferedIOBase, path: Path) -> None:
        self.stream, self.path = stream, path
        self.block, self.position = b"", 0
        self.lines_before_block = self.lines_in_block = 0

    def error(self, cause: str) -> MisheardError:
        """An error in the line last read."""
        number = self.lines_before_block + self.block.count(b"\n", 0, self.position)
        return MisheardError(f"{self.path}, line {number}: {cause}")

    def fill(self) -> bool:
        """Make sure that a line is waiting; False at the end of the file."""
        if self.position < len(self.block):
            return True
        block = self.stream.read(_BLOCK_BYTES)
        rest_of_line = self.stream.readline(_MAX_LINE_BYTES)
        if len(rest_of_line) == _MAX_LINE_BYTES:
            raise MisheardError(f"{self.path}: a line is too long for an ARPA language model")
        if not block:
            return False
        self.block = block + (
            rest_of_line if rest_of_line.endswith(b"\n") else rest_of_line + b"\n"
        )
        self.position = 0
        self.lines_before_block += self.lines_in_block
        self.lines_in_block = int(np.count_nonzero(np.frombuffer(self.block, np.uint8) == 10))
        return True

    def read(self) -> bytes:
        if not self.fill():
            raise MisheardError(f"{self.path}: cut short, as it has no \\end\\ line")
        start, self.position = self.position, self.block.index(b"\n", self.position) + 1
        return self.block[start : self.position].strip()


def read_arpa(stream: BufferedIOBase, path: Path) -> Listing:
    """Read up to the trigrams. The header's counts are not needed, so they may be wrong."""
    lines = _Lines(stream, path)
    _skip_header(lines)
    words, log_prob, backoff, heading = _read_unigrams(lines)
    table = index_words([word.encode() for word in words])
    listed = {order: Entries.allocate(0, order) for order in (2, 3)}
    order = 1
    while heading.lower() != b"\\end\\":
        order += 1
        if _order_of(heading) != order:
            raise lines.error(f"expected \\{order}-grams: or \\end\\")
        if order > MAX_ORDER:
            break
        listed[order] = _read_section(lines, table, order)
        heading = lines.read()
    return Listing(words, log_prob, backoff, listed[2], listed[3])


def _order_of(heading: bytes) -> int | None:
    match = _SECTION.fullmatch(heading.lower())
    return int(match[1]) if match else None


def _skip_header(lines: _Lines) -> None:
    # Some preambles describe the format, section headings and all, so \data\ must come first.
    seen_data = False
    for _ in range(_MAX_PREAMBLE_LINES):
        if not lines.fill():
            break
        line = lines.read().removeprefix(b"\xef\xbb\xbf")
        if seen_data and _order_of(line) == 1:
            return
        seen_data |= line.lower() == b"\\data\\"
    missing = "\\1-grams:" if seen_data else "\\data\\"
    raise MisheardError(f"{lines.path}: not an ARPA language model, as it has no {missing} line")


def _read_unigrams(lines: _Lines) -> tuple[list[str], Floats, Floats, bytes]:
    """Words, their probabilities and back-offs, and the heading that follows them."""
    words, numbers = [], []
    while not (line := lines.read()).startswith(b"\\"):
        if not line:
            continue
        fields = line.split()
        try:
            log_prob, word, backoff = fields if len(fields) == 3 else (*fields, b"0")
            words.append(word.decode())
            numbers += [float(log_prob), float(backoff)]
        except UnicodeDecodeError:
            raise lines.error("the word is not UTF-8; convert the file") from None
        except ValueError:
            raise lines.error(_expected(1)) from None
        if math.isnan(numbers[-1]) or math.isnan(numbers[-2]):
            raise lines.error(_expected(1))
    logs = (np.clip(numbers, -99, 99) * (LOG_ZERO / -99)).astype(np.float32)
    return words, logs[0::2], logs[1::2], line


def _read_section(lines: _Lines, table: WordTable, order: int) -> Entries:
    chunks = [Entries.allocate(0, order)]
    stop = Stop.BLOCK_END
    while stop == Stop.BLOCK_END and lines.fill():
        chunk = Entries.allocate(lines.lines_in_block, order)
        text = np.frombuffer(lines.block, np.uint8)
        stop, lines.position, count = parse_lines(text, lines.position, table, chunk)
        if stop in (Stop.BAD_LINE, Stop.UNLISTED_WORD):
            lines.read()
            unlisted = "a word is missing from the 1-grams"
            raise lines.error(_expected(order) if stop == Stop.BAD_LINE else unlisted)
        chunks.append(Entries(chunk.words[:count], chunk.log_prob[:count], chunk.backoff[:count]))
    return Entries(*map(np.concatenate, zip(*chunks, strict=True)))


def _expected(order: int) -> str:
    return f"expected a {order}-gram: a log probability, its words, and perhaps a back-off"
