"""A stream's phones that came with no id, to be joined to utterances by time."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from misheard.daemon.joining.assembly import phones_from
from misheard.models.errors import Reason, RecordError
from misheard.models.limits import MAX_PHONES
from misheard.models.record import Part, Phone, Record

_TOLERANCE_SECONDS = 1e-4
_OVERHANG_SECONDS = 0.1  # a recogniser's last frame may end just after the audio
_until = attrgetter("until")


class Span(NamedTuple):
    """An utterance's extent on the stream's clock. Spans sort by their end."""

    end: float
    start: float


class Chunk(NamedTuple):
    """One message of phones. `ticket` and `size` are the caller's, and only handed back."""

    until: float
    record: Record
    ticket: int = 0
    size: int = 0


def extends_timeline(record: Record) -> bool:
    """Whether a record is phones alone, with no id."""
    return record.id is None and record.parts == (Part.PHONES,)


def chunk_of(record: Record, ticket: int = 0, size: int = 0) -> Chunk:
    """Check that a record can be joined by time. Without `until`, its last phone says how far."""
    ends = []
    for phone in record.phones or ():
        if phone.start is None or phone.end is None:
            raise RecordError(Reason.INVALID, "phones with no id need a start and an end")
        ends.append(phone.end)
    if record.until is None and not ends:
        raise RecordError(Reason.INVALID, "an empty chunk of phones with no id needs an until")
    until = max(ends) if record.until is None else record.until
    return Chunk(record.offset + until, record, ticket, size)


def span_of(record: Record) -> Span | None:
    """`duration` from `offset` if the words lie within that, or else the words' own extent."""
    words = record.words or ()
    start = min((word.start for word in words if word.start is not None), default=None)
    end = max((word.end for word in words if word.end is not None), default=None)
    if record.duration is not None and (end or 0.0) <= record.duration + _OVERHANG_SECONDS:
        return Span(record.offset + record.duration, record.offset)
    if start is None or end is None:
        return None
    return Span(record.offset + end, record.offset + start)


class Timeline:
    """Chunks in the order of their times."""

    __slots__ = ("_seen_first", "_trimmed", "chunks")

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self._seen_first = False
        self._trimmed = False

    def add(self, chunk: Chunk) -> list[Chunk]:
        """Return what is not kept: the chunk if it is a repeat, the rest if the clock restarted."""
        seq = chunk.record.seq
        first = bisect_left(self.chunks, chunk.until, key=_until)
        place = bisect_right(self.chunks, chunk.until, key=_until)
        if first < place and chunk.record in (self.chunks[n].record for n in {first, place - 1}):
            return [chunk]
        begins_again = seq == 0 and self._seen_first and first < len(self.chunks)
        if begins_again or (seq is None and place < len(self.chunks)):
            dropped, self.chunks, self._trimmed = self.chunks, [chunk], False
            return dropped
        self._seen_first |= seq == 0
        self.chunks.insert(place, chunk)
        return []

    def reaches(self, time: float) -> bool:
        """Whether any chunk goes as far as this."""
        return bool(self.chunks) and self.chunks[-1].until >= time - _TOLERANCE_SECONDS

    def covering(self, span: Span) -> list[Chunk] | None:
        """The chunks that hold a span's phones, or None while any of them is missing."""
        if not self.reaches(span.end):
            return None
        last = bisect_left(self.chunks, span.end - _TOLERANCE_SECONDS, key=_until)
        first = min(last, bisect_right(self.chunks, span.start + _TOLERANCE_SECONDS, key=_until))
        chunks = self.chunks[first : last + 1]
        if not all(_follows(*pair) for pair in pairwise(chunks)):
            return None
        return chunks if self._holds_start(first, span.start) else None

    def fill(self, record: Record) -> Record:
        """Give a record the phones whose middles lie in its span, if all of them are here."""
        span = span_of(record)
        chunks = span and self.covering(span)
        if not span or not chunks:
            return record
        start, end = span.start - record.offset, span.end - record.offset
        phones = tuple(
            phone
            for chunk in chunks
            for phone in phones_from(chunk.record, record.offset)
            if start <= _middle(phone) < end
        )
        return replace(record, phones=phones) if len(phones) <= MAX_PHONES else record

    def trim(self, time: float) -> list[Chunk]:
        """Drop and return the chunks before `time`, but for the last, which shows any gap."""
        count = bisect_right(self.chunks, time, key=_until) - 1
        if count <= 0:
            return []
        dropped = self.chunks[:count]
        del self.chunks[:count]
        self._trimmed = True
        return dropped

    def _holds_start(self, index: int, start: float) -> bool:
        """Whether no phone after `start` can be in a chunk that is missing before this one."""
        record = self.chunks[index].record
        if record.seq == 0 or (index and _follows(self.chunks[index - 1], self.chunks[index])):
            return True
        if record.seq is None and not self._trimmed:
            return True
        begins = record.phones[0].start if record.phones else None
        return begins is not None and record.offset + begins <= start + _TOLERANCE_SECONDS


def _follows(earlier: Chunk, later: Chunk) -> bool:
    before, after = earlier.record.seq, later.record.seq
    return before is None or not after or after - before in (0, 1)


def _middle(phone: Phone) -> float:
    return ((phone.start or 0.0) + (phone.end or 0.0)) / 2
