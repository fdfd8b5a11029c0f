"""The confidences that a user could have without Misheard: fitted in `build`, run in `evaluate`."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from misheard.models.agreement import count_shares
from misheard.models.arrays import Bools, Doubles
from misheard.models.baselines import Baselines, Curve
from misheard.models.comparison import Comparison
from misheard.models.meta.decoder import MetaDecoder
from misheard.models.record import Record
from misheard.offline.evaluation.labelled import Labelled, label
from misheard.offline.evaluation.regression import fit_regression, regress
from misheard.offline.evaluation.votes import VOTES_TO_ACCEPT, Votes, count_votes

TRAINING_VOTE_WORDS = 5_000  # enough for a curve of a few steps
_PROBABILITY_FLOOR = 1e-3  # an isotonic fit ends in 0 and 1, which one word would make costly


class Method(StrEnum):
    MISHEARD = "misheard"
    GUESSING = "guessing"
    RECOGNISER_RAW = "recogniser_raw"
    RECOGNISER_CALIBRATED = "recogniser_calibrated"
    NBEST_COUNT = "nbest_count"
    KALDI_STYLE = "kaldi_style"
    META_ANYWHERE = "meta_anywhere"
    META_IN_PLACE = "meta_in_place"


class Judgement(NamedTuple):
    """A method's confidence in each counted word, NaN where it has none, and its tags.

    `score` is the measure before calibration, which merges some of its operating points.
    """

    confidence: Doubles
    accepted: Bools
    score: Doubles


def fit_baselines(
    records: Sequence[Record],
    comparisons: Sequence[Comparison],
    decoder: MetaDecoder | None = None,
) -> Baselines:
    """Fit every baseline that the records allow. The meta-model rule needs `decoder`."""
    labelled = label(records, comparisons)
    correct = labelled.correct
    votes = count_votes(labelled, decoder, TRAINING_VOTE_WORDS) if decoder else None
    return Baselines(
        correct_share=float((correct.sum() + 1) / (len(correct) + 2)),
        recogniser=_fit_curve(_recogniser_scores(labelled), correct),
        nbest=_fit_curve(_nbest_shares(labelled), correct),
        regression=fit_regression(labelled),
        votes_anywhere=_fit_curve(votes.anywhere, correct) if votes else None,
        votes_in_place=_fit_curve(votes.in_place, correct) if votes else None,
    )


def run_baselines(
    baselines: Baselines | None, labelled: Labelled, votes: Votes | None, threshold: float
) -> dict[Method, Judgement]:
    """The judgement of every baseline that has something to say about some word."""
    judgements = {}
    for method, score, confidence in _confidences(baselines, labelled, votes):
        if method in (Method.META_ANYWHERE, Method.META_IN_PLACE):
            accepted = score >= VOTES_TO_ACCEPT
        else:
            accepted = (confidence >= threshold) | (method is Method.GUESSING)
        if not np.isnan(confidence).all():
            judgements[method] = Judgement(confidence, accepted, score)
    return judgements


def _confidences(
    baselines: Baselines | None, labelled: Labelled, votes: Votes | None
) -> Iterator[tuple[Method, Doubles, Doubles]]:
    if baselines:
        guess = np.full(len(labelled.words), baselines.correct_share)
        yield Method.GUESSING, guess, guess
    raw = _recogniser_scores(labelled)
    yield Method.RECOGNISER_RAW, raw, raw.clip(0, 1)
    if not baselines:
        return
    if baselines.recogniser:
        yield Method.RECOGNISER_CALIBRATED, raw, baselines.recogniser.read(raw)
    if baselines.regression:
        regressed = regress(baselines.regression, labelled.words)
        yield Method.KALDI_STYLE, regressed, regressed
    if baselines.nbest:
        shares = _nbest_shares(labelled)
        yield Method.NBEST_COUNT, shares, baselines.nbest.read(shares)
    if votes and baselines.votes_anywhere and baselines.votes_in_place:
        yield Method.META_ANYWHERE, votes.anywhere, baselines.votes_anywhere.read(votes.anywhere)
        yield Method.META_IN_PLACE, votes.in_place, baselines.votes_in_place.read(votes.in_place)


def _recogniser_scores(labelled: Labelled) -> Doubles:
    return np.array([word.confidence for word in labelled.words], np.float64)


def _nbest_shares(labelled: Labelled) -> Doubles:
    listed = ((at, each) for at, each in enumerate(labelled.records) if each.nbest and each.words)
    return labelled.flatten({at: count_shares(record).astype(np.float64) for at, record in listed})


def _fit_curve(scores: Doubles, correct: Bools) -> Curve | None:
    from sklearn.isotonic import IsotonicRegression

    known = ~np.isnan(scores)
    if not known.any():
        return None
    fit = IsotonicRegression(y_min=_PROBABILITY_FLOOR, y_max=1 - _PROBABILITY_FLOOR)
    fit.fit(scores[known], correct[known])
    return Curve(fit.X_thresholds_, fit.y_thresholds_)
