import numpy as np
import pytest
from msgspec import json
from scipy import stats

from misheard.daemon.accuracy.corrected import corrected_wcr
from misheard.daemon.accuracy.counts import ReferenceCounts, Transcribed
from misheard.daemon.accuracy.ledger import Ledger
from misheard.daemon.accuracy.report import Report
from misheard.daemon.accuracy.speakers import measure_spread, t_quantile
from tests.accounts import counts, report, result, transcribe


def audited(reference, speakers=50, utterances=200, audit=True):
    ledger = Ledger()
    for number in range(utterances):
        ledger.add_result("ivr", result(audit=audit))
        transcribe(ledger, number, reference, number % speakers, audit)
    return ledger


@pytest.mark.parametrize(
    ("predicted", "observed", "diagnosis"),
    [
        (8.0, 8, "ok"),
        (8.0, 10, "ok"),
        (7.0, 7, "harder_language"),
        (8.0, 7, "acoustic_mismatch"),
        (7.0, 5, "both"),
    ],
)
def test_diagnosis_and_its_losses(predicted, observed, diagnosis):
    found = report(audited(counts(observed, predicted)))
    assert found.diagnosis == diagnosis
    assert found.loss.language == pytest.approx(0.8 - predicted / 10)
    assert found.loss.acoustic == pytest.approx((predicted - observed) / 10)


@pytest.mark.parametrize("speakers", [1, 2, 50])
def test_a_report_survives_encoding(speakers):
    ledger = Ledger()
    for number in range(100):
        ledger.add_result("ivr", result(audit=True))
        transcribe(ledger, number, counts(7 + number % 2), number % speakers)
    found = report(ledger)
    assert 0 < found.corrected.low < found.corrected.high < 1
    assert json.decode(json.encode(found), type=Report) == found


def test_one_speaker_needs_a_larger_loss_to_be_a_mismatch():
    assert report(audited(counts(7), speakers=1)).diagnosis == "ok"
    assert report(audited(counts(5), speakers=1)).diagnosis == "acoustic_mismatch"


def test_too_few_words_or_no_bundle_give_no_diagnosis():
    assert report(audited(counts(1), utterances=20)).diagnosis == "insufficient_data"
    starter = report(audited(counts(1, predicted=None)), bundle=None)
    assert (starter.diagnosis, starter.loss) == ("insufficient_data", None)
    assert starter.corrected.mid == pytest.approx(0.1)


def test_unasked_references_feed_neither_diagnosis_nor_correction():
    found = report(audited(counts(1), audit=False))
    assert found.wcr["unasked"].observed == 0.1
    assert (found.diagnosis, found.corrected, found.loss) == ("insufficient_data", None, None)


def test_the_correction_covers_the_traffic_that_the_audit_was_drawn_from():
    ledger = Ledger(200)
    for number in range(1000):
        audit = number % 10 == 9
        confidence = 0.9 if audit else 0.3 if number < 800 else 0.7 if number < 900 else 0.5
        ledger.add_result("ivr", result((confidence,) * 10, audit=audit))
        if audit:
            transcribe(ledger, number, counts(8), number)
    estimate, bias = 0.1 * 0.9 + 0.9 * 0.6, 0.1
    assert report(ledger).corrected.mid == pytest.approx(estimate - bias)


def biased_audit(rng, speakers, spread):
    """The true WCR is 0.7. The estimate is 10 points too high, give or take for each speaker."""
    for speaker, bias in enumerate(rng.normal(0.1, spread, speakers)):
        for rate in rng.uniform(0.55, 0.85, 120 // speakers):
            correct = int(rng.binomial(20, np.clip(rate + 0.1 - bias, 0, 1)))
            yield Transcribed(speaker, ReferenceCounts(20, correct, None, 20 * (rate + 0.1), 20))


@pytest.mark.parametrize(("speakers", "width"), [(1, 0.3), (10, 0.1), (120, 0.05)])
def test_the_interval_holds_the_truth_though_speakers_differ(speakers, width):
    rng = np.random.default_rng(0)
    others = dict.fromkeys(range(1000, 1500), 20.0)  # the transcripts lag: these are still to come
    audits = (list(biased_audit(rng, speakers, 0.05)) for _ in range(300))
    intervals = [corrected_wcr(audit, 0.8, others) for audit in audits]
    assert np.mean([wcr.low <= 0.7 <= wcr.high for wcr in intervals]) >= 0.91
    assert np.mean([wcr.high - wcr.low for wcr in intervals]) < width


def test_the_interval_holds_the_truth_though_a_few_utterances_lose_much():
    rng = np.random.default_rng(0)
    lost = rng.geometric(1 / 30, 5000) * (rng.random(5000) < 0.02)
    correct = rng.binomial(20, 0.9, 5000)
    traffic = [
        Transcribed(speaker, ReferenceCounts(20 + int(gone), int(right), None, 18.0, 20.0))
        for speaker, (gone, right) in enumerate(zip(lost, correct, strict=True))
    ]
    truth, held, held_if_symmetric = correct.sum() / (20 + lost).sum(), [], []
    for _ in range(400):
        audit = [traffic[index] for index in rng.choice(5000, 250, replace=False)]
        wcr = corrected_wcr(audit, 0.9, {entry.speaker: 20.0 for entry in audit})
        held.append(wcr.low <= truth <= wcr.high)
        held_if_symmetric.append(abs(truth - wcr.mid) <= wcr.high - wcr.mid)
    assert np.mean(held) > 0.9 > np.mean(held_if_symmetric) + 0.03


def test_the_interval_widens_when_the_transcripts_skip_speakers():
    widths = []
    for transcribed in (range(20), range(2)):
        ledger = Ledger()
        for number in range(400):
            speaker = str(number % 20)
            ledger.add_result("ivr", result(audit=True), speaker)
            if number % 20 in transcribed:
                transcribe(ledger, number, counts(7 + number // 20 % 2), speaker)
        wcr = report(ledger).corrected
        assert wcr.mid == pytest.approx(0.75)
        widths.append(wcr.high - wcr.low)
    assert widths[0] == pytest.approx(2 * 1.96 * 0.05 / 400**0.5, rel=0.02)
    assert widths[1] > 2 * widths[0] * 10**0.5  # twice what a tenth of the words would explain


def test_spread_is_recovered_from_speakers_of_unequal_size():
    rng = np.random.default_rng(0)
    words = rng.integers(0, 200, 5000).astype(float)
    correct = rng.binomial(words.astype(int), rng.normal(0.5, 0.06, 5000)).astype(float)
    assert measure_spread(correct, words, 0.25, 0.0).variance ** 0.5 == pytest.approx(0.06, 0.05)


@pytest.mark.parametrize("freedom", [4, 10, 100])
@pytest.mark.parametrize("level", [0.95, 0.975, 0.99])
def test_t_quantile_is_near_scipys(level, freedom):
    assert t_quantile(level, freedom) == pytest.approx(stats.t.ppf(level, freedom), rel=0.02)
