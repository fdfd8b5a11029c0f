from itertools import pairwise

import numpy as np
import pytest

from misheard.offline.audio.pauses import cut_at_pauses
from misheard.offline.audio.samples import SAMPLE_RATE

PAUSE = np.zeros(2 * SAMPLE_RATE, np.float32)
FRAME = 480


@pytest.fixture(scope="module")
def speech(say):
    return say("i would like to travel from london to manchester tomorrow")


def spoken(pieces):
    return [piece for piece in pieces if len(piece.samples)]


def end_of(piece):
    return piece.offset + len(piece.samples) / SAMPLE_RATE


@pytest.mark.parametrize(("longest", "count"), [(60, 2), (2, 4)])
def test_each_piece_is_the_audio_at_its_offset(speech, longest, count):
    audio = np.concatenate([PAUSE, speech, PAUSE, speech, PAUSE])
    pieces = list(cut_at_pauses(np.array_split(audio, 77), longest))
    assert len(spoken(pieces)) == count
    for offset, samples in pieces:
        start = round(offset * SAMPLE_RATE)
        np.testing.assert_allclose(samples, audio[start : start + len(samples)], atol=1e-4)
    assert all(end_of(first) <= second.offset + 1e-3 for first, second in pairwise(pieces))
    assert end_of(pieces[-1]) == pytest.approx(len(audio) / SAMPLE_RATE, abs=1e-3)
    assert sum(np.sum(piece.samples**2) for piece in pieces) > 0.999 * np.sum(audio**2)


@pytest.mark.parametrize("length", [60 * FRAME, 60 * FRAME + 7])
def test_a_stream_that_stops_in_speech_keeps_that_speech(speech, length):
    (piece,) = spoken(cut_at_pauses([speech[:length]]))
    assert end_of(piece) == pytest.approx(length / SAMPLE_RATE, abs=0.03)


def test_speech_is_yielded_before_the_stream_goes_on(speech):
    blocks = iter([speech, PAUSE, speech])
    next(piece for piece in cut_at_pauses(blocks) if len(piece.samples))
    assert len(list(blocks)) == 1


def test_silence_gives_only_notices():
    pieces = list(cut_at_pauses([PAUSE]))
    assert not spoken(pieces)
    assert np.diff([0, *(piece.offset for piece in pieces)]).max() < 0.7
    assert list(cut_at_pauses([])) == []
