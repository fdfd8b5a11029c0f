"""The result: what is published for an utterance."""

from enum import StrEnum

from msgspec import Struct

from misheard.models.record import Part


class Tag(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"


class TaggedWord(Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """An input word, with the probability that all its tokens are correct."""

    word: str
    start: float | None = None
    end: float | None = None
    confidence: float
    tag: Tag


class Estimate(Struct, frozen=True, gc=False):
    """Expected counts of normalised tokens, made without a transcript."""

    correct: float
    substituted: float
    inserted: float
    deleted: float

    @property
    def reference_words(self) -> float:
        """The expected length of the transcript: the denominator of estimated WCR."""
        return self.correct + self.substituted + self.deleted


class Result(Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """One entry for each input word, in order, and a verdict on the whole utterance."""

    id: str | None
    source: str | None = None
    stream: str | None = None
    final: bool
    audio: str | None = None
    words: tuple[TaggedWord, ...]
    utterance_confidence: float
    accept: bool
    audit: bool
    calibrated: bool
    evidence: tuple[Part, ...]
    bundle: str
    estimated: Estimate
