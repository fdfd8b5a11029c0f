"""Synthetic speakers on a poor line, and what PocketSphinx hears of them under the grammar."""

import gzip
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import soxr
from msgspec.structs import replace

from misheard.offline.audio.noise import NoiseKind, add_noise, make_noise
from misheard.offline.audio.recognisers import PhoneRecogniser, WordRecogniser, recognise
from misheard.offline.audio.samples import SAMPLE_RATE, read_samples
from misheard.offline.demo.files import GRAMMAR, LEXICON

PITCH_HERTZ = {"awb": 125, "rms": 100, "slt": 170, "kal16": 100}
"""flite's 16 kHz voices."""
TRAINING_VOICES = ("awb", "slt")
TEST_VOICES = ("rms", "kal16")
USUAL_SNR_DB = (12, 18)
NOISY_SNR_DB = (5, 10)
_MARGIN = np.zeros(SAMPLE_RATE // 10, np.float32)


class Speaker(NamedTuple):
    """A flite voice, with its own pace, pitch and length of vocal tract."""

    name: str
    voice: str
    stretch: float
    pitch: float
    tract: float

    def say(self, sentence):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "speech.wav")
            subprocess.run(
                [
                    *("flite", "-voice", self.voice, "-t", sentence, "-o", path),
                    *("--setf", f"duration_stretch={self.stretch}"),
                    *("--setf", f"int_f0_target_mean={self.pitch * PITCH_HERTZ[self.voice]}"),
                ],
                check=True,
            )
            speech = soxr.resample(read_samples(path), SAMPLE_RATE, SAMPLE_RATE * self.tract)
        return np.concatenate([_MARGIN, speech, _MARGIN])


def speakers(voices, count, rng, prefix):
    """`count` speakers, who take the voices in turn."""
    return [
        Speaker(
            f"{prefix}-{voice}-{number}",
            voice,
            stretch=rng.uniform(0.75, 0.95),
            pitch=rng.uniform(0.85, 1.25),
            tract=rng.uniform(0.95, 1.05),
        )
        for number in range(count)
        for voice in [voices[number % len(voices)]]
    ]


class Studio:
    """Makes records, each with its true transcript. All chance comes from `rng`."""

    def __init__(self, rng, prefix):
        self._rng = rng
        self._prefix = prefix
        self._count = 0
        self._recognisers = WordRecogniser(LEXICON, grammar=GRAMMAR), PhoneRecogniser()

    def speech(self, speaker, sentence, snr_db=USUAL_SNR_DB):
        samples = speaker.say(sentence)
        noisy = add_noise(samples, NoiseKind.MURMUR, self._rng.uniform(*snr_db), self._rng)
        return self._record(noisy, speaker, sentence)

    def no_speech(self, speaker):
        """Two to four seconds of noise, from a quiet room's to a roar."""
        kind = list(NoiseKind)[self._rng.integers(len(NoiseKind))]
        length = int(self._rng.uniform(2, 4) * SAMPLE_RATE)
        level = 10 ** self._rng.uniform(-4, -1)
        return self._record(level * make_noise(kind, length, self._rng), speaker, "")

    def _record(self, samples, speaker, reference):
        self._count += 1
        return replace(
            recognise(samples, *self._recognisers),
            id=f"{self._prefix}-{self._count:04}",
            stream=speaker.name,
            reference=reference,
        )


def save(records, path):
    """Write gzipped JSON Lines, with no time stamp, so that a rerun gives the same bytes."""
    path.write_bytes(gzip.compress(msgspec.json.Encoder().encode_lines(records), mtime=0))
