"""Model files that are lines of fields."""

import re
from pathlib import Path

from misheard.offline.corpus.files import open_file

_FIELD = re.compile(r"\S+", re.ASCII)  # a no-break or ideographic space can be inside a word


def read_fields(path: Path) -> list[tuple[int, tuple[str, ...]]]:
    """The number and the fields of each line that is not blank or a `;;` comment."""
    # Tuples of strings, unlike lists, cost the garbage collector nothing to keep.
    return [(number, tuple(_FIELD.findall(line))) for number, line in open_file(path).lines()]
