"""A bundle: everything that scoring and prediction need, and its directory on disk.

The directory holds `manifest.json` and one folder of tables that the manifest names. A new build
adds its own folder and then replaces the manifest, so a reader sees the old bundle or the new.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from misheard.models.arrays import Doubles, Floats
from misheard.models.baselines import Baselines
from misheard.models.confidence.model import ConfidenceModel
from misheard.models.confusability.tables import Confusability
from misheard.models.confusability.wcr_table import WcrTable, predict_tokens
from misheard.models.errors import MisheardError
from misheard.models.language.model import Language
from misheard.models.meta.model import MetaModels
from misheard.models.storage import load_tree, save_tree

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_TABLES_PREFIX = "misheard-tables-"


@dataclass(frozen=True)
class Development:
    """Figures of the training corpus. The arrays count reference tokens, for each of `speakers`."""

    wcr: float
    reference_words: int
    nce: float
    """Of the confidences, cross-validated by speaker."""
    speakers: list[str]
    speaker_words: Doubles
    speaker_correct: Doubles
    speaker_predicted: Doubles


@dataclass(frozen=True)
class Bundle:
    """All but the language and its confusability come from a corpus, and are None without one."""

    language: Language
    confusability: Confusability
    wcr_table: WcrTable | None = None
    meta_models: MetaModels | None = None
    confidence: ConfidenceModel | None = None
    baselines: Baselines | None = None
    development: Development | None = None
    id: str = ""
    """A digest of the content, given on saving."""

    def predict(self, tokens: Sequence[str]) -> Floats:
        """The chance that each normalised token of a sentence is recognised."""
        if self.wcr_table is None:
            raise MisheardError("this bundle has no WCR table: build it with --corpus")
        return predict_tokens(self.wcr_table, self.language, self.confusability, tokens)


class _Version(msgspec.Struct):
    format_version: int


class _Manifest(_Version):
    id: str
    inputs: list[dict[str, str]]
    tables: str
    checksums: dict[str, str]
    content: dict[str, Any]


def check_destination(path: Path) -> None:
    """Refuse to mix a bundle with somebody's other files."""
    if path.exists() and not (path / MANIFEST).exists():
        if any(not entry.name.startswith(_TABLES_PREFIX) for entry in path.iterdir()):
            raise MisheardError(f"{path} holds other files and is not a bundle")
    elif path.exists():
        _read_manifest(path, _Version)


def save_bundle(bundle: Bundle, path: Path, inputs: Sequence[Path] = ()) -> Bundle:
    """Write or replace the bundle atomically. `inputs` are recorded by name and checksum."""
    check_destination(path)
    path.mkdir(parents=True, exist_ok=True)
    tables = Path(tempfile.mkdtemp(prefix=_TABLES_PREFIX, dir=path))
    try:
        tables.chmod(path.stat().st_mode)
        content = save_tree(replace(bundle, id=""), tables, "bundle")
        checksums = {file.name: _checksum(file) for file in sorted(tables.iterdir())}
        digest = _digest(content, checksums)
        sources = [
            {"name": source.name} | ({"sha256": _checksum(source)} if source.is_file() else {})
            for source in inputs
        ]
        manifest = _Manifest(FORMAT_VERSION, digest, sources, tables.name, checksums, content)
        (tables / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        for file in tables.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
    except BaseException:
        shutil.rmtree(tables)
        raise
    (tables / MANIFEST).replace(path / MANIFEST)
    for old in path.glob(f"{_TABLES_PREFIX}*"):
        if old.name != tables.name:
            shutil.rmtree(old, ignore_errors=True)
    return replace(bundle, id=digest)


def load_bundle(path: Path | str) -> Bundle:
    """Open a bundle. Checksums are verified, because the kernels trust the tables' indices."""
    path = Path(path)
    version = _read_manifest(path, _Version).format_version
    if version != FORMAT_VERSION:
        raise MisheardError(
            f"{path} has bundle format {version}; this release reads format {FORMAT_VERSION}"
        )
    manifest = _read_manifest(path, _Manifest)
    if _digest(manifest.content, manifest.checksums) != manifest.id:
        raise MisheardError(f"{path} is damaged: {MANIFEST} does not match the bundle's id")
    tables = path / Path(manifest.tables).name
    try:
        for name, checksum in manifest.checksums.items():
            if _checksum(tables / Path(name).name) != checksum:
                raise MisheardError(f"{path} is damaged: {name} does not match its checksum")
        return replace(load_tree(Bundle, manifest.content, tables), id=manifest.id)
    except (OSError, KeyError, TypeError, ValueError, msgspec.MsgspecError) as error:
        raise MisheardError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def _read_manifest(path: Path, kind: type[Any]) -> Any:
    try:
        return msgspec.json.decode((path / MANIFEST).read_bytes(), type=kind)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise MisheardError(f"{path} is not a bundle: it has no {MANIFEST}") from error
    except msgspec.MsgspecError as error:
        raise MisheardError(f"{path / MANIFEST} is not a bundle's manifest: {error}") from error


def _digest(content: dict[str, Any], checksums: dict[str, str]) -> str:
    return hashlib.sha256(msgspec.json.encode([content, checksums])).hexdigest()[:6]


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
