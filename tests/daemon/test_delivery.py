"""Nothing lost: `serve` against a real Mosquitto, while things go wrong."""

import dataclasses
import resource
import shutil
import sys
from collections import Counter

import pytest
from msgspec.structs import replace

from misheard.models.bundle import load_bundle, save_bundle
from tests.brokers import Probe, wait_for
from tests.daemon.scenarios import (
    Finals,
    disturbed_run,
    divided_run,
    finish,
    noisy_run,
    publish,
    rejections,
)
from tests.daemon.traffic import expected_results, message, messages, repeated
from tests.daemons import Daemon

COUNT = 240


@pytest.fixture(scope="module")
def records(utterances):
    return list(repeated(utterances, COUNT, streams=6))


@pytest.fixture(scope="module")
def calm(tmp_path_factory, small_bundle, records):
    return disturbed_run(tmp_path_factory.mktemp("calm"), small_bundle, messages(records), COUNT)


def test_an_undisturbed_run_answers_each_utterance_once_as_the_scorer_does(calm, scorer, records):
    assert calm.results == expected_results(scorer, records)
    assert calm.repeats == 0


def test_kills_broker_restarts_and_a_reload_change_nothing(tmp_path, small_bundle, records, calm):
    """Two of the streams send whole parts, two send chunks, and two a timeline."""
    styles = ({}, {"streaming": True}, {"streaming": True, "timeline": True})
    ranked = []
    for number, style in enumerate(styles):
        sent = messages(records[number::3], **style)
        ranked += [(place / len(sent), each) for place, each in enumerate(sent)]
    mixed = [each for _, each in sorted(ranked, key=lambda pair: pair[0])]
    run = disturbed_run(tmp_path, small_bundle, mixed, COUNT, kills=3, restarts=1, reloads=1)
    run.assert_same_as(calm)


def test_bad_messages_change_no_good_result_and_are_counted(tmp_path, small_bundle, records, calm):
    run, reasons, _ = noisy_run(tmp_path, small_bundle, messages(records), COUNT, 300)
    assert rejections(run) == reasons
    assert Counter(error["reason"] for error in run.errors[:-1]) == reasons
    run.assert_same_as(calm)


def test_two_instances_on_disjoint_prefixes_add_up_to_one(tmp_path, small_bundle, records, calm):
    divided_run(tmp_path, small_bundle, messages(records), COUNT).assert_same_as(calm)


def test_parts_that_the_broker_queued_far_apart_are_still_joined(
    tmp_path, mosquitto, small_bundle, records, calm
):
    """And a subscription of earlier settings does not stay in the session."""
    sent = sorted(messages(records), key=lambda each: b'"words"' not in each.payload)
    daemon = Daemon(tmp_path, mosquitto.url, "--bundle", small_bundle, "--no-shed")
    with Finals(mosquitto.port) as probe:
        with daemon:
            pass
        publish(mosquitto.url, sent)
        daemon.command += ["--only", "ivr", "--only", "end"]
        with daemon:
            publish(mosquitto.url, [replace(sent[0], topic="misheard/in/other/call")])
            finish(mosquitto.url, daemon, probe, COUNT).assert_same_as(calm)


def test_a_full_disk_stops_acknowledgements_and_loses_nothing(
    tmp_path, mosquitto, small_bundle, records, calm
):
    daemon = Daemon(tmp_path, mosquitto.url, "--bundle", small_bundle, "--no-shed")
    sent = messages(records)
    unlimited = resource.RLIM_INFINITY

    def fill_disk_and_send(part):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (8192, unlimited))
        publish(mosquitto.url, part)
        wait_for(lambda: "cannot write the state" in daemon.get("/readyz")[1], "/readyz to fail")
        assert (daemon.get("/healthz")[0], daemon.total("store_writable")) == (200, 0)

    with Finals(mosquitto.port) as probe, daemon:
        fill_disk_and_send(sent[:400])
        assert (probe.results, daemon.total("utterances_total")) == ({}, 0)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        daemon.wait_until_ready()
        fill_disk_and_send(sent[400:])
        daemon.kill()  # what it acknowledged now would be gone
        daemon.start()
        finish(mosquitto.url, daemon, probe, COUNT).assert_same_as(calm)


_FRAGILE = """
import os
from misheard.daemon import intake, scoring
from misheard.offline.cli import main

def fragile(function, poison):
    return lambda data: os._exit(70) if poison in data else function(data)

intake.decode_message = fragile(intake.decode_message, b"unreadable")
scoring.decode_record = fragile(scoring.decode_record, b"unscorable")
main()
"""


@pytest.mark.parametrize(("poison", "crashes"), [("unreadable", 2), ("unscorable", 3)])
def test_a_message_that_crashes_the_daemon_is_refused_in_the_end(
    tmp_path, mosquitto, poison, crashes
):
    program = (sys.executable, "-c", _FRAGILE)
    daemon = Daemon(tmp_path, mosquitto.url, "--parts", "words", program=program)
    with Finals(mosquitto.port) as probe, daemon:
        publish(mosquitto.url, [message({"id": n, "text": n}) for n in ("before", poison, "after")])
        for _ in range(crashes):
            assert daemon.process.wait(120) == 70
            daemon.start()
        run = finish(mosquitto.url, daemon, probe, 2)
    assert set(run.results) == {"before", "after"}
    assert rejections(run) == {"internal": 1}


def test_a_reload_swaps_bundles_and_a_bad_one_is_refused(tmp_path, mosquitto, small_bundle):
    other_bundle = tmp_path / "other"
    save_bundle(dataclasses.replace(load_bundle(small_bundle), baselines=None), other_bundle)
    link = tmp_path / "current"
    link.symlink_to(small_bundle)
    broken = shutil.copytree(small_bundle, tmp_path / "broken")
    (broken / "manifest.json").write_text("{")
    with (
        Probe(mosquitto.port, "misheard/out/#") as probe,
        Daemon(tmp_path, mosquitto.url, "--bundle", f"ivr={link}", "--parts", "words") as daemon,
    ):
        steps = ((None, None), (broken, "refused"), (other_bundle, "ok"))
        for count, (target, outcome) in enumerate(steps, 1):
            if target:
                link.unlink()
                link.symlink_to(target)
                daemon.hang_up()
                daemon.wait_for_total("reloads_total", 1, outcome=outcome)
            probe.publish("misheard/in/ivr/call", {"text": "two"})
            used = [result["bundle"] for result in probe.documents("misheard/out", count)]
    assert used[0] == used[1] != used[2]
    assert "reload refused, so the old bundles stay" in daemon.log
