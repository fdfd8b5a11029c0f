"""The output of an Amazon Transcribe job. Its numbers are strings."""

from bisect import bisect_left
from typing import Annotated

from msgspec import Meta, Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import Segment, attach_punctuation, by_channel, join_segments
from misheard.models.record import Alternative, Record, Word


class _Choice(Struct):
    content: str
    confidence: float | None = None


class _Item(Struct):
    alternatives: Annotated[tuple[_Choice, ...], Meta(min_length=1)]
    type: str = "pronunciation"
    start_time: float | None = None
    end_time: float | None = None


class _Alternative(Struct):
    transcript: str


class _Segment(Struct):
    start_time: float
    end_time: float
    alternatives: tuple[_Alternative, ...]


class _Channel(Struct):
    items: tuple[_Item, ...]


class _Channels(Struct):
    channels: tuple[_Channel, ...]


class _Results(Struct):
    items: tuple[_Item, ...]
    segments: tuple[_Segment, ...] = ()
    channel_labels: _Channels | None = None


class _Payload(Struct):
    results: _Results


def recognises(document: Document) -> bool:
    return "transcripts" in document.keys_of("results")


def translate(document: Document) -> list[Record]:
    results = document.read(_Payload).results
    if results.channel_labels and len(results.channel_labels.channels) > 1:
        channels = enumerate(results.channel_labels.channels, 1)
        return by_channel({n: [Segment(_words(channel.items))] for n, channel in channels})
    return [join_segments(_segments(_words(results.items), results.segments))]


def _words(items: tuple[_Item, ...]) -> tuple[Word, ...]:
    return attach_punctuation((_word(item), item.type == "punctuation") for item in items)


def _word(item: _Item) -> Word:
    best = item.alternatives[0]
    return Word(best.content, item.start_time, item.end_time, best.confidence)


def _segments(words: tuple[Word, ...], stretches: tuple[_Segment, ...]) -> list[Segment]:
    """Give each N-best list the words in its stretch of time; other words have no rivals."""
    starts = [word.start or 0.0 for word in words]
    segments = []
    done = 0
    for stretch in stretches:
        first = bisect_left(starts, stretch.start_time, done)
        last = bisect_left(starts, stretch.end_time, first)
        nbest = [Alternative(one.transcript) for one in stretch.alternatives]
        segments += [Segment(words[done:first]), Segment(words[first:last], nbest)]
        done = last
    return [*segments, Segment(words[done:])]
