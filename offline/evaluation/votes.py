"""Dasmahapatra and Cox's measure: how many of the top meta-model decodings hold each word."""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np

from misheard.models.alignment import Outcome, align
from misheard.models.arrays import Doubles
from misheard.models.comparison import Comparison
from misheard.models.meta.decoder import MetaDecoder
from misheard.offline.evaluation.labelled import Labelled

DECODINGS = 100
VOTES_TO_ACCEPT = 2  # the paper's "more than once"


class Votes(NamedTuple):
    """The paper does not say whether a word's place counts, so both readings are kept."""

    anywhere: Doubles
    in_place: Doubles


def count_votes(labelled: Labelled, decoder: MetaDecoder, max_words: int) -> Votes:
    """Votes for each counted word. Decoding is slow, so words past a random sample get NaN."""

    def decode(index: int) -> Votes:
        decodings = decoder.decode(labelled.records[index].phones or (), n=DECODINGS)
        return votes_for(labelled.comparisons[index], decodings)

    records = labelled.records
    usable = [at for at, record in enumerate(records) if record.words and record.phones is not None]
    sample = labelled.sample(usable, max_words)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = dict(zip(sample, pool.map(decode, sample), strict=True))
    return Votes(
        labelled.flatten({index: votes.anywhere for index, votes in found.items()}),
        labelled.flatten({index: votes.in_place for index, votes in found.items()}),
    )


def votes_for(comparison: Comparison, decodings: Sequence[Sequence[str]]) -> Votes:
    """Each input word gets the votes of its weakest token."""
    tokens = comparison.hypothesis_tokens
    holding = Counter(chain.from_iterable(map(set, decodings)))
    outcomes = align(decodings, [tokens] * len(decodings)).token_outcome
    in_place = (outcomes.reshape(len(decodings), len(tokens)) == Outcome.CORRECT).sum(axis=0)
    votes = Votes(*np.full((2, len(comparison.word_correct)), float(len(decodings))))
    np.minimum.at(votes.anywhere, comparison.token_word, [holding[token] for token in tokens])
    np.minimum.at(votes.in_place, comparison.token_word, in_place)
    return votes
