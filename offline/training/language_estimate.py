"""An interpolated Kneser-Ney trigram from plain sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Doubles, Ints
from misheard.models.language.ngrams import Ngrams
from misheard.models.language.vocabulary import SENTENCE_END, SENTENCE_START, Vocabulary
from misheard.offline.readers.listing import LOG_ZERO

Longs = NDArray[np.int64]
_UNSEEN_COUNT = 0.5


def estimate_ngrams(vocabulary: Vocabulary, sentences: Sequence[Ints]) -> Ngrams:
    """Sentences are word ids, without markers. Words never seen keep a small probability."""
    size = len(vocabulary)
    text = _marked_text(sentences)
    inside = text[1:] != SENTENCE_START  # pairs that do not span two sentences
    pairs, pair_at, pair_counts = np.unique(
        (text[:-1] * size + text[1:])[inside], return_inverse=True, return_counts=True
    )
    follows = text[:-1][inside][1:] != SENTENCE_START  # pairs that continue the pair before
    triples, first_at, triple_counts = np.unique(
        (pair_at[:-1] * size + text[1:][inside][1:])[follows], return_index=True, return_counts=True
    )
    previous, pair_word = np.divmod(pairs, size)
    history, triple_word = np.divmod(triples, size)
    suffix = pair_at[1:][follows][first_at]

    # Lower orders count distinct predecessors, except where a sentence starts and there are none.
    unigram = np.bincount(pair_word, minlength=size).astype(np.float64) + _UNSEEN_COUNT
    unigram[SENTENCE_START] = np.exp(LOG_ZERO)
    unigram /= unigram.sum()
    predecessors = np.bincount(suffix, minlength=len(pairs))
    pair_counts = np.where(previous == SENTENCE_START, pair_counts, predecessors)
    bigram, unigram_backoff = _interpolate(previous, pair_counts, unigram[pair_word], size)
    trigram, bigram_backoff = _interpolate(history, triple_counts, bigram[suffix], len(pairs))
    return Ngrams(
        np.log(unigram).astype(np.float32),
        np.log(unigram_backoff).astype(np.float32),
        np.searchsorted(previous, np.arange(size + 1)).astype(np.int32),
        pair_word.astype(np.int32),
        np.log(bigram).astype(np.float32),
        np.log(bigram_backoff).astype(np.float32),
        np.searchsorted(history, np.arange(len(pairs) + 1)).astype(np.int32),
        triple_word.astype(np.int32),
        np.log(trigram).astype(np.float32),
    )


def _marked_text(sentences: Sequence[Ints]) -> Longs:
    start, end = np.array([SENTENCE_START]), np.array([SENTENCE_END])
    pieces = [piece for sentence in sentences for piece in (start, sentence, end)]
    return np.concatenate([*pieces, start]).astype(np.int64)


def _interpolate(
    history: Longs, counts: Longs, lower: Doubles, histories: int
) -> tuple[Doubles, Doubles]:
    """Each n-gram's probability, and the weight that each history leaves to the lower order."""
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    discount = (once + 1) / (once + 2 * twice + 2)  # Ney's estimate, kept inside (0, 1)
    total = np.bincount(history, counts, histories)
    kinds = np.bincount(history, minlength=histories)
    backoff = np.where(kinds > 0, discount * kinds / np.maximum(total, 1), 1)
    return (counts - discount) / total[history] + backoff[history] * lower, backoff
