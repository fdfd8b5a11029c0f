"""Cut a stream of audio into utterances at its pauses."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pocketsphinx import Endpointer

from misheard.offline.audio.samples import SAMPLE_RATE, Samples, from_pcm, to_pcm

# The decoder's memory grows with the utterance, and its path scores underflow after minutes.
LONGEST_UTTERANCE_SECONDS = 60.0
_BYTES_PER_SECOND = 2 * SAMPLE_RATE
_WINDOW_SECONDS = 0.3  # the endpointer decides this long after the fact
_QUIET_NOTICE_SECONDS = 0.3


class Piece(NamedTuple):
    """An utterance; or, with no samples, notice that nothing more was said before `offset`."""

    offset: float
    """Seconds from the start of the stream."""
    samples: Samples


def cut_at_pauses(
    blocks: Iterable[Samples], longest_seconds: float = LONGEST_UTTERANCE_SECONDS
) -> Iterator[Piece]:
    """Yield each stretch of speech as soon as it ends, or has lasted `longest_seconds`."""
    endpointer = Endpointer(window=_WINDOW_SECONDS, sample_rate=SAMPLE_RATE)
    speech = bytearray()
    now = reported = 0.0
    for frame, is_last in _frames(blocks, endpointer.frame_bytes):
        now += len(frame) / _BYTES_PER_SECOND
        if not is_last:
            speech += endpointer.process(frame) or b""
        elif endpointer.in_speech:
            speech += endpointer.end_stream(frame) or b""
        seconds = len(speech) / _BYTES_PER_SECOND
        if speech and (is_last or not endpointer.in_speech or seconds >= longest_seconds):
            offset = max(reported, endpointer.speech_start)
            yield Piece(round(offset, 3), from_pcm(bytes(speech)))
            speech.clear()
            reported = offset + seconds
        elif not endpointer.in_speech and now - _WINDOW_SECONDS >= reported + _QUIET_NOTICE_SECONDS:
            reported = now - _WINDOW_SECONDS
            yield Piece(round(reported, 3), from_pcm(b""))
    if round(now, 3) > round(reported, 3):
        yield Piece(round(now, 3), from_pcm(b""))


def _frames(blocks: Iterable[Samples], frame_bytes: int) -> Iterator[tuple[bytes, bool]]:
    """Whole frames, then a last one, which is short but never empty."""
    pending = b""
    for block in blocks:
        pending += to_pcm(block)
        whole = max(len(pending) - 1, 0) // frame_bytes * frame_bytes
        for start in range(0, whole, frame_bytes):
            yield pending[start : start + frame_bytes], False
        pending = pending[whole:]
    if pending:
        yield pending, True
