"""Whisper's JSON and its relatives': faster-whisper, WhisperX, whisper-timestamped, the hosted
API and whisper.cpp's server. A recording is one record."""

from bisect import bisect_right

from msgspec import Raw, Struct
from msgspec.structs import replace

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import (
    check_length,
    join_pieces,
    plain_words,
    probability,
    spoken,
)
from misheard.models.record import Record, Word


class _Word(Struct):
    word: str = ""
    text: str = ""  # whisper-timestamped
    start: float | None = None
    end: float | None = None
    probability: float | None = None
    confidence: float | None = None  # whisper-timestamped
    score: float | None = None  # WhisperX: how well its aligner fits


class _Segment(Struct):
    text: str
    start: float | None = None
    avg_logprob: float | None = None
    words: tuple[_Word, ...] | None = None


class _Token(Struct):
    token: str
    logprob: float


class _Payload(Struct):
    text: str = ""
    duration: float | None = None
    segments: tuple[_Segment, ...] | None = None
    words: tuple[_Word, ...] | None = None  # the hosted API
    logprobs: tuple[_Token, ...] | None = None  # the hosted API


def recognises(document: Document) -> bool:
    if document.has("words") and not document.has("text"):
        return False
    if any(document.peek(key, list[Raw]) is not None for key in ("segments", "logprobs")):
        return True
    return document.has("text", "avg_logprob") or document.has("text", "task", "language")


def is_segment(document: Document) -> bool:
    return document.has("avg_logprob") and not document.has("segments")


def translate(document: Document) -> list[Record]:
    if is_segment(document):
        return [Record(words=_segment_words(document.read(_Segment)))]
    payload = document.read(_Payload)
    segments = payload.segments or ()
    check_length(segment.text for segment in segments)
    if payload.words and not any(segment.words for segment in segments):
        words = _rated_by_segment(_words(payload.words), segments)
    elif segments:
        words = tuple(word for segment in segments for word in _segment_words(segment))
    elif payload.logprobs:
        words = join_pieces(
            Word(token.token, confidence=probability(token.logprob)) for token in payload.logprobs
        )
    else:
        words = plain_words(payload.text)
    return [Record(words=words, duration=payload.duration)]


def _segment_words(segment: _Segment) -> tuple[Word, ...]:
    if segment.words:
        return _words(segment.words)
    return plain_words(segment.text, probability(segment.avg_logprob))


def _words(entries: tuple[_Word, ...]) -> tuple[Word, ...]:
    words = [Word(one.word or one.text, one.start, one.end, _score(one)) for one in entries]
    marks_starts = any(word.word.startswith(" ") for word in words)
    return join_pieces(words) if marks_starts else spoken(words)


def _score(entry: _Word) -> float | None:
    scores = (entry.probability, entry.confidence, entry.score)
    return next((score for score in scores if score is not None), None)


def _rated_by_segment(words: tuple[Word, ...], segments: tuple[_Segment, ...]) -> tuple[Word, ...]:
    """The hosted API's words have no score, but the segments that they lie in do."""
    if not segments or any(word.confidence is not None for word in words):
        return words
    starts = [segment.start or 0.0 for segment in segments[1:]]
    scores = [probability(segment.avg_logprob) for segment in segments]
    return tuple(
        replace(word, confidence=scores[bisect_right(starts, word.start or 0.0)]) for word in words
    )
