"""The engine, with a real scorer and a real state directory but no broker."""

import json
import random
import threading
import time

import msgpack
import pytest
from msgspec.structs import replace

from misheard.daemon import backlog, engine, refusals
from misheard.daemon.scoring import Pool
from misheard.daemon.settings import Scoring
from misheard.models.record import Part, Record
from tests.daemon.rig import Rig
from tests.daemon.scenarios import counters
from tests.daemon.traffic import (
    expected_results,
    message,
    messages,
    random_utterance,
    repeated,
    words_alone,
)
from tests.models.dialects.payloads import CASES
from tests.models.dialects.spoiling import spoil_value

WORDS_ONLY = {None: frozenset({Part.WORDS})}
REF = "misheard/ref/ivr/call"


@pytest.fixture
def rig(tmp_path, pool):
    return Rig(tmp_path / "state", pool)


@pytest.fixture
def prompt(tmp_path, pool):
    """A rig that waits for no part but words."""
    return Rig(tmp_path / "prompt", pool, parts=WORDS_ONLY)


def by_id(results):
    return {result["id"]: result for result in results}


@pytest.mark.parametrize(
    "style", [{"whole": True}, {}, {"streaming": True}, {"streaming": True, "timeline": True}]
)
def test_results_equal_the_scorers_however_the_parts_come(rig, scorer, utterances, style):
    records = list(repeated(utterances, 40))
    rig.feed(*messages(records, **style))
    assert len(rig.finals()) == 40
    assert by_id(rig.finals()) == expected_results(scorer, records)
    assert rig.heard("error") == []


@pytest.mark.parametrize("seed", range(4))
def test_crashes_change_no_result_and_no_counter(tmp_path, pool, utterances, seed):
    """The broker sends again whatever a crash left unacknowledged; so may a publisher."""
    rng = random.Random(seed)
    sent = messages(repeated(utterances, 20), streaming=seed > 0, timeline=seed > 1)
    sent[5:5] = [message(b"{"), message({"text": "yes"}), message({"text": "yes"})]
    sent = [replace(each, packet_id=number) for number, each in enumerate(sent, 1)]
    calm, rough = Rig(tmp_path / "calm", pool), Rig(tmp_path / "rough", pool)
    calm.feed(*sent)
    while sent:
        size = rng.randrange(1, 30)
        rough.step(sent[:size])
        if rng.random() < 0.3:
            rough.crash()
            sent[:size] = [replace(each, redelivered=True) for each in sent[:size]]
        else:
            del sent[:size]
    rough.feed()
    counted = [counters(rig.samples()) for rig in (rough, calm)]
    for each in counted:  # the draw follows the id, and two of these are given theirs at random
        del each["misheard_audited_utterances_total", ("source", "ivr")]
    assert counted[0] == pytest.approx(counted[1], abs=1e-4)
    assert calm.total("utterances_total") == 22
    first = {}
    for result in rough.finals():
        assert first.setdefault(result["id"], result) == result
    assert len(first) == 22
    assert all(first[name] == each for name, each in by_id(calm.finals()).items() if name[0] == "u")


def test_an_unconfirmed_result_is_sent_again_after_a_crash_or_a_new_connection(prompt):
    prompt.feed(message({"id": "a", "text": "two"}), confirm=False)
    prompt.step(reconnected=True, confirm=False)
    prompt.crash()
    prompt.step()
    prompt.crash()
    assert len(prompt.finals()) == 3
    assert prompt.total("utterances_total") == 1


def test_the_deadline_does_not_run_while_behind(rig):
    rig.feed(message({"id": "a", "text": "two"}))
    rig.feed(after=60, behind=True)
    rig.feed(after=1)
    rig.feed(after=0.29)
    assert rig.finals() == []
    rig.feed(after=0.02)
    assert [result["evidence"] for result in rig.finals()] == [["words"]]


def test_after_the_answer_repeats_are_ignored_changes_refused_and_late_parts_counted(prompt):
    words, late = message({"id": "a", "text": "two"}), message({"id": "a", "nbest": []})
    prompt.feed(words)
    prompt.step()
    prompt.crash()
    prompt.feed(words, late, late, message({"id": "a", "text": "to"}))
    assert len(prompt.finals()) == 1
    assert prompt.total("late_parts_total", part="nbest") == 1
    assert prompt.heard("error") == [
        {"id": "a", "reason": "conflict", "detail": "this id already has different final words"}
    ]


def test_what_a_source_sends_is_remembered_across_restarts(rig):
    rig.feed(*(message({"id": f"u{number}", "text": "two"}) for number in range(20)))
    rig.feed(after=1)
    rig.crash()
    rig.feed(message({"id": "next", "text": "two"}))
    assert rig.finals()[-1]["id"] == "next"


@pytest.mark.parametrize(
    "order",
    [
        "words right",
        "right words",
        "right right words right",
        "wrong words right",
        "words wrong right",
        "wrong right words",
    ],
)
def test_a_reference_may_come_early_twice_or_as_a_correction(prompt, order):
    sent = {
        "words": message({"id": "a", "text": "one two three"}),
        "wrong": message({"id": "a", "reference": "one"}, REF),
        "right": message({"id": "a", "reference": "one two nine"}, REF),
    }
    for name in order.split():
        prompt.feed(sent[name])
        prompt.crash()
    assert prompt.total("reference_words_total") == 3
    assert prompt.total("reference_correct_words_total", kind="observed") == 2
    prompt.step(after=2, reconnected=True)
    [figures] = [each for each in prompt.heard("wcr")[-1]["wcr"].values() if "observed" in each]
    assert figures["observed"] == pytest.approx(2 / 3, abs=1e-3)


def test_a_command_spoken_twice_is_two_utterances_that_references_can_name(prompt):
    spoken = [message({"partial": "lights"}), message({"text": "lights on"})]
    prompt.feed(*spoken, *spoken)
    one, two = (result["id"] for result in prompt.finals())
    assert [(r["id"], r["final"]) for r in prompt.heard()] == [
        (one, False), (one, True), (two, False), (two, True)
    ]  # fmt: skip
    assert one != two
    prompt.feed(message({"id": two, "reference": "lights off"}, REF))
    assert prompt.total("reference_correct_words_total", kind="observed") == 1


def test_the_topics_stream_overrides_the_payloads_and_retained_input_is_skipped(prompt):
    prompt.feed(
        message({"id": "a", "stream": "other", "text": "two"}, "misheard/in/ivr/rack3/call7"),
        message({"id": "b", "stream": "hall#1", "text": "two"}, "misheard/in/ivr"),
        message({"id": "c", "text": "two"}, retained=True),
    )
    assert [each.topic for each in prompt.published if "/out/" in each.topic] == [
        "misheard/out/ivr/rack3/call7",
        "misheard/out/ivr/hall%231",
    ]
    assert [result["stream"] for result in prompt.finals()] == ["rack3/call7", "hall%231"]


def test_each_source_has_its_own_bundle_and_threshold(tmp_path, small_bundle):
    pool = Pool(Scoring({"ivr": small_bundle}, {"ivr": 1.0, None: 0.0}))
    rig = Rig(tmp_path, pool, parts=WORDS_ONLY)
    rig.feed(*(message({"text": "zebra"}, f"misheard/in/{name}/x") for name in ("ivr", "other")))
    assert [(r["source"], r["calibrated"], r["words"][0]["tag"]) for r in rig.finals()] == [
        ("ivr", True, "incorrect"),
        ("other", False, "correct"),
    ]


def test_sources_are_limited_and_noise_takes_no_place(prompt, monkeypatch):
    monkeypatch.setattr(refusals, "MAX_SOURCES", 2)
    prompt.feed(*(message(b"?", f"misheard/in/noise{number}/x") for number in range(5)))
    prompt.feed(*(message({"text": "two"}, f"misheard/in/{name}/x") for name in "abc"))
    assert [result["source"] for result in prompt.finals()] == ["a", "b"]
    assert prompt.total("rejected_messages_total", reason="too_many_sources", source="") == 1
    assert prompt.engine.ledger.sources == ["", "a", "b", "noise0", "noise1"]


def test_a_name_past_its_limit_is_refused_on_a_topic_that_is_not(prompt):
    prompt.feed(message({"text": "two"}, "misheard/in/ivr/" + "x" * 60_000))
    prompt.feed(message({"text": "two"}, "misheard/in/" + "x" * 60_000))
    assert [each.topic for each in prompt.published] == [
        "misheard/error/ivr/default",
        "misheard/error/unknown/default",
    ]


class Gate:
    """Holds up the scoring of chosen utterances, as a slow machine would."""

    def __init__(self, pool, monkeypatch, holds=lambda task: True):
        self.opened = threading.Event()
        score = pool.scorers.score

        def held(tasks):
            if any(map(holds, tasks)):
                assert self.opened.wait(120)
            return score(tasks)

        monkeypatch.setattr(pool.scorers, "score", held)


@pytest.mark.parametrize(
    ("max_lag", "waited", "provisional", "evidence"),
    [
        (2.0, 0.1, 1, ["words", "nbest", "phones"]),
        (2.0, 1.0, 0, ["words", "nbest", "phones"]),
        (2.0, 2.5, 0, ["words", "nbest"]),
        (2.0, 3.5, 0, ["words"]),
        (None, 60.0, 1, ["words", "nbest", "phones"]),
    ],
)
def test_partials_are_shed_first_then_phones_then_nbest(
    tmp_path, pool, utterances, monkeypatch, max_lag, waited, provisional, evidence
):
    rig, gate = Rig(tmp_path, pool, max_lag_seconds=max_lag), Gate(pool, monkeypatch)
    for each in messages(repeated(utterances, 3), whole=True, references=False):
        rig.step([each])
    rig.step([message({"id": "p", "final": False, "seq": n, "text": "two"}) for n in range(3)])
    rig.now += waited
    gate.opened.set()
    rig.feed()
    assert [result["evidence"] for result in rig.finals()][2:] == [evidence]
    assert len(rig.heard()) == 3 + provisional
    assert rig.total("shed_total", what="partials") == 3 - provisional
    for part in ("nbest", "phones"):
        assert rig.total("shed_total", what=part) == (part not in evidence)


def test_time_in_the_brokers_queue_counts_toward_shedding(rig, utterances, caplog):
    partial = message({"id": "p", "final": False, "text": "two"})
    rig.feed(partial, *messages(repeated(utterances, 1)), held_seconds=2.5)
    assert [result["evidence"] for result in rig.heard()] == [["words", "nbest"]]
    assert "behind, so results leave out evidence" in caplog.text


def test_a_full_backlog_stops_the_intake(prompt, pool, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BYTES", 5000)
    gate = Gate(pool, monkeypatch)
    prompt.step([message({"text": "two"})] * 10)
    assert not prompt.engine.accepting
    gate.opened.set()
    prompt.feed()
    assert prompt.engine.accepting
    assert len(prompt.finals()) == 10


def ten_minutes(utterances):
    """One utterance made of many, end to end."""
    words, phones, lists, clock = [], [], [], 0.0
    for record in repeated(utterances, 10_000):
        for whole, items in ((words, record.words), (phones, record.phones)):
            whole += [replace(x, start=x.start + clock, end=x.end + clock) for x in items]
        lists.append(record.nbest or utterances[0].nbest)
        if (clock := clock + record.duration) > 600:
            break
    nbest = tuple(
        replace(lists[0][0], text=" ".join(each[n % len(each)].text for each in lists), score=-n)
        for n in range(100)
    )
    return Record(id="long", stream="talk", words=tuple(words), nbest=nbest, phones=tuple(phones))


def test_a_ten_minute_utterance_is_answered_and_holds_up_no_other(
    rig, pool, utterances, monkeypatch
):
    long = ten_minutes(utterances)
    gate = Gate(pool, monkeypatch, lambda task: b"talk" in task.record[:30])
    rig.step(messages([long]))
    rig.step(messages(repeated(utterances, 1)))
    rig.await_batch()
    rig.step()
    assert [result["id"] for result in rig.finals()] == ["u0"]
    gate.opened.set()
    rig.feed()
    assert len(rig.finals()[1]["words"]) == len(long.words)
    assert rig.finals()[1]["evidence"] == ["words", "nbest", "phones"]


def test_an_exception_in_scoring_costs_one_utterance_and_logs_no_words(
    prompt, scorer, monkeypatch, caplog
):
    score_many = scorer.score_many

    def faulty(records, source):
        if any(record.id == "bad" for record in records):
            raise ValueError(records)
        return score_many(records, source)

    monkeypatch.setattr(scorer, "score_many", faulty)
    prompt.feed(*(message({"id": name, "text": "pin 1234"}) for name in ("a", "bad", "b")))
    assert [result["id"] for result in prompt.finals()] == ["a", "b"]
    assert [(each["id"], each["reason"]) for each in prompt.heard("error")] == [("bad", "internal")]
    assert "ValueError" in caplog.text
    assert "1234" not in caplog.text


def test_a_fault_in_the_running_figures_stops_no_result(prompt, monkeypatch, caplog):
    monkeypatch.setattr(engine, "make_report", lambda *_: object())
    for _ in range(2):
        prompt.feed(message({"text": "two"}), after=2)
    assert (len(prompt.finals()), prompt.heard("wcr")) == (2, [])
    assert "reporting the running figures raised TypeError" in caplog.text


def test_every_dialect_is_answered(prompt):
    for name, (payload, records) in CASES.items():
        prompt.published.clear()
        prompt.feed(message(payload, f"misheard/in/ivr/{name}"))
        heard = [[word["word"] for word in result["words"]] for result in prompt.heard()]
        assert heard == [[word.word for word in record.words] for record in records], name
        assert prompt.heard("error") == []


def test_spoilt_messages_are_answered_or_refused_and_never_raise(rig, caplog):
    rng = random.Random(0)
    spoken = [random_utterance(rng, f"u{number}") for number in range(60)]
    styles = ({"whole": True}, {"streaming": True}, {"streaming": True, "timeline": True})
    sent = [message(payload) for payload, _ in CASES.values()] * 10
    for number, style in enumerate(styles):
        sent += messages([replace(each, reference="two") for each in spoken], f"s{number}", **style)
    for first in range(0, len(sent), 50):
        documents = [(each, json.loads(each.payload)) for each in sent[first : first + 50]]
        rig.feed(
            *(
                replace(each, payload=msgpack.packb(spoil_value(document, rng)))
                if rng.random() < 0.5
                else each
                for each, document in documents
            ),
            after=0.2,
        )
        if rng.random() < 0.2:
            rig.crash()
    rig.feed(after=2)
    assert caplog.text == ""
    assert {each["reason"] for each in rig.heard("error")} == {
        "malformed", "invalid", "too_large", "conflict"
    }  # fmt: skip
    assert len(rig.finals()) > 100
    assert all(0 <= word["confidence"] <= 1 for each in rig.heard() for word in each["words"])


def test_old_utterances_are_dropped_with_their_words(tmp_path, pool, monkeypatch):
    rig = Rig(tmp_path, pool, parts=WORDS_ONLY)
    rig.feed(message({"id": "a", "text": "swordfish"}), message({"id": "b", "reference": "x"}, REF))
    real = time.time()
    for days, left in ((13.9, 2), (14.1, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: real + days * 86_400)
        rig.step(after=2)
        assert rig.engine.database.read("SELECT count(*) FROM utterances") == [(left,)]
    assert rig.total("expired_total", what="reference") == 1
    rig.step(after=3600)
    assert all(b"swordfish" not in path.read_bytes() for path in tmp_path.iterdir())


def test_the_state_keeps_to_its_size_and_never_by_dropping_a_result(tmp_path, pool, utterances):
    rig = Rig(tmp_path, pool, parts=WORDS_ONLY, max_state_bytes=400_000)
    sent = messages(repeated(words_alone(utterances), 2000), references=False)
    rig.feed(*sent, confirm=False)
    rig.step(after=2, confirm=False)
    assert (rig.engine.accepting, rig.engine.outbox.size) == (False, 2000)
    rig.step(reconnected=True)
    rig.step(after=2)
    assert rig.engine.accepting
    assert rig.total("store_size_bytes") <= 400_000
