"""Nested dataclasses and named tuples of arrays, kept as a directory that loads by memory map.

The type hints are the schema. Arrays and word lists get a file each, named by their path of
fields; scalars go into a JSON tree. Loading runs no stored code.
"""

import dataclasses
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

Stored = TypeVar("Stored")


def save_tree(value: Any, directory: Path, name: str) -> Any:
    """Write the arrays and word lists under `value`, and return its JSON tree."""
    if isinstance(value, np.ndarray):
        np.save(directory / f"{name}.npy", np.ascontiguousarray(value), allow_pickle=False)
        return f"{name}.npy"
    if isinstance(value, list):
        (directory / f"{name}.json").write_bytes(msgspec.json.encode(value))
        return f"{name}.json"
    if fields := _field_names(type(value)):
        return {
            field: save_tree(getattr(value, field), directory, f"{name}.{field}")
            for field in fields
        }
    return value.item() if isinstance(value, np.generic) else value


def load_tree(kind: type[Stored], tree: Any, directory: Path) -> Stored:
    """Rebuild what `save_tree` wrote."""
    return typing.cast(Stored, _load(kind, tree, directory))


def _load(kind: Any, tree: Any, directory: Path) -> Any:
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        return None if tree is None else _load(typing.get_args(kind)[0], tree, directory)
    if fields := _field_names(kind):
        hints = typing.get_type_hints(kind)
        return kind(**{field: _load(hints[field], tree[field], directory) for field in fields})
    if kind in (bool, int, float, str):
        return np.nan if tree is None and kind is float else msgspec.convert(tree, kind)
    path = directory / Path(tree).name
    if typing.get_origin(kind) is list:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    # Copy-on-write, since numba would compile every kernel again for read-only arrays.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


def _field_names(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return tuple(getattr(kind, "_fields", ()))
