"""Azure Speech: real-time results and hypotheses, and batch transcriptions."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import (
    Segment,
    by_channel,
    check_length,
    join_segments,
    plain_words,
    rated,
    spoken,
)
from misheard.models.record import Record, Word

_TICKS_PER_SECOND = 1e7
_ABOUT_SPEECH = ("Success", 0, "NoMatch", 1)  # the JavaScript SDK writes numbers


class _Word(Struct, rename="pascal"):
    word: str
    offset: float | None = None
    duration: float | None = None
    confidence: float | None = None


class _Alternative(Struct, rename="pascal"):
    lexical: str
    confidence: float | None = None
    words: tuple[_Word, ...] | None = None


class _Result(Struct, rename="pascal"):
    recognition_status: str | int | None = None
    id: str | None = None
    text: str = ""
    display_text: str = ""
    n_best: tuple[_Alternative, ...] | None = None


class _BatchWord(Struct, rename={"offset": "offsetInTicks", "duration": "durationInTicks"}):
    word: str
    offset: float | None = None
    duration: float | None = None
    confidence: float | None = None


class _BatchAlternative(Struct):
    lexical: str
    confidence: float | None = None
    words: tuple[_BatchWord, ...] | None = None


class _Phrase(Struct, rename="camel"):
    n_best: tuple[_BatchAlternative, ...] = ()
    channel: int = 0
    offset_in_ticks: float = 0


class _Batch(Struct, rename="camel"):
    recognized_phrases: tuple[_Phrase, ...]


def recognises(document: Document) -> bool:
    return document.has_any("RecognitionStatus", "recognizedPhrases") or document.has(
        "Text", "Offset"
    )


def translate(document: Document) -> list[Record]:
    if document.has("recognizedPhrases"):
        return _batch(document.read(_Batch))
    result = document.read(_Result)
    if result.recognition_status is None:
        return [Record(final=False, words=plain_words(result.text))]
    if result.recognition_status not in _ABOUT_SPEECH:
        return []
    segment = (
        _segment(result.n_best) if result.n_best else Segment(plain_words(result.display_text))
    )
    return [replace(join_segments([segment]), id=result.id)]


def _batch(batch: _Batch) -> list[Record]:
    check_length(one.lexical for phrase in batch.recognized_phrases for one in phrase.n_best[:1])
    channels: dict[int, list[Segment]] = defaultdict(list)
    for phrase in sorted(batch.recognized_phrases, key=lambda phrase: phrase.offset_in_ticks):
        if phrase.n_best:
            channels[phrase.channel + 1].append(_segment(phrase.n_best))
    return by_channel(channels)


def _segment(nbest: tuple[_Alternative, ...] | tuple[_BatchAlternative, ...]) -> Segment:
    """The first entry is Azure's choice, even where another has a higher confidence."""
    best = nbest[0]
    words = spoken(_word(word, best.confidence) for word in best.words or ())
    return Segment(
        words or plain_words(best.lexical, best.confidence),
        [rated(one.lexical, one.confidence) for one in nbest],
    )


def _word(word: _Word | _BatchWord, shared_confidence: float | None) -> Word:
    confidence = shared_confidence if word.confidence is None else word.confidence
    if word.offset is None:
        return Word(word.word, confidence=confidence)
    end = word.offset + (word.duration or 0)
    return Word(word.word, word.offset / _TICKS_PER_SECOND, end / _TICKS_PER_SECOND, confidence)
