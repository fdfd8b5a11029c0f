"""Training the network: back-propagation and AdamW, with noise and dropout against overfitting."""

import numpy as np

from misheard.models.arrays import Floats, kernel
from misheard.models.confidence.network import (
    REACHES,
    WIDTH,
    Head,
    Network,
    run_layers,
    standardise,
)
from misheard.models.confidence.predictions import sigmoid
from misheard.offline.training.examples import Examples, Labels

_EPOCHS = 18
_MOST_STEPS = 5000
_LEARNING_RATE = 4e-3
_DROPOUT = 0.1
_INPUT_NOISE = 0.2
_HEAD_WEIGHTS = np.array([1.0, 0.5, 0.5, 0.1], np.float32)
_MOST_DELETION_GRADIENT = 30


def fit_network(examples: Examples, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    rows = examples.features.shape[1]
    targets, counted = head_targets(examples.labels)
    network = _initial_network(examples.features, targets, counted, random)
    inputs = standardise(network, examples.features)
    batch_rows = np.clip(2 * rows**0.5, 64, 1024)
    batches = int(np.clip(rows // batch_rows, 1, len(examples.lengths)))
    epochs = min(_EPOCHS, -(-_MOST_STEPS // batches))
    # Less data needs a stronger pull toward zero.
    optimiser = _AdamW(network, epochs * batches, decay=min(100 / rows**0.5, 3.0))
    noise = _INPUT_NOISE * random.standard_normal(1 << 20, np.float32)
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(len(examples.lengths)), batches):
            lengths = examples.lengths[batch]
            row_start = np.concatenate([[0], lengths.cumsum()])
            offsets = (examples.row_start[batch] - row_start[:-1]).repeat(lengths)
            chosen = offsets + np.arange(row_start[-1])
            noisy = inputs[chosen]
            noisy += _draw(noise, noisy.shape, random)
            optimiser.step(
                gradients(network, noisy, row_start, targets[chosen], counted[chosen], random)
            )
    return network


def head_targets(labels: Labels) -> tuple[Floats, Floats]:
    """Each row's target for each head, and the weight of its loss."""
    deleted, every_row = labels.deleted_before, np.ones(len(labels.wrong))
    targets = np.array([labels.wrong, labels.inserted, deleted > 0, deleted], np.float32)
    counted = np.array([labels.is_token, labels.wrong, every_row, every_row], np.float32)
    return targets.T.copy(), counted.T * _HEAD_WEIGHTS


def gradients(
    network: Network,
    inputs: Floats,
    row_start: np.ndarray,
    targets: Floats,
    counted: Floats,
    random: np.random.Generator | None = None,
) -> list[Floats]:
    """Of the mean log loss (Poisson for deletions), for `entry`, `mixing` and `exit`."""
    seen: list[Floats] = []
    gates: list[Floats] = []

    def affine(values: Floats, weights: Floats) -> Floats:
        seen.append(values)
        return np.asarray(values @ weights[:-1] + weights[-1])

    def activate(sums: Floats) -> Floats:
        gate = (sums > 0).astype(np.float32)
        if random is not None:
            gate *= (random.random(sums.shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        gates.append(gate)
        return sums * gate

    def weight_gradient(error: Floats) -> Floats:
        return np.vstack([seen.pop().T @ error, error.sum(axis=0)])

    outputs = run_layers(network, inputs, row_start, affine, activate)
    expected = sigmoid(outputs).astype(np.float32)
    expected[:, Head.DELETED_BEFORE] = np.exp(np.minimum(outputs[:, Head.DELETED_BEFORE], 8))
    error = np.clip(expected - targets, -_MOST_DELETION_GRADIENT, _MOST_DELETION_GRADIENT)
    error *= counted / np.float32(len(inputs))
    exit_gradient, hidden_error = weight_gradient(error), error @ network.exit[:-1].T
    mixing_gradient = np.empty_like(network.mixing)
    for layer in reversed(range(len(REACHES))):
        error = hidden_error * gates.pop()
        mixing_gradient[layer] = weight_gradient(error)
        context_error = error @ network.mixing[layer, :-1].T
        _scatter_context(context_error, row_start, REACHES[layer], hidden_error)
    return [weight_gradient(hidden_error * gates.pop()), mixing_gradient, exit_gradient]


class _AdamW:
    """Updates the network in place, with a short warm-up and then a falling rate."""

    def __init__(self, network: Network, steps: int, decay: float) -> None:
        self._weights = [network.entry, network.mixing, network.exit]
        self._moments = [np.zeros((2, *weights.shape), np.float32) for weights in self._weights]
        self._steps, self._decay, self._done = steps, decay, 0

    def step(self, slopes: list[Floats]) -> None:
        self._done += 1
        rate = _LEARNING_RATE * min(self._done / 30, 1) * (1 - 0.98 * self._done / self._steps)
        for weights, (mean, square), slope in zip(
            self._weights, self._moments, slopes, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            weights[..., :-1, :] *= 1 - rate * self._decay
            weights -= rate * mean / (np.sqrt(square / (1 - 0.99**self._done)) + 1e-6)


def _initial_network(
    features: Floats, targets: Floats, counted: Floats, random: np.random.Generator
) -> Network:
    def layer(inputs: int, outputs: int, gain: float) -> Floats:
        weights = random.standard_normal((inputs + 1, outputs), np.float32) * (gain / inputs**0.5)
        weights[-1] = 0
        return np.asarray(weights)

    known = np.ma.masked_invalid(features, copy=False)
    mean, deviation = known.mean(axis=1).filled(0), known.std(axis=1).filled(0)
    deviation[deviation < 1e-4] = np.inf  # what never varied in training must not count later
    exit_layer = layer(WIDTH, len(Head), 0.1)
    rates = ((targets * counted).sum(axis=0) + 0.1) / (counted.sum(axis=0) + 0.2)
    exit_layer[-1] = np.log(rates)
    exit_layer[-1, : Head.DELETED_BEFORE] -= np.log1p(-rates[: Head.DELETED_BEFORE])
    return Network(
        mean.astype(np.float32),
        deviation.astype(np.float32),
        layer(len(features), WIDTH, 1.0),
        np.array([layer(4 * WIDTH, WIDTH, 0.5) for _ in REACHES]),
        exit_layer,
    )


def _draw(pool: Floats, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """A stretch of ready-made noise: drawing it afresh would take longer than the step itself."""
    size = int(np.prod(shape))
    start = random.integers(max(len(pool) - size, 1))
    return np.resize(pool[start : start + size], shape)


@kernel
def _scatter_context(error: Floats, row_start: np.ndarray, reach: int, hidden: Floats) -> None:
    """Add the transpose of `gather_context`, applied to `error`, to `hidden`."""
    mean = np.empty(WIDTH, np.float32)
    for utterance in range(len(row_start) - 1):
        first, last = row_start[utterance], row_start[utterance + 1]
        share = np.float32(1 / (last - first))
        mean[:] = 0
        for row in range(first, last):
            for unit in range(WIDTH):
                mean[unit] += share * error[row, 3 * WIDTH + unit]
        for row in range(first, last):
            for unit in range(WIDTH):
                hidden[row, unit] += error[row, unit] + mean[unit]
        for row in range(first + reach, last):
            for unit in range(WIDTH):
                hidden[row - reach, unit] += error[row, WIDTH + unit]
                hidden[row, unit] += error[row - reach, 2 * WIDTH + unit]
