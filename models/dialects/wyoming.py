"""Wyoming events. Only `transcript` holds a hypothesis, and it has no times or scores."""

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words
from misheard.models.record import Record

_Length = Annotated[int, Meta(ge=0, le=2**31)]
_FRAMED = re.compile(rb'\s*\{(?=[^\n]{0,200}"type"\s*:)(?s:.{0,4096}?)"(data|payload)_length"\s*:')
_HEADER = re.compile(rb"\s*+([^\n]+)\n?")


class _Header(Struct):
    type: str
    data: dict[str, Raw] | None = None
    data_length: _Length | None = None
    payload_length: _Length | None = None


class _Text(Struct):
    text: str


class _Transcript(Struct):
    data: _Text


def recognises(document: Document) -> bool:
    if not document.has("type") or document.has_any("text", "words"):
        return False
    return document.has_any("data", "version") or len(document.fields) == 1


def translate(document: Document) -> list[Record]:
    if document.peek("type", str) != "transcript":
        return []
    return [Record(words=plain_words(document.read(_Transcript).data.text))]


def is_framed(stream: bytes) -> bool:
    """Whether these are events as on the wire: a header line, then counted blocks of bytes."""
    return _FRAMED.match(stream) is not None


def unframe(stream: bytes) -> Iterator[bytes]:
    """Each transcript event as one JSON object. Raises msgspec's DecodeError."""
    position = 0
    while line := _HEADER.match(stream, position):
        header = msgspec.json.decode(line[1], type=_Header)
        block = stream[line.end() : line.end() + (header.data_length or 0)]
        position = line.end() + len(block) + (header.payload_length or 0)
        if header.type == "transcript":
            more = msgspec.json.decode(block or b"{}", type=dict[str, Raw])
            yield msgspec.json.encode({"type": header.type, "data": (header.data or {}) | more})
