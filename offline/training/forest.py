"""Boosting trees with LightGBM, and laying them out for the kernel."""

from typing import Any

import lightgbm
import numpy as np

from misheard.models.arrays import Bools, Floats
from misheard.models.confidence.forest import DEPTH, MISSING, Forest

MOST_TREES = 200
_LEAVES = 1 << DEPTH
_MANY_ROWS = 20_000  # from here, longer steps cost little, and spare the daemon half its trees


def fit_forest(features: Floats, wrong: Bools, trees: int = MOST_TREES) -> Forest:
    """Trees for the log odds that a token is wrong. `features` is (feature, row)."""
    rows = len(wrong)
    settings = {
        "objective": "binary",
        "learning_rate": 0.06 if rows < _MANY_ROWS else 0.12,
        "max_depth": DEPTH,
        "num_leaves": int(np.clip(rows**0.5 / 10, 4, _LEAVES)),
        "min_data_in_leaf": int(np.clip(rows**0.5 / 4, 5, 100)),
        "feature_fraction": 0.3,
        "lambda_l2": 20.0,
        "max_bin": 63,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    data = lightgbm.Dataset(np.nan_to_num(features, nan=MISSING).T, wrong)
    return lay_out(lightgbm.train(settings, data, trees))


def lay_out(booster: lightgbm.Booster) -> Forest:
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    shape = len(roots), _LEAVES
    forest = Forest(np.zeros(shape, np.int32), *np.zeros((2, *shape), np.float32))
    for tree, root in enumerate(roots):
        _fill(forest, tree, 1, root)
    return forest


def first_trees(forest: Forest, trees: int) -> Forest:
    return Forest(forest.feature[:trees], forest.threshold[:trees], forest.leaf[:trees])


def _fill(forest: Forest, tree: int, node: int, branch: dict[str, Any]) -> None:
    """A leaf that LightGBM put higher up is copied to all the leaves beneath it."""
    if node >= _LEAVES:
        forest.leaf[tree, node - _LEAVES] = branch["leaf_value"]
        return
    if "threshold" in branch:
        exact = np.clip(branch["threshold"], MISSING, -MISSING)
        rounded = np.float32(exact)
        # Rounding up could pass a float32 value that LightGBM sends to the right.
        below = np.nextafter(rounded, np.float32(-np.inf))
        forest.threshold[tree, node] = below if rounded > exact else rounded
        forest.feature[tree, node] = branch["split_feature"]
    _fill(forest, tree, 2 * node, branch.get("left_child", branch))
    _fill(forest, tree, 2 * node + 1, branch.get("right_child", branch))
