"""Fit the WCR table to a development corpus."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from misheard.models.arrays import Bools, Doubles, Floats, Ints
from misheard.models.comparison import Comparison
from misheard.models.confusability.tables import Confusability
from misheard.models.confusability.wcr_table import (
    BANDS,
    Measures,
    Neighbours,
    Spread,
    WcrGrid,
    WcrTable,
    band,
    join_measures,
    measure_sentences,
)
from misheard.models.errors import MisheardError
from misheard.models.language.model import Language
from misheard.offline.training.language_estimate import estimate_ngrams

_PRIOR_TOKENS = 10  # the weight of a cell's row and column against its own counts
_FOLDS = 10
_NEIGHBOUR_RIDGE = 2.0  # keeps the weights near 0 on a small corpus
_NEWTON_STEPS = 8


def fit_wcr_table(
    language: Language,
    confusability: Confusability,
    comparisons: Sequence[Comparison],
    speakers: Sequence[str] | None = None,
    *,
    ngrams_from_references: bool = False,
) -> WcrTable:
    """`speakers` names each comparison's speaker, which widens intervals as they should be.

    Set `ngrams_from_references` if the language was estimated from these same references.
    """
    sentences = [comparison.reference_tokens for comparison in comparisons]
    if not any(sentences):
        raise MisheardError("the corpus has no reference words to fit the WCR table to")
    names = np.arange(len(sentences)) if speakers is None else np.array(speakers)
    speaker = np.unique(names, return_inverse=True)[1].astype(np.int32)
    if ngrams_from_references and len(sentences) >= _FOLDS:
        order = np.argsort(speaker, kind="stable")
        comparisons, speaker = [comparisons[i] for i in order], speaker[order]
        sentences = [sentences[i] for i in order]
        measures = _measure_held_out(language, confusability, sentences)
    else:
        measures = measure_sentences(language, confusability, sentences)
    correct = np.concatenate([comparison.reference_correct for comparison in comparisons])
    known = measures.in_vocabulary
    table = WcrTable(
        fit_grid(measures.ac[known], measures.transcription_lc[known], correct[known]),
        fit_grid(measures.ac[known], measures.lm_lc[known], correct[known]),
        unknown_tokens=int(np.sum(~known)),
        unknown_correct=int(np.sum(correct[~known])),
        neighbours=Neighbours(float(correct.mean()), np.zeros(3)),
        spread=Spread(1.0, 0.0, 1, len(correct)),
    )
    neighbours = _fit_neighbours(table.neighbours, table.look_up(measures), measures, correct)
    table = replace(table, neighbours=neighbours)
    lengths = np.array([len(sentence) for sentence in sentences], np.int32)
    return replace(table, spread=_spread(table.predict(measures), correct, lengths, speaker))


def fit_grid(ac: Floats, lc: Floats, correct: Bools) -> WcrGrid:
    """Cut both measures at their sextiles, and count."""
    ac_edges, lc_edges = _sextiles(ac), _sextiles(lc)
    cell = band(ac_edges, ac) * BANDS + band(lc_edges, lc)
    tokens, right = (
        np.bincount(cells, minlength=BANDS**2).reshape(BANDS, BANDS).astype(np.int32)
        for cells in (cell, cell[correct])
    )
    overall = np.asarray((right.sum() + 0.5) / (tokens.sum() + 1))
    rows, columns = (
        _shrink(right.sum(axis, keepdims=True), tokens.sum(axis, keepdims=True), overall)
        for axis in (1, 0)
    )
    prior = expit(logit(rows) + logit(columns) - logit(overall))
    predicted = _shrink(right, tokens, prior).astype(np.float32)
    return WcrGrid(ac_edges, lc_edges, tokens, right, predicted)


def _sextiles(values: Floats) -> Floats:
    shares = np.arange(1, BANDS) / BANDS
    return np.quantile(values if len(values) else [0], shares).astype(np.float32)


def _shrink(correct: Ints, tokens: Ints, prior: Doubles) -> Doubles:
    return (correct + _PRIOR_TOKENS * prior) / (tokens + _PRIOR_TOKENS)


def _fit_neighbours(fit: Neighbours, wcr: Floats, measures: Measures, correct: Bools) -> Neighbours:
    """Logistic regression with each cell's own log odds as a fixed offset."""
    terms = fit.context(wcr, measures.starts_sentence)
    for _ in range(_NEWTON_STEPS):
        predicted = fit.adjust(wcr, measures.starts_sentence)
        gradient = (correct - predicted) @ terms - _NEIGHBOUR_RIDGE * fit.weights
        curvature = terms.T * (predicted * (1 - predicted)) @ terms + _NEIGHBOUR_RIDGE * np.eye(3)
        fit = replace(fit, weights=fit.weights + np.linalg.solve(curvature, gradient))
    return fit


def _measure_held_out(
    language: Language, confusability: Confusability, sentences: list[list[str]]
) -> Measures:
    """Measure each tenth by the n-grams of the rest.

    A model finds its own text far likelier than new text, and knows every word of it.
    """
    ids = [language.vocabulary.ids(sentence) for sentence in sentences]
    parts = []
    for fold in range(_FOLDS):
        start, end = len(ids) * fold // _FOLDS, len(ids) * (fold + 1) // _FOLDS
        rest = ids[:start] + ids[end:]
        without = replace(language, ngrams=estimate_ngrams(language.vocabulary, rest))
        measures = measure_sentences(without, confusability, sentences[start:end])
        seen = np.isin(np.concatenate(ids[start:end]), np.concatenate(rest))
        parts.append(measures._replace(in_vocabulary=measures.in_vocabulary & seen))
    return join_measures(parts)


def _spread(predicted: Floats, correct: Bools, lengths: Ints, speaker: Ints) -> Spread:
    """Split the residuals into what speakers share and what is left in each sentence."""
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    residual = np.bincount(sentence, correct - predicted, len(lengths))
    variance = np.bincount(sentence, predicted * (1 - predicted), len(lengths))
    tokens = np.bincount(speaker, lengths)
    offset = np.bincount(speaker, residual) / np.maximum(tokens, 1)
    within = residual - offset[speaker] * lengths
    dispersion = max(float(np.sum(within**2) / max(variance.sum(), 1)), 1.0)
    noise = dispersion * np.bincount(speaker, variance) / np.maximum(tokens, 1) ** 2
    between = max(float(np.average(offset**2 - noise, weights=tokens)), 0.0)
    return Spread(dispersion, between**0.5, int(np.count_nonzero(tokens)), len(correct))
