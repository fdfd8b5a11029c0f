"""The live joiner: a pure state machine, given records and the time.

Each record comes with a ticket. The caller keeps the record durably until the ticket is released;
adding the unreleased records to a new joiner, in order, rebuilds this one. Joined utterances are
forgotten, so the caller must hold back any later parts of them.
"""

from bisect import bisect_left, insort
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from misheard.daemon.joining.assembly import Assembly, Digests
from misheard.daemon.joining.habits import Habits
from misheard.daemon.joining.timeline import Chunk, Span, Timeline, chunk_of, span_of
from misheard.models.record import Part, Record

IDLE_SECONDS = 600.0
"""Parts with no words, and timelines, are dropped when nothing has been added for this long."""
MAX_OPEN = 50_000
MAX_OPEN_BYTES = 512 << 20
"""Of memory, as far as it can be told from the messages."""
TIMELINE_SECONDS = 1200.0

_RECORD_BYTES = 300
_ENTRY_BYTES = 110  # a word, an alternative or a phone, once it is decoded
_PAUSE_SECONDS = 2.0
_SKIPPED_SECONDS = 60.0

Stream = tuple[str, str]


class Key(NamedTuple):
    """An utterance's full name."""

    source: str
    stream: str
    id: str


class Piece(NamedTuple):
    """What the joiner is told about the message that brought a record."""

    ticket: int
    size: int
    sealed: bool = False
    """The id is ours, so no other message can add to the utterance."""


class Joined(NamedTuple):
    key: Key
    record: Record
    digests: Digests


@dataclass(slots=True)
class Outcome:
    """What the joiner has finished with."""

    joined: list[Joined] = field(default_factory=list)
    released: list[int] = field(default_factory=list)
    late: list[tuple[str, Part]] = field(default_factory=list)
    orphans: list[tuple[str, Part]] = field(default_factory=list)
    evicted: list[Key] = field(default_factory=list)
    """Utterances whose parts were dropped to stay within the limits."""


@dataclass(slots=True)
class _Open:
    parts: Assembly = field(default_factory=Assembly)
    tickets: list[int] = field(default_factory=list)
    size: int = 0
    due: float = 0.0
    partial_seq: int = -1
    sealed: bool = False
    span: Span | None = None


@dataclass(slots=True)
class _Line:
    timeline: Timeline = field(default_factory=Timeline)
    due: float = 0.0
    answered_until: float | None = None
    missed: deque[float] | None = None  # ends of the utterances that went without their phones


class Joiner:
    """Every call costs the same however many utterances are open."""

    def __init__(self, deadline_seconds: float, habits: Habits, max_open: int = MAX_OPEN) -> None:
        self._deadline_seconds = deadline_seconds
        self._habits = habits
        self._max_open = max_open
        # These three are in order of `due`.
        self._wordless: OrderedDict[Key, _Open] = OrderedDict()
        self._waiting: OrderedDict[Key, _Open] = OrderedDict()
        self._lines: OrderedDict[Stream, _Line] = OrderedDict()
        self._spans: dict[Stream, list[tuple[Span, Key]]] = {}
        self._bytes = 0
        self._outcome = Outcome()
        self._impatient: set[str] = set()

    def __contains__(self, key: Key) -> bool:
        return key in self._wordless or key in self._waiting

    def __len__(self) -> int:
        return len(self._wordless) + len(self._waiting)

    @property
    def next_deadline(self) -> float | None:
        """When `expire` will next answer an utterance."""
        return next(iter(self._waiting.values())).due if self._waiting else None

    def add(self, key: Key, record: Record, piece: Piece, now: float) -> bool:
        """Add a record to its utterance. Return whether it has the newest partial words.

        A RecordError leaves everything as it was.
        """
        had_words = key in self._waiting
        entry = self._waiting[key] if had_words else self._wordless.get(key) or _Open()
        if entry.parts.add(record):
            entry.tickets.append(piece.ticket)
            size = _memory_bytes(record, piece)
            entry.size += size
            self._bytes += size
        else:
            self._outcome.released.append(piece.ticket)
        self._habits.note_arrival(key.source, record.parts)
        if entry.parts.has(Part.WORDS):
            awaited = self._habits.awaited(key.source)
            if not had_words:
                self._begin_waiting(key, entry, piece.sealed, Part.PHONES in awaited, now)
            self._close_if_complete(key, awaited)
            newest = False
        else:
            entry.due = now + IDLE_SECONDS
            self._wordless[key] = entry
            self._wordless.move_to_end(key)
            newest = _takes_partial(entry, record)
        self._enforce_limits()
        return newest

    def extend(self, stream: Stream, record: Record, piece: Piece, now: float) -> None:
        """Add phones with no id to a stream's timeline."""
        chunk = chunk_of(record, piece.ticket, _memory_bytes(record, piece))
        line = self._lines.get(stream) or self._lines.setdefault(stream, _Line())
        line.due = now + IDLE_SECONDS
        self._lines.move_to_end(stream)
        self._bytes += chunk.size
        self._release(line.timeline.add(chunk))
        self._release(line.timeline.trim(chunk.until - TIMELINE_SECONDS))
        self._habits.note_arrival(stream[0], record.parts)
        while line.missed and line.timeline.reaches(line.missed[0]):
            line.missed.popleft()
            self._outcome.late.append((stream[0], Part.PHONES))
        spans = self._spans.get(stream, [])
        reached = bisect_left(spans, True, key=lambda each: not line.timeline.reaches(each[0].end))
        for _, key in spans[:reached]:
            self._close_if_complete(key, self._habits.awaited(key.source))
        self._enforce_limits()

    def expire(self, now: float) -> None:
        """Answer the utterances whose deadline has passed, and drop what has long been idle."""
        while self._waiting and next(iter(self._waiting.values())).due <= now:
            self._close(next(iter(self._waiting)))
        while self._wordless and next(iter(self._wordless.values())).due <= now:
            self._drop_oldest_wordless()
        while self._lines and next(iter(self._lines.values())).due <= now:
            self._drop_oldest_line()

    def drain(self) -> Outcome:
        """Hand over what has happened since the last call."""
        while self._impatient:
            source = self._impatient.pop()
            for key in [key for key in self._waiting if key.source == source]:
                self._close_if_complete(key, self._habits.awaited(source))
        outcome, self._outcome = self._outcome, Outcome()
        return outcome

    def _begin_waiting(
        self, key: Key, entry: _Open, sealed: bool, awaits_phones: bool, now: float
    ) -> None:
        self._wordless.pop(key, None)
        self._waiting[key] = entry
        entry.due = now + self._deadline_seconds
        entry.sealed = sealed
        stream = key[:2]
        if (awaits_phones or stream in self._lines) and not entry.parts.has(Part.PHONES):
            entry.span = span_of(entry.parts.record())
            if entry.span:
                insort(self._spans.setdefault(stream, []), (entry.span, key))

    def _close_if_complete(self, key: Key, awaited: list[Part]) -> None:
        entry = self._waiting[key]
        if not (awaited and any(self._lacks(key, entry, part) for part in awaited)):
            self._close(key)

    def _lacks(self, key: Key, entry: _Open, part: Part) -> bool:
        """Whether a part is missing and could still come."""
        if entry.parts.has(part):
            return False
        if part is Part.PHONES and part not in entry.parts.begun:
            if line := self._lines.get(key[:2]):
                return entry.span is not None and line.timeline.covering(entry.span) is None
            return entry.span is not None or not entry.sealed
        return not entry.sealed

    def _close(self, key: Key) -> None:
        entry = self._waiting.pop(key)
        self._forget(entry)
        record = entry.parts.record()
        if entry.span:
            record = self._leave_timeline(key, entry.span, record)
        if self._habits.note_utterance(key.source, record.parts):
            self._impatient.add(key.source)
        self._outcome.joined.append(Joined(key, record, entry.parts.digests))

    def _leave_timeline(self, key: Key, span: Span, record: Record) -> Record:
        """Take an utterance's phones, and free the chunks that no other will need."""
        stream = key[:2]
        spans = self._spans[stream]
        del spans[bisect_left(spans, (span, key))]
        if not spans:
            del self._spans[stream]
        line = self._lines.get(stream)
        if line is None or record.phones is not None:
            return record
        record = line.timeline.fill(record)
        if not line.timeline.reaches(span.end):
            line.missed = line.missed or deque(maxlen=100)
            line.missed.append(span.end)
        # What this utterance skipped is probably silence, but words for it may yet come.
        skipped = span.start - (line.answered_until or 0.0) > _PAUSE_SECONDS
        needed_from = span.start - _SKIPPED_SECONDS if skipped else span.end
        if spans:
            needed_from = min(needed_from, spans[0][0].start)
        line.answered_until = span.end
        self._release(line.timeline.trim(needed_from))
        return record

    def _enforce_limits(self) -> None:
        """Make room by answering early, which loses least, or else by dropping the longest idle."""
        while len(self) + len(self._lines) > self._max_open or self._bytes > MAX_OPEN_BYTES:
            if 2 * len(self._waiting) > len(self) + len(self._lines):
                self._close(next(iter(self._waiting)))
            elif len(self._wordless) >= len(self._lines):
                key, entry = next(iter(self._wordless.items()))
                if entry.tickets:
                    self._outcome.evicted.append(key)
                self._drop_oldest_wordless()
            else:
                self._drop_oldest_line()

    def _drop_oldest_wordless(self) -> None:
        key, entry = self._wordless.popitem(last=False)
        self._forget(entry)
        self._outcome.orphans += [(key.source, part) for part in entry.parts.begun]

    def _drop_oldest_line(self) -> None:
        (source, _), line = self._lines.popitem(last=False)
        self._release(line.timeline.chunks)
        if line.answered_until is None:
            self._outcome.orphans.append((source, Part.PHONES))

    def _forget(self, entry: _Open) -> None:
        self._bytes -= entry.size
        self._outcome.released += entry.tickets

    def _release(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            self._bytes -= chunk.size
            self._outcome.released.append(chunk.ticket)


def _memory_bytes(record: Record, piece: Piece) -> int:
    entries = len(record.words or ()) + len(record.nbest or ()) + len(record.phones or ())
    return piece.size + _RECORD_BYTES + entries * _ENTRY_BYTES


def _takes_partial(entry: _Open, record: Record) -> bool:
    """Partial words can overtake each other; with no `seq`, the last to come is the newest."""
    if record.words is None or (record.seq is not None and record.seq <= entry.partial_seq):
        return False
    if record.seq is not None:
        entry.partial_seq = record.seq
    return True
