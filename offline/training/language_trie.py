"""From a file's n-grams to the trie over normalised words.

Several listed words can be one token (`mr` and `mister`). The token is then as probable as its
spellings together, and as a history it behaves like the most probable of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Bools, Floats, Ints, kernel
from misheard.models.language.ngrams import Ngrams, bigram_log_prob
from misheard.models.language.vocabulary import (
    MARKERS,
    SENTENCE_END,
    SENTENCE_START,
    UNKNOWN,
    Vocabulary,
)
from misheard.models.text.normalise import word_tokens
from misheard.offline.readers.listing import LOG_ZERO, Entries, Listing

_WHOLE = 0.9999  # shares of a token add up to 1, give or take rounding


class _Spellings(NamedTuple):
    """For each listed word: its token's id or -1, its share of that token, whether it leads."""

    token: Ints
    share: Floats
    leads: Bools


class _Merged(NamedTuple):
    """Sorted, distinct n-grams. `share` is how much of the last token `log_prob` accounts for."""

    history: NDArray[np.int64]
    word: Ints
    log_prob: Floats
    backoff: Floats
    share: Floats


def normalise_ngrams(listing: Listing) -> tuple[Vocabulary, Ngrams]:
    tokens = [_tokens(word) for word in listing.words]
    words = dict.fromkeys(token for parts in tokens for token in parts if token not in MARKERS)
    vocabulary = Vocabulary([*MARKERS, *sorted(words)])
    size = len(vocabulary)
    log_prob, backoff, spellings = _merge_unigrams(listing, tokens, vocabulary)
    bigrams, trigrams = (
        _merge(entries, _sorted_rows(entries.words, spellings, size), spellings, size)
        for entries in (listing.bigrams, listing.trigrams)
    )
    bigrams, trigram_start = _link(bigrams, trigrams, size)
    ngrams = Ngrams(
        log_prob,
        backoff,
        np.searchsorted(bigrams.history, np.arange(size + 1)).astype(np.int32),
        bigrams.word,
        bigrams.log_prob,
        bigrams.backoff,
        trigram_start,
        trigrams.word,
        trigrams.log_prob,
    )
    _add_backed_off_spellings(ngrams, bigrams, trigrams)
    return vocabulary, ngrams


def _tokens(word: str) -> tuple[str, ...]:
    return (word.lower(),) if word.lower() in MARKERS else word_tokens(word)


def _merge_unigrams(
    listing: Listing, tokens: list[tuple[str, ...]], vocabulary: Vocabulary
) -> tuple[Floats, Floats, _Spellings]:
    index = vocabulary.index
    token = np.array([index[parts[0]] if len(parts) == 1 else -1 for parts in tokens], np.int32)
    listed = np.exp(listing.unigram_log_prob.astype(np.float64))
    single = np.flatnonzero(token >= 0)
    prob = np.zeros(len(vocabulary))
    np.add.at(prob, token[single], listed[single])
    share = np.zeros(len(token), np.float32)
    share[single] = listed[single] / prob[token[single]]

    likeliest_first = single[np.argsort(-listed[single], kind="stable")]
    leaders = likeliest_first[np.unique(token[likeliest_first], return_index=True)[1]]
    leads = np.zeros(len(token), np.bool_)
    leads[leaders] = True
    backoff = np.zeros(len(vocabulary), np.float32)
    backoff[token[leaders]] = listing.unigram_backoff[leaders]

    # An entry such as `hodge-podge` lends its probability only to parts that have none.
    unlisted = prob == 0
    for word_id in np.flatnonzero(token < 0):
        parts = vocabulary.ids(tokens[word_id])
        prob[parts[unlisted[parts]]] += listed[word_id]

    log_prob = np.log(np.maximum(prob, np.exp(LOG_ZERO))).astype(np.float32)
    possible = log_prob > LOG_ZERO + 1
    possible[SENTENCE_START] = False
    rarest = log_prob[possible].min(initial=0)
    for marker in (UNKNOWN, SENTENCE_END):
        log_prob[marker] = max(log_prob[marker], rarest)
    return log_prob, backoff, _Spellings(token, share, leads)


@kernel
def _sorted_rows(words: Ints, spellings: _Spellings, size: int) -> Ints:
    """The rows worth keeping, ordered by their tokens: a radix sort, last word first."""
    order = words.shape[1]
    rows = np.empty(len(words), np.int32)
    starts = np.zeros((order, size + 1), np.int32)
    count = 0
    for row in range(len(words)):
        keep = spellings.token[words[row, order - 1]] >= 0
        for column in range(order - 1):
            keep &= spellings.leads[words[row, column]]
        if keep:
            rows[count] = row
            count += 1
            for column in range(order):
                starts[column, spellings.token[words[row, column]] + 1] += 1
    rows, spare, keys = rows[:count], np.empty(count, np.int32), np.empty(count, np.int32)
    for column in range(order - 1, -1, -1):
        place = np.cumsum(starts[column])
        for i in range(count):  # apart from the next loop, so that cache misses overlap
            keys[i] = spellings.token[words[rows[i], column]]
        for i in range(count):
            spare[place[keys[i]]] = rows[i]
            place[keys[i]] += 1
        rows, spare = spare, rows
    return rows


@kernel
def _merge(entries: Entries, rows: Ints, spellings: _Spellings, size: int) -> _Merged:
    """Sum the rows that are the same tokens. A history is a number in base `size`."""
    history, word = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32)
    log_prob, backoff = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    share = np.empty(len(rows), np.float32)
    last = entries.words.shape[1] - 1
    count = 0
    for row in rows:
        key = 0
        for column in range(last):
            key = key * size + spellings.token[entries.words[row, column]]
        listed = entries.words[row, last]
        if count and history[count - 1] == key and word[count - 1] == spellings.token[listed]:
            if share[count - 1] + spellings.share[listed] > 1 / _WHOLE:
                continue  # the file repeats a line
            log_prob[count - 1] = np.logaddexp(log_prob[count - 1], entries.log_prob[row])
            share[count - 1] += spellings.share[listed]
        else:
            history[count], word[count] = key, spellings.token[listed]
            log_prob[count], backoff[count] = entries.log_prob[row], 0
            share[count] = spellings.share[listed]
            count += 1
        if spellings.leads[listed]:
            backoff[count - 1] = entries.backoff[row]
    return _Merged(history[:count], word[:count], log_prob[:count], backoff[:count], share[:count])


def _link(bigrams: _Merged, trigrams: _Merged, size: int) -> tuple[_Merged, Ints]:
    """Where each bigram's trigrams start, after adding any history that the file left out."""
    keys = bigrams.history * size + bigrams.word
    starts, missing = _run_starts(keys, trigrams.history)
    if not missing.any():
        return bigrams, starts
    absent = np.unique(trigrams.history[missing])
    places = np.searchsorted(keys, absent)
    completed = _Merged(
        np.insert(bigrams.history, places, absent // size),
        np.insert(bigrams.word, places, absent % size),
        np.insert(bigrams.log_prob, places, LOG_ZERO),
        np.insert(bigrams.backoff, places, 0),
        np.insert(bigrams.share, places, 0),
    )
    return _link(completed, trigrams, size)


@kernel
def _run_starts(keys: NDArray[np.int64], histories: NDArray[np.int64]) -> tuple[Ints, Bools]:
    """Where each key's run of histories starts, and the histories with no key. Both are sorted."""
    starts = np.full(len(keys) + 1, len(histories), np.int32)
    missing = np.ones(len(histories), np.bool_)
    at = 0
    for i, key in enumerate(keys):
        while at < len(histories) and histories[at] < key:
            at += 1
        starts[i] = at
        while at < len(histories) and histories[at] == key:
            missing[at] = False
            at += 1
    return starts, missing


@kernel
def _add_backed_off_spellings(ngrams: Ngrams, bigrams: _Merged, trigrams: _Merged) -> None:
    """Add to each n-gram the spellings that are not listed after its history."""
    size = len(ngrams.unigram_log_prob)
    for i, share in enumerate(bigrams.share):
        if share < _WHOLE:
            rest = ngrams.unigram_backoff[bigrams.history[i]] + np.log(1 - share)
            rest += ngrams.unigram_log_prob[bigrams.word[i]]
            ngrams.bigram_log_prob[i] = np.logaddexp(bigrams.log_prob[i], rest)
    for bigram in range(len(bigrams.word)):
        for i in range(ngrams.trigram_start[bigram], ngrams.trigram_start[bigram + 1]):
            if trigrams.share[i] < _WHOLE:
                rest = bigrams.backoff[bigram] + np.log(1 - trigrams.share[i])
                rest += bigram_log_prob(ngrams, trigrams.history[i] % size, trigrams.word[i])
                ngrams.trigram_log_prob[i] = np.logaddexp(trigrams.log_prob[i], rest)
