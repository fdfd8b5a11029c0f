"""Recognisers' files and references, read into whole utterances."""

import gzip
from collections.abc import Sequence
from pathlib import Path

from misheard.models.record import Record
from misheard.models.wire import decode_message


def read_corpus(
    paths: Sequence[Path], references: Sequence[Path] = (), speakers: str | None = None
) -> list[Record]:
    """Joined, final utterances with ids and words, in input order."""
    records: list[Record] = []
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        records += (record for line in data.splitlines() if line for record in decode_message(line))
    return records
