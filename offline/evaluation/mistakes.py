"""The errors worth a person's look: the most confident, and the most frequent."""

from collections import Counter, defaultdict

import numpy as np
from msgspec import Struct

from misheard.models.alignment import Outcome
from misheard.models.arrays import Doubles, Ints
from misheard.models.comparison import Comparison
from misheard.offline.evaluation.labelled import Labelled

LISTED = 20
_CONTEXT_WORDS = 8


class Mistake(Struct, frozen=True):
    """A wrong word among its neighbours, and the normalised reference over the same stretch."""

    id: str | None
    stream: str | None
    confidence: float
    before: str
    word: str
    after: str
    reference: str


class MissedWord(Struct, frozen=True):
    """`heard_as` has the commonest substitutes, with their counts."""

    word: str
    said: int
    missed: int
    heard_as: list[tuple[str, int]]


def confident_mistakes(labelled: Labelled, confidence: Doubles, threshold: float) -> list[Mistake]:
    """The wrong words that were tagged correct, the most confident first."""
    wrong = np.flatnonzero(~labelled.correct & (confidence >= threshold))
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:LISTED]]
    mistakes = []
    for index in worst:
        utterance = labelled.utterance[index]
        record, comparison = labelled.records[utterance], labelled.comparisons[utterance]
        counted_before = index - np.searchsorted(labelled.utterance, utterance)
        at = np.unique(comparison.token_word)[counted_before]
        low, high = max(at - _CONTEXT_WORDS, 0), at + _CONTEXT_WORDS + 1
        words = [word.word for word in record.words or ()]
        before, after = " ".join(words[low:at]), " ".join(words[at + 1 : high])
        said, sure = _reference_under(comparison, low, high), float(confidence[index])
        mistakes.append(Mistake(record.id, record.stream, sure, before, words[at], after, said))
    return mistakes


def most_missed_words(labelled: Labelled) -> list[MissedWord]:
    """The reference words that were most often substituted or deleted."""
    said: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    heard_as: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for comparison in labelled.comparisons:
        spoken = comparison.reference_tokens
        said.update(spoken)
        missed.update(spoken[at] for at in np.flatnonzero(~comparison.reference_correct).tolist())
        if comparison.substituted:
            places = _reference_places(comparison)
            for at in np.flatnonzero(comparison.token_outcome == Outcome.SUBSTITUTED.value):
                heard_as[spoken[places[at]]][comparison.hypothesis_tokens[at]] += 1
    return [
        MissedWord(word, said[word], count, heard_as[word].most_common(3))
        for word, count in missed.most_common(LISTED)
    ]


def _reference_places(comparison: Comparison) -> Ints:
    """How many reference tokens precede each hypothesis token, and then the end."""
    places = comparison.gap_deletions.cumsum(dtype=np.int32)
    places[1:] += (comparison.token_outcome != Outcome.INSERTED.value).cumsum()
    return places


def _reference_under(comparison: Comparison, low: int, high: int) -> str:
    """The reference beneath input words `low` up to `high`, with a few deletions at each end."""
    first, last = np.searchsorted(comparison.token_word, [low, high])
    places, gaps = _reference_places(comparison), comparison.gap_deletions
    start = places[first] - min(gaps[first], _CONTEXT_WORDS)
    end = places[last] - max(gaps[last] - _CONTEXT_WORDS, 0)
    return " ".join(comparison.reference_tokens[start:end])
