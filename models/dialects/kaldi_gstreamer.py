"""kaldi-gstreamer-server. Its phone alignment follows the words, and so is no evidence on them."""

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words, spoken, timed
from misheard.models.record import Alternative, Record

_STATUSES = (0, 1, 2, 9)  # success, no speech, aborted, busy


class _Word(Struct):
    word: str
    start: float
    length: float
    confidence: float | None = None


class _Hypothesis(Struct, rename="kebab"):
    transcript: str
    likelihood: float | None = None
    word_alignment: tuple[_Word, ...] = ()


class _Result(Struct):
    hypotheses: tuple[_Hypothesis, ...]
    final: bool = True


class _Payload(Struct, rename="kebab"):
    result: _Result | None = None
    id: str | None = None
    segment: int | None = None
    segment_start: float = 0.0
    segment_length: float | None = None


def recognises(document: Document) -> bool:
    if document.has_any("text", "words", "reference"):
        return False
    return document.peek("status", int) in _STATUSES or "hypotheses" in document.keys_of("result")


def translate(document: Document) -> list[Record]:
    payload = document.read(_Payload)
    if payload.result is None or not payload.result.hypotheses:
        return []
    hypotheses = payload.result.hypotheses
    best = hypotheses[0]
    words = spoken(timed(w.word, w.start, w.length, w.confidence) for w in best.word_alignment)
    nbest = tuple(Alternative(one.transcript, one.likelihood) for one in hypotheses)
    has_id = payload.id is not None and payload.segment is not None
    record = Record(
        id=f"{payload.id}-{payload.segment}" if has_id else None,
        final=payload.result.final,
        offset=payload.segment_start,
        duration=payload.segment_length,
        words=words or plain_words(best.transcript),
        nbest=nbest if len(nbest) > 1 else None,
    )
    return [record]
