"""Amazon Transcribe's streaming events."""

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import attach_punctuation, on_channel, plain_words
from misheard.models.record import Record, Word


class _Item(Struct, rename="pascal"):
    content: str
    type: str = "pronunciation"
    start_time: float | None = None
    end_time: float | None = None
    confidence: float | None = None


class _Alternative(Struct, rename="pascal"):
    transcript: str = ""
    items: tuple[_Item, ...] = ()


class _Result(Struct, rename="pascal"):
    alternatives: tuple[_Alternative, ...]
    result_id: str | None = None
    is_partial: bool = False
    channel_id: str | None = None


class _Transcript(Struct, rename="pascal"):
    results: tuple[_Result, ...]


class _Event(Struct, rename="pascal"):
    transcript: _Transcript


class _Wrapped(Struct, rename="pascal"):
    transcript_event: _Event


def recognises(document: Document) -> bool:
    return document.has("TranscriptEvent") or "Results" in document.keys_of("Transcript")


def translate(document: Document) -> list[Record]:
    wrapped = document.has("TranscriptEvent")
    event = document.read(_Wrapped).transcript_event if wrapped else document.read(_Event)
    return [_record(result) for result in event.transcript.results if result.alternatives]


def _record(result: _Result) -> Record:
    best = result.alternatives[0]
    words = attach_punctuation(
        (Word(i.content, i.start_time, i.end_time, i.confidence), i.type == "punctuation")
        for i in best.items
    )
    record = Record(
        id=result.result_id,
        final=not result.is_partial,
        words=words or plain_words(best.transcript),
    )
    channel = {"ch_0": 1, "ch_1": 2}.get(result.channel_id or "")
    return on_channel(record, channel) if channel else record
