import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files
from misheard.offline.demo.acts import ACTS
from tests.brokers import free_port
from tests.daemons import MISHEARD


@contextmanager
def demo(tmp_path):
    """The demo, in a process group of its own. It must leave no file and no process."""
    settings = {"TMPDIR": str(tmp_path), "MISHEARD_BROKER": f"mqtt://127.0.0.1:{free_port()}"}
    with subprocess.Popen(
        [MISHEARD, "demo", "--speed", "0"],
        env={**os.environ, **settings, "COLUMNS": "80"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
            with pytest.raises(ProcessLookupError):
                os.killpg(process.pid, 0)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert not list(tmp_path.iterdir())


def test_the_diagnosis_follows_the_acts(tmp_path):
    with demo(tmp_path) as process:
        shown = process.communicate()[0]
    assert process.returncode == 0, shown
    acts, summary = shown.split("The end of each act (synthetic speech)")
    rows = re.findall(r"^\w+ +([\d.]+)% +[\d.]+% +([\d.]+)% +(\w+)", summary, re.MULTILINE)
    assert [row[2] for row in rows] == ["ok", "harder_language", "acoustic_mismatch"]
    for estimated, observed, _ in rows:
        assert float(estimated) == pytest.approx(float(observed), abs=10)
    assert re.search(r"accept [01]\.\d\d  \w+", acts)
    assert re.search(r"reject 0\.\d\d  .*\[\w+:\.\d\d\].*\nreally said", acts)
    assert "Traceback" not in shown


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP)],
    ids=["Ctrl-C", "kill", "closed terminal"],
)
def test_it_cleans_up_when_stopped(tmp_path, send, number):
    with demo(tmp_path) as process:
        assert any("100%" in line for line in process.stdout)  # the builder is at work
        send(process.pid, number)
        shown = process.communicate()[0]
    assert process.returncode == 1
    assert "Traceback" not in shown


def test_the_data_is_small_and_its_callers_are_new():
    assert sum(path.stat().st_size for path in files.DATA.iterdir()) < 2_000_000
    training = {record.group for record in read_corpus([files.TRAINING, files.MISMATCHED])}
    callers = {record.group for record in read_corpus([act.corpus for act in ACTS])}
    assert (len(training), len(callers)) == (20, 10)
    assert training.isdisjoint(callers)
