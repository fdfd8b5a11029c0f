"""Acoustic models, told apart by the files that make them up."""

from pathlib import Path

from misheard.offline.readers.mixtures import AcousticModel
from misheard.offline.readers.sphinx_acoustic import read_sphinx_acoustic


def read_acoustic_model(path: Path) -> AcousticModel:
    return read_sphinx_acoustic(path)
