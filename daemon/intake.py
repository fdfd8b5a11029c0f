"""From encoded messages to joined utterances in the backlog."""

import itertools
import sqlite3

from msgspec import Struct, msgpack
from msgspec.structs import replace

from misheard.daemon import topics
from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.daemon.backlog import Backlog
from misheard.daemon.joining.habits import Habits
from misheard.daemon.joining.joiner import MAX_OPEN, MAX_OPEN_BYTES, Joiner, Key, Piece
from misheard.daemon.joining.naming import Namer
from misheard.daemon.joining.timeline import extends_timeline
from misheard.daemon.messages import Message
from misheard.daemon.refusals import Refusals
from misheard.daemon.scoring import log_failure
from misheard.daemon.state.database import Database
from misheard.daemon.state.guard import CrashGuard
from misheard.daemon.state.receipts import Receipts, fingerprint
from misheard.daemon.state.utterances import Utterances
from misheard.daemon.topics import Address, Channel
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Part, Record
from misheard.models.wire import decode_message

_HERMES = Address(Channel.IN, topics.HERMES_SOURCE, "")
_EVICTED = RecordError(
    Reason.TOO_LARGE,
    f"open utterances are limited to {MAX_OPEN} and {MAX_OPEN_BYTES >> 20} MB,"
    " and these parts had waited longest for their words",
)


class _Held(Struct, frozen=True, array_like=True, gc=False):
    """A record that the joiner holds, as it is kept in the `pieces` table."""

    source: str
    stream: str
    record: Record
    size: int
    sealed: bool


def as_refusal(activity: str, error: Exception) -> RecordError:
    """Turn any failure into a refusal of the one message, unless it is the database's."""
    if isinstance(error, RecordError):
        return error
    if isinstance(error, sqlite3.DatabaseError):
        raise error
    log_failure(activity, error)
    return RecordError(Reason.INTERNAL, f"{activity} raised {type(error).__name__}")


class Intake:
    """Decodes, names, deduplicates and joins. All its writes wait for the engine's commit."""

    def __init__(
        self,
        database: Database,
        ledger: Ledger,
        guard: CrashGuard,
        refusals: Refusals,
        utterances: Utterances,
        backlog: Backlog,
        habits: Habits,
        deadline_seconds: float,
    ) -> None:
        self._database = database
        self._ledger = ledger
        self._guard = guard
        self._refusals = refusals
        self._utterances = utterances
        self._backlog = backlog
        self._habits = habits
        self._deadline_seconds = deadline_seconds
        self._receipts = Receipts(database)
        self._namer = Namer()
        self._tickets = itertools.count(database.last_number("pieces") + 1)
        self._unsaved: dict[int, _Held] = {}  # most are joined before they need writing
        self._now = 0.0
        self._clock = 0.0
        self.joiner = Joiner(deadline_seconds, habits)
        self.heard_from: set[str] = set()

    def restore(self, now: float) -> None:
        """Rebuild the joiner. Whatever was waiting gets its whole deadline again."""
        self._now = now
        decode = msgpack.Decoder(_Held).decode
        for ticket, data in self._database.read("SELECT * FROM pieces"):
            self._join(ticket, decode(data))
        self._settle(now)

    def take(self, messages: list[Message], now: float, clock: float) -> None:
        """Handle a batch. `clock` is the time for deadlines, which stands still when behind."""
        self._now, self._clock = now, clock
        for message in messages:
            if not message.retained:  # a retained message comes again with every subscription
                self._take(message)
        self.joiner.expire(clock)
        self._settle(now - self._deadline_seconds)
        for ticket, held in self._unsaved.items():
            self._database.insert("pieces", ticket, msgpack.encode(held))
        self._unsaved.clear()
        self._receipts.save()
        self._database.set_note("misses", self._habits.misses)

    def _take(self, message: Message) -> None:
        on_hermes = message.topic in (topics.HERMES_FINAL, topics.HERMES_PARTIAL)
        address = _HERMES if on_hermes else topics.parse(message.topic)
        mark = fingerprint(message.topic, message.payload)
        if address is None or self._receipts.is_repeat(message, mark):
            return
        stream = topics.DEFAULT_STREAM
        try:
            topics.check_stream(address.stream)
            stream = address.stream or stream
            self._guard.enter(mark)
            records = decode_message(message.payload)
            self._refusals.admit(address.source)
            self.heard_from.add(address.source)
            for record in records:
                self._take_record(address, record, message, len(message.payload) // len(records))
        except Exception as error:
            refusal = as_refusal("handling a message", error)
            self._refusals.refuse(address.source, stream, None, refusal)
        self._guard.leave()

    def _take_record(self, address: Address, record: Record, message: Message, size: int) -> None:
        stream = address.stream or topics.DEFAULT_STREAM
        try:
            if not address.stream and record.stream:
                topics.check_stream(named := topics.escape(record.stream))
                stream = named
            if address.channel is Channel.REF:
                self._take_reference(address.source, stream, record)
            else:
                final = record.final and message.topic != topics.HERMES_PARTIAL
                record = replace(record, stream=stream, final=final)
                self._take_parts(address.source, stream, record, size, message.arrived)
        except RecordError as error:
            self._refusals.refuse(address.source, stream, record.id, error)

    def _take_reference(self, source: str, stream: str, record: Record) -> None:
        if record.id is None or record.reference is None:
            raise RecordError(Reason.INVALID, "a reference needs both `id` and `reference`")
        self._utterances.add_reference(Key(source, stream, record.id), record.reference)

    def _take_parts(
        self, source: str, stream: str, record: Record, size: int, arrived: float
    ) -> None:
        sealed = record.id is None and record.words is not None
        if sealed:
            record = replace(record, id=self._namer.name((source, stream), record.final))
        if record.parts:
            evidence = record if record.reference is None else replace(record, reference=None)
            self._take_evidence(_Held(source, stream, evidence, size, sealed), arrived)
        elif record.reference is None:
            raise RecordError(Reason.INVALID, "it has no words, nbest, phones or reference")
        if record.reference is not None:
            self._take_reference(source, stream, record)

    def _take_evidence(self, held: _Held, arrived: float) -> None:
        record = held.record
        if record.id is None and not extends_timeline(record):
            self._ledger.count(held.source, Event.ORPHAN_PART, Part.NBEST)  # nothing can name it
            return
        key = Key(held.source, held.stream, record.id or "")
        may_be_joined = record.id is not None and not held.sealed and key not in self.joiner
        if may_be_joined and (digests := self._utterances.digests(key)) is not None:
            self._utterances.add_late(key, record, digests)
            self._habits.note_arrival(held.source, record.parts)
            return
        ticket = next(self._tickets)
        if self._join(ticket, held):
            self._backlog.add(key, replace(record, phones=None), arrived, self._now)
        self._unsaved[ticket] = held
        self._settle(arrived)

    def _join(self, ticket: int, held: _Held) -> bool:
        """Give a record to the joiner. Return whether it deserves a provisional result."""
        piece = Piece(ticket, held.size, held.sealed)
        if held.record.id is None:
            self.joiner.extend((held.source, held.stream), held.record, piece, self._clock)
            return False
        key = Key(held.source, held.stream, held.record.id)
        return self.joiner.add(key, held.record, piece, self._clock)

    def _settle(self, arrived: float) -> None:
        outcome = self.joiner.drain()
        for key, record, digests in outcome.joined:
            self._utterances.add_joined(key, digests)
            self._backlog.add(key, record, arrived, self._now)
        for ticket in outcome.released:
            if self._unsaved.pop(ticket, None) is None:
                self._database.delete("pieces", ticket)
        for source, part in outcome.late:
            self._ledger.count(source, Event.LATE_PART, part)
        for source, part in outcome.orphans:
            self._ledger.count(source, Event.ORPHAN_PART, part)
        for key in outcome.evicted:
            self._refusals.refuse(*key, _EVICTED)
