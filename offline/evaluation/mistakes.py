"""The errors worth a person's look: the most confident, and the most frequent."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from misheard.models.alignment import Outcome
from misheard.models.arrays import Doubles
from misheard.models.comparison import Comparison
from misheard.offline.evaluation.labelled import Labelled

LISTED = 12
_CONTEXT_WORDS = 8


class Excerpt(Struct, frozen=True):
    before: str
    word: str
    after: str


class Mistake(Struct, frozen=True):
    """A wrong word among its neighbours, and the normalised reference over the same stretch.

    `said.word` is empty where the word was inserted.
    """

    id: str | None
    stream: str | None
    confidence: float
    heard: Excerpt
    said: Excerpt


class MissedWord(Struct, frozen=True):
    """`heard_as` has the commonest substitutes, with their counts."""

    word: str
    said: int
    missed: int
    heard_as: list[tuple[str, int]]


class MissedWords(NamedTuple):
    """The commonest words lead `most_often`, so names and jargon get a list of their own."""

    most_often: list[MissedWord]
    usually: list[MissedWord]


def confident_mistakes(labelled: Labelled, confidence: Doubles, threshold: float) -> list[Mistake]:
    """Wrong words that were tagged correct, the most confident first, and each spelling once."""
    wrong = np.flatnonzero(~labelled.correct & (confidence >= threshold))
    first: dict[str, int] = {}
    for index in wrong[np.argsort(-confidence[wrong], kind="stable")].tolist():
        first.setdefault(labelled.words[index].word, index)
    return [_mistake(labelled, at, float(confidence[at])) for at in islice(first.values(), LISTED)]


def missed_words(labelled: Labelled) -> MissedWords:
    """Reference words that were substituted or deleted: most often, and two times in three."""
    ranked = _by_misses(labelled)
    most_often = list(islice(ranked, LISTED))
    usually = (word for word in ranked if word.missed >= max(word.said * 2 / 3, 2))
    return MissedWords(most_often, list(islice(usually, LISTED)))


def _by_misses(labelled: Labelled) -> Iterator[MissedWord]:
    said: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    heard_as: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for comparison in labelled.comparisons:
        spoken = comparison.reference_tokens
        said.update(spoken)
        missed.update(spoken[at] for at in np.flatnonzero(~comparison.reference_correct).tolist())
        if comparison.substituted:
            places = comparison.reference_places()
            for at in np.flatnonzero(comparison.token_outcome == Outcome.SUBSTITUTED.value):
                heard_as[spoken[places[at]]][comparison.hypothesis_tokens[at]] += 1
    for word, count in missed.most_common():
        yield MissedWord(word, said[word], count, heard_as[word].most_common(3))


def _mistake(labelled: Labelled, index: int, confidence: float) -> Mistake:
    utterance = labelled.utterance[index]
    record, comparison = labelled.records[utterance], labelled.comparisons[utterance]
    counted_before = index - np.searchsorted(labelled.utterance, utterance)
    at = np.unique(comparison.token_word)[counted_before]
    cuts = [max(at - _CONTEXT_WORDS, 0), at, at + 1, at + 1 + _CONTEXT_WORDS]
    heard = _excerpt([word.word for word in record.words or ()], cuts)
    said = _excerpt(comparison.reference_tokens, _reference_cuts(comparison, cuts))
    return Mistake(record.id, record.stream, confidence, heard, said)


def _excerpt(words: list[str], cuts: list[int]) -> Excerpt:
    return Excerpt(*(" ".join(words[start:end]) for start, end in pairwise(cuts)))


def _reference_cuts(comparison: Comparison, word_cuts: list[int]) -> list[int]:
    """An excerpt's cuts, moved to the reference, with a few deletions kept at each end."""
    first, start, end, last = np.searchsorted(comparison.token_word, word_cuts)
    places, gaps = comparison.reference_places(), comparison.gap_deletions
    return [
        places[first] - min(gaps[first], _CONTEXT_WORDS),
        places[start],
        places[end] - gaps[end],
        places[last] - max(gaps[last] - _CONTEXT_WORDS, 0),
    ]
