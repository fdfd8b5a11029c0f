"""Each word's acoustic and linguistic confusability (AC and LC), after Bouwman et al."""

import math
from dataclasses import dataclass

import numpy as np

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.confusability.states import States
from misheard.models.language.ngrams import Ngrams, bigram_log_prob
from misheard.models.language.vocabulary import SENTENCE_START

COHORT_SIZE = 10
HISTORY_SET_SIZE = 20
BITS_PER_NAT = 1 / math.log(2)


@dataclass(frozen=True)
class Confusability:
    """Tables by word id. Every value is finite.

    `cohorts` [V, 10] holds the nearest other words, nearest first and padded with -1, and
    `cohort_divergence` their distances, padded with 0. `ac` is ln(mean(exp(-divergence))): at
    most 0, and higher is more confusable. A word with no cohort has the median AC.
    `lm_lc` is equation 5, in bits: at most 0, and lower is more confusable.
    """

    ac: Floats
    cohorts: Ints
    cohort_divergence: Floats
    lm_lc: Floats
    states: States


@kernel
def transcription_lc(ngrams: Ngrams, words: Ints) -> Floats:
    """log2 p(word | the word before) for each word of one sentence (equation 6)."""
    lc = np.empty(len(words), np.float32)
    for i in range(len(words)):
        previous = words[i - 1] if i else SENTENCE_START
        lc[i] = bigram_log_prob(ngrams, previous, words[i]) * BITS_PER_NAT
    return lc
