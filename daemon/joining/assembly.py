"""The parts of one utterance, as far as they have come."""

import hashlib
from collections.abc import Iterable
from itertools import chain

from msgspec import msgpack
from msgspec.structs import replace

from misheard.models.errors import Reason, RecordError
from misheard.models.limits import MAX_PHONES
from misheard.models.record import Part, Phone, Record

MAX_CHUNKS = 50_000

Digests = dict[Part, bytes]
"""Fingerprints of final parts: enough to tell a repeat from a conflict once the parts are gone."""

_PARTS = tuple(Part)  # an enum is slow to iterate
_DETAILS = ("speaker", "duration", "audio")
_encode = msgpack.Encoder().encode


class Assembly:
    """Collects final parts and phone chunks. The outcome does not depend on their order."""

    __slots__ = ("_chunks", "_details", "_finals", "_phone_count", "_top_seq", "digests")

    def __init__(self) -> None:
        self.digests: Digests = {}
        self._finals: dict[Part, Record] = {}
        self._chunks: dict[int, Record] = {}
        self._details: Record | None = None
        self._top_seq = -1
        self._phone_count = 0

    def add(self, record: Record) -> bool:
        """Take what is new in a record, and say whether anything was. A refusal takes nothing."""
        if not record.parts and self._details is None and _has_details(record):
            self._details = record
            return True
        new = new_parts(record, self.digests)
        is_new_chunk = record.phones is not None and self._is_new_chunk(record, Part.PHONES in new)
        if is_new_chunk:
            seq = record.seq or 0
            self._chunks[seq] = record
            self._top_seq = max(self._top_seq, seq)
            self._phone_count += len(record.phones or ())
        self.digests.update(new)
        self._finals.update(dict.fromkeys(new, record))
        return bool(new) or is_new_chunk

    def has(self, part: Part) -> bool:
        """Whether a part is complete."""
        final = self._finals.get(part)
        if final is None:
            return False
        return final.seq is None or part is not Part.PHONES or len(self._chunks) == final.seq + 1

    @property
    def begun(self) -> list[Part]:
        """The parts of which anything final, or any chunk, has come."""
        return [
            part
            for part in _PARTS
            if part in self._finals or (part is Part.PHONES and self._chunks)
        ]

    def record(self) -> Record:
        """One record of the complete parts, with times counted as the words count them."""
        carriers = [self._finals[part] for part in _PARTS if self.has(part)]
        if self._details is not None:
            carriers.append(self._details)
        if not carriers:
            return Record()
        first = carriers[0]
        if first.seq is None and carriers.count(first) == len(carriers) == len(first.parts):
            return first
        details = {
            name: next((v for each in carriers if (v := getattr(each, name)) is not None), None)
            for name in _DETAILS
        }
        nbest = self._finals[Part.NBEST].nbest if self.has(Part.NBEST) else None
        phones = self._phones(first.offset) if self.has(Part.PHONES) else None
        return replace(first, seq=None, until=None, nbest=nbest, phones=phones, **details)

    def _phones(self, offset: float) -> tuple[Phone, ...]:
        final = self._finals[Part.PHONES]
        chunks = [final] if final.seq is None else [self._chunks[n] for n in range(final.seq + 1)]
        return tuple(chain.from_iterable(phones_from(chunk, offset) for chunk in chunks))

    def _is_new_chunk(self, record: Record, closes: bool) -> bool:
        """Whether to keep a record's phones as a chunk. Raises if they do not fit the others."""
        if record.seq is None:
            if not record.final:
                raise RecordError(Reason.INVALID, "a chunk of phones with an id needs a seq")
            return False
        if record.final and not closes:
            return False
        closing = record if closes else self._finals.get(Part.PHONES)
        if closing is not None:
            if closing.seq is None:  # the phones came whole, which settles them
                return False
            if max(self._top_seq, record.seq) > closing.seq:
                raise RecordError(Reason.CONFLICT, "a chunk of phones follows the closing one")
        if (held := self._chunks.get(record.seq)) is not None:
            if held.phones != record.phones:
                raise RecordError(Reason.CONFLICT, f"phone chunk {record.seq} came twice, changed")
            return False
        if not 0 <= record.seq < MAX_CHUNKS:
            raise RecordError(Reason.TOO_LARGE, f"an utterance is limited to {MAX_CHUNKS} chunks")
        if self._phone_count + len(record.phones or ()) > MAX_PHONES:
            raise RecordError(Reason.TOO_LARGE, f"an utterance is limited to {MAX_PHONES} phones")
        return True


def _has_details(record: Record) -> bool:
    """Whether a record says anything about its utterance besides the parts."""
    return any(getattr(record, name) is not None for name in _DETAILS)


def new_parts(record: Record, known: Digests) -> Digests:
    """The digests of a record's final parts that are not yet known. Raises on a conflict."""
    new = {}
    for part in record.parts if record.final else ():
        digest = hashlib.blake2b(_encode(getattr(record, part)), digest_size=8).digest()
        if part not in known:
            new[part] = digest
        elif known[part] != digest:
            raise RecordError(Reason.CONFLICT, f"this id already has different final {part}")
    return new


def phones_from(record: Record, offset: float) -> Iterable[Phone]:
    """A record's phones, with their times counted from `offset` on the stream's clock."""
    return shift_phones(record.phones or (), record.offset - offset)


def shift_phones(phones: Iterable[Phone], seconds: float) -> Iterable[Phone]:
    """Move phones in time. Rounding to a microsecond undoes the error of adding an offset."""
    if not seconds:
        return phones

    def moved(time: float | None) -> float | None:
        return None if time is None else round(time + seconds, 6)

    return (Phone(phone.phone, moved(phone.start), moved(phone.end)) for phone in phones)
