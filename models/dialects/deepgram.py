"""Deepgram: prerecorded responses, live results and Flux turns."""

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import (
    Segment,
    by_channel,
    check_length,
    join_segments,
    on_channel,
    plain_words,
    rated,
    spoken,
)
from misheard.models.record import Record, Word

_NO_SPEECH = ("Metadata", "SpeechStarted", "UtteranceEnd", "Connected")


class _Word(Struct):
    word: str
    punctuated_word: str | None = None
    start: float | None = None
    end: float | None = None
    confidence: float | None = None


class _Alternative(Struct):
    transcript: str
    confidence: float | None = None
    words: tuple[_Word, ...] | None = None


class _Channel(Struct):
    alternatives: tuple[_Alternative, ...]


class _Results(Struct):
    channels: tuple[_Channel, ...]


class _Prerecorded(Struct):
    results: _Results


class _Live(Struct):
    channel: _Channel
    is_final: bool = True
    channel_index: tuple[int, int] = (0, 1)  # this channel, and how many there are


def recognises(document: Document) -> bool:
    return (
        document.peek("type", str) in ("Results", "TurnInfo", *_NO_SPEECH)
        or "channels" in document.keys_of("results")
        or "alternatives" in document.keys_of("channel")
    )


def translate(document: Document) -> list[Record]:
    """Each live result with `is_final` is an utterance, as its words will not change again."""
    kind = document.peek("type", str)
    if kind in _NO_SPEECH:
        return []
    if kind == "TurnInfo":
        final = document.peek("event", str) == "EndOfTurn"
        return [Record(final=final, words=_words(document.read(_Alternative)))]
    if document.has("results"):
        channels = document.read(_Prerecorded).results.channels
        check_length(one.transcript for channel in channels for one in channel.alternatives[:1])
        return by_channel({n: [_segment(channel)] for n, channel in enumerate(channels, 1)})
    live = document.read(_Live)
    record = join_segments([_segment(live.channel)], final=live.is_final)
    index, count = live.channel_index
    return [on_channel(record, index + 1) if count > 1 else record]


def _segment(channel: _Channel) -> Segment:
    nbest = [rated(one.transcript, one.confidence) for one in channel.alternatives]
    return Segment(_words(channel.alternatives[0]) if nbest else (), nbest)


def _words(best: _Alternative) -> tuple[Word, ...]:
    words = (
        Word(w.punctuated_word or w.word, w.start, w.end, w.confidence) for w in best.words or ()
    )
    return spoken(words) or plain_words(best.transcript, best.confidence)
