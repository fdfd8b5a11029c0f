"""The word correct rate (WCR) as a function of AC and LC, tabulated on development speech."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Bools, Doubles, Floats, Ints
from misheard.models.confusability.tables import Confusability, transcription_lc
from misheard.models.language.model import Language

BANDS = 6
_Z_95 = 1.96


class Measures(NamedTuple):
    """For each token: AC, both LCs, and whether it has a pronunciation, and so a cell."""

    ac: Floats
    transcription_lc: Floats
    lm_lc: Floats
    in_vocabulary: Bools
    starts_sentence: Bools


@dataclass(frozen=True)
class WcrGrid:
    """Arrays are [AC band, LC band], both rising. A value on an edge is in the band above it.

    `tokens` and `correct` are the development counts; `predicted` is their smoothed ratio.
    """

    ac_edges: Floats
    lc_edges: Floats
    tokens: Ints
    correct: Ints
    predicted: Floats

    def cells(self, ac: Floats, lc: Floats) -> tuple[Ints, Ints]:
        """The index into the arrays of each token."""
        return band(self.ac_edges, ac), band(self.lc_edges, lc)


@dataclass(frozen=True)
class Neighbours:
    """A misrecognised word takes its neighbours with it, which a table of single words misses.

    A word's log odds move by `weights` times (1, the WCR of the cell before, that of the cell
    after), both less `mean_wcr`.
    """

    mean_wcr: float
    weights: Doubles

    def context(self, wcr: Floats, starts_sentence: Bools) -> Doubles:
        """The three terms for each token. Beyond a sentence's ends they are 0."""
        terms = np.zeros((len(wcr), 3))
        terms[:, 0] = 1
        inside = ~starts_sentence[1:]
        terms[1:, 1] = (wcr[:-1] - self.mean_wcr) * inside
        terms[:-1, 2] = (wcr[1:] - self.mean_wcr) * inside
        return terms

    def adjust(self, wcr: Floats, starts_sentence: Bools) -> Floats:
        odds = wcr * np.exp(self.context(wcr, starts_sentence) @ self.weights)
        adjusted: Floats = (odds / (odds + (1 - wcr))).astype(np.float32)
        return adjusted


@dataclass(frozen=True)
class Spread:
    """How observed WCR scattered about the prediction on the development set.

    `dispersion` is the variance of a sentence's count, as a multiple of independent words'.
    `speaker_sd` is the standard deviation of speakers' own WCRs, beyond that.
    """

    dispersion: float
    speaker_sd: float
    speakers: int
    tokens: int


@dataclass(frozen=True)
class WcrTable:
    """One grid for each LC measure, and the words outside the vocabulary. See `predict_tokens`."""

    transcription: WcrGrid
    lm: WcrGrid
    unknown_tokens: int
    unknown_correct: int
    neighbours: Neighbours
    spread: Spread

    @property
    def unknown_wcr(self) -> float:
        """0 unless the recogniser has shown that it can say words outside the vocabulary."""
        return self.unknown_correct / (self.unknown_tokens + 1)

    def predict(self, measures: Measures) -> Floats:
        return self.neighbours.adjust(self.look_up(measures), measures.starts_sentence)

    def look_up(self, measures: Measures) -> Floats:
        """The paper's prediction: each token's cell, whatever its neighbours."""
        grid = self.transcription
        known = grid.predicted[grid.cells(measures.ac, measures.transcription_lc)]
        return np.where(measures.in_vocabulary, known, np.float32(self.unknown_wcr))

    def interval(self, predicted: Floats, speakers: int) -> tuple[float, float]:
        """Where the observed WCR of these tokens, said by so many new speakers, falls at 95%."""
        spread, mean = self.spread, float(predicted.mean())
        word_variance = spread.dispersion * float(np.mean(predicted * (1 - predicted)))
        variance = word_variance * (1 / len(predicted) + 1 / spread.tokens)
        variance += spread.speaker_sd**2 * (1 / speakers + 1 / spread.speakers)
        margin = _Z_95 * math.sqrt(variance)
        return max(mean - margin, 0.0), min(mean + margin, 1.0)


def band(edges: Floats, values: Floats) -> Ints:
    return edges.searchsorted(values, "right").astype(np.int32)


def measure_tokens(
    language: Language, confusability: Confusability, tokens: Sequence[str]
) -> Measures:
    """The measures of one sentence's normalised tokens."""
    words = language.vocabulary.ids(tokens)
    variant_start = language.lexicon.variant_start
    return Measures(
        confusability.ac[words],
        transcription_lc(language.ngrams, words),
        confusability.lm_lc[words],
        variant_start[1:][words] > variant_start[words],
        np.arange(len(words)) == 0,
    )


def measure_sentences(
    language: Language, confusability: Confusability, sentences: Sequence[Sequence[str]]
) -> Measures:
    """The measures of all the sentences' tokens, end to end."""
    return join_measures([measure_tokens(language, confusability, s) for s in sentences or [()]])


def join_measures(parts: Sequence[Measures]) -> Measures:
    return Measures(*map(np.concatenate, zip(*parts, strict=True)))


def predict_tokens(
    table: WcrTable, language: Language, confusability: Confusability, tokens: Sequence[str]
) -> Floats:
    """The chance that each token of one sentence is recognised, from the transcription's LC."""
    return table.predict(measure_tokens(language, confusability, tokens))
