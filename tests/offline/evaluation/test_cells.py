import numpy as np
import pytest

from misheard.offline.evaluation.cells import CellCounts, agreements, z_scores


def counts(tokens, rates):
    return CellCounts(np.array(tokens, float), np.multiply(tokens, rates))


def test_the_papers_one_significant_cell():
    assert z_scores(counts([870], 0.931), counts([870], 0.955)) == pytest.approx(2.16, abs=0.005)


def test_perfect_cells_agree_and_empty_ones_say_nothing():
    z = z_scores(counts([10, 0, 10], 1), counts([5, 5, 0], 1))
    np.testing.assert_equal(z, [0, np.nan, np.nan])


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0.9, 1), (-0.3, 0, 0.05)])
def test_agreement_at_each_size_that_fits(shift, low, high):
    rng = np.random.default_rng(0)
    rates = np.linspace(0.5, 0.95, 36)
    cell = rng.integers(36, size=23_000)
    correct = rng.random(len(cell)) < rates[cell] + shift
    rows = list(agreements(counts([1000] * 36, rates), cell, correct, np.arange(len(cell)) // 20))
    assert [(row.sets, row.words) for row in rows] == [
        (1, 23_000),
        (1, 20_000),
        (2, 10_000),
        (4, 5000),
    ]
    assert all(low <= row.mean <= high for row in rows)
