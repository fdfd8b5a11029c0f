"""Acoustic models, told apart by the files that make them up."""

from pathlib import Path

import numpy as np

from misheard.models.errors import MisheardError
from misheard.offline.readers.htk import read_htk
from misheard.offline.readers.kaldi import read_kaldi
from misheard.offline.readers.mixtures import AcousticModel
from misheard.offline.readers.sphinx_acoustic import read_sphinx_acoustic

_MAIN_FILES = ("mdef", "final.mdl", "hmmdefs")


@np.errstate(all="ignore")  # damaged numbers are refused once they have been read
def read_acoustic_model(path: Path) -> AcousticModel:
    """`path` is a Sphinx, Kaldi or HTK model's folder, or its main file."""
    if path.is_dir():
        found = [path / name for name in _MAIN_FILES if (path / name).is_file()]
        if not found:
            raise MisheardError(f"{path}: not an acoustic model: no {' or '.join(_MAIN_FILES)}")
        path = found[0]
    if path.name == "mdef":
        return read_sphinx_acoustic(path.parent)
    with path.open("rb") as file:
        head = file.read(256).removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith((b"\0B", b"<TransitionModel>")):
        return read_kaldi(path)
    if head.startswith(b"~"):
        return read_htk(path)
    if head.startswith(b"PK"):
        raise MisheardError(f"{path}: unzip the model, and give its folder")
    raise MisheardError(f"{path}: not a Sphinx, Kaldi or HTK acoustic model")
