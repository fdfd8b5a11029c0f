"""The combiner: from features to calibrated probabilities, by boosted trees and a network."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles, Floats
from misheard.models.confidence.forest import Forest, forest_scores
from misheard.models.confidence.network import Head, Network, network_outputs
from misheard.models.confidence.predictions import Predictions, sigmoid

_MOST_LOG_DELETIONS = 5.0


class Calibration(NamedTuple):
    """Logistic weights, with the intercept last, fitted to predictions made out of fold."""

    wrong: Doubles
    """Of the trees' and the network's log odds."""
    inserted: Doubles
    any_deleted: Doubles
    deletion_scale: float
    flawless: Doubles
    """Of `utterance_summary`."""


@dataclass(frozen=True)
class Combiner:
    """The trees and the network err differently, so their blend beats either."""

    forest: Forest
    network: Network
    calibration: Calibration

    def predict(self, features: Floats, row_start: np.ndarray) -> Predictions:
        scores = raw_scores(self.forest, self.network, features, row_start)
        return calibrate(self.calibration, scores, row_start)


def raw_scores(
    forest: Forest, network: Network, features: Floats, row_start: np.ndarray
) -> Doubles:
    """A row for each of the network's heads, and a last one for the trees."""
    heads = network_outputs(network, features, row_start).T
    return np.vstack([heads, forest_scores(forest, features)])


def calibrate(calibration: Calibration, scores: Doubles, row_start: np.ndarray) -> Predictions:
    wrong, any_deleted = error_chances(calibration, scores, row_start)
    inserted = wrong * logistic(calibration.inserted, scores[[Head.INSERTED_IF_WRONG]])
    deleted = calibration.deletion_scale * raw_deletions(scores)
    flawless = logistic(calibration.flawless, utterance_summary(wrong, any_deleted, row_start))
    return Predictions(wrong, inserted, deleted, flawless)


def error_chances(
    calibration: Calibration, scores: Doubles, row_start: np.ndarray
) -> tuple[Doubles, Doubles]:
    """For each row, the chance that it is wrong, and that something was deleted before it."""
    wrong = logistic(calibration.wrong, scores[[-1, Head.WRONG]])
    wrong[row_start[1:] - 1] = 0
    return wrong, logistic(calibration.any_deleted, scores[[Head.ANY_DELETED_BEFORE]])


def raw_deletions(scores: Doubles) -> Doubles:
    return np.asarray(np.exp(np.minimum(scores[Head.DELETED_BEFORE], _MOST_LOG_DELETIONS)))


def utterance_summary(wrong: Doubles, any_deleted: Doubles, row_start: np.ndarray) -> Doubles:
    """The log odds of no error if errors were independent, and of the likeliest error's absence.

    Errors come in runs, so the truth lies between the two.
    """
    log_right = np.log1p(-wrong), np.log1p(-any_deleted)
    independent = np.add.reduceat(log_right[0] + log_right[1], row_start[:-1])
    weakest = np.minimum.reduceat(np.minimum(*log_right), row_start[:-1])
    log_chances = np.clip([independent, weakest], -30, -1e-9)
    return np.asarray(log_chances - np.log(-np.expm1(log_chances)))


def logistic(weights: Doubles, inputs: Doubles) -> Doubles:
    """Summed row by row, so that a result does not depend on the size of the batch."""
    return sigmoid(sum((w * row for w, row in zip(weights, inputs, strict=False)), weights[-1]))
