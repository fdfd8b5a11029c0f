"""The JSON of whisper.cpp's command line. Times are milliseconds, and tokens are sub-words."""

import codecs
import json
from collections.abc import Iterator

from msgspec import Raw, Struct, ValidationError, field

from misheard.models.dialects.document import Document, decoder
from misheard.models.dialects.words import check_length, join_pieces, plain_words
from misheard.models.record import Record, Word


class _Offsets(Struct):
    start: float = field(name="from")
    end: float = field(name="to")


class _Token(Struct):
    text: Raw  # older builds cut characters in two, so one token need not be UTF-8
    p: float | None = None
    offsets: _Offsets | None = None


class _Segment(Struct):
    text: Raw
    tokens: tuple[_Token, ...] = ()


class _Payload(Struct):
    transcription: tuple[_Segment, ...]


def recognises(document: Document) -> bool:
    return document.peek("transcription", list[Raw]) is not None and not document.has("words")


def translate(document: Document) -> list[Record]:
    segments = document.read(_Payload).transcription
    check_length(memoryview(segment.text) for segment in segments)
    words: list[Word] = []
    for segment in segments:
        if segment.tokens:
            words += join_pieces(_pieces(segment.tokens, document.packed))
        else:
            words += plain_words(_bytes(segment.text, document.packed).decode(errors="replace"))
    return [Record(words=tuple(words))]


def _pieces(tokens: tuple[_Token, ...], packed: bool) -> Iterator[Word]:
    characters = codecs.getincrementaldecoder("utf-8")(errors="replace")
    for token in tokens:
        text = characters.decode(_bytes(token.text, packed))
        if text and not text.startswith("[_"):
            span = token.offsets
            start, end = (span.start / 1000, span.end / 1000) if span else (None, None)
            yield Word(text, start, end, token.p)


def _bytes(string: Raw, packed: bool) -> bytes:
    if packed:
        text = decoder(str, packed=True)(string)
    elif bytes(string).startswith(b'"'):
        text = json.loads(bytes(string).decode(errors="surrogateescape"), strict=False)
    else:
        raise ValidationError("Expected `str` - at `$.transcription`")
    return bytes(text.encode(errors="surrogateescape"))
