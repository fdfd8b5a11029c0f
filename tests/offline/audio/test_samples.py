import io

import numpy as np
import pytest
import soundfile

from misheard.models.errors import MisheardError
from misheard.offline.audio.noise import NoiseKind, add_noise, make_noise
from misheard.offline.audio.samples import (
    SAMPLE_RATE,
    find_audio,
    from_pcm,
    raw_blocks,
    read_samples,
    to_pcm,
)


def tone(rate):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)).astype(np.float32)


def assert_is_the_tone(samples):
    assert len(samples) == pytest.approx(2 * SAMPLE_RATE, abs=2)
    inner = slice(2000, 30_000)
    assert np.abs(samples[inner] - tone(SAMPLE_RATE)[inner]).mean() < 0.02


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "ULAW"),
        ("a.wav", 44_100, "PCM_24"),
        ("a.WAV", 96_000, "FLOAT"),
        ("a.flac", 22_050, None),
        ("a.ogg", 48_000, "OPUS"),
        ("a.mp3", 44_100, None),
    ],
)
def test_common_formats_become_mono_at_16_kilohertz(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, np.outer(tone(rate), [1.5, 0.5]), rate, subtype)
    assert_is_the_tone(read_samples(tmp_path / name))


def test_raw_audio_is_resampled_and_half_a_last_sample_ignored():
    stream = io.BytesIO(to_pcm(tone(44_100)) + b"\x01")
    assert_is_the_tone(np.concatenate(list(raw_blocks(stream, 44_100))))


@pytest.mark.parametrize("kind", ["WAV", "RF64", "FLAC", "OGG", "AIFF", "AU", "NIST"])
def test_a_piped_file_is_not_taken_for_raw_audio(kind):
    file = io.BytesIO()
    soundfile.write(file, tone(8000), 8000, format=kind)
    with pytest.raises(MisheardError, match="not raw samples"):
        raw_blocks(io.BytesIO(file.getvalue()), SAMPLE_RATE)


def test_loud_samples_clip_and_do_not_wrap():
    assert from_pcm(to_pcm(np.float32([3, -3]))) == pytest.approx([1, -1], abs=1e-4)


def test_folders_give_their_audio_once_and_in_order(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("b.wav", "inner/c.FLAC", "a.opus", "a.txt", "._b.wav"):
        (tmp_path / name).touch()
    found = find_audio([tmp_path, tmp_path / "b.wav"])
    assert [path.name for path in found] == ["a.opus", "b.wav", "c.FLAC"]

    (tmp_path / "inner/b.mp3").touch()
    with pytest.raises(MisheardError, match="would share the id b"):
        find_audio([tmp_path])


@pytest.mark.parametrize("kind", NoiseKind)
def test_noise_is_added_at_the_ratio_asked_for(kind):
    clean = tone(SAMPLE_RATE)
    noise = add_noise(clean, kind, 12, np.random.default_rng(0)) - clean
    assert 10 * np.log10(np.mean(clean**2) / np.mean(noise**2)) == pytest.approx(12, abs=0.01)


@pytest.mark.parametrize(("kind", "decibels"), [("white", 0), ("pink", -3), ("brown", -6)])
def test_noise_has_its_slope_over_an_octave(kind, decibels):
    noise = make_noise(NoiseKind(kind), 8 * SAMPLE_RATE, np.random.default_rng(0))
    power = np.abs(np.fft.rfft(noise)) ** 2
    slope = 10 * np.log10(power[16_000:32_000].mean() / power[8_000:16_000].mean())
    assert slope == pytest.approx(decibels, abs=0.3)
