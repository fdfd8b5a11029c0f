"""Counting each word's error history."""

from collections.abc import Sequence

import numpy as np

from misheard.models.alignment import Outcome
from misheard.models.arrays import Bools, Floats, Ints
from misheard.models.comparison import Comparison
from misheard.models.confidence.history import PAIR_TALLIES, RIVALS, History, Tally
from misheard.models.confidence.tokens import Tokens
from misheard.models.confidence.word_features import log_seconds
from misheard.models.language.vocabulary import UNKNOWN, Vocabulary
from misheard.offline.training.examples import label_rows
from misheard.offline.training.language import estimate_ngrams

_RARE = 12  # a word heard fewer times than this has little history of its own
_BY_ENDING = {Tally.WRONG: Tally.ENDING_WRONG, Tally.EXPECTED: Tally.ENDING_EXPECTED}
_DOUBTED_SHARE = 0.25


class HistoryCounter:
    """Prepares the corpus once, so that a history of any subset of it is quick to count."""

    def __init__(
        self, vocabulary: Vocabulary, tokens: Tokens, comparisons: Sequence[Comparison]
    ) -> None:
        self._vocabulary, self._tokens, self._comparisons = vocabulary, tokens, comparisons
        self._references = [vocabulary.ids(c.reference_tokens) for c in comparisons]
        self._said = np.concatenate([*map(_said_instead, comparisons, self._references)])
        self._ending = np.unique([word[-2:] for word in vocabulary.words], return_inverse=True)[1]
        known = tokens.confidence[~np.isnan(tokens.confidence)]
        known = known if len(known) else np.zeros(1)
        # Many recognisers give most words their top score, which must not count as doubt.
        self._doubted_up_to = float(min(np.quantile(known, _DOUBTED_SHARE), known.max() - 1e-6))
        doubted = tokens.confidence <= self._doubted_up_to
        labels = label_rows(comparisons)
        wrong, timed = labels.wrong, ~labels.wrong & ~np.isnan(tokens.seconds)
        expected = _expected_errors(tokens, np.quantile(known, np.linspace(0, 1, 41)), wrong)
        duration = np.where(timed, log_seconds(tokens), 0)
        self._tallies = {
            Tally.HEARD: np.ones(len(tokens)),
            Tally.WRONG: wrong,
            Tally.EXPECTED: expected,
            Tally.DELETED_BEFORE: labels.deleted_before > 0,
            Tally.PREVIOUS_WRONG: tokens.shifted(wrong, -1, False),
            Tally.PREVIOUS_EXPECTED: tokens.shifted(expected, -1, 0),
            Tally.NEXT_WRONG: tokens.shifted(wrong, 1, False),
            Tally.NEXT_EXPECTED: tokens.shifted(expected, 1, 0),
            Tally.DOUBTED_WRONG: doubted & wrong,
            Tally.DOUBTED_EXPECTED: doubted * expected,
            Tally.INSERTED: labels.inserted,
            Tally.DELETED_AFTER: tokens.shifted(labels.deleted_before > 0, 1, False),
            Tally.TIMED: timed,
            Tally.LOG_SECONDS: duration,
            Tally.LOG_SECONDS_SQUARED: duration**2,
        }

    def count(self, chosen: Bools) -> History:
        """The history of the chosen utterances."""
        tokens, size, indices = self._tokens, len(self._vocabulary), np.flatnonzero(chosen).tolist()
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
        is_rare = words[:, Tally.HEARD] < _RARE
        for own, shared in _BY_ENDING.items():
            by_ending = np.bincount(self._ending, is_rare * words[:, own])
            words[:, shared] = is_rare * by_ending[self._ending]
        references = [self._references[index] for index in indices]
        spoken = np.concatenate(references)
        correct = np.concatenate([self._comparisons[index].reference_correct for index in indices])
        words[:, Tally.SPOKEN] = np.bincount(spoken, minlength=size)
        words[:, Tally.MISSED] = np.bincount(spoken, ~correct, size)
        words[UNKNOWN] = 0
        rivals, rival_count = _commonest_rivals(ids, self._said[rows], size)
        return History(
            words,
            pair_start=np.searchsorted(keys // size, np.arange(size + 1)).astype(np.int32),
            pair_word=(keys % size).astype(np.int32),
            pairs=pairs,
            rivals=rivals,
            rival_share=rival_count / (words[:, Tally.HEARD, None] + 4),
            spoken=estimate_ngrams(self._vocabulary, references),
            error_rate=float((self._tallies[Tally.WRONG][rows].sum() + 1) / (rows.sum() + 2)),
            doubted_up_to=self._doubted_up_to,
        )


def _expected_errors(tokens: Tokens, edges: np.ndarray, wrong: Bools) -> np.ndarray:
    """The error rate of the tokens whose confidence lies between the same two edges."""
    bins = np.where(tokens.is_token, 1 + np.searchsorted(edges, tokens.confidence), 0)
    return (np.bincount(bins, wrong) / np.maximum(np.bincount(bins), 1))[bins]


def _said_instead(comparison: Comparison, reference: Ints) -> Ints:
    """For each row, the reference's word where it was substituted, and `UNKNOWN` elsewhere."""
    outcomes = comparison.token_outcome
    substituted = np.flatnonzero(outcomes == Outcome.SUBSTITUTED)
    said = np.full(len(outcomes) + 1, UNKNOWN, np.int32)
    said[substituted] = reference[comparison.reference_places()[substituted]]
    return said


def _commonest_rivals(heard: Ints, said: Ints, size: int) -> tuple[Ints, Floats]:
    keys, counts = np.unique((heard * np.int64(size) + said)[said != UNKNOWN], return_counts=True)
    order = np.lexsort((-counts, keys // size))
    word, rival = np.divmod(keys[order], size)
    rank = np.arange(len(word)) - np.searchsorted(word, word)
    kept = rank < RIVALS
    rivals, times = np.full((size, RIVALS), -1, np.int32), np.zeros((size, RIVALS), np.float32)
    rivals[word[kept], rank[kept]], times[word[kept], rank[kept]] = rival[kept], counts[order][kept]
    return rivals, times
