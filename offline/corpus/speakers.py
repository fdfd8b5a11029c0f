"""Naming the speakers of utterances, so that training can keep each in one fold."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from misheard.models.errors import MisheardError
from misheard.offline.corpus.files import open_file
from misheard.offline.corpus.nist import read_kaldi_text
from misheard.offline.corpus.table import TABLE_SUFFIXES, has_header, read_speaker_table
from misheard.offline.corpus.utterances import Index, Utterance, report


def name_speakers(utterances: Sequence[Utterance], table_or_pattern: str) -> None:
    """Take speakers from a file of ids and speakers, or find them in the ids by a pattern."""
    if Path(table_or_pattern).is_file():
        speakers = _from_table(utterances, Path(table_or_pattern))
        failure = "names none of the utterances"
    else:
        speakers = _from_pattern(utterances, table_or_pattern)
        failure = "is not a file, and as a pattern it matches no id"
    if not speakers:
        example = utterances[0].record.id
        raise MisheardError(f"--speakers {table_or_pattern} {failure}, such as {example!r}")
    for utterance, speaker in speakers.items():
        utterance.record = replace(utterance.record, speaker=speaker)
    missed = [utterance.record.id for utterance in utterances if utterance not in speakers]
    report(missed, "utterances that --speakers does not name")


def _from_table(utterances: Sequence[Utterance], path: Path) -> dict[Utterance, str]:
    file, index = open_file(path), Index(utterances)
    is_table = file.suffix in TABLE_SUFFIXES or has_header(file)
    rows = read_speaker_table(file) if is_table else read_kaldi_text(file)
    return {one: row.text for row in rows if row.text for one in index.find(row.name, row.place)}


def _from_pattern(utterances: Sequence[Utterance], pattern: str) -> dict[Utterance, str]:
    """The speaker is the pattern's first group, or all that it matches."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise MisheardError(
            f"--speakers {pattern} is neither a file nor a pattern: {error}"
        ) from None
    matches = ((utterance, search(utterance.record.id or "")) for utterance in utterances)
    named = ((one, match[min(match.re.groups, 1)]) for one, match in matches if match)
    return {utterance: speaker for utterance, speaker in named if speaker}
