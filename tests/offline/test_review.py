import itertools
import os
import pty
import re
import subprocess
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from misheard.offline.cli import main
from tests.brokers import Mosquitto, Probe
from tests.daemons import MISHEARD, Daemon

_sources = (f"ivr{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def bus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("review")
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--audit-rate", 1, "--parts", "words") as daemon,
        Probe(broker.port, "misheard/ref/#") as probe,
    ):
        yield broker, daemon, probe


@pytest.fixture
def desk(bus, tmp_path):
    """A source of its own with four audited utterances, two of which share an id."""
    broker, daemon, probe = bus
    source = next(_sources)
    for stream, record in (
        ("@44", {"id": "one", "text": "=SUM(A1) \x1b[2J", "audio": "calls/1.wav"}),
        ("a", {"id": "two", "text": "to Leeds"}),
        ("a", {"id": "same", "text": "yes"}),
        ("b", {"id": "same", "text": "no"}),
    ):
        probe.publish(f"misheard/in/{source}/{stream}", record)
    daemon.wait_for_total("utterances_total", 4, source=source)

    common = ("--state", daemon.state, "--broker", broker.url, "--source", source)

    def review(*flags, typed=None, file=None):
        if file is not None:
            (tmp_path / "audit.tsv").write_text(file)
            flags = ("--references", tmp_path / "audit.tsv")
        return CliRunner().invoke(main, ["review", *map(str, common + flags)], typed)

    return SimpleNamespace(
        source=source,
        review=review,
        command=[MISHEARD, "review", *map(str, common)],
        published=lambda count: probe.documents(f"misheard/ref/{source}/", count),
        counted=lambda words: daemon.wait_for_total("reference_words_total", words, source=source),
    )


def test_typed_transcripts_reach_the_daemon(desk):
    done = desk.review(typed="-\n=\n\n")
    assert "audio: calls/1.wav" in done.stdout
    assert "heard: no" in done.stdout
    assert "\x1b" not in done.output
    assert desk.published(2) == [
        {"id": "one", "reference": ""},
        {"id": "two", "reference": "to Leeds"},
    ]
    desk.counted(2)
    assert [row.split()[0] for row in desk.review("--list").stdout.splitlines()[1:]] == ["same"] * 2


def test_latest_keeps_the_newest_in_order(desk):
    _, *rows = desk.review("--list", "--latest", 2).stdout.splitlines()
    assert [row.split("\t")[3] for row in rows] == ["yes", "no"]


def test_arrow_keys_edit_what_was_heard(desk):
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(desk.command, **terminal, env={**os.environ, "TERM": "xterm"}) as review:
        os.close(theirs)
        up, left, screen = b"\x1b[A", b"\x1b[D", b""
        for number, keys in enumerate([b"\r", up + 5 * left + b"old \r", b"\x04"], 1):
            while not re.search(rb"(?s)\n%d\. .*said:  " % number, screen):
                screen += os.read(ours, 4096)
            os.write(ours, keys)
        assert review.wait() == 0
    os.close(ours)
    assert desk.published(1) == [{"id": "two", "reference": "to old Leeds"}]


def test_the_list_is_safe_and_reads_back_when_filled_in(desk):
    header, *rows = desk.review("--list").stdout.splitlines()
    assert rows[0].split("\t")[1:] == [
        f"{desk.source}/@44",
        "calls/1.wav",
        r"'=SUM(A1) \x1b[2J",
        "",
    ]
    filled = [row + text for row, text in zip(rows, ("hello", "", "", "know"), strict=True)]
    assert desk.review(file="\n".join([header, *filled])).exit_code == 0
    assert [one["reference"] for one in desk.published(2)] == ["hello", "know"]
    desk.counted(2)
    again = desk.review(file="\n".join([header, *filled]).replace("know", "oh no"))
    assert "published: 1" in again.stderr
    assert desk.published(3)[2] == {"id": "same", "reference": "oh no"}


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("two\tto Leeds\nsame\tyes\n", "could be any of 2 utterances"),
        ("two\tto Leeds\ntwo\ttwo leads\n", "has another text"),
        ("nine\tto Leeds\n", "no transcript names a waiting utterance"),
        ("id\tstream\treference\ntwo\tother/a\t=\n", "no transcript names a waiting utterance"),
        ("id\treference\ntwo\t\n", "no transcript was found"),
    ],
)
def test_a_doubtful_file_publishes_nothing(desk, file, cause):
    done = desk.review(file=file)
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert desk.published(0) == []


def test_a_missing_state_is_named(tmp_path):
    done = CliRunner().invoke(main, ["review", "--state", str(tmp_path)])
    assert done.exit_code == 1
    assert "holds no daemon's state" in done.stderr
