"""Model files that are lines of fields."""

import re
from pathlib import Path

from misheard.models.errors import MisheardError

_FIELD = re.compile(r"\S+", re.ASCII)  # a no-break or ideographic space can be inside a word


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MisheardError(f"{path}, line {line}: not UTF-8 text; convert the file") from None


def read_fields(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the fields of each line that has any."""
    lines = enumerate(map(_FIELD.findall, read_text(path).split("\n")), 1)
    return [(number, fields) for number, fields in lines if fields]
