"""Fitting a combiner, and calibrating it on predictions for speakers that it has not seen."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from scipy.optimize import minimize

from misheard.models.arrays import Bools, Doubles
from misheard.models.confidence.combiner import (
    Calibration,
    Combiner,
    calibrate,
    error_chances,
    raw_deletions,
    raw_scores,
    utterance_summary,
)
from misheard.models.confidence.forest import Forest, forest_scores
from misheard.models.confidence.network import Head, Network
from misheard.models.confidence.predictions import Acceptance, Predictions, sigmoid
from misheard.offline.training.examples import Examples
from misheard.offline.training.forest import MOST_TREES, first_trees, fit_forest
from misheard.offline.training.network import fit_network

ROUNDS = 3
FITS = ROUNDS + 1
_TREE_COUNTS = [eighths * MOST_TREES // 8 for eighths in range(1, 9)]
_PRIOR_WEIGHT = 5.0  # keeps the calibration of a small corpus near "as it came"
_ACCEPTANCE_POINTS = 1000


def fit_combiner(
    examples: Examples, workers: Executor, advance: Callable[[int], None]
) -> tuple[Combiner, Predictions]:
    """The combiner, trained on all examples; and their cross-validated predictions."""
    held_out = [examples.fold % ROUNDS == round_ for round_ in range(ROUNDS)]

    def fit(chosen: Bools) -> tuple[Forest, Network]:
        some = examples.select(chosen)
        tokens = some.labels.is_token
        forest = fit_forest(some.features.compress(tokens, axis=1), some.labels.wrong[tokens])
        fitted = forest, fit_network(some)
        advance(1)
        return fitted

    everything = np.ones(len(examples.lengths), np.bool_)
    (forest, network), *trials = workers.map(fit, [everything, *(~out for out in held_out)])
    tests = [examples.select(out) for out in held_out]
    trees = _best_tree_count([trial[0] for trial in trials], tests)
    scores = np.empty((len(Head) + 1, len(examples.labels.wrong)))
    for (trial_forest, trial_network), test, out in zip(trials, tests, held_out, strict=True):
        scores[:, out.repeat(examples.lengths)] = raw_scores(
            first_trees(trial_forest, trees), trial_network, test.features, test.row_start
        )
    calibration = _fit_calibration(scores, examples)
    combiner = Combiner(first_trees(forest, trees), network, calibration)
    return combiner, calibrate(calibration, scores, examples.row_start)


def fit_acceptance(confidence: Doubles, flawless: Bools) -> Acceptance:
    """The share of wrong utterances above each of a spread of thresholds."""
    order = np.argsort(confidence)
    rising, wrong_from = confidence[order], np.cumsum(~flawless[order][::-1])[::-1]
    thresholds = np.unique(rising[:: 1 + len(rising) // _ACCEPTANCE_POINTS])
    first = rising.searchsorted(thresholds)
    shares = wrong_from[first] / (len(rising) - first)
    return Acceptance(thresholds.astype(np.float32), shares.astype(np.float32))


def fit_logistic(
    inputs: Doubles, outcomes: Bools, prior: list[float], least: float | None = None
) -> Doubles:
    """Weights for (input, case), intercept last, pulled toward `prior` and at `least` that."""
    design = np.vstack([inputs, np.ones(len(outcomes))])

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        log_odds, change = weights @ design, weights - prior
        value = np.sum(np.logaddexp(0, log_odds) - outcomes * log_odds)
        slope = design @ (sigmoid(log_odds) - outcomes)
        return value + _PRIOR_WEIGHT * (change @ change) / 2, slope + _PRIOR_WEIGHT * change

    bounds = [(least, None)] * len(inputs) + [(None, None)]
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds).x)


def _best_tree_count(forests: list[Forest], tests: list[Examples]) -> int:
    losses = np.zeros(len(_TREE_COUNTS))
    for forest, test in zip(forests, tests, strict=True):
        for index, trees in enumerate(_TREE_COUNTS):
            log_odds = forest_scores(first_trees(forest, trees), test.features)
            loss = np.logaddexp(0, log_odds) - test.labels.wrong * log_odds
            losses[index] += loss[test.labels.is_token].sum()
    # Trees that gain next to nothing would still cost time in the daemon.
    return _TREE_COUNTS[int(np.argmax(losses <= 1.001 * losses.min()))]


def _fit_calibration(scores: Doubles, examples: Examples) -> Calibration:
    is_token, wrong, inserted, deleted = examples.labels
    calibration = Calibration(
        wrong=fit_logistic(
            scores[[-1, Head.WRONG]][:, is_token], wrong[is_token], [0.5, 0.5, 0], 0
        ),
        inserted=fit_logistic(scores[[Head.INSERTED_IF_WRONG]][:, wrong], inserted[wrong], [1, 0]),
        any_deleted=fit_logistic(scores[[Head.ANY_DELETED_BEFORE]], deleted > 0, [1, 0]),
        deletion_scale=float((deleted.sum() + 1) / (raw_deletions(scores).sum() + 1)),
        flawless=np.zeros(3),
    )
    chances = error_chances(calibration, scores, examples.row_start)
    summary = utterance_summary(*chances, examples.row_start)
    return calibration._replace(flawless=fit_logistic(summary, examples.flawless, [0.7, 0.3, 0], 0))
