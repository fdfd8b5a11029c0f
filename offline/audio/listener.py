"""Files and live streams, heard as records."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from misheard.models.record import Phone, Record, Word
from misheard.offline.audio.noise import NoiseKind, add_noise
from misheard.offline.audio.pauses import LONGEST_UTTERANCE_SECONDS, cut_at_pauses
from misheard.offline.audio.recognisers import PhoneRecogniser, WordRecogniser, recognise
from misheard.offline.audio.samples import Samples, file_blocks, file_seconds, read_samples

_Timed = TypeVar("_Timed", Word, Phone)


@dataclass(frozen=True, slots=True)
class Listener:
    """The recognisers, and the noise to add first: its kind and signal-to-noise ratio in dB."""

    words: WordRecogniser | None
    phones: PhoneRecogniser
    noise: tuple[NoiseKind, float] | None = None

    def whole_file(self, path: Path) -> Record:
        """One record, named by the file's stem as other engines' files and references are."""
        seconds = file_seconds(path)
        if seconds <= LONGEST_UTTERANCE_SECONDS:
            record = self._hear(read_samples(path))
        else:
            record = self._spliced(list(self._pieces(file_blocks(path))), seconds)
        return replace(record, id=path.stem, audio=str(path))

    def utterances(self, blocks: Iterable[Samples], name: str) -> Iterator[Record]:
        """A record for each stretch of speech, as soon as it ends.

        Phones alone have no ids, since the other engine cuts and names its own utterances. They
        are joined by time, and empty ones tell the daemon that it need not wait through a pause.
        """
        pieces = self._pieces(blocks)
        if not self.words:
            return (
                replace(piece, seq=seq, duration=None, until=piece.duration)
                for seq, piece in enumerate(pieces)
            )
        spoken = (piece for piece in pieces if piece.duration)
        return (replace(piece, id=f"{name}-{n:04}") for n, piece in enumerate(spoken, start=1))

    def _pieces(self, blocks: Iterable[Samples]) -> Iterator[Record]:
        for offset, samples in cut_at_pauses(blocks):
            yield replace(self._hear(samples), offset=offset)

    def _hear(self, samples: Samples) -> Record:
        if self.noise:
            same_every_run = np.random.default_rng(zlib.crc32(samples.tobytes()))
            samples = add_noise(samples, *self.noise, same_every_run)
        return recognise(samples, self.words, self.phones)

    def _spliced(self, pieces: Sequence[Record], seconds: float) -> Record:
        """The pieces end to end. Their N-best lists make no list for the whole, and are lost."""
        words = tuple(_later(word, piece.offset) for piece in pieces for word in piece.words or ())
        phones = (_later(phone, piece.offset) for piece in pieces for phone in piece.phones or ())
        return Record(
            duration=round(seconds, 3), words=words if self.words else None, phones=tuple(phones)
        )


def _later(item: _Timed, seconds: float) -> _Timed:
    start, end = (round((time or 0.0) + seconds, 3) for time in (item.start, item.end))
    return replace(item, start=start, end=end)
