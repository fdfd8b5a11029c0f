"""Sphinx acoustic models: continuous, phonetically tied (PTM) and semi-continuous.

Only the context-independent states are kept, as the paper's recogniser had monophones.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.errors import MisheardError
from misheard.offline.readers.binary import BinaryFile
from misheard.offline.readers.fields import read_fields
from misheard.offline.readers.mixtures import MAX_STATES, AcousticModel, Mixture, pool_states

_BYTE_ORDERS = {b"\x44\x33\x22\x11": "<", b"\x11\x22\x33\x44": ">"}
_LOG_WEIGHT_STEP = -1024 * math.log(1.0001)
_MIN_WEIGHT = 1e-7  # the decoder's own floor


class _Phone(NamedTuple):
    name: str
    senones: list[int]


def read_sphinx_acoustic(directory: Path) -> AcousticModel:
    phones = _read_phones(directory / "mdef")
    (means, widths), (variances, _) = (
        _read_gaussians(directory / n) for n in ("means", "variances")
    )
    wanted = [senone for phone in phones for senone in phone.senones]
    if not wanted or len(wanted) > MAX_STATES or min(wanted) < 0:
        raise MisheardError(f"{directory / 'mdef'}: expected 1 to {MAX_STATES} base phone states")
    if (directory / "mixture_weights").exists():
        weights, senones = _read_mixture_weights(directory / "mixture_weights", wanted)
    else:
        weights, senones = _read_sendump(directory / "sendump", wanted, len(widths))
    fits = means.shape == variances.shape and weights.shape[1:] == (len(widths), means.shape[1])
    if not fits or len(means) not in (1, len(phones), senones):
        raise MisheardError(f"{directory}: mdef, means, variances and weights do not fit together")

    mixtures: list[Mixture] = []
    uses = []
    for phone_id, phone in enumerate(phones):
        for place, senone in enumerate(phone.senones):
            codebook = senone if len(means) == senones else phone_id if len(means) > 1 else 0
            by_dimension = np.repeat(weights[len(mixtures)], widths, axis=0).T
            uses.append((phone.name, place, len(mixtures)))
            mixtures.append(Mixture(by_dimension, means[codebook], variances[codebook]))
    return pool_states(directory, mixtures, uses)


def _read_phones(path: Path) -> list[_Phone]:
    file = BinaryFile(path)
    if file.data[:4] in (b"BMDF", b"FDMB"):
        return _read_binary_phones(file)
    phones = []
    for number, fields in read_fields(path):
        if fields[1:4] == ("-", "-", "-") and not fields[0].startswith("#"):
            senones = fields[6:-1]
            if fields[-1] != "N" or not all(s.isdecimal() and len(s) < 10 for s in senones):
                raise MisheardError(f"{path}, line {number}: expected state numbers and then N")
            phones.append(_Phone(fields[0], [int(senone) for senone in senones]))
    return phones


def _read_binary_phones(file: BinaryFile) -> list[_Phone]:
    file.byte_order = "<" if file.take(4) == b"BMDF" else ">"
    _version, description = file.integers(2)
    file.take(description)
    base_phones, all_phones, emitting, _, _, _, sequences, _, tree_nodes, _ = file.integers(10)
    file.require(0 < base_phones <= min(all_phones, MAX_STATES), "the phone count is damaged")
    start = file.position
    names = [file.until(b"\0").decode(errors="replace") for _ in range(base_phones)]
    file.take((start - file.position) % 4)
    file.array("u8", tree_nodes)
    own = file.array("i4", all_phones, 3)[:base_phones, 0]
    senones = file.array("u2", file.integer())
    fixed = emitting > 0
    file.require(0 <= own.min() <= own.max() < sequences <= len(senones), "a phone is damaged")
    lengths = np.full(sequences, emitting) if fixed else file.array("u1", sequences)
    ends = np.cumsum(lengths, dtype=np.int64)
    file.require(ends[-1] == len(senones), "the state sequences are damaged")
    return [
        _Phone(name, senones[ends[sequence] - lengths[sequence] : ends[sequence]].tolist())
        for name, sequence in zip(names, own, strict=True)
    ]


def _open_s3(path: Path) -> BinaryFile:
    file = BinaryFile(path)
    file.require(file.data.startswith(b"s3"), "not a Sphinx parameter file")
    file.until(b"endhdr\n")
    mark = file.take(4)
    file.require(mark in _BYTE_ORDERS, "the byte order mark is damaged")
    file.byte_order = _BYTE_ORDERS[mark]
    return file


def _read_gaussians(path: Path) -> tuple[Doubles, list[int]]:
    """[codebook, Gaussian, dimension] with the streams side by side, and each stream's width."""
    file = _open_s3(path)
    codebooks, streams, densities = file.integers(3)
    *widths, total = file.integers(max(streams, 0) + 1)
    sound = min(codebooks, streams, densities, *widths) > 0
    file.require(sound and total == codebooks * densities * sum(widths), "the sizes are damaged")
    values = file.array("f4", codebooks, densities * sum(widths))
    by_stream = np.split(values, np.cumsum(widths)[:-1] * densities, axis=1)
    blocks = [block.reshape(codebooks, densities, -1) for block in by_stream]
    return np.concatenate(blocks, axis=2).astype(np.float64), widths


def _read_mixture_weights(path: Path, wanted: list[int]) -> tuple[Doubles, int]:
    """[wanted senone, stream, Gaussian], not yet normalised, and how many senones there are."""
    file = _open_s3(path)
    senones, streams, densities, _total = file.integers(4)
    counts = file.array("f4", senones, streams, densities)
    file.require(max(wanted) < senones, "has fewer states than mdef names")
    return np.maximum(counts[wanted].astype(np.float64), _MIN_WEIGHT), senones


def _read_sendump(path: Path, wanted: list[int], streams: int) -> tuple[Doubles, int]:
    """As `_read_mixture_weights`, from logarithms of 8 or 4 bits."""
    file = BinaryFile(path)
    file.byte_order = "<" if 0 < int.from_bytes(file.data[:4], "little") < 1000 else ">"
    settings = {}
    while length := file.integer():
        name, _, value = file.take(length).rstrip(b"\0").partition(b" ")
        if value.isdigit() and len(value) < 10:
            settings[name] = int(value)
    if settings.get(b"cluster_count", 0) == 0:
        densities, senones = file.integers(2)
        logs = file.array("u1", streams, densities, senones)
    else:
        densities, senones = settings.get(b"mixture_count", 0), settings.get(b"model_count", 0)
        levels = file.array("u1", 16)
        if settings.get(b"cluster_bits") == 4:
            pairs = file.array("u1", streams, densities, (senones + 1) // 2)
            indices = np.repeat(pairs, 2, axis=2)
            indices[:, :, 1::2] >>= 4  # an even senone has the low half of its byte
        else:
            indices = file.array("u1", streams, densities, senones)
        logs = levels[indices & 15]
    file.require(max(wanted) < senones, "has fewer states than mdef names")
    return np.exp(logs[:, :, wanted].transpose(2, 0, 1) * _LOG_WEIGHT_STEP), senones
