"""Recognisers' files and references, read into whole utterances."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from misheard.daemon.joining import join_records
from misheard.models.errors import MisheardError, RecordError
from misheard.models.record import Record
from misheard.offline.corpus.cutting import share_phones, share_reference
from misheard.offline.corpus.hypotheses import read_hypotheses
from misheard.offline.corpus.references import add_references
from misheard.offline.corpus.speakers import name_speakers
from misheard.offline.corpus.utterances import Index, Utterance, report

_Key = tuple[str | None, str | None]


def read_corpus(
    paths: Sequence[Path], references: Sequence[Path] = (), speakers: str | None = None
) -> list[Record]:
    """Joined, final utterances with ids and words, in input order.

    A path is a file, a folder or `-`. `speakers` is a table's path, or a pattern for the ids.
    Whatever finds no partner is reported as a warning; an utterance may have no `reference`.
    """
    return [utterance.record for utterance in read_utterances(paths, references, speakers)]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Nearly all that is read is kept, so looking for garbage in it is a third of the time lost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def read_utterances(
    paths: Sequence[Path], references: Sequence[Path] = (), speakers: str | None = None
) -> list[Utterance]:
    """`read_corpus`, with the recording and channel of each record."""
    joined = _join(paths)
    utterances = [one for one in joined if one.record.words is not None]
    _adopt([one.record for one in joined if one.record.words is None], utterances)
    if utterances and references:
        utterances = add_references(utterances, references)
    if utterances and speakers:
        name_speakers(utterances, speakers)
    return utterances


def _join(paths: Sequence[Path]) -> list[Utterance]:
    origins: dict[_Key, Utterance] = {}
    files = read_hypotheses(paths)
    if any(own for _, own in files):
        report([file.place(None) for file, own in files if not own], "files with no utterance")
    places: list[str] = []

    def parts() -> Iterator[Record]:
        for file, own in files:
            places.append(file.place(None))
            for part in own:
                key = part.record.stream, part.record.id
                if part.record.words is not None:
                    origins.setdefault(key, part)
                yield part.record

    try:
        records = list(join_records(parts()))
    except RecordError as error:
        raise MisheardError(f"{places[-1]}: {error.detail}") from None
    utterances = []
    for record in records:
        origin = origins.get((record.stream, record.id), Utterance(record, record.id or ""))
        utterances.append(Utterance(record, origin.recording, origin.channel, origin.file_stem))
    return utterances


def _adopt(orphans: list[Record], utterances: list[Utterance]) -> None:
    """Place parts whose id names an utterance in another stream, or a whole recording."""
    if not orphans:
        return
    index = Index(utterances)
    unplaced = []
    for orphan in orphans:
        name = orphan.id or orphan.stream or ""
        found = index.find(name, "parts without words", orphan.stream)
        if not found:
            unplaced.append(name)
            continue
        if len(found) == 1 and found[0].record.offset == orphan.offset:
            found[0].record = _with_parts(found[0].record, orphan)
        elif orphan.phones is not None:
            share_phones(orphan, found)
        if orphan.reference is not None:
            share_reference(orphan.reference, found)
    report(unplaced, "ids with parts but no words, left out")


def _with_parts(record: Record, other: Record) -> Record:
    fields = ("nbest", "phones", "duration", "audio", "speaker")
    return replace(record, **{f: getattr(other, f) for f in fields if getattr(record, f) is None})
