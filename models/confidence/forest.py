"""Boosted trees, evaluated without branches."""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Doubles, Floats, Ints, kernel

DEPTH = 5
MISSING = -1e30
"""Stands for NaN, in training too, so that a split needs no rule for missing values."""
_BLOCK_ROWS = 128


class Forest(NamedTuple):
    """Complete trees of `DEPTH`, a row each. Node 1 is the root, and node n has children 2n and
    2n + 1; the second is taken when the feature exceeds the threshold. Nodes from 2 ** DEPTH on
    are the leaves, with their values in `leaf`.
    """

    feature: Ints
    threshold: Floats
    leaf: Floats


def forest_scores(forest: Forest, features: Floats) -> Doubles:
    """The sum of the trees for each column of `features`, which is (feature, row)."""
    if forest.feature.max(initial=0) >= len(features):
        raise ValueError(f"the trees need more than {len(features)} features")
    return _sum_trees(forest, np.ascontiguousarray(features, np.float32))


@kernel
def _sum_trees(forest: Forest, features: Floats) -> Doubles:
    """Rows go through a tree a block at a time, since their paths do not wait for each other."""
    scores = np.zeros(features.shape[1])
    block = np.empty((_BLOCK_ROWS, len(features)), np.float32)
    for first in range(0, len(scores), _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, len(scores) - first)
        for feature in range(len(features)):
            for row in range(rows):
                value = features[feature, first + row]
                block[row, feature] = MISSING if np.isnan(value) else value
        sums = scores[first:]
        for tree in range(len(forest.leaf)):
            for row in range(rows):
                node = np.uint64(1)  # unsigned indices spare numba's test for negative ones
                for _ in range(DEPTH):
                    value = block[row, np.uint64(np.uint32(forest.feature[tree, node]))]
                    node = node + node + np.uint64(value > forest.threshold[tree, node])
                sums[row] += forest.leaf[tree, node - np.uint64(1 << DEPTH)]
    return scores
