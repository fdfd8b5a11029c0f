import math
import random

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from misheard.models.alignment import Outcome, align
from misheard.offline.evaluation.measures import Tally, measure, measure_tally, tally
from tests.sclite import sclite_nce

pytestmark = pytest.mark.filterwarnings("error")


def test_a_worked_example():
    found = measure([0.95, 0.85, 0.65, 0.25], [True, False, True, False])
    bits = -math.log2(0.95 * 0.15 * 0.65 * 0.75)
    assert found.nce == pytest.approx(1 - bits / 4)
    assert found.roc_auc == 0.75
    assert found.average_precision == pytest.approx((1 + 2 / 3) / 2)
    assert found.equal_error_rate == 0.5
    assert found.calibration_error == pytest.approx((0.05 + 0.85 + 0.35 + 0.25) / 4)
    assert found.tagging_error == 0.25


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_ranking_measures_equal_scikit_learns_with_ties(decimals):
    rng = np.random.default_rng(decimals)
    confidence = rng.random(2000).round(decimals)
    correct = rng.random(2000) < 0.2 + 0.7 * confidence
    found = measure(confidence, correct)
    assert found.roc_auc == pytest.approx(roc_auc_score(correct, confidence))
    assert found.average_precision == pytest.approx(average_precision_score(~correct, -confidence))


def test_nce_equals_sclites_with_confidences_of_0_and_1(tmp_path):
    rng = random.Random(0)
    references, hypotheses = ([rng.choices("abc", k=12) for _ in range(60)] for _ in range(2))
    confidences = [[rng.choice([0, 1, *[rng.random()] * 20]) for _ in h] for h in hypotheses]
    correct = align(references, hypotheses).token_outcome == Outcome.CORRECT
    expected = sclite_nce(tmp_path, references, hypotheses, confidences)
    assert measure(np.ravel(confidences), correct).nce == pytest.approx(expected, abs=0.002)


def test_equal_error_rate_of_perfect_and_useless_confidences():
    assert measure([0.1, 0.9], [False, True]).equal_error_rate == 0
    assert measure([0.7, 0.7, 0.7], [False, True, True]).equal_error_rate == 0.5


def test_with_no_wrong_word_only_calibration_and_tagging_are_defined():
    found = measure([0.9, 0.4], [True, True])
    assert np.isnan(found[:4]).all()
    assert found[4:] == pytest.approx((0.35, 0.5))


def test_with_no_words_nothing_is_defined():
    assert np.isnan(measure([], [])).all()


def test_stacked_tallies_are_measured_one_by_one():
    levels = [0.2, 0.2, 0.6, 0.9, 0.9]
    labels = [[0, 1, 0, 1, 1], [0, 0, 1, 1, 0]]
    _, right, wrong = zip(*(tally(levels, correct) for correct in labels), strict=True)
    stacked = measure_tally(Tally(np.unique(levels), np.array(right), np.array(wrong)), 0.5)
    np.testing.assert_allclose(stacked, [measure(levels, correct) for correct in labels])
