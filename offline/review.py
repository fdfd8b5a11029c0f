"""Turning what a transcriber typed into references for the daemon's utterances."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

import msgspec

from misheard.daemon.broker import Broker
from misheard.daemon.publisher import Publisher
from misheard.daemon.state.reading import Awaiting, awaiting_transcripts, collected_records
from misheard.daemon.topics import Channel, topic
from misheard.models.errors import MisheardError
from misheard.models.record import Word
from misheard.offline.corpus.references import read_transcripts
from misheard.offline.corpus.transcript import Transcript
from misheard.offline.corpus.utterances import report
from misheard.offline.tables.layout import spreadsheet_cell

AS_HEARD = "="
NOTHING_SAID = "-"


class Reference(NamedTuple):
    source: str
    stream: str
    id: str
    text: str


class _Known(NamedTuple):
    """An utterance that a file may transcribe, or correct."""

    source: str
    stream: str
    id: str
    words: tuple[Word, ...]
    reference: str | None = None


def hypothesis(words: Iterable[Word]) -> str:
    return " ".join(word.word for word in words)


def reference_for(utterance: Awaiting | _Known, typed: str) -> Reference | None:
    """None for a blank, which means "not transcribed", and must not count as silence."""
    typed = typed.strip()
    if not typed:
        return None
    text = {AS_HEARD: hypothesis(utterance.words), NOTHING_SAID: ""}.get(typed, typed)
    return Reference(utterance.source, utterance.stream, utterance.id, text)


def write_listing(waiting: Iterable[Awaiting], file: TextIO) -> None:
    """TSV with an empty `reference` column. Filled in, it is read by `read_references`."""
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerow(("id", "stream", "audio", "hypothesis", "reference"))
    for one in waiting:
        cells = (one.id, _place(one), one.audio, hypothesis(one.words), None)
        writer.writerow(map(spreadsheet_cell, cells))


def read_references(paths: Sequence[Path], state: Path, source: str | None) -> list[Reference]:
    """The files' new transcripts and corrections. If any row is ambiguous, there are none."""
    by_id = _known_by_id(state, source)
    chosen: dict[_Known, tuple[Reference, str]] = {}
    unmatched, blank = [], []
    for transcript in read_transcripts(paths, by_id):
        if not transcript.text.strip():
            blank.append(transcript.name)
        elif (known := _find(by_id, transcript)) is None:
            unmatched.append(transcript.name)
        elif reference := reference_for(known, transcript.text):
            earlier, place = chosen.setdefault(known, (reference, transcript.place))
            if earlier != reference:
                raise MisheardError(f"{transcript.place}: {known.id!r} has another text at {place}")
    if not chosen:
        cause = f"names a waiting utterance (not {unmatched[0]!r})" if unmatched else "was found"
        raise MisheardError(f"{', '.join(map(str, paths))}: no transcript {cause}")
    report(unmatched, "transcripts that name no waiting utterance, left out")
    report(blank, f"blank transcripts, left out; write {NOTHING_SAID} where nothing was said")
    return [new for known, (new, _) in chosen.items() if new.text != known.reference]


async def publish_references(broker: Broker, references: Iterable[Reference]) -> None:
    """Return once the broker has them all."""
    async with Publisher(broker) as publisher:
        for one in references:
            payload = msgspec.json.encode({"id": one.id, "reference": one.text})
            await publisher.publish(topic(Channel.REF, one.source, one.stream), payload)


def _known_by_id(state: Path, source: str | None) -> dict[str, list[_Known]]:
    waiting = awaiting_transcripts(state, source)
    known = [_Known(one.source, one.stream, one.id, one.words) for one in waiting]
    known += [
        _Known(name, record.stream or "", record.id or "", record.words or (), record.reference)
        for name, record, _ in collected_records(state, source)
    ]
    by_id = defaultdict(list)
    for one in known:
        for spelling in _spellings(one.id):
            by_id[spelling].append(one)
    return by_id


def _find(by_id: dict[str, list[_Known]], transcript: Transcript) -> _Known | None:
    found = [
        one
        for one in by_id.get(transcript.name, ())
        if transcript.stream is None or transcript.stream in {one.stream, *_spellings(_place(one))}
    ]
    if len(found) > 1:
        remedy = "give --source" if transcript.stream else "add a stream column, or give --source"
        cause = f"{transcript.name!r} could be any of {len(found)} utterances"
        raise MisheardError(f"{transcript.place}: {cause}; {remedy}")
    return found[0] if found else None


def _place(utterance: Awaiting | _Known) -> str:
    """Two sources may well have the same streams and ids, so the listing names both."""
    return f"{utterance.source}/{utterance.stream}"


def _spellings(name: str) -> set[str]:
    """A name as it is, and as the listing wrote it."""
    return {name, str(spreadsheet_cell(name))}
