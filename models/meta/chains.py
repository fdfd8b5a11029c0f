"""Words as chains of units, and how well one word explains a stretch of the phone stream."""

import numpy as np

from misheard.models.arrays import Doubles, Ints, kernel, leaf_kernel
from misheard.models.language.lexicon import Lexicon
from misheard.models.meta.hmm import (
    ANY_SOUND,
    PAUSE,
    STATES,
    WINDOW,
    Hmms,
    Stream,
    forward_backward,
    run_word,
)

LEAST_RATIO = 1e-12
_NO_SLOTS = np.zeros(0, np.int32)


def first_variants(lexicon: Lexicon, words: Ints, letters: Ints) -> Ints:
    """Each word's first variant. A word with none gets minus a guess at its number of phones."""
    first = lexicon.variant_start[words]
    guess = np.clip(letters * 4 // 5, 1, 20)
    return np.where(lexicon.variant_start[words + 1] > first, first, -guess).astype(np.int32)


@kernel
def chain_units(lexicon: Lexicon, units: Ints, variants: Ints) -> tuple[Ints, Ints]:
    """A sentence's units, with a pause around each word; and the links that are those pauses."""
    chain, pauses = [PAUSE], np.zeros(len(variants) + 1, np.int32)
    for index, variant in enumerate(variants):
        if variant < 0:
            chain.extend([ANY_SOUND] * -variant)
        else:
            for phone in range(lexicon.phone_start[variant], lexicon.phone_start[variant + 1]):
                chain.append(int(units[phone]))
        pauses[index + 1] = len(chain)
        chain.append(PAUSE)
    return np.array(chain, np.int32), pauses


def align_words(
    hmms: Hmms, units: Ints, lexicon: Lexicon, variants: Ints, stream: Stream
) -> tuple[Ints, Ints]:
    """The positions where each word most likely starts and ends."""
    chain, pauses = chain_units(lexicon, units, variants)
    _, boundaries = forward_backward(hmms, chain, stream, _NO_SLOTS, hmms)
    return boundaries[pauses[:-1] + 1], boundaries[pauses[1:]]


@leaf_kernel
def fit_word(
    hmms: Hmms,
    units: Ints,
    lexicon: Lexicon,
    word: int,
    stream: Stream,
    start: int,
    end: int,
    slack: int,
    rows: Doubles,
    states: Doubles,
) -> tuple[float, int]:
    """The word's best likelihood ratio with each end within `slack` of its place, and its variant.

    The variant is -1 for a word with no pronunciation.
    """
    best, best_variant = LEAST_RATIO, -1
    for variant in range(lexicon.variant_start[word], lexicon.variant_start[word + 1]):
        best_variant = variant if best_variant < 0 else best_variant
        chain = units[lexicon.phone_start[variant] : lexicon.phone_start[variant + 1]]
        for origin in range(max(start - slack, 0), min(start + slack, end) + 1):
            low, high = run_word(hmms, chain, stream, origin, LEAST_RATIO**0.5, rows, states)
            for column in range(
                max(low, end - origin - slack), min(high, end - origin + slack + 1)
            ):
                if rows[0, column] > best:
                    best, best_variant = rows[0, column], variant
    return best, best_variant


@kernel
def choose_variants(
    hmms: Hmms, units: Ints, lexicon: Lexicon, words: Ints, stream: Stream, starts: Ints, ends: Ints
) -> Ints:
    """The variant of each word that best fits its span, or -1."""
    rows, states = np.empty((2, WINDOW)), np.empty((WINDOW, STATES))
    variants = np.empty(len(words), np.int32)
    for index, word in enumerate(words):
        span = starts[index], ends[index]
        variants[index] = fit_word(hmms, units, lexicon, word, stream, *span, 1, rows, states)[1]
    return variants
