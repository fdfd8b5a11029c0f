"""Audio as the recognisers take it: one channel at 16 kHz, as floats from -1 to 1."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from misheard.models.errors import MisheardError

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
_FULL_SCALE = 32_768
_PCM = np.dtype("<i2")
_BLOCK_SECONDS = 0.1  # short, because a live read waits for a whole block
_PIPE_BYTES = 2**20  # the most that Linux allows by default
_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".sph"}
_FILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"ID3", b"FORM", b".snd", b"NIST")


def find_audio(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the audio files under the folders named. Their stems are distinct."""
    by_stem: dict[str, Path] = {}
    for path in paths:
        for file in _folder_audio(path) if path.is_dir() else [path]:
            if not by_stem.setdefault(file.stem, file).samefile(file):
                raise MisheardError(
                    f"{by_stem[file.stem]} and {file} would share the id {file.stem}: rename one"
                )
    return list(by_stem.values())


def _folder_audio(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in folder.rglob("[!.]*")
        if path.suffix.lower() in _SUFFIXES and path.is_file()
    )
    if not files:
        raise MisheardError(f"{folder}: no audio files ({', '.join(sorted(_SUFFIXES))})")
    return files


def file_seconds(path: Path) -> float:
    """The length of an audio file, from its header."""
    try:
        return float(soundfile.info(path).duration)
    except soundfile.LibsndfileError as error:
        raise _unreadable(path, error.error_string) from error


def file_blocks(path: Path) -> Iterator[Samples]:
    """A file of any rate, in short blocks, with its channels mixed."""
    try:
        with soundfile.SoundFile(path) as file:
            yield from _resampled(_mixed_blocks(file), file.samplerate)
    except soundfile.LibsndfileError as error:
        raise _unreadable(path, error.error_string) from error


def _mixed_blocks(file: soundfile.SoundFile) -> Iterator[Samples]:
    while len(block := file.read(file.samplerate, dtype="float32", always_2d=True)):
        yield np.nan_to_num(block.mean(axis=1), posinf=1, neginf=-1)


def _unreadable(path: Path, cause: str) -> MisheardError:
    return MisheardError(f"{path}: not WAV, FLAC, Ogg, Opus, MP3 or the like ({cause.rstrip('.')})")


def raw_blocks(stream: BinaryIO, rate: int) -> Iterator[Samples]:
    """Headerless mono 16-bit little-endian audio, in short blocks, as it arrives."""
    _deepen_pipe(stream)
    block_bytes = round(rate * _BLOCK_SECONDS) * _PCM.itemsize
    first = stream.read(block_bytes)
    if first.startswith(_FILE_SIGNATURES):  # taken as samples, it would decode to nonsense
        raise MisheardError(
            "standard input is an audio file, not raw samples: give the file's name, or record "
            "with `arecord -t raw -f S16_LE -r 16000`"
        )
    blocks = chain([first], iter(lambda: stream.read(block_bytes), b""))
    return _resampled(map(from_pcm, blocks), rate)


def _deepen_pipe(stream: BinaryIO) -> None:
    """A pipe holds 2 s of audio, so a recorder would drop some while we decode. Make it 30."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # not a pipe
            fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _resampled(blocks: Iterator[Samples], rate: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, num_channels=1)
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def read_samples(path: Path) -> Samples:
    """A whole file."""
    return np.concatenate(list(file_blocks(path)))


def from_pcm(pcm: bytes) -> Samples:
    whole_samples = np.frombuffer(pcm, _PCM, count=len(pcm) // _PCM.itemsize)
    return (whole_samples / _FULL_SCALE).astype(np.float32)


def to_pcm(samples: Samples) -> bytes:
    scaled = np.rint(samples * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    return scaled.astype(_PCM).tobytes()
