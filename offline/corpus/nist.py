"""Line formats: NIST's CTM, STM and TRN, and Kaldi's `text`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from misheard.models.dialects.words import timed
from misheard.models.record import Word
from misheard.offline.corpus.files import InputFile
from misheard.offline.corpus.transcript import Transcript

_NUMBER = r"-?[0-9]+(?:\.[0-9]*)?"
_CTM_LINE = re.compile(rf"\S+\s+\S+\s+(?:{_NUMBER}|\*)\s+(?:{_NUMBER}|\*)\s+\S+(?:\s+\S+){{0,3}}")
_STM_LINE = re.compile(rf"\S+\s+\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}(?:\s.*)?")
_TRN_ID = re.compile(r"\(([^()\s]+)(?:\s+-?[0-9.]+)?\)$")  # Sphinx adds a score
_STM_LABEL = re.compile(r"^<(?!unk>)\S*>", re.IGNORECASE)
_STM_TAGS = re.compile(r"\\;|(?<=\S);\S*")  # word;tag, where \; is a plain semicolon
_ALTERNATION = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}
_SUFFIXES = {".ctm": "ctm", ".stm": "stm", ".trn": "trn"}


class Track(NamedTuple):
    """One channel of one recording."""

    recording: str
    channel: str


def line_format(file: InputFile) -> str | None:
    """Which of "ctm", "stm" and "trn" a file is, by its suffix or else by its first lines."""
    if file.suffix in _SUFFIXES:
        return _SUFFIXES[file.suffix]
    lines = [line for _, line in file.lines()[:20]]
    tests = {"stm": _STM_LINE.fullmatch, "ctm": _CTM_LINE.fullmatch, "trn": _TRN_ID.search}
    return next((name for name, fits in tests.items() if lines and all(map(fits, lines))), None)


def read_ctm(file: InputFile) -> dict[Track, list[Word]]:
    """Each track's words. Where the file lists alternatives, the first is taken."""
    tracks = {}
    for track, rows in _ctm_rows(file).items():
        words, skipping = [], False
        for row in rows:
            if row.word in _ALTERNATION:
                skipping = row.word == "<ALT>"
            elif not skipping and row.word != "@":
                words.append(row)
        if all(word.start is not None for word in words):
            words.sort(key=lambda word: word.start or 0.0)
        tracks[track] = words
    return tracks


def read_ctm_transcripts(file: InputFile) -> Iterator[Transcript]:
    for track, rows in _ctm_rows(file).items():
        text = " ".join(_ALTERNATION.get(row.word, row.word) for row in rows)
        yield Transcript(track.recording, text, file.place(None), channel=track.channel)


def _ctm_rows(file: InputFile) -> dict[Track, list[Word]]:
    tracks = defaultdict(list)
    for number, line in file.lines():
        fields = line.split()
        try:
            recording, channel, start, length, word = fields[:5]
            scored = len(fields) > 5 and fields[5].upper() not in ("NA", "<NA>", "*")
            confidence = _finite(fields[5]) if scored else None
            word = word.upper() if word.upper() in _ALTERNATION else word.replace("\\;", "")
            if start == "*":
                row = Word(word, confidence=confidence)
            else:
                row = timed(word, _finite(start), _finite(length), confidence)
        except ValueError:
            cause = "a CTM line is: file channel start duration word [confidence]"
            raise file.error(number, f"{cause}, with numbers such as 1.25") from None
        tracks[Track(recording, channel)].append(row)
    return tracks


def read_stm(file: InputFile) -> Iterator[Transcript]:
    for number, line in file.lines():
        try:
            recording, channel, speaker, start, end, *rest = line.split(maxsplit=5)
            span = _finite(start), _finite(end)
        except ValueError:
            cause = "an STM line is: file channel speaker start end words, with times such as 1.25"
            raise file.error(number, cause) from None
        if span[1] < span[0]:
            raise file.error(number, "the segment ends before it starts")
        text = _STM_TAGS.sub("", _STM_LABEL.sub("", "".join(rest))).strip()
        yield Transcript(recording, text, file.place(number), speaker, channel=channel, span=span)


def read_trn(file: InputFile) -> Iterator[Transcript]:
    for number, line in file.lines():
        name = _TRN_ID.search(line)
        if name is None:
            raise file.error(number, "a TRN line ends with its id in parentheses")
        yield Transcript(name[1], line[: name.start()].strip(), file.place(number))


def read_kaldi_text(file: InputFile) -> Iterator[Transcript]:
    for number, line in file.lines():
        name, *text = line.split(maxsplit=1)
        yield Transcript(name, "".join(text), file.place(number))


def _finite(field: str) -> float:
    if not math.isfinite(value := float(field)):
        raise ValueError(field)
    return value
