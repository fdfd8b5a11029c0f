"""Joining for the file commands, which have every part at hand and need no deadline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from misheard.daemon.joining.assembly import Assembly
from misheard.daemon.joining.timeline import Timeline, chunk_of, extends_timeline
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Record


@dataclass(slots=True)
class _Utterance:
    id: str | None
    stream: str | None
    parts: Assembly = field(default_factory=Assembly)
    reference: str | None = None


def join_records(records: Iterable[Record]) -> Iterator[Record]:
    """Yield one final record for each utterance, in order of first appearance.

    Partial words are dropped, and a later reference replaces an earlier one. A record with no id
    is an utterance of its own, unless it is phones for its stream's timeline. Parts and references
    that never get words are yielded too, with `words` None. A conflict raises RecordError.
    """
    utterances: dict[object, _Utterance] = {}
    timelines: defaultdict[str | None, Timeline] = defaultdict(Timeline)
    for number, record in enumerate(records):
        if extends_timeline(record):
            _extend(timelines[record.stream], record)
        elif record.final or (record.id is not None and record.phones is not None):
            key = number if record.id is None else (record.stream, record.id)
            if key not in utterances:
                utterances[key] = _Utterance(record.id, record.stream)
            _add(utterances[key], record)
    for utterance in utterances.values():
        record = replace(
            utterance.parts.record(),
            id=utterance.id,
            stream=utterance.stream,
            reference=utterance.reference,
        )
        if record.words is not None and record.phones is None and record.stream in timelines:
            record = timelines[record.stream].fill(record)
        yield record


def _add(utterance: _Utterance, record: Record) -> None:
    try:
        utterance.parts.add(record)
    except RecordError as error:
        raise RecordError(error.reason, f"id {record.id!r}: {error.detail}") from None
    if record.reference is not None:
        utterance.reference = record.reference


def _extend(timeline: Timeline, record: Record) -> None:
    chunk = chunk_of(record)
    if timeline.add(chunk) not in ([], [chunk]):
        raise RecordError(
            Reason.CONFLICT, f"the phones of stream {record.stream!r} go back in time"
        )
