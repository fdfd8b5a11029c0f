"""LC from the language model alone: Bouwman et al., equations 3 to 5."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.confusability.tables import BITS_PER_NAT, HISTORY_SET_SIZE
from misheard.models.language.ngrams import Ngrams, find_bigram
from misheard.models.language.vocabulary import SENTENCE_END, SENTENCE_START


class HistorySets(NamedTuple):
    """Each word's likeliest predecessors, best first. Arrays are [V, 20], padded with -1.

    `joint` is log2 p(w | h) p(h), `weight` that probability normalised over the set, and
    `conditional` log2 p(w | h).
    """

    history: Ints
    joint: Floats
    weight: Floats
    conditional: Floats

    @property
    def lc(self) -> Floats:
        lc: Floats = np.sum(self.weight * self.conditional, axis=1)
        return lc


def history_sets(ngrams: Ngrams) -> HistorySets:
    """Histories that reach a word only by backing off compete too."""
    prior = ngrams.unigram_log_prob.copy()
    prior[SENTENCE_START] = prior[SENTENCE_END]  # each sentence has one of each
    prior[SENTENCE_END] = -np.inf
    best_backoffs = np.argsort(-(prior + ngrams.unigram_backoff), kind="stable").astype(np.int32)
    history, joint = _best_histories(ngrams, prior, best_backoffs)
    conditional = np.where(history >= 0, joint - prior[history.clip(0)], 0)
    weight = softmax(joint, axis=1)
    bits = np.float32(BITS_PER_NAT)
    return HistorySets(history, joint * bits, weight, conditional * bits)


@kernel
def _best_histories(ngrams: Ngrams, prior: Floats, best_backoffs: Ints) -> tuple[Ints, Floats]:
    size = len(prior)
    history = np.full((size, HISTORY_SET_SIZE), -1, np.int32)
    joint = np.full((size, HISTORY_SET_SIZE), -np.inf, np.float32)
    for previous in range(size):
        for bigram in range(ngrams.bigram_start[previous], ngrams.bigram_start[previous + 1]):
            word, score = ngrams.bigram_word[bigram], ngrams.bigram_log_prob[bigram]
            _offer(history, joint, word, previous, prior[previous] + score)
    for word in range(size):
        for previous in best_backoffs:
            score = prior[previous] + ngrams.unigram_backoff[previous]
            score += ngrams.unigram_log_prob[word]
            if score <= joint[word, -1]:
                break
            if find_bigram(ngrams, previous, word) < 0:
                _offer(history, joint, word, previous, score)
    return history, joint


@kernel
def _offer(history: Ints, joint: Floats, word: int, previous: int, score: float) -> None:
    place = HISTORY_SET_SIZE - 1
    if score <= joint[word, place]:
        return
    while place and joint[word, place - 1] < score:
        history[word, place], joint[word, place] = history[word, place - 1], joint[word, place - 1]
        place -= 1
    history[word, place], joint[word, place] = previous, score
