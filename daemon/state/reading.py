"""What other commands may read from the state, whether or not the daemon is running."""

from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from misheard.daemon.joining.assembly import phones_from
from misheard.daemon.state.database import read_only
from misheard.models.record import Record, Word

decode_record = msgpack.Decoder(Record).decode


class Awaiting(NamedTuple):
    """An audited utterance that has no transcript yet. `answered` is Unix time."""

    source: str
    stream: str
    id: str
    audio: str | None
    words: tuple[Word, ...]
    answered: float


class Collected(NamedTuple):
    """An answered utterance with its reference. Only an audited one has more than words."""

    source: str
    record: Record
    audited: bool


def awaiting_transcripts(state_dir: Path, source: str | None = None) -> list[Awaiting]:
    """The audited utterances that wait for a reference, oldest first."""
    query = (
        "SELECT source, stream, id, created, record FROM utterances"
        " WHERE audit AND reference IS NULL AND source = coalesce(?, source) ORDER BY number"
    )
    awaiting = []
    with read_only(state_dir) as connection:
        for name, stream, utterance_id, created, data in connection.execute(query, (source,)):
            record = decode_record(data)
            words = record.words or ()
            awaiting.append(Awaiting(name, stream, utterance_id, record.audio, words, created))
    return awaiting


def collected_records(state_dir: Path, source: str | None = None) -> list[Collected]:
    """Each answered utterance that has a reference, oldest first."""
    query = (
        "SELECT source, record, late, reference, audit FROM utterances WHERE record NOT NULL"
        " AND reference NOT NULL AND source = coalesce(?, source) ORDER BY number"
    )
    with read_only(state_dir) as connection:
        return [
            Collected(
                name, replace(with_parts_of(decode_record(data), late), reference=text), bool(audit)
            )
            for name, data, late, text, audit in connection.execute(query, (source,))
        ]


def with_parts_of(record: Record, encoded: bytes | None) -> Record:
    """Add the parts that a record lacks from another."""
    if encoded is None:
        return record
    other = decode_record(encoded)
    if record.nbest is None:
        record = replace(record, nbest=other.nbest)
    if record.phones is None and other.phones is not None:
        record = replace(record, phones=tuple(phones_from(other, record.offset)))
    return record
