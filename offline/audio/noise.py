"""Noise at a chosen signal-to-noise ratio, for making mismatched training data."""

from enum import StrEnum

import numpy as np

from misheard.offline.audio.samples import SAMPLE_RATE, Samples

_LOWEST_HERTZ = 50.0  # without a floor, most of brown noise's power would be inaudible
_SURGES_PER_SECOND = 4  # about the rate of syllables


class NoiseKind(StrEnum):
    WHITE = "white"
    PINK = "pink"
    BROWN = "brown"
    MURMUR = "murmur"
    """Roughly the spectrum of speech, rising and falling like a room full of voices."""


def make_noise(kind: NoiseKind, length: int, rng: np.random.Generator) -> Samples:
    """`length` samples of noise, with a mean power of 1."""
    hertz = np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE), _LOWEST_HERTZ)
    amplitude = {
        NoiseKind.WHITE: np.ones_like(hertz),
        NoiseKind.PINK: hertz**-0.5,
        NoiseKind.BROWN: 1 / hertz,
        NoiseKind.MURMUR: hertz / np.hypot(hertz, 150) / (1 + (hertz / 600) ** 2) ** 0.75,
    }[kind]
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * amplitude, length)
    if kind is NoiseKind.MURMUR:
        noise *= _surges(length, rng)
    scaled: Samples = (noise / np.sqrt(np.mean(noise**2))).astype(np.float32)
    return scaled


def _surges(length: int, rng: np.random.Generator) -> Samples:
    levels = rng.lognormal(sigma=0.5, size=2 + length * _SURGES_PER_SECOND // SAMPLE_RATE)
    positions = np.linspace(0, len(levels) - 1, length)
    return np.interp(positions, np.arange(len(levels)), levels).astype(np.float32)


def add_noise(
    samples: Samples, kind: NoiseKind, snr_db: float, rng: np.random.Generator
) -> Samples:
    """Mix in noise `snr_db` below the mean power of `samples`, pauses included."""
    if not len(samples):
        return samples
    level = float(np.sqrt(np.mean(samples**2))) * 10 ** (-snr_db / 20)
    noisy: Samples = samples + level * make_noise(kind, len(samples), rng)
    return noisy
