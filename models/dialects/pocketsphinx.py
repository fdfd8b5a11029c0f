"""The JSON of PocketSphinx 5's command line.

Phones under a word are that word's own pronunciation, and so no evidence about it.
"""

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words, spoken, timed
from misheard.models.record import Record


class _Word(Struct, rename={"text": "t", "start": "b", "length": "d", "posterior": "p"}):
    text: str
    start: float
    length: float
    posterior: float


class _Payload(Struct, rename={"text": "t", "words": "w"}):
    text: str
    words: tuple[_Word, ...] = ()


def recognises(document: Document) -> bool:
    return document.has("b", "d", "t")


def translate(document: Document) -> list[Record]:
    payload = document.read(_Payload)
    words = spoken(timed(w.text, w.start, w.length, min(w.posterior, 1.0)) for w in payload.words)
    return [Record(words=words or plain_words(payload.text))]
