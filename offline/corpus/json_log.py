"""Files of JSON: one document, JSON Lines, an array, or a log of documents one after another."""

import json
import re
from collections.abc import Iterator

from misheard.models.dialects import wyoming
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Record
from misheard.models.wire import decode_file_payload, is_packed
from misheard.offline.corpus.files import InputFile

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".msgpack")

_LOOKS_LIKE_JSON = re.compile(rb'[^\x21-\x7e]*(\{[\s\0]*["}]|\[[\s\0]*[{\]])')
_START = re.compile(r"[^\s,\[\]\ufeff]")  # an array's items are read as documents of their own
_WHOLE_LINE = re.compile(r"\{[^\n]*\n?")
_SPLITTER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes NaN for no number


def is_json(file: InputFile) -> bool:
    return file.suffix in JSON_SUFFIXES or _LOOKS_LIKE_JSON.match(file.data) is not None


def read_json(file: InputFile) -> list[Record]:
    if is_packed(file.data) or wyoming.is_framed(file.data):
        try:
            return decode_file_payload(file.data)
        except RecordError as error:
            raise file.error(None, error.detail) from None
    return list(_read_documents(file))


def _read_documents(file: InputFile) -> Iterator[Record]:
    text = file.text(errors="surrogateescape")  # each dialect judges its own bytes
    position = 0
    by_line = True
    while start := _START.search(text, position):
        line = _WHOLE_LINE.match(text, start.start()) if by_line else None
        try:
            document, position = (
                (line[0], line.end()) if line else _next_document(text, start.start())
            )
            yield from decode_file_payload(document.encode(errors="surrogateescape"))
        except RecordError as error:
            if line and error.reason == Reason.MALFORMED:
                by_line, position = False, start.start()
                continue
            raise file.error(_line_at(text, start.start()), error.detail) from None
        except json.JSONDecodeError as error:
            first = _line_at(text, start.start())
            last = _line_at(text, min(error.pos, len(text.rstrip())))
            cause = f"not valid JSON: {error.msg.removesuffix(' at').lower()}"
            raise file.error(first, cause + f" on line {last}" * (last > first)) from None
        except (RecursionError, ValueError):
            cause = "not valid JSON, or its nesting is too deep"
            raise file.error(_line_at(text, start.start()), cause) from None


def _next_document(text: str, start: int) -> tuple[str, int]:
    """The document at `start` as strict JSON, and where it ends."""
    value, end = _SPLITTER.raw_decode(text, start)
    document = text[start:end]
    is_strict = "NaN" not in document and "Infinity" not in document
    return document if is_strict else json.dumps(value, ensure_ascii=False), end


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
