"""A line of a NeMo manifest, where `text` is the reference and `pred_text` the hypothesis."""

from posixpath import splitext

from msgspec import Struct

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import plain_words, spoken
from misheard.models.record import Record, Word


class _Payload(Struct):
    audio_filepath: str
    duration: float | None = None
    offset: float | None = None
    text: str | None = None
    pred_text: str | None = None
    word: tuple[Word, ...] = ()


def recognises(document: Document) -> bool:
    return document.has("audio_filepath") and not document.has("words")


def translate(document: Document) -> list[Record]:
    line = document.read(_Payload)
    # With its folders, since each speaker's may hold the same names.
    name = splitext(line.audio_filepath.replace("\\", "/"))[0]
    heard = None if line.pred_text is None else spoken(line.word) or plain_words(line.pred_text)
    record = Record(
        id=document.peek("id", str) or (f"{name}-{line.offset:.10g}" if line.offset else name),
        offset=line.offset or 0.0,
        duration=line.duration,
        audio=line.audio_filepath,
        words=heard,
        reference=line.text,
    )
    return [record]
