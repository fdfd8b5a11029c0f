"""A back-off n-gram model of order three at most, in natural logarithms."""

from typing import NamedTuple

from misheard.models.arrays import Floats, Ints, leaf_kernel


class Ngrams(NamedTuple):
    """A forward trie in flat arrays. Every value is finite.

    The bigrams after word a are `bigram_start[a]` up to `bigram_start[a + 1]`, sorted by
    `bigram_word`. The trigrams after bigram b are laid out likewise, by `trigram_start[b]`.
    """

    unigram_log_prob: Floats
    unigram_backoff: Floats
    bigram_start: Ints
    bigram_word: Ints
    bigram_log_prob: Floats
    bigram_backoff: Floats
    trigram_start: Ints
    trigram_word: Ints
    trigram_log_prob: Floats


@leaf_kernel
def find_sorted(values: Ints, low: int, high: int, wanted: int) -> int:
    """The index of `wanted` in the sorted `values[low:high]`, or -1."""
    size = high - low
    if size == 0:
        return -1
    while size > 1:
        half = size >> 1
        low += half * (values[low + half] <= wanted)
        size -= half
    return low if values[low] == wanted else -1


@leaf_kernel
def find_bigram(ngrams: Ngrams, previous: int, word: int) -> int:
    """The bigram's index, or -1 if the model does not list it."""
    start = ngrams.bigram_start
    return find_sorted(ngrams.bigram_word, start[previous], start[previous + 1], word)


@leaf_kernel
def bigram_log_prob(ngrams: Ngrams, previous: int, word: int) -> float:
    """ln p(word | previous)."""
    bigram = find_bigram(ngrams, previous, word)
    if bigram >= 0:
        return float(ngrams.bigram_log_prob[bigram])
    return float(ngrams.unigram_backoff[previous] + ngrams.unigram_log_prob[word])


@leaf_kernel
def trigram_log_prob(ngrams: Ngrams, older: int, previous: int, word: int) -> tuple[float, int]:
    """ln p(word | older, previous), and the order of the longest listed n-gram."""
    backoff = 0.0
    history = find_bigram(ngrams, older, previous)
    if history >= 0:
        start = ngrams.trigram_start
        trigram = find_sorted(ngrams.trigram_word, start[history], start[history + 1], word)
        if trigram >= 0:
            return float(ngrams.trigram_log_prob[trigram]), 3
        backoff = float(ngrams.bigram_backoff[history])
    bigram = find_bigram(ngrams, previous, word)
    if bigram >= 0:
        return backoff + float(ngrams.bigram_log_prob[bigram]), 2
    return backoff + float(ngrams.unigram_backoff[previous] + ngrams.unigram_log_prob[word]), 1
