"""Vosk: one-best results, alternatives and partials."""

from msgspec import Raw, Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words, spoken
from misheard.models.record import Alternative, Record, Word


class _Word(Struct):
    word: str
    start: float | None = None
    end: float | None = None
    conf: float | None = None


class _Alternative(Struct):
    text: str
    confidence: float | None = None  # a log score, despite its name
    result: tuple[_Word, ...] = ()


class _Payload(Struct):
    text: str = ""
    result: tuple[_Word, ...] = ()
    alternatives: tuple[_Alternative, ...] = ()
    partial: str | None = None
    partial_result: tuple[_Word, ...] = ()


def recognises(document: Document) -> bool:
    """A bare {"text": ...} is already a record."""
    if document.has("words"):
        return False
    if document.has("text"):
        return document.peek("result", list[Raw]) is not None
    return document.peek("partial", str) is not None or document.has("alternatives")


def translate(document: Document) -> list[Record]:
    payload = document.read(_Payload)
    if payload.partial is not None:
        return [Record(final=False, words=_words(payload.partial_result, payload.partial))]
    if payload.alternatives:
        best = payload.alternatives[0]
        nbest = tuple(Alternative(one.text.strip(), one.confidence) for one in payload.alternatives)
        return [Record(words=_words(best.result, best.text), nbest=nbest)]
    return [Record(words=_words(payload.result, payload.text))]


def _words(words: tuple[_Word, ...], text: str) -> tuple[Word, ...]:
    return spoken(Word(w.word, w.start, w.end, w.conf) for w in words) or plain_words(text)
