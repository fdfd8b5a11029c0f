"""A tiny language with random meta-models, and their likelihoods by listing every path."""

import numpy as np

from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.models.meta.hmm import FIRST_PHONE, OUTSIDE, STATES, Hmms, Stream
from misheard.offline.training.language import estimate_ngrams, pronounce

SYMBOLS = 4
PRONUNCIATIONS = {
    "ah": [("A",)],
    "ab": [("A", "B")],
    "abc": [("A", "B", "C")],
    "cab": [("C", "A", "B")],
    "ca": [("C", "A"), ("C", "B")],
}


def toy_language():
    vocabulary = Vocabulary([*MARKERS, *PRONUNCIATIONS])
    sentences = ["ah ab", "cab ca ah", "abc", "ab ab ca", "ca"]
    ngrams = estimate_ngrams(vocabulary, [vocabulary.ids(s.split()) for s in sentences])
    return pronounce(vocabulary, ngrams, PRONUNCIATIONS)


def random_hmms(random, units=FIRST_PHONE + 3):
    moves = random.uniform(0.2, 1, (units, STATES + 1, STATES + 1))
    moves[:, :STATES, :STATES] = np.triu(moves[:, :STATES, :STATES])
    emissions = random.uniform(0.1, 1, (units, SYMBOLS, STATES))
    return Hmms(
        (moves / moves.sum(axis=2, keepdims=True)).astype(np.float32),
        (emissions / emissions.sum(axis=1, keepdims=True)).astype(np.float32),
    )


def random_stream(random, length):
    return Stream(
        random.integers(SYMBOLS, size=length, dtype=np.int32), random.uniform(2, 6, length)
    )


def piece(stream, start, end):
    return Stream(stream.symbols[start:end], stream.inverse_background[start:end])


def every_path(hmms, units, stream, link=0, state=OUTSIDE, position=0):
    """(weight, steps) of each way to emit the stream. A step is (link, from, to, position)."""
    if link == len(units):
        if position == len(stream.symbols):
            yield 1.0, ()
        return
    for target in range(STATES + 1):
        weight = float(hmms.transitions[units[link], state, target])
        if target == OUTSIDE:
            onward = link + 1, OUTSIDE, position
        elif weight and position < len(stream.symbols):
            weight *= float(hmms.emissions[units[link], stream.symbols[position], target])
            weight *= stream.inverse_background[position]
            onward = link, target, position + 1
        else:
            continue
        for rest, steps in every_path(hmms, units, stream, *onward):
            yield weight * rest, ((link, state, target, position), *steps)


def ratio(hmms, units, stream):
    return sum(weight for weight, _ in every_path(hmms, units, stream))
