"""Kaldi's GMM acoustic models (`final.mdl` beside `phones.txt`), as text or binary."""

from pathlib import Path

import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.errors import MisheardError
from misheard.offline.readers.binary import BinaryFile
from misheard.offline.readers.fields import read_fields
from misheard.offline.readers.mixtures import AcousticModel, Mixture, pool_states

_TUPLE_WIDTHS = {b"<Triples>": 3, b"<Tuples>": 4}


class _BinaryModel(BinaryFile):
    """Each method reads the value that follows a tag."""

    def numbers(self, count: int) -> list[int]:
        """Each integer comes after one byte that gives its size."""
        return [int(n) for n in self.array("u1", count, 5)[:, 1:].copy().view("<i4").ravel()]

    def tuples(self, tag: bytes) -> list[int]:
        self.until(tag + b" ")
        return self.numbers(self.numbers(1)[0] * _TUPLE_WIDTHS[tag])

    def count(self, tag: bytes) -> int:
        self.until(tag + b" ")
        return self.numbers(1)[0]

    def values(self, tag: bytes) -> Doubles:
        self.until(tag + b" ")
        kind = self.take(3)
        self.require(kind in (b"FV ", b"FM ", b"DV ", b"DM "), f"{tag.decode()} is damaged")
        shape = self.numbers(1 if kind.endswith(b"V ") else 2)
        return self.array("f4" if kind.startswith(b"F") else "f8", *shape).astype(float).ravel()


class _TextModel(_BinaryModel):
    def tuples(self, tag: bytes) -> list[int]:
        self.until(tag)
        return [int(field) for field in self.until(b"</").split()[1:]]

    def count(self, tag: bytes) -> int:
        self.until(tag)
        return int(self.until(b"<"))

    def values(self, tag: bytes) -> Doubles:
        self.until(tag)
        self.until(b"[")
        return np.array(self.until(b"]").split(), np.float64)


def read_kaldi(path: Path) -> AcousticModel:
    """The transition model says which densities each phone uses, so the tree is not needed."""
    with path.open("rb") as start:
        file = _BinaryModel(path) if start.read(2) == b"\0B" else _TextModel(path)
    file.require(
        b"<DiagGMM>" in file.data,
        "has no Gaussians, like a neural model: give a GMM of the same recipe, or no model at all",
    )
    names = _read_phone_names(path.with_name("phones.txt"))
    tag = b"<Tuples>" if b"<Tuples>" in file.data else b"<Triples>"
    try:
        numbers, width = file.tuples(tag), _TUPLE_WIDTHS[tag]
        rows = list(zip(*(numbers[column::width] for column in range(3)), strict=True))
        mixtures = [_read_mixture(file) for _ in range(file.count(b"<NUMPDFS>"))]
    except ValueError:
        raise file.error(f"the numbers before byte {file.position} are damaged") from None
    for phone, _, pdf in rows:
        file.require(phone in names, f"uses phone {phone}, which phones.txt does not list")
        file.require(0 <= pdf < len(mixtures), f"uses density {pdf}, which it does not have")
    return pool_states(path, mixtures, ((names[phone], place, pdf) for phone, place, pdf in rows))


def _read_mixture(file: _BinaryModel) -> Mixture:
    file.until(b"<GCONSTS>")
    weights = file.values(b"<WEIGHTS>")
    scaled_means, precisions = (
        file.values(tag).reshape(len(weights), -1) for tag in (b"<MEANS_INVVARS>", b"<INV_VARS>")
    )
    return Mixture(weights[:, None], scaled_means / precisions, 1 / precisions)


def _read_phone_names(path: Path) -> dict[int, str]:
    if not path.is_file():
        raise MisheardError(f"{path} is missing: copy it from the recipe's lang folder")
    names = {}
    for number, fields in read_fields(path):
        if len(fields) != 2 or not fields[1].isdecimal() or len(fields[1]) > 9:
            raise MisheardError(f"{path}, line {number}: expected a phone and its number")
        names[int(fields[1])] = fields[0]
    return names
