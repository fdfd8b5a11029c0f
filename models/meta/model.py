"""Trained meta-models, and a phone recogniser's output in the form that they read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints
from misheard.models.language.phones import phone_spelling
from misheard.models.meta.hmm import FIRST_PHONE, OUTSIDE, STATES, Hmms, Stream
from misheard.models.meta.tree import LexiconTree
from misheard.models.record import Phone

DURATION_CLASSES = 4
UNTIMED = DURATION_CLASSES
SYMBOLS_PER_PHONE = DURATION_CLASSES + 1


@dataclass(frozen=True)
class Alphabet:
    """What the phone recogniser outputs. A symbol is a heard phone and a duration class.

    Heard phone h is `names[h]`; the one after the last stands for any other name. Its duration
    classes are divided at `duration_edges[h]`, in seconds.
    """

    names: list[str]
    duration_edges: Floats

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: heard for heard, name in enumerate(self.names)}

    @cached_property
    def spell(self) -> Callable[[str], str]:
        return phone_spelling(self.names)

    def symbols(self, phones: Sequence[Phone], times: Doubles) -> Ints:
        """The symbol of each phone, given `phone_times(phones)`."""
        find, spell, other = self.index.get, self.spell, len(self.names)
        heard = np.array([find(spell(p.phone), other) for p in phones], np.int32)
        seconds = times[1] - times[0]
        duration = (seconds[:, None] > self.duration_edges[heard]).sum(axis=1, dtype=np.int32)
        duration[np.isnan(seconds)] = UNTIMED
        return np.asarray(heard * np.int32(SYMBOLS_PER_PHONE) + duration)


@dataclass(frozen=True)
class MetaModels:
    """P(phone recogniser's output | words), and what the decoder needs beside it.

    `background[h, symbol]` is the free phone loop's probability after heard phone h.
    `units` gives the unit, in its context within the word, of each entry of `Lexicon.phones`.
    `alpha` is the power of the language model in decoding.
    """

    alphabet: Alphabet
    background: Floats
    hmms: Hmms
    units: Ints
    tree: LexiconTree
    alpha: float

    def stream(self, symbols: Ints) -> Stream:
        return make_stream(symbols, self.background)

    def heard_as(self, phone_id: int) -> tuple[Doubles, float]:
        """How often each of `alphabet.names` is heard for a spoken phone; and how often none is."""
        moves = self.hmms.transitions[FIRST_PHONE + phone_id].astype(np.float64)
        visits = moves[OUTSIDE, :STATES] @ np.linalg.inv(np.eye(STATES) - moves[:STATES, :STATES])
        emissions = self.hmms.emissions[FIRST_PHONE + phone_id, UNTIMED::SYMBOLS_PER_PHONE]
        return emissions[:-1] @ visits, float(moves[OUTSIDE, OUTSIDE])


def phone_times(phones: Sequence[Phone]) -> Doubles:
    """Starts and ends as two rows, NaN where they were not sent."""
    return np.array([[p.start for p in phones], [p.end for p in phones]], np.float64)


def make_stream(symbols: Ints, background: Floats) -> Stream:
    return Stream(symbols, 1 / background[preceding(symbols, background), symbols].astype(float))


def preceding(symbols: Ints, background: Floats) -> Ints:
    """The heard phone before each symbol. The first has "any other name" before it."""
    previous = np.full(len(symbols), len(background) - 1, np.int32)
    previous[1:] = symbols[:-1] // SYMBOLS_PER_PHONE
    return previous
