import io
import subprocess

import pytest
from msgspec import json, msgpack
from rich.console import Console

from misheard.daemon.accuracy.ledger import Ledger
from misheard.daemon.messages import Message
from misheard.offline.watch.board import Board
from tests.accounts import counts, report, result, transcribe
from tests.brokers import Mosquitto, Probe, free_port, wait_for
from tests.daemons import MISHEARD

SPOKEN = result((0.95, 0.7, 0.31), ("ticket", "to", "Leeds"), source="ivr", stream="call7")
SHOWN = "ivr/call7 u1 reject 0.25: ticket to? [Leeds:.31]"


def drawn(renderable):
    console = Console(file=io.StringIO(), width=80)
    console.print(renderable)
    return console.file.getvalue()


def mismatch_report():
    ledger = Ledger()
    for number in range(50):
        ledger.add_result("ivr", result(audit=True))
        transcribe(ledger, number, counts(5), number)
    return json.encode(report(ledger))


@pytest.mark.parametrize("encode", [json.encode, msgpack.encode])
def test_a_result_reads_without_colour(encode):
    assert drawn(Board().take(Message("misheard/out/ivr/call7", encode(SPOKEN)))) == f"{SHOWN}\n"


def test_escapes_and_markup_stay_text():
    text = "\x1b[2J[red]:bell:\u202e"
    board = Board()
    payloads = {
        "out": json.encode(result((0.9,), (text,), id=text, stream=text)),
        "error": json.encode({"id": text, "reason": text, "detail": text}),
        "wcr": mismatch_report(),
    }
    lines = [
        board.take(Message(f"misheard/{key}/{text}/a", data)) for key, data in payloads.items()
    ]
    for renderable in (*lines[:2], board.footer()):
        output = drawn(renderable)
        assert "\x1b" not in output
        assert "\u202e" not in output
        assert r"\x1b[2J[red]" in output


def test_a_partial_result_stays_below_until_its_final():
    board = Board()
    partial = json.encode(result((0.9,), ("tick",), final=False))
    assert board.take(Message("misheard/out/ivr/call7", partial)) is None
    assert "so far: tick" in drawn(board.footer())
    board.take(Message("misheard/out/ivr/call7", json.encode(SPOKEN)))
    assert "so far" not in drawn(board.footer())


def test_figures_name_their_instance_when_it_matters():
    board = Board()
    board.take(Message("misheard/wcr/ivr/a", mismatch_report()))
    row = "audit 500 90.0% 80.0% 50.0% acoustic_mismatch"
    assert row in " ".join(drawn(board.footer()).split())
    board.take(Message("misheard/wcr/ivr/b", mismatch_report()))
    board.take(Message("misheard/status/b", b"offline"))
    assert list(board.named_reports()) == ["ivr on a", "ivr on b (offline)"]
    board.take(Message("misheard/wcr/ivr/b", b""))
    assert list(board.named_reports()) == ["ivr"]


@pytest.mark.parametrize("payload", [b"{", b"\xc1", b'{"id": "\xff"}', b'{"x":' + b"[" * 100_000])
def test_a_foreign_message_is_one_line(payload):
    assert "not a message from" in Board().take(Message("misheard/out/ivr/a", payload)).plain


def test_watch_follows_one_stream_through_a_broker_restart(tmp_path):
    output = tmp_path / "output"

    def watching(times):
        wait_for(lambda: output.read_text().count("Watching") == times, "watch to subscribe")

    with Mosquitto(tmp_path) as broker, Probe(broker.port) as probe, output.open("w") as file:
        probe.publish("misheard/wcr/ivr/a", mismatch_report(), retain=True)
        command = [
            MISHEARD,
            "watch",
            "--broker",
            broker.url,
            "--source",
            "ivr",
            "--stream",
            "call7",
        ]
        with subprocess.Popen(command, stdout=file, stderr=file) as watch:
            try:
                watching(1)
                broker.restart()
                watching(2)
                for place in "other/call7", "ivr/call8":
                    probe.publish(f"misheard/out/{place}", json.encode(result(id="elsewhere")))
                probe.publish("misheard/out/ivr/call7", json.encode(SPOKEN))
                wait_for(lambda: SHOWN in output.read_text(), "the result")
            finally:
                watch.terminate()
    assert "acoustic_mismatch" in output.read_text()
    assert "elsewhere" not in output.read_text()


def test_an_absent_broker_is_one_line():
    command = [MISHEARD, "watch", "--broker", f"mqtt://127.0.0.1:{free_port()}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (1, "")
    assert done.stderr.startswith("Error: cannot reach the broker")
    assert done.stderr.count("\n") == 1
