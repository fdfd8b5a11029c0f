"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from misheard.models.limits import MAX_TEXT_CHARS
from misheard.offline.corpus.files import InputFile
from misheard.offline.corpus.transcript import Transcript

TABLE_SUFFIXES = (".csv", ".tsv")

_SEPARATORS = "\t;,|"
_HEADER_ROWS = 30
# Headings, best first, without case, spaces or punctuation.
_ID = (
    "id uttid utteranceid utterance utt key recordingid recording fileid filename file path "
    "filepath wavfilename wav audiofilepath audiopath audiofile audio name"
)
_TEXT = "reference ref transcript transcription text sentence truth groundtruth words"
_SPEAKER = "speaker speakerid spk spkid clientid"

_Row = tuple[int, list[str]]


class _Header(NamedTuple):
    separator: str
    line: int
    names: list[str]

    def column(self, headings: str) -> int | None:
        return next((self.names.index(n) for n in headings.split() if n in self.names), None)


def has_header(file: InputFile) -> bool:
    return _find_header(file, f"{_TEXT} {_SPEAKER}") is not None


def read_table(file: InputFile) -> Iterator[Transcript]:
    """Ids, transcripts and perhaps speakers. Without a header there must be two columns."""
    return _read(file, _TEXT)


def read_speaker_table(file: InputFile) -> Iterator[Transcript]:
    """As `read_table`, with each speaker as the text."""
    return _read(file, _SPEAKER)


def _read(file: InputFile, wanted: str) -> Iterator[Transcript]:
    header = _find_header(file, wanted) or _assumed_header(file, wanted)
    columns = (
        header.column(_ID),
        header.column(wanted),
        header.column(_SPEAKER),
        header.column("stream"),
    )
    if header.names.count(header.names[columns[1] or 0]) > 1:
        raise file.error(header.line, "two columns have the same heading")
    for line, cells in _rows(file, header.separator, strict=True):
        if line <= header.line or (header.line and _names(cells) == header.names):
            continue
        if any(cells[len(header.names) :]):
            cause = f"more than {len(header.names)} columns; put quotes around text that has a "
            remedy = "" if header.line else f", or head the columns id and {wanted.split()[0]}"
            raise file.error(line, f"{cause}{header.separator!r}{remedy}")
        if len(cells) <= max(columns[0] or 0, columns[1] or 0):
            if len(cells) == 1:
                continue  # a title or a footnote
            raise file.error(line, "the row has too few columns")
        name, text, speaker, stream = (
            cells[c] if c is not None and c < len(cells) else "" for c in columns
        )
        if not name:
            raise file.error(line, "the row has no id")
        yield Transcript(name, text, file.place(line), speaker or None, stream or None)


def _find_header(file: InputFile, wanted: str) -> _Header | None:
    for separator in _SEPARATORS:
        for line, cells in islice(_rows(file, separator, strict=False), _HEADER_ROWS):
            header = _Header(separator, line, _names(cells))
            if header.column(_ID) is not None and header.column(wanted) is not None:
                return header
    return None


def _assumed_header(file: InputFile, wanted: str) -> _Header:
    """The separator is the one that comes first on most lines: just after the id."""
    if other := _find_header(file, f"{_TEXT} {_SPEAKER}"):
        raise file.error(other.line, f"no column is headed {wanted.split()[0]}")
    firsts = [re.search(f"[{_SEPARATORS}]", line) for _, line in file.lines()[:_HEADER_ROWS]]
    found = [first[0] for first in firsts if first]
    if firsts and not found:
        raise file.error(None, f"no columns were found; head them id and {wanted.split()[0]}")
    return _Header(max(_SEPARATORS, key=found.count), 0, ["id", wanted.split()[0]])


def _names(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _rows(file: InputFile, separator: str, *, strict: bool) -> Iterator[_Row]:
    """Each row that is not empty. In TSV, quotation marks are only text unless all pair up."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARS))
    text = file.text()
    literal = separator == "\t" and _has_loose_quotes(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise file.error(line, f"the row's quotation marks do not pair up ({error})") from None


def _has_loose_quotes(text: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return True
    return False
