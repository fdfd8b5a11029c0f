"""A recogniser's file, read into records that all have ids."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from misheard.models.dialects.words import CHANNEL_PREFIX, plain_words, spoken
from misheard.models.errors import RecordError
from misheard.models.record import Record
from misheard.models.wire import checked
from misheard.offline.corpus import nist
from misheard.offline.corpus.files import InputFile, open_files
from misheard.offline.corpus.json_log import JSON_SUFFIXES, is_json, read_json
from misheard.offline.corpus.transcript import Transcript
from misheard.offline.corpus.utterances import Utterance

HYPOTHESIS_SUFFIXES = (*JSON_SUFFIXES, ".ctm", ".trn")


def read_hypotheses(paths: Iterable[Path]) -> list[tuple[InputFile, list[Utterance]]]:
    """The parts in each file. Only phones for a stream's timeline are left without an id.

    Where recordings in different folders share a name, the folders join the ids: `ann/1`, `bob/1`.
    """
    read = [(file, _read(file, file.stem)) for file in open_files(paths, HYPOTHESIS_SUFFIXES)]
    folders = {
        file.path: file.path.absolute().parent
        for file, parts in read
        if any(part.named_after_file for part in parts)
    }
    recordings = {(folders[file.path], file.stem) for file, _ in read if file.path in folders}
    if len({stem for _, stem in recordings}) == len(recordings):
        return read
    root = os.path.commonpath(list(folders.values()))
    return [
        (file, _read(file, (folders[file.path].relative_to(root) / file.stem).as_posix()))
        if file.path in folders
        else (file, parts)
        for file, parts in read
    ]


def _read(file: InputFile, name: str) -> list[Utterance]:
    if is_json(file):
        return _name(_finish_partials(read_json(file)), name)
    try:
        match nist.line_format(file):
            case "ctm":
                return _from_ctm(file)
            case "trn":
                return _from_text(nist.read_trn(file))
            case None if file.path.name == "text" or file.suffix == ".text" or not file.lines():
                return _from_text(nist.read_kaldi_text(file))
    except RecordError as error:
        raise file.error(None, error.detail) from None
    raise file.error(None, "not a recogniser's output in JSON, CTM, TRN or Kaldi's .text")


def _from_text(transcripts: Iterable[Transcript]) -> list[Utterance]:
    return [
        Utterance(checked(Record(id=line.name, words=plain_words(line.text))), line.name)
        for line in transcripts
    ]


def _from_ctm(file: InputFile) -> list[Utterance]:
    tracks = nist.read_ctm(file)
    channels = Counter(track.recording for track in tracks)
    utterances = []
    for (recording, channel), words in tracks.items():
        name = recording if channels[recording] == 1 else f"{recording}-{channel}"
        record = checked(Record(id=name, words=spoken(words)))
        utterances.append(Utterance(record, recording, channel))
    return utterances


def _finish_partials(records: list[Record]) -> list[Record]:
    """Keep a partial only if it is the last word on its utterance, as when a log is cut short."""
    kept: list[Record | None] = []
    pending: dict[tuple[str | None, str | None], int] = {}
    for record in records:
        if record.words is not None:
            key = record.stream, record.id
            if (place := pending.pop(key, None)) is not None:
                earlier = kept[place]
                # sherpa-onnx may never mark a final: its segment ends when the next one starts.
                if record.final or record.id or (earlier and earlier.offset == record.offset):
                    kept[place] = None
            if not record.final and _stands_alone(record):
                if record.words:
                    pending[key] = len(kept)
                    kept.append(replace(record, final=True))
                continue
        kept.append(record)
    return [record for record in kept if record is not None]


def _stands_alone(partial: Record) -> bool:
    """A partial with `seq` is our own kind, whose final may be in another file."""
    return partial.seq is None and partial.phones is None


def _name(records: list[Record], stem: str) -> list[Utterance]:
    """Call a file's only utterance by its stem, and number several: `call7-0001`."""
    channels = [_channel(record) for record in records]
    several_channels = len(set(channels)) > 1
    totals = Counter(c for c, record in zip(channels, records, strict=True) if _needs_id(record))
    numbers: defaultdict[str | None, int] = defaultdict(int)
    utterances = []
    for record, channel in zip(records, channels, strict=True):
        if record.id is not None and record.stream is not None and channel is None:
            utterances.append(Utterance(record, record.id))
            continue
        own_id = record.id
        track = f"{stem}-{channel}" if channel and several_channels else stem
        if channel or (record.id is None and record.stream is None):
            record = replace(record, stream=track)
        if unnamed := _needs_id(record):
            numbers[channel] += 1
            name = f"{track}-{numbers[channel]:04}" if totals[channel] > 1 else track
            record = replace(record, id=name)
        utterances.append(Utterance(record, own_id or stem, channel, stem, unnamed))
    return utterances


def _channel(record: Record) -> str | None:
    stream = record.stream or ""
    return stream.removeprefix(CHANNEL_PREFIX) if stream.startswith(CHANNEL_PREFIX) else None


def _needs_id(record: Record) -> bool:
    return record.id is None and record.words is not None and record.final
