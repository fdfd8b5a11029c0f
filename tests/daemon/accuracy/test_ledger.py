import random

import pytest

from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.models.result import Estimate
from tests.accounts import counts, report, result, save, transcribe


def test_figures_are_absent_without_data():
    ledger = Ledger()
    ledger.add_result("ivr", result(()))
    transcribe(ledger, 1, counts(0, 0.0, words=0))
    empty = report(ledger)
    assert (empty.wcr, empty.corrected, empty.loss) == ({}, None, None)
    assert empty.diagnosis == "insufficient_data"


@pytest.mark.parametrize("window", [10, 100, 5000])
def test_windows_cover_the_last_words(window):
    ledger = Ledger(window)
    for confidence, observed in ((0.9, 9), (0.5, 4)):
        for number in range(window // 10 + window // 500 + 1):
            ledger.add_result("ivr", result((confidence,) * 10))
            transcribe(ledger, (confidence, number), counts(observed))
    wcr = report(ledger).wcr
    assert wcr["all"].estimated == pytest.approx(0.5)
    assert window <= wcr["all"].words <= 1.04 * window
    assert (wcr["audit"].words, wcr["audit"].observed) == (window, 0.4)


def test_saved_size_is_bounded_whatever_comes():
    ledger = Ledger(100)
    for number in range(5000):
        ledger.add_result("ivr", result((0.5,) * (number % 2), audit=number % 3 == 0))
        transcribe(ledger, number, counts(0, 0.0, words=0))
    assert sum(len(row.data) for row in save(ledger)) < 12_000


def test_saved_size_is_bounded_when_many_speakers_say_next_to_nothing():
    ledger, silence = Ledger(100), Estimate(0.0, 0.0, 0.0, 0.001)
    for number in range(5000):
        ledger.add_result("ivr", result((), audit=True, estimated=silence), str(number))
    assert sum(len(row.data) for row in save(ledger)) < 12_000


def test_a_correction_replaces_its_reference_and_no_counter_falls():
    ledger = Ledger()
    transcribe(ledger, 1, counts(9))
    transcribe(ledger, 1, counts(4), previous=counts(9))
    assert report(ledger).wcr["audit"].observed == 0.4
    assert ledger.saved("ivr").audit.counters["observed"] == 9
    transcribe(ledger, 2, counts(8))
    save(ledger)
    assert ledger.saved("ivr").audit.counters["observed"] == 4 + 8
    assert ledger.saved("ivr").audit.counters["words"] == 20


def test_a_correction_does_not_bring_an_old_utterance_back_into_the_window():
    ledger = Ledger(10)
    transcribe(ledger, 1, counts(2))
    transcribe(ledger, 2, counts(8))
    transcribe(ledger, 1, counts(3), previous=counts(2))
    assert report(ledger).wcr["audit"].observed == 0.8
    assert ledger.saved("ivr").audit.counters["observed"] == 11


def test_predicted_is_absent_unless_it_covers_the_whole_window():
    ledger = Ledger(20)
    transcribe(ledger, 1, counts(predicted=None))
    transcribe(ledger, 2, counts())
    assert report(ledger).wcr["audit"].predicted is None
    transcribe(ledger, 3, counts())
    assert report(ledger).wcr["audit"].predicted == 0.8


def test_readers_see_only_what_is_saved():
    ledger = Ledger()
    ledger.add_result("ivr", result())
    rows = ledger.unsaved_rows()
    assert ledger.sources == []
    ledger.mark_saved(rows)
    assert ledger.saved("ivr").traffic.utterances == 1
    assert ledger.unsaved_rows() == []


def apply_batch(ledger, seed):
    rng = random.Random(seed)
    for number in range(rng.randrange(5)):
        audit = rng.random() < 0.5
        ledger.add_result("ivr", result([rng.random()] * rng.randrange(20), audit=audit))
        transcribe(ledger, (seed, number), counts(rng.randrange(11)), rng.randrange(5), audit)
        ledger.count("ivr", Event.REJECTED, "invalid")


def test_crashes_and_failed_commits_change_nothing():
    steady, shaken, stored, rng = Ledger(200), Ledger(200), {}, random.Random(0)
    for batch in range(200):
        apply_batch(steady, batch)
        if (fate := rng.random()) < 0.4:
            apply_batch(shaken, batch)
            shaken.unsaved_rows()
            if fate < 0.2:
                shaken = Ledger(200, stored.values())
            else:
                shaken.roll_back()
        apply_batch(shaken, batch)
        stored |= {row[:2]: row for row in save(shaken)}
    assert report(shaken) == report(steady)
    assert shaken.saved("ivr") == steady.saved("ivr")
