"""Finding and opening the files that a user names."""

import gzip
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, cast

import click

from misheard.models.errors import MisheardError

_STANDARD_INPUT = Path("-")
AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|mp4|m4a|ogg|opus|sph|webm|aac|aiff?|raw|wma)$", re.I)
_LINE_END = re.compile(r"\r\n?|\n")  # str.splitlines also breaks at characters inside text


class InputFile(NamedTuple):
    """A file's bytes, unzipped."""

    path: Path
    data: bytes

    @property
    def stem(self) -> str:
        """The recording's name: `call7` for `call7.wav.json.gz`."""
        if self.path == _STANDARD_INPUT:
            return "stdin"
        name = _unzipped(self.path).stem.encode(errors="replace").decode()
        return AUDIO_SUFFIX.sub("", name)

    @property
    def suffix(self) -> str:
        return _unzipped(self.path).suffix.lower()

    def text(self, errors: str = "strict") -> str:
        try:
            return self.data.decode(json.detect_encoding(self.data), errors)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error(line, "not UTF-8 text; save the file as UTF-8") from None

    def lines(self) -> list[tuple[int, str]]:
        """The number and text of each line that is neither blank nor a `;;` comment."""
        lines = enumerate(map(str.strip, _LINE_END.split(self.text())), 1)
        return [(number, line) for number, line in lines if line and not line.startswith(";;")]

    def place(self, line: int | None) -> str:
        name = "standard input" if self.path == _STANDARD_INPUT else str(self.path)
        return name if line is None else f"{name}, line {line}"

    def error(self, line: int | None, cause: str) -> MisheardError:
        return MisheardError(f"{self.place(line)}: {cause}")


def open_files(paths: Iterable[Path], suffixes: tuple[str, ...]) -> Iterator[InputFile]:
    """Each file once. A folder stands for the files beneath it that have one of `suffixes`."""
    return map(open_file, find_files(paths, suffixes))


def find_files(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    return list(dict.fromkeys(file for path in paths for file in _expand(path, suffixes)))


def open_file(path: Path) -> InputFile:
    if AUDIO_SUFFIX.search(path.name):
        raise MisheardError(f"{path}: this is audio, not text; `misheard listen` decodes audio")
    data = sys.stdin.buffer.read() if path == _STANDARD_INPUT else path.read_bytes()
    try:
        return InputFile(path, gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    except (OSError, EOFError, zlib.error):
        raise InputFile(path, data).error(None, "the gzip file is damaged or cut short") from None


def open_output(path: Path) -> IO[bytes]:
    """Gzipped if the name ends in .gz, and standard output if it is `-`."""
    stream = gzip.open(path, "wb") if path.suffix == ".gz" else click.open_file(path, "wb")  # noqa: SIM115
    return cast(IO[bytes], stream)


def _expand(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if _unzipped(file).suffix.lower() in suffixes
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )
    if not files:
        raise MisheardError(f"{path}: the folder has no file that ends in {', '.join(suffixes)}")
    return files


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
