from itertools import pairwise

import numpy as np
import pytest

from misheard.models.confidence.network import REACHES, WIDTH, Head, Network, network_outputs
from misheard.offline.training.network import gradients

FEATURES = 7
ROW_START = np.array([0, 1, 3, 9])
ROWS = ROW_START[-1]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def network(random):
    shapes = (FEATURES + 1, WIDTH), (len(REACHES), 4 * WIDTH + 1, WIDTH), (WIDTH + 1, len(Head))
    weights = [0.1 * random.standard_normal(shape, np.float32) for shape in shapes]
    return Network(np.zeros(FEATURES, np.float32), np.ones(FEATURES, np.float32), *weights)


def plain_outputs(network, inputs):
    """One utterance at a time, in double precision."""

    def layer(values, weights):
        return values @ weights[:-1].astype(float) + weights[-1]

    outputs = []
    for first, last in pairwise(ROW_START):
        hidden = np.maximum(layer(inputs[first:last], network.entry), 0)
        for weights, reach in zip(network.mixing, REACHES, strict=True):
            padded = np.pad(hidden, [(reach, reach), (0, 0)])
            mean = np.broadcast_to(hidden.mean(axis=0), hidden.shape)
            context = np.hstack([hidden, padded[: len(hidden)], padded[2 * reach :], mean])
            hidden = hidden + np.maximum(layer(context, weights), 0)
        outputs.append(layer(hidden, network.exit))
    return np.vstack(outputs)


def test_the_kernels_give_the_plain_networks_outputs(network, random):
    features = random.standard_normal((FEATURES, ROWS), np.float32)
    features[1, 2], features[3, 4] = np.nan, 1e9
    expected = plain_outputs(network, np.nan_to_num(features.T).clip(-5, 5))
    np.testing.assert_allclose(network_outputs(network, features, ROW_START), expected, atol=1e-5)


def test_gradients_equal_finite_differences(network, random):
    inputs = random.standard_normal((ROWS, FEATURES), np.float32)
    targets = random.integers(2, size=(ROWS, len(Head))).astype(np.float32)
    counted = random.random(targets.shape, np.float32)

    def loss(trial):
        outputs = plain_outputs(trial, inputs)
        is_count = np.arange(len(Head)) == Head.DELETED_BEFORE
        partition = np.where(is_count, np.exp(outputs), np.logaddexp(0, outputs))
        return np.sum(counted * (partition - targets * outputs)) / ROWS

    slopes = gradients(network, inputs, ROW_START, targets, counted)
    for name, slope in zip(("entry", "mixing", "exit"), slopes, strict=True):
        step = 1e-7 * random.standard_normal(slope.shape)
        moved = network._replace(**{name: getattr(network, name) + step})
        assert loss(moved) - loss(network) == pytest.approx(np.sum(slope * step), rel=1e-3)
