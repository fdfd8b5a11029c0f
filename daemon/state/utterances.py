"""Joined utterances and their references: matched in either order, and counted once."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import msgpack
from msgspec.structs import replace

from misheard.daemon.accuracy.counts import ReferenceCounts, count_reference
from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.daemon.joining.assembly import Digests, new_parts
from misheard.daemon.joining.joiner import Key
from misheard.daemon.state.database import Database
from misheard.daemon.state.reading import decode_record, with_parts_of
from misheard.models.record import Part, Record
from misheard.models.result import Estimate, Result

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle

_WHERE = "WHERE source = ? AND stream = ? AND id = ?"
_encode = msgpack.Encoder().encode
_decode_digests = msgpack.Decoder(Digests).decode
_decode_estimate = msgpack.Decoder(Estimate).decode
_decode_counts = msgpack.Decoder(ReferenceCounts).decode


class Utterances:
    """The `utterances` table, and what its changes add to the ledger."""

    def __init__(
        self, database: Database, ledger: Ledger, bundle_of: Callable[[str], "Bundle | None"]
    ) -> None:
        self._database = database
        self._ledger = ledger
        self._bundle_of = bundle_of

    def digests(self, key: Key) -> Digests | None:
        """The digests of an utterance's parts, or None if it has not been joined."""
        rows = self._database.read(f"SELECT digests FROM utterances {_WHERE}", *key)
        return _decode_digests(rows[0][0]) if rows and rows[0][0] else None

    def add_joined(self, key: Key, digests: Digests) -> None:
        self._put(key, "digests", _encode(digests))

    def add_late(self, key: Key, record: Record, digests: Digests) -> None:
        """Count the parts that missed their utterance's answer. Raises on a conflict."""
        new = new_parts(record, digests)
        if not new:
            return
        for part in new:
            self._ledger.count(key.source, Event.LATE_PART, part)
        self._put(key, "digests", _encode(digests | new))
        query = f"SELECT audit, late FROM utterances {_WHERE}"
        [(audit, earlier)] = self._database.read(query, *key)
        if audit != 0:  # it may yet be audited, and then retraining can use them
            whole = (
                record if Part.PHONES in new and not record.seq else replace(record, phones=None)
            )
            self._put(key, "late", _encode(with_parts_of(whole, earlier)))

    def add_result(self, key: Key, result: Result, kept: bytes) -> None:
        """Count a final result, and keep its encoded record for a reference to come."""
        speaker = decode_record(kept).group if result.audit else None
        self._ledger.add_result(key.source, result, speaker)
        [(reference,)] = self._database.write(
            "UPDATE utterances SET audit = ?1, estimate = ?, record = ?,"
            f" late = iif(?1, late, NULL) {_WHERE} RETURNING reference",
            result.audit,
            _encode(result.estimated),
            kept,
            *key,
        )
        if reference is not None:
            self._match(key, reference, result.audit, result.estimated, kept, None)

    def add_failure(self, key: Key) -> None:
        """Forget an utterance that could not be scored, so that it may be sent again."""
        self._put(key, "digests", None)

    def add_reference(self, key: Key, reference: str) -> None:
        """A repeat changes nothing; a different reference corrects the earlier one."""
        query = f"SELECT reference, audit, estimate, record, counts FROM utterances {_WHERE}"
        rows = self._database.read(query, *key)
        earlier, audit, estimate, record, counts = rows[0] if rows else (None,) * 5
        if reference == earlier:
            return
        if record is None or estimate is None:
            self._put(key, "reference", reference)
        else:
            previous = _decode_counts(counts) if counts else None
            self._match(key, reference, bool(audit), _decode_estimate(estimate), record, previous)

    def expire(self, before: float, limit: int) -> int:
        """Drop up to `limit` of the oldest, if made before a Unix time. Returns how many."""
        oldest = self._database.read("SELECT created FROM utterances LIMIT 1")
        if not oldest or oldest[0][0] >= before:
            return 0
        dropped = self._database.write(
            "DELETE FROM utterances WHERE number IN (SELECT number FROM utterances LIMIT ?)"
            " AND created < ? AND (digests IS NULL OR audit NOT NULL)"  # not while being scored
            " RETURNING source, audit, reference IS NULL",
            limit,
            before,
        )
        for source, audit, untranscribed in dropped:
            if audit and untranscribed:
                self._ledger.count(source, Event.EXPIRED, "audit")
            elif audit is None and not untranscribed:
                self._ledger.count(source, Event.EXPIRED, "reference")
        return len(dropped)

    def _match(
        self,
        key: Key,
        reference: str,
        audit: bool,
        estimate: Estimate,
        encoded: bytes,
        previous: ReferenceCounts | None,
    ) -> None:
        record = decode_record(encoded)
        bundle = self._bundle_of(key.source)
        counts = count_reference(bundle, record.words or (), estimate, reference)
        self._ledger.add_reference(
            key.source,
            utterance=f"{key.stream}\0{key.id}",
            speaker=record.group,
            audit=audit,
            counts=counts,
            previous=previous,
        )
        statement = f"UPDATE utterances SET reference = ?, counts = ? {_WHERE}"
        self._database.write(statement, reference, _encode(counts), *key)

    def _put(self, key: Key, column: str, value: bytes | str | None) -> None:
        self._database.write(
            f"INSERT INTO utterances (source, stream, id, created, {column}) VALUES (?, ?, ?, ?, ?)"
            f" ON CONFLICT (source, stream, id) DO UPDATE SET {column} = excluded.{column}",
            *key,
            time.time(),
            value,
        )
