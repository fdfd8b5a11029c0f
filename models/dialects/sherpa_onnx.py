"""sherpa-onnx, online and offline. Its tokens are sub-words, timed from the segment's start."""

from itertools import zip_longest

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import join_pieces, plain_words, probability
from misheard.models.record import Record, Word


class _Payload(Struct):
    text: str
    tokens: tuple[str, ...]
    timestamps: tuple[float, ...]
    durations: tuple[float, ...] = ()
    ys_probs: tuple[float, ...] = ()  # logarithms too
    ys_log_probs: tuple[float, ...] = ()
    start_time: float = 0.0
    is_final: bool = True
    is_eof: bool = False


def recognises(document: Document) -> bool:
    return document.has("text", "tokens", "timestamps")


def translate(document: Document) -> list[Record]:
    payload = document.read(_Payload)
    starts = payload.timestamps
    # Most models give no durations, and so no ends.
    ends = [start + length for start, length in zip(starts, payload.durations, strict=False)]
    scores = map(probability, payload.ys_probs or payload.ys_log_probs)
    words = join_pieces(
        Word(token.replace("▁", " "), start, end, score)
        for token, start, end, score in zip_longest(payload.tokens, starts, ends, scores)
        if token is not None
    )
    final = payload.is_final or payload.is_eof
    return [
        Record(words=words or plain_words(payload.text), final=final, offset=payload.start_time)
    ]
