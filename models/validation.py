"""The record's types and limits, as a shape that msgspec checks in compiled code."""

import re
from operator import attrgetter
from typing import Annotated

from msgspec import Meta, Struct, ValidationError

from misheard.models import limits
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Record

# NaN fails any bound, so these refuse it too.
_Seconds = Annotated[float, Meta(ge=-limits.MAX_SECONDS, le=limits.MAX_SECONDS)]
_Span = Annotated[float, Meta(ge=0, le=limits.MAX_SECONDS)]
_Score = Annotated[float, Meta(ge=-limits.MAX_SCORE, le=limits.MAX_SCORE)]
_Name = Annotated[str, Meta(max_length=limits.MAX_NAME_CHARS)]
_Text = Annotated[str, Meta(max_length=limits.MAX_TEXT_CHARS)]


class _Word(Struct, gc=False):
    word: Annotated[str, Meta(max_length=limits.MAX_WORD_CHARS)]
    start: _Seconds | None = None
    end: _Seconds | None = None
    confidence: _Score | None = None


class _Alternative(Struct, gc=False):
    text: _Text
    score: _Score | None = None


class _Phone(Struct, gc=False):
    phone: Annotated[str, Meta(max_length=limits.MAX_PHONE_CHARS)]
    start: _Seconds | None = None
    end: _Seconds | None = None


class ValidRecord(Struct, forbid_unknown_fields=True, gc=False):
    """What decodes as this is a record within its limits, and is no recogniser's dialect."""

    id: _Name | None = None
    stream: _Name | None = None
    speaker: _Name | None = None
    final: bool = True
    seq: Annotated[int, Meta(ge=0, le=limits.MAX_SEQ)] | None = None
    offset: _Seconds = 0.0
    until: _Seconds | None = None
    duration: _Span | None = None
    audio: Annotated[str, Meta(max_length=limits.MAX_AUDIO_CHARS)] | None = None
    text: _Text | None = None
    words: Annotated[list[_Word], Meta(max_length=limits.MAX_WORDS)] | None = None
    nbest: Annotated[list[_Alternative], Meta(max_length=limits.MAX_NBEST)] | None = None
    phones: Annotated[list[_Phone], Meta(max_length=limits.MAX_PHONES)] | None = None
    reference: _Text | None = None


SURELY_SMALL_BYTES = min(2 * limits.MAX_WORDS, limits.MAX_TEXT_CHARS, limits.MAX_NBEST_CHARS)
"""A payload of this size cannot fail `check_totals`."""


def check_totals(record: Record) -> None:
    """Check the limits that span a whole list."""
    words, nbest = record.words or (), record.nbest or ()
    totals = (
        ("words", len(words), limits.MAX_WORDS, "entries"),
        (
            "words",
            sum(map(len, map(attrgetter("word"), words))),
            limits.MAX_TEXT_CHARS,
            "characters",
        ),
        (
            "nbest",
            sum(map(len, map(attrgetter("text"), nbest))),
            limits.MAX_NBEST_CHARS,
            "characters",
        ),
    )
    for field, total, limit, unit in totals:
        if total > limit:
            raise too_large(field, limit, unit)


def too_large(field: str, limit: int, unit: str) -> RecordError:
    return RecordError(Reason.TOO_LARGE, f"{field} is over the limit of {limit:,} {unit}")


def refusal(error: ValidationError) -> RecordError:
    """Reword msgspec's complaint, which names the place and never quotes a value."""
    problem, _, place = str(error).partition(" - at `$")
    field = place.strip(".`") or "the record"
    if length := re.fullmatch(r"Expected `(str|array)` of length <= (\d+)", problem):
        return too_large(field, int(length[2]), "characters" if length[1] == "str" else "entries")
    if bound := re.fullmatch(r"Expected `float` ([<>]=) (\S+)", problem):
        problem = f"expected a finite number {bound[1]} {float(bound[2]):g}"
    return RecordError(Reason.INVALID, f"{field}: {problem[0].lower()}{problem[1:]}")
