"""Publishing recorded utterances as a live recogniser would."""

import asyncio
import heapq
import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from misheard.daemon import topics
from misheard.daemon.broker import Broker
from misheard.daemon.joining.timeline import Span, span_of
from misheard.daemon.messages import Encoding
from misheard.daemon.publisher import Publisher
from misheard.daemon.topics import Channel
from misheard.models.record import Phone, Record, Word
from misheard.offline.pacing import following

CHUNK_SECONDS = 0.2
_PAUSE_SECONDS = 0.3
_UNTIMED_WORD_SECONDS = 0.35
_MAX_STEPS = 18_000  # an hour; a longer utterance gets longer chunks


@dataclass(frozen=True, slots=True, kw_only=True)
class Style:
    """How to send. By default each part is one message, and the reference follows."""

    speed: float = 0.0
    """1 is real time, and 0 is flat out."""
    wait: bool = True
    """Flat out is as fast as a daemon answers, if one does, and not as the broker takes it."""
    whole: bool = False
    streaming: bool = False
    timeline: bool = False
    """When streaming, send phones with no id, on the stream's clock."""
    references: bool = True
    encoding: Encoding = Encoding.JSON


class Event(NamedTuple):
    """A record to send, and when in real time."""

    seconds: float
    channel: Channel
    stream: str
    record: Record


async def replay(
    records: Iterable[Record],
    broker: Broker,
    source: str,
    style: Style,
    on_utterance: Callable[[], None] = lambda: None,
) -> None:
    """Publish whole utterances, which have ids, and wait until the broker has them all."""
    events = schedule(records, style)
    paced = following(broker, source) if style.wait and not style.speed else nullcontext()
    async with Publisher(broker) as publisher, paced as pace:
        start = time.monotonic()
        for seconds, channel, stream, record in events:
            if style.speed and (early := start + seconds / style.speed - time.monotonic()) > 0:
                await publisher.flush()
                await asyncio.sleep(early)
            payload, ends = style.encoding.dump(record), record.final and record.words is not None
            if pace:
                await pace.admit(len(payload), (topics.escape(stream), record.id) if ends else None)
            await publisher.publish(topics.topic(channel, source, stream), payload)
            if ends:
                on_utterance()


def schedule(records: Iterable[Record], style: Style) -> Iterator[Event]:
    """All streams speak at once, and each says its utterances one after another."""
    by_stream = defaultdict(list)
    for record in records:
        by_stream[record.stream or topics.DEFAULT_STREAM].append(record)
    for stream in by_stream:
        topics.check_stream(topics.escape(stream))
    streams = (_stream_events(stream, spoken, style) for stream, spoken in by_stream.items())
    return heapq.merge(*streams, key=attrgetter("seconds"))


def _stream_events(stream: str, records: list[Record], style: Style) -> Iterator[Event]:
    clock = 0.0
    timeline_seq = itertools.count()
    for original in records:
        record = replace(original, stream=None, reference=None, offset=0.0)
        span = span_of(record)
        on_timeline = style.timeline and _fits_timeline(record, span)
        if style.timeline and not on_timeline:
            next(timeline_seq)  # a gap shows that the timeline does not hold this utterance
        span = span or Span(len(record.words or ()) * _UNTIMED_WORD_SECONDS, 0.0)
        began = clock - span.start
        record = replace(record, offset=round(began, 3) if style.timeline else original.offset)
        if style.streaming:
            sent = _streamed(record, span, timeline_seq if on_timeline else None)
        else:
            sent = ((span.end, each) for each in ([record] if style.whole else _parts(record)))
        for seconds, message in sent:
            yield Event(began + seconds, Channel.IN, stream, message)
        if style.references and original.reference is not None:
            reference = Record(id=record.id, reference=original.reference)
            yield Event(began + span.end, Channel.REF, stream, reference)
        clock = began + max(span) + _PAUSE_SECONDS


def _parts(record: Record) -> Iterator[Record]:
    """Words go last, so that a pause in the replay cannot make the other parts miss a deadline."""
    if record.phones is not None:
        yield Record(id=record.id, offset=record.offset, phones=record.phones)
    if record.nbest is not None:
        yield Record(id=record.id, nbest=record.nbest)
    yield replace(record, nbest=None, phones=None)


def _streamed(
    record: Record, span: Span, timeline_seq: Iterator[int] | None
) -> Iterator[tuple[float, Record]]:
    """Partial words and chunks of phones as each ends, then the closing chunk and the finals."""
    words, phones = record.words or (), record.phones or ()
    chunk_seq, partial_seq = timeline_seq or itertools.count(), itertools.count()
    name = Record(id=record.id, offset=record.offset, final=False)

    def chunk(part: tuple[Phone, ...], until: float, *, final: bool) -> Record:
        if timeline_seq:
            return Record(offset=record.offset, seq=next(chunk_seq), until=until, phones=part)
        return replace(name, final=final, seq=next(chunk_seq), phones=part)

    words_sent = phones_sent = 0
    for now in _steps(span):
        if record.phones is not None:
            ended = _count_ended(phones, phones_sent, now)
            yield now, chunk(phones[phones_sent:ended], now, final=False)
            phones_sent = ended
        if (ended := _count_ended(words, words_sent, now)) > words_sent:
            yield now, replace(name, seq=next(partial_seq), words=words[:ended])
            words_sent = ended
    if record.phones is not None:
        yield span.end, chunk(phones[phones_sent:], span.end, final=True)
    for part in _parts(replace(record, phones=None, seq=next(partial_seq))):
        yield span.end, part


def _steps(span: Span) -> Iterator[float]:
    """The times at which chunks end, leaving a last one of at least a hundredth of a second."""
    length = span.end - span.start
    step = max(CHUNK_SECONDS, length / _MAX_STEPS)
    return (round(span.start + n * step, 3) for n in range(1, math.ceil((length - 0.01) / step)))


def _count_ended(items: tuple[Word, ...] | tuple[Phone, ...], known: int, now: float) -> int:
    while known < len(items) and (end := items[known].end) is not None and end <= now:
        known += 1
    return known


def _fits_timeline(record: Record, span: Span | None) -> bool:
    """Whether joining by time would give the record exactly its own phones."""
    if span is None or record.phones is None:
        return False
    return all(
        phone.start is not None
        and phone.end is not None
        and span.start <= (phone.start + phone.end) / 2 < span.end
        for phone in record.phones
    )
