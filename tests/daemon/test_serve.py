"""`misheard serve` and `misheard replay` as a user runs them."""

import signal
import socket
import subprocess
import sys
import threading
import time

import msgpack
import pytest
from click.testing import CliRunner

from misheard.offline import pacing
from misheard.offline.cli import main
from misheard.offline.cli.serve import command as serve
from tests.brokers import Mosquitto, Probe, is_listening, wait_for
from tests.daemon.scenarios import check_replay, misheard
from tests.daemons import Daemon

VOSK = {"result": [{"conf": 0.9, "start": 0.3, "end": 0.6, "word": "lights"}], "text": "lights"}
TOKEN = {"value": "lamp", "confidence": 0.9, "rangeStart": 0, "rangeEnd": 4, "time": None}
HERMES = {"text": "lamp", "likelihood": 0.8, "seconds": 0.4, "siteId": "hall", "sessionId": "s"}


def test_a_replay_is_answered_as_score_would_and_prometheus_sees_sclites_wcr(
    tmp_path, small_bundle, small_corpus
):
    check_replay(tmp_path, small_bundle, small_corpus, "--no-shed")


def test_with_no_broker_and_no_bundle_vosk_and_hermes_are_answered(tmp_path):
    with (
        Daemon(tmp_path, None) as daemon,
        Probe(daemon.port, "misheard/out/#", mqtt5=False) as probe,
    ):
        for _ in range(2):
            probe.publish("misheard/in/vosk/kitchen", VOSK)
        probe.publish("hermes/asr/partialTextCaptured", {**HERMES, "tokens": [TOKEN]}, qos=0)
        probe.documents("misheard/out/hermes/hall", 1)
        probe.publish("hermes/asr/textCaptured", {**HERMES, "tokens": [TOKEN]}, qos=0)
        probe.publish("hermes/asr/textCaptured", {**HERMES, "asrTokens": [[TOKEN]]}, qos=0)
        vosk = probe.documents("misheard/out/vosk/kitchen", 2)
        hermes = probe.documents("misheard/out/hermes/hall", 3)
        probe.publish("misheard/ref/vosk/kitchen", {"id": vosk[1]["id"], "reference": "lights on"})
        daemon.wait_for_total("reference_words_total", 2)
    assert [(r["words"][0]["word"], r["final"], r["calibrated"]) for r in vosk + hermes] == [
        *[("lights", True, False)] * 2,
        ("lamp", False, False),
        *[("lamp", True, False)] * 2,
    ]
    assert len({result["id"] for result in vosk + hermes}) == 4
    assert "for trials" in daemon.log
    assert not is_listening(daemon.port)


def test_a_daemons_life(tmp_path):
    """It starts before its broker, tells systemd how it is, and leaves its status retained."""
    broker = Mosquitto(tmp_path)
    environment = {
        "NOTIFY_SOCKET": str(tmp_path / "notify"),
        "WATCHDOG_USEC": "60000000",
        "MISHEARD_INSTANCE": "one",
        "MISHEARD_FORMAT": "msgpack",
        "MISHEARD_THRESHOLD": "0.1 ivr=1",
    }
    daemon = Daemon(tmp_path, broker.url, environment=environment)

    def statuses():
        return [payload for topic, payload in probe.heard if topic == "misheard/status/one"]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(environment["NOTIFY_SOCKET"])
        systemd.settimeout(300)
        daemon.start()
        try:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            wait_for(lambda: "cannot reach the broker" in daemon.get("/readyz")[1], "/readyz")
            assert daemon.get("/healthz")[0] == 200
            with broker, Probe(broker.port, "misheard/#") as probe:
                wait_for(lambda: statuses() == [b"online"], "online")
                probe.publish("misheard/in/ivr/call", msgpack.packb({"text": "two"}), retain=True)
                wait_for(lambda: "misheard/wcr/ivr/one" in dict(probe.heard), "the running WCR")
                daemon.kill()
                daemon.start()
                wait_for(lambda: statuses() == [b"online", b"offline", b"online"], "the will")
                assert daemon.stop() == 0
                wait_for(lambda: statuses()[3:] == [b"offline"], "offline")
                assert "no session" not in daemon.log
            assert [systemd.recv(99) for _ in range(3)][-1] == b"STOPPING=1"
        finally:
            daemon.kill()
    results = {payload for topic, payload in probe.heard if topic == "misheard/out/ivr/call"}
    assert [msgpack.unpackb(each)["words"][0]["tag"] for each in results] == ["incorrect"]


def test_a_broker_that_lost_the_queue_is_reported(tmp_path):
    with Mosquitto(tmp_path, "persistence false") as broker, Daemon(tmp_path, broker.url) as daemon:
        broker.restart()
        wait_for(lambda: "the broker has no session for us" in daemon.log, "the warning")


def test_replay_keeps_to_real_time(tmp_path, mosquitto):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text('{"id": "a", "duration": 2, "text": "two", "reference": "to"}\n')
    with Probe(mosquitto.port, "misheard/#") as probe:
        start = time.monotonic()
        misheard("replay", corpus, "--broker", mosquitto.url, "--source", "ivr", "--speed", 4)
        assert time.monotonic() - start >= 0.5
        assert probe.documents("misheard/", 2) == [
            {"id": "a", "duration": 2.0, "words": [{"word": "two"}]},
            {"id": "a", "reference": "to"},
        ]


def test_a_flat_out_replay_does_not_outrun_a_stock_brokers_queue(tmp_path, monkeypatch):
    """Nor does it wait for ever for a daemon that is not there."""
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("".join(f'{{"id": "u{n}", "text": "two"}}\n' for n in range(3000)))
    with Mosquitto(tmp_path, "max_queued_messages 1000") as broker:
        replay = ("replay", corpus, "--broker", broker.url, "--source", "ivr")
        monkeypatch.setattr(pacing, "FIRST_PATIENCE_SECONDS", 0.1)
        misheard(*replay)
        monkeypatch.setattr(pacing, "FIRST_PATIENCE_SECONDS", 120)
        with Daemon(tmp_path, broker.url) as daemon:
            daemon.process.send_signal(signal.SIGSTOP)
            threading.Timer(1, daemon.process.send_signal, [signal.SIGCONT]).start()
            misheard(*replay)
            daemon.wait_for_total("utterances_total", 3000)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--threshold", "ivr=1.5"], "--threshold"),
        (["--threshold", "nan"], "not a finite number"),
        (["--threshold", "0.1", "--threshold", "0.2"], "given twice for every source"),
        (["--bundle", "ivr=nowhere"], "does not exist"),
        (["--parts", "ivr=words,lattice"], "'lattice' is not one of"),
        (["--only", "ivr", "--only", "+/rack3"], "ivr and +/rack3 overlap"),
        (["--only", "ivr/a#b"], "with no /, + or #"),
        (["--instance", "a/b"], "the instance 'a/b'"),
        (["--metrics", "21950"], "HOST:PORT"),
    ],
)
def test_bad_settings_stop_the_start(tmp_path, mosquitto, flags, complaint):
    arguments = Daemon(tmp_path, mosquitto.url, *flags).command[1:]
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code != 0
    assert complaint in outcome.stderr


def test_every_setting_has_a_variable():
    for option in serve.params:
        assert option.envvar == "MISHEARD_" + option.opts[0][2:].upper().replace("-", "_")


def test_the_daemon_imports_no_training_or_plotting_library():
    script = "import sys, misheard.offline.cli.serve, misheard.daemon.service; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"lightgbm", "sklearn", "matplotlib", "pocketsphinx", "amqtt"} & set(modules)
