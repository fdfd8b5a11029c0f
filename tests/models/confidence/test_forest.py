import lightgbm
import numpy as np
import pytest

from misheard.models.confidence.forest import DEPTH, MISSING, forest_scores
from misheard.offline.training.forest import lay_out


@pytest.fixture(scope="module")
def trained():
    random = np.random.default_rng(0)
    features = random.normal(size=(6, 1000)).round(1).astype(np.float32)
    wrong = features[0] * features[1] + features[2] + random.normal(size=1000) > 0
    features[2, ::3] = np.nan
    settings = {"objective": "binary", "max_depth": DEPTH, "num_leaves": 12, "verbose": -1}
    data = lightgbm.Dataset(np.nan_to_num(features, nan=MISSING).T, wrong)
    return lightgbm.train(settings | {"num_threads": 1}, data, 40), features


def test_the_kernel_gives_lightgbms_own_scores(trained):
    booster, features = trained
    expected = booster.predict(np.nan_to_num(features, nan=MISSING).T, raw_score=True)
    np.testing.assert_allclose(forest_scores(lay_out(booster), features), expected, atol=1e-5)


def test_too_few_features_are_refused(trained):
    booster, features = trained
    with pytest.raises(ValueError, match="more than 2 features"):
        forest_scores(lay_out(booster), features[:2])
