"""Misheard's word confidences beside the baselines'."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from misheard.models.alignment import Outcome
from misheard.models.arrays import Bools, Doubles, Ints, run_starts
from misheard.offline.evaluation.baselines import Judgement, Method
from misheard.offline.evaluation.labelled import Labelled
from misheard.offline.evaluation.measures import (
    calibration_bins,
    error_curve,
    measure,
    ratio,
    tally,
)
from misheard.offline.evaluation.resampling import Figure, Resampler, figure

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MOST = 0.9
_CURVE_POINTS = 100


class Bin(Struct, frozen=True):
    """One point of a reliability diagram."""

    count: int
    confidence: float
    accuracy: float


class Quality(Struct, frozen=True):
    """How good a set of confidences is, over the `count` words or utterances that have one.

    `tagging_gain` is how far the tagging error lies below that of calling everything correct,
    as a share of the latter. `error_curve` pairs false alarms with false acceptances.
    """

    count: int
    nce: Figure
    roc_auc: Figure
    average_precision: Figure
    equal_error_rate: Figure
    calibration_error: Figure
    tagging_error: Figure
    tagging_gain: Figure
    reliability: list[Bin]
    error_curve: list[tuple[float, float]]


class Threshold(Struct, frozen=True):
    """What follows from keeping only the words at this confidence or more."""

    threshold: float
    kept: float
    wrong_among_kept: Figure
    wrong_caught: float
    right_lost: float
    tagging_error: float


def judge(confidence: Doubles, threshold: float) -> Judgement:
    return Judgement(confidence, confidence >= threshold, confidence)


def assess(
    judgement: Judgement, correct: Bools, utterance: Ints, resampler: Resampler
) -> tuple[Quality, Doubles]:
    """The quality, and the draws of NCE, for paired comparisons."""
    known = ~np.isnan(judgement.confidence)
    confidence, score = judgement.confidence[known], judgement.score[known]
    accepted, correct, utterance = judgement.accepted[known], correct[known], utterance[known]
    nce, auc, precision, eer, calibration, _ = resampler.measures(confidence, correct, utterance).T
    mistagged = resampler.totals(accepted != correct, utterance)
    quality = Quality(
        len(correct),
        figure(nce),
        figure(auc),
        figure(precision),
        figure(eer),
        figure(calibration),
        tagging_error=figure(ratio(mistagged, resampler.totals(np.ones_like(score), utterance))),
        tagging_gain=figure(1 - ratio(mistagged, resampler.totals(~correct, utterance))),
        reliability=_reliability(confidence, correct),
        error_curve=_thinned_curve(score, correct),
    )
    return quality, nce


def compare_methods(
    judgements: Mapping[Method, Judgement], labelled: Labelled, resampler: Resampler
) -> tuple[dict[Method, Quality], dict[Method, Figure]]:
    """Each method's quality, and how far Misheard's NCE lies above each baseline's."""
    correct, utterance = labelled.correct, labelled.utterance
    ours = judgements[Method.MISHEARD]
    quality, our_nce = assess(ours, correct, utterance, resampler)
    qualities = {Method.MISHEARD: quality}
    leads: dict[Method, Figure] = {}
    for method, judgement in judgements.items():
        if method is not Method.MISHEARD:
            qualities[method], nce = assess(judgement, correct, utterance, resampler)
            known, paired = ~np.isnan(judgement.confidence), our_nce
            if not known.all():
                same_words = ours.confidence[known], correct[known], utterance[known]
                paired = resampler.measures(*same_words)[:, 0]
            leads[method] = figure(paired - nce)
    return qualities, leads


def token_nce(labelled: Labelled, confidence: Doubles) -> float:
    """NCE over normalised tokens, from the confidence of every input word."""
    pairs = labelled.comparisons
    starts = run_starts([pair.word_correct for pair in pairs])
    word = np.concatenate([pair.token_word + at for pair, at in zip(pairs, starts, strict=False)])
    outcome = np.concatenate([pair.token_outcome for pair in pairs])
    return measure(confidence[word], outcome == Outcome.CORRECT.value).nce


def tabulate_thresholds(
    confidence: Doubles, labelled: Labelled, resampler: Resampler, in_use: float
) -> list[Threshold]:
    """Round thresholds, the one in use, and the lowest that catches `MOST` of the wrong words."""
    correct, utterance, rows = labelled.correct, labelled.utterance, []
    thresholds = {*THRESHOLDS, in_use}
    if not correct.all():
        last_caught = float(np.quantile(confidence[~correct], MOST, method="inverted_cdf"))
        thresholds.add((math.floor(last_caught * 1000 + 1e-6) + 1) / 1000)
    for threshold in sorted(thresholds):
        kept = confidence >= threshold
        wrong_kept, all_kept = (resampler.totals(k, utterance) for k in (kept & ~correct, kept))
        rows.append(
            Threshold(
                threshold,
                kept=share(kept),
                wrong_among_kept=figure(ratio(wrong_kept, all_kept)),
                wrong_caught=share(~kept[~correct]),
                right_lost=share(~kept[correct]),
                tagging_error=share(kept != correct),
            )
        )
    return rows


def share(flags: Bools) -> float:
    """The mean, or NaN of nothing."""
    return float(ratio(flags.sum(), len(flags)))


def _reliability(confidence: Doubles, correct: Bools) -> list[Bin]:
    bins = np.column_stack(calibration_bins(tally(confidence, correct))).tolist()
    return [Bin(int(size), hoped / size, right / size) for size, hoped, right in bins if size]


def _thinned_curve(score: Doubles, correct: Bools) -> list[tuple[float, float]]:
    alarms, acceptances = error_curve(tally(score, correct))
    travelled = alarms - acceptances
    if np.isnan(travelled).any():
        return []
    points = np.unique(np.searchsorted(travelled, np.linspace(-1, 1, _CURVE_POINTS)))
    return list(zip(alarms[points].tolist(), acceptances[points].tolist(), strict=True))
