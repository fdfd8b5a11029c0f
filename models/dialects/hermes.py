"""Hermes, as Snips and Rhasspy speak it. Only the topic says whether a message is partial."""

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words, spoken
from misheard.models.record import Record, Word


class _Time(Struct, frozen=True):
    start: float | None = None
    end: float | None = None


class _Token(Struct):
    value: str
    confidence: float | None = None
    time: _Time | None = None


class _Payload(Struct, rename="camel"):
    site_id: str | None = None
    text: str | None = None
    input: str | None = None  # in an intent message
    tokens: tuple[_Token, ...] | None = None  # Snips
    asr_tokens: tuple[tuple[_Token, ...], ...] | None = None  # Rhasspy


def recognises(document: Document) -> bool:
    return document.has_any("siteId", "asrTokens") and not document.has("words")


def translate(document: Document) -> list[Record]:
    """The site is the stream. A session can hold several utterances, so it gives no id."""
    payload = document.read(_Payload)
    text = payload.input if payload.text is None else payload.text
    if text is None:
        return []
    tokens = payload.asr_tokens[0] if payload.asr_tokens else payload.tokens or ()
    words = spoken(map(_word, tokens)) or plain_words(text)
    return [Record(stream=payload.site_id or None, words=words)]


def _word(token: _Token) -> Word:
    time = token.time or _Time()
    return Word(token.value, time.start, time.end, token.confidence)
