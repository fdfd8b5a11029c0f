"""The record: one shape for a bus message and a corpus line. Times are seconds."""

from enum import StrEnum
from itertools import compress, product

from msgspec import Struct
from msgspec.structs import force_setattr


class Part(StrEnum):
    """A kind of evidence that a recogniser can send."""

    WORDS = "words"
    NBEST = "nbest"
    PHONES = "phones"


class Word(Struct, frozen=True, omit_defaults=True, gc=False):
    """A hypothesis word, spelled as the recogniser gave it."""

    word: str
    start: float | None = None
    end: float | None = None
    confidence: float | None = None


class Alternative(Struct, frozen=True, omit_defaults=True, gc=False):
    """An N-best entry. `score` is a log score of any scale; higher is better."""

    text: str
    score: float | None = None


class Phone(Struct, frozen=True, omit_defaults=True, gc=False):
    """A phone from the parallel phone recogniser."""

    phone: str
    start: float | None = None
    end: float | None = None


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """An utterance, or some of its parts. None is "not sent"; empty is "nothing was heard".

    `text` stands in for `words`: it is split on creation, so readers need only `words`.
    """

    id: str | None = None
    stream: str | None = None
    speaker: str | None = None
    final: bool = True
    seq: int | None = None
    offset: float = 0.0
    until: float | None = None
    duration: float | None = None
    audio: str | None = None
    text: str | None = None
    words: tuple[Word, ...] | None = None
    nbest: tuple[Alternative, ...] | None = None
    phones: tuple[Phone, ...] | None = None
    reference: str | None = None

    def __post_init__(self) -> None:
        if self.text is not None:
            if self.words is None:
                force_setattr(self, "words", tuple(map(Word, self.text.split())))
            force_setattr(self, "text", None)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The parts that this record carries."""
        return _PARTS[self.words is not None, self.nbest is not None, self.phones is not None]

    @property
    def group(self) -> str:
        """Whose speech this is, for training folds and intervals."""
        return self.speaker or self.stream or self.id or ""


_PARTS = {sent: tuple(compress(Part, sent)) for sent in product((False, True), repeat=len(Part))}
