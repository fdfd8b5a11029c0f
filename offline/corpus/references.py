"""Reference transcripts, read and matched to utterances."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from misheard.models.errors import MisheardError
from misheard.models.limits import MAX_TEXT_CHARS
from misheard.models.text.normalise import fold
from misheard.offline.corpus import nist
from misheard.offline.corpus.cutting import cut_to_segments, is_ignored, share_reference
from misheard.offline.corpus.files import InputFile, open_files
from misheard.offline.corpus.json_log import is_json, read_json
from misheard.offline.corpus.table import TABLE_SUFFIXES, has_header, read_table
from misheard.offline.corpus.transcript import Transcript
from misheard.offline.corpus.utterances import Index, Utterance, channel_key, report

_FOLDER_SUFFIXES = (".txt", ".lab", ".text", ".stm", ".trn")
_READERS = {"stm": nist.read_stm, "trn": nist.read_trn, "ctm": nist.read_ctm_transcripts}

_Track = tuple[str, str | None, str | None]


def add_references(utterances: list[Utterance], paths: Sequence[Path]) -> list[Utterance]:
    """Give utterances their transcripts, and report those on either side that find no partner."""
    index = Index(utterances)
    tracks = _by_track(read_transcripts(paths, index))
    if not tracks:
        raise MisheardError(f"{paths[0]}: holds no references")
    channels = Counter(name for name, _, _ in tracks)
    recut: dict[Utterance, list[Utterance]] = {}
    claimed: dict[Utterance, Transcript] = {}
    unmatched = []
    for transcripts in tracks.values():
        first = transcripts[0]
        several = first.channel is not None and channels[fold(first.name)] > 1
        name = f"{first.name}-{first.channel}" if several else first.name
        if found := _find(index, first, name):
            _claim(claimed, found, first)
            recut |= _apply(transcripts, found, name)
        else:
            unmatched.append(name)
    if not claimed:
        theirs, ours = unmatched[0], utterances[0].record.id
        cause = f"no reference (such as {theirs!r}) names an utterance (such as {ours!r})"
        raise MisheardError(f"{paths[0]}: {cause}")
    utterances = [new for old in utterances for new in recut.get(old, [old])]
    report(unmatched, "references with no hypothesis, left out")
    bare = [one.record.id for one in utterances if one.record.reference is None]
    report(bare, "utterances with no reference, not counted")
    return utterances


def read_transcripts(paths: Sequence[Path], names: Container[str]) -> Iterator[Transcript]:
    """Every transcript in some files or folders.

    `names` holds the ids in use. They tell a listing of ids and texts from one recording's prose.
    """
    for file in open_files(paths, _FOLDER_SUFFIXES):
        yield from _read(file, names, named=file.path in paths)


def _read(file: InputFile, index: Container[str], *, named: bool) -> Iterable[Transcript]:
    if is_json(file):
        return _from_records(file)
    if file.suffix in TABLE_SUFFIXES or has_header(file):
        return read_table(file)
    line_format = nist.line_format(file)
    lines = list((_READERS[line_format] if line_format else nist.read_kaldi_text)(file))
    # A file of prose can look like any of those, but its first words are not ids.
    is_listing = 2 * sum(line.name in index for line in lines) > len(lines)
    name = file.stem if file.stem in index else (file.path.parent / file.stem).as_posix()
    if name in index and not is_listing and file.suffix in (".txt", ".lab"):
        is_prose = not any(line.name in index and not line.name.isalpha() for line in lines)
    else:
        is_prose = not named and not any(line.name in index for line in lines)
    if is_prose:
        return [Transcript(name, " ".join(file.text().split()), file.place(None))]
    return lines


def _from_records(file: InputFile) -> list[Transcript]:
    return [
        Transcript(one.id or file.stem, one.reference, file.place(None), one.speaker, one.stream)
        for one in read_json(file)
        if one.reference is not None
    ]


def _by_track(transcripts: Iterable[Transcript]) -> dict[_Track, list[Transcript]]:
    """Group an STM's segments by recording and channel. Any other name may have only one text."""
    tracks: dict[_Track, list[Transcript]] = defaultdict(list)
    for one in transcripts:
        if len(one.text) > MAX_TEXT_CHARS:
            raise MisheardError(f"{one.place}: over the limit of {MAX_TEXT_CHARS:,} characters")
        name = one.name if one.channel is None else fold(one.name)
        group = tracks[name, one.stream, channel_key(one.channel)]
        if not group or (one.span and group[0].span):
            group.append(one)
        elif one.text != group[0].text:
            raise MisheardError(f"{one.place}: {one.name!r} has another text at {group[0].place}")
    return tracks


def _find(index: Index, first: Transcript, name: str) -> list[Utterance]:
    if name == first.name:
        return index.find(name, first.place, first.stream, first.channel)
    on_channel = index.find(first.name, first.place, channel=first.channel)
    return [one for one in on_channel if one.channel] or index.find(name, first.place)


def _claim(claimed: dict[Utterance, Transcript], found: list[Utterance], by: Transcript) -> None:
    for utterance in found:
        if (other := claimed.setdefault(utterance, by)) is not by:
            cause = f"{utterance.record.id!r} already has a reference, from {other.place}"
            raise MisheardError(f"{by.place}: {cause}")


def _apply(
    transcripts: list[Transcript], found: list[Utterance], name: str
) -> dict[Utterance, list[Utterance]]:
    """Return what replaces each utterance, if they had to be cut anew."""
    transcripts.sort(key=lambda one: one.span or (0, 0))
    words = [word for one in found for word in one.record.words or ()]
    if len(transcripts) > 1 and any(word.start is not None for word in words):
        return {one: [] for one in found} | {found[0]: [*cut_to_segments(found, transcripts, name)]}
    if any(map(is_ignored, transcripts)):
        if len(transcripts) == 1:
            return {one: [] for one in found}
        raise MisheardError(f"{transcripts[0].place}: to ignore a segment, the words need times")
    share_reference(" ".join(one.text for one in transcripts), found)
    if len(speakers := {one.speaker for one in transcripts}) == 1 and None not in speakers:
        for one in found:
            one.record = replace(one.record, speaker=transcripts[0].speaker)
    return {}
