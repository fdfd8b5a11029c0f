"""Counting each word's error history."""

from collections.abc import Sequence

import numpy as np

from misheard.models.arrays import Bools
from misheard.models.comparison import Comparison
from misheard.models.confidence.history import PAIR_TALLIES, History, Tally
from misheard.models.confidence.tokens import Tokens
from misheard.models.language.vocabulary import UNKNOWN, Vocabulary
from misheard.offline.training.examples import label_rows
from misheard.offline.training.language import estimate_ngrams


class HistoryCounter:
    """Prepares the corpus once, so that a history of any subset of it is quick to count."""

    def __init__(
        self, vocabulary: Vocabulary, tokens: Tokens, comparisons: Sequence[Comparison]
    ) -> None:
        self._vocabulary, self._tokens, self._comparisons = vocabulary, tokens, comparisons
        self._references = [vocabulary.ids(c.reference_tokens) for c in comparisons]
        labels = label_rows(comparisons)
        timed = ~labels.wrong & ~np.isnan(tokens.seconds)
        self._tallies = {
            Tally.HEARD: np.ones(len(tokens)),
            Tally.WRONG: labels.wrong,
            Tally.SURPRISE: labels.wrong - _expected_errors(tokens, labels.wrong),
            Tally.DELETED_BEFORE: labels.deleted_before > 0,
            Tally.PREVIOUS_WRONG: tokens.shifted(labels.wrong, -1, False),
            Tally.INSERTED: labels.inserted,
            Tally.DELETED_AFTER: tokens.shifted(labels.deleted_before > 0, 1, False),
            Tally.TIMED: timed,
            Tally.LOG_SECONDS: np.where(timed, np.log(tokens.seconds + 0.01), 0),
        }

    def count(self, chosen: Bools) -> History:
        """The history of the chosen utterances."""
        tokens, size, indices = self._tokens, len(self._vocabulary), np.flatnonzero(chosen)
        rows = chosen[tokens.utterance] & (tokens.ids != UNKNOWN)
        ids, words = tokens.ids[rows], np.zeros((size, len(Tally)), np.float32)
        keys, pair = np.unique(
            tokens.previous_ids[rows] * np.int64(size) + ids, return_inverse=True
        )
        pairs = np.zeros((len(keys) + 1, PAIR_TALLIES), np.float32)
        for tally, values in self._tallies.items():
            words[:, tally] = np.bincount(ids, values[rows], size)
            if tally < PAIR_TALLIES:
                pairs[:-1, tally] = np.bincount(pair, values[rows], len(keys))
        references = [self._references[index] for index in indices]
        spoken = np.concatenate(references)
        correct = np.concatenate([self._comparisons[index].reference_correct for index in indices])
        words[:, Tally.SPOKEN] = np.bincount(spoken, minlength=size)
        words[:, Tally.MISSED] = np.bincount(spoken, ~correct, size)
        words[UNKNOWN] = 0
        return History(
            words,
            pair_start=np.searchsorted(keys // size, np.arange(size + 1)).astype(np.int32),
            pair_word=(keys % size).astype(np.int32),
            pairs=pairs,
            spoken=estimate_ngrams(self._vocabulary, references),
            error_rate=float((self._tallies[Tally.WRONG][rows].sum() + 1) / (rows.sum() + 2)),
        )


def _expected_errors(tokens: Tokens, wrong: Bools) -> np.ndarray:
    """The error rate of the tokens with about the same confidence from the recogniser."""
    known = ~np.isnan(tokens.confidence)
    edges = np.quantile(tokens.confidence[known] if known.any() else [0], np.linspace(0, 1, 41))
    bins = np.where(tokens.is_token, 1 + np.searchsorted(edges, tokens.confidence), 0)
    return (np.bincount(bins, wrong) / np.maximum(np.bincount(bins), 1))[bins]
