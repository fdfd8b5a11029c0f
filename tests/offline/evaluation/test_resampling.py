import numpy as np
import pytest

from misheard.offline.evaluation.measures import measure
from misheard.offline.evaluation.resampling import figure, resample_speakers


def test_draws_equal_measuring_each_resample_in_full():
    rng = np.random.default_rng(0)
    speaker = rng.integers(12, size=6000).astype(np.int32)
    confidence = rng.beta(3, 1, len(speaker))
    correct = rng.random(len(speaker)) < confidence ** (0.5 + speaker / 10)
    resampler = resample_speakers([f"s{number}" for number in range(12)])
    draws = resampler.measures(confidence, correct, speaker)
    assert tuple(draws[0]) == measure(confidence, correct)
    for row in range(1, 20):
        times = resampler.times_drawn[row, resampler.utterance_group[speaker]].astype(int)
        slow = measure(confidence.repeat(times), correct.repeat(times))
        np.testing.assert_allclose(draws[row], slow, atol=0.004)


@pytest.mark.parametrize("speakers", [100, 5000])
def test_width_follows_speakers_however_many_words_each_has(speakers):
    values = np.random.default_rng(1).normal(size=speakers).repeat(10)
    resampler = resample_speakers([str(index // 10) for index in range(len(values))])
    mean = figure(resampler.totals(values) / resampler.totals(np.ones(len(values))))
    assert mean.value == pytest.approx(values.mean())
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * values.std() / speakers**0.5, rel=0.15)


def test_two_speakers_give_no_interval():
    total = figure(resample_speakers(["a", "b"]).totals([1, 2]))
    assert total.value == 3
    assert np.isnan([total.low, total.high]).all()
