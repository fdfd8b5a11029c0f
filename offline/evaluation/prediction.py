"""How well the WCR table predicts, from the references alone, which words are recognised."""

import numpy as np
from msgspec import Struct

from misheard.models.arrays import Bools, Doubles, Floats, Ints
from misheard.models.bundle import Bundle
from misheard.models.confusability.wcr_table import WcrGrid, measure_sentences
from misheard.offline.evaluation.cells import (
    Agreement,
    CellCounts,
    agreements,
    count_cells,
    z_scores,
)
from misheard.offline.evaluation.labelled import Labelled
from misheard.offline.evaluation.measures import log_loss, ratio, tally
from misheard.offline.evaluation.resampling import Figure, Resampler, figure


class PredictedWcr(Struct, frozen=True):
    """`difference` is observed minus predicted."""

    predicted: Figure
    observed: Figure
    difference: Figure


class CellMaps(Struct, frozen=True):
    """Maps are [AC band][LC band], both rising. Words outside the vocabulary are in no cell."""

    ac_edges: list[float]
    lc_edges: list[float]
    development_wcr: list[list[float]]
    tokens: list[list[int]]
    observed_wcr: list[list[float]]
    z: list[list[float]]
    agreement: list[Agreement]


class Prediction(Struct, frozen=True):
    """`thirds` splits the utterances by predicted WCR, lowest first.

    Log losses are in nats for each word in the vocabulary, since the rest are easy to call.
    """

    whole: PredictedWcr
    thirds: list[PredictedWcr]
    log_loss: float
    log_loss_of_constant: float
    transcription: CellMaps
    lm: CellMaps


def assess_prediction(
    bundle: Bundle, labelled: Labelled, resampler: Resampler
) -> Prediction | None:
    """None if the bundle has no WCR table, or knows none of the references' words."""
    table = bundle.wcr_table
    if table is None:
        return None
    sentences = [comparison.reference_tokens for comparison in labelled.comparisons]
    measures = measure_sentences(bundle.language, bundle.confusability, sentences)
    known = measures.in_vocabulary
    if not known.any():
        return None
    correct = np.concatenate([comparison.reference_correct for comparison in labelled.comparisons])
    utterance = np.arange(len(sentences), dtype=np.int32).repeat(list(map(len, sentences)))
    predicted = table.predict(measures)
    words, hoped, seen = (
        np.bincount(utterance, weights, len(sentences)).astype(np.float64)
        for weights in (None, predicted, correct)
    )

    def wcr_of(chosen: Bools) -> PredictedWcr:
        total = resampler.totals(words * chosen)
        expected, observed = (ratio(resampler.totals(s * chosen), total) for s in (hoped, seen))
        return PredictedWcr(figure(expected), figure(observed), figure(observed - expected))

    def maps(grid: WcrGrid, lc: Floats) -> CellMaps:
        return map_cells(grid, measures.ac[known], lc[known], correct[known], utterance[known])

    grid = table.transcription
    constant = np.full(known.sum(), ratio(grid.correct.sum(), grid.tokens.sum()))
    return Prediction(
        wcr_of(words > 0),
        [wcr_of(third) for third in _thirds(ratio(hoped, words))],
        float(log_loss(tally(predicted[known], correct[known]))),
        float(log_loss(tally(constant, correct[known]))),
        maps(table.transcription, measures.transcription_lc),
        maps(table.lm, measures.lm_lc),
    )


def map_cells(grid: WcrGrid, ac: Floats, lc: Floats, correct: Bools, utterance: Ints) -> CellMaps:
    """Set reference tokens against a grid's development counts."""
    bands, _ = shape = grid.tokens.shape
    cell = np.asarray(np.ravel_multi_index(grid.cells(ac, lc), shape), np.int32)
    development = CellCounts(grid.tokens.ravel().astype(float), grid.correct.ravel().astype(float))
    test = count_cells(cell, correct, grid.tokens.size)
    return CellMaps(
        grid.ac_edges.tolist(),
        grid.lc_edges.tolist(),
        development_wcr=ratio(grid.correct, grid.tokens).tolist(),
        tokens=test.tokens.reshape(bands, -1).astype(int).tolist(),
        observed_wcr=ratio(test.correct, test.tokens).reshape(bands, -1).tolist(),
        z=z_scores(development, test).reshape(bands, -1).tolist(),
        agreement=list(agreements(development, cell, correct, utterance)),
    )


def _thirds(predicted: Doubles) -> list[Bools]:
    spoken = np.flatnonzero(~np.isnan(predicted))
    if len(spoken) < 3:
        return []
    parts = np.array_split(spoken[np.argsort(predicted[spoken], kind="stable")], 3)
    return [np.isin(np.arange(len(predicted)), part) for part in parts]
