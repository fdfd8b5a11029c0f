"""A small residual network in which each row sees its neighbours and its whole utterance."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Floats, kernel

WIDTH = 32
REACHES = (1, 1, 2)  # how many rows away each mixing layer looks
_MOST_DEVIATIONS = 5


class Head(IntEnum):
    """The outputs: three log odds and a log mean."""

    WRONG = 0
    INSERTED_IF_WRONG = 1
    ANY_DELETED_BEFORE = 2
    DELETED_BEFORE = 3


class Network(NamedTuple):
    """Each weight matrix has its bias as the last row. `mixing` has one for each of `REACHES`."""

    mean: Floats
    deviation: Floats
    entry: Floats
    mixing: Floats
    exit: Floats


Layer = Callable[[Floats, Floats], Floats]


def network_outputs(network: Network, features: Floats, row_start: np.ndarray) -> Floats:
    """(row, head) from (feature, row). An utterance's outputs do not depend on the batch."""
    inputs = standardise(network, features)
    return run_layers(network, inputs, row_start, _affine, lambda sums: np.maximum(sums, 0))


def standardise(network: Network, features: Floats) -> Floats:
    """(row, feature) in standard deviations. An unknown value becomes the mean."""
    return _standardise(features, network.mean, network.deviation)


def run_layers(
    network: Network,
    inputs: Floats,
    row_start: np.ndarray,
    affine: Layer,
    activate: Callable[[Floats], Floats],
) -> Floats:
    """The architecture. Training passes steps that also remember what they saw."""
    hidden = activate(affine(inputs, network.entry))
    for weights, reach in zip(network.mixing, REACHES, strict=True):
        hidden = hidden + activate(affine(gather_context(hidden, row_start, reach), weights))
    return affine(hidden, network.exit)


@kernel
def gather_context(hidden: Floats, row_start: np.ndarray, reach: int) -> Floats:
    """Side by side: each row, the rows `reach` before and after it, and its utterance's mean."""
    context = np.zeros((len(hidden), 4 * WIDTH), np.float32)
    mean = np.empty(WIDTH, np.float32)
    for utterance in range(len(row_start) - 1):
        first, last = row_start[utterance], row_start[utterance + 1]
        share = np.float32(1 / (last - first))
        mean[:] = 0
        for row in range(first, last):
            for unit in range(WIDTH):
                mean[unit] += share * hidden[row, unit]
        for row in range(first, last):
            for unit in range(WIDTH):
                context[row, unit], context[row, 3 * WIDTH + unit] = hidden[row, unit], mean[unit]
        for row in range(first + reach, last):
            for unit in range(WIDTH):
                context[row, WIDTH + unit] = hidden[row - reach, unit]
                context[row - reach, 2 * WIDTH + unit] = hidden[row, unit]
    return context


@kernel
def _standardise(features: Floats, mean: Floats, deviation: Floats) -> Floats:
    inputs = np.empty((features.shape[1], len(features)), np.float32)
    for feature in range(len(features)):
        for row in range(len(inputs)):
            value = (features[feature, row] - mean[feature]) / deviation[feature]
            value = 0 if np.isnan(value) else value
            inputs[row, feature] = min(max(value, -_MOST_DEVIATIONS), _MOST_DEVIATIONS)
    return inputs


@kernel
def _affine(inputs: Floats, weights: Floats) -> Floats:
    """Sums in a fixed order. BLAS would round a row differently in batches of different sizes."""
    size, width = len(weights) - 1, weights.shape[1]
    outputs = np.empty((len(inputs), width), np.float32)
    for row in range(len(inputs)):
        x, sums = inputs[row], outputs[row]
        for unit in range(width):
            sums[unit] = weights[size, unit]
        for i in range(0, size - 3, 4):
            a, b, c, d = x[i], x[i + 1], x[i + 2], x[i + 3]
            for unit in range(width):
                sums[unit] += (a * weights[i, unit] + b * weights[i + 1, unit]) + (
                    c * weights[i + 2, unit] + d * weights[i + 3, unit]
                )
        for i in range(size - size % 4, size):
            for unit in range(width):
                sums[unit] += x[i] * weights[i, unit]
    return outputs
