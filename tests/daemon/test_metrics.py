import asyncio
import re
import subprocess
from http.client import HTTPConnection

import pytest

from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.daemon.http import start_http
from misheard.daemon.metrics import Metrics
from misheard.models.errors import MisheardError, Reason
from tests.accounts import BUNDLE, counts, result, save, transcribe
from tests.brokers import free_port
from tests.monitoring import DEPLOY, program

AWKWARD_SOURCE = 'say "\\{}é'


@pytest.fixture
def metrics():
    ledger = Ledger()
    for number in range(40):
        ledger.add_result("ivr", result((0.9,) * 9 + (0.4,), audit=True))
        transcribe(ledger, number, counts(6), number)
    ledger.add_result(AWKWARD_SOURCE, result())
    ledger.count("", Event.REJECTED, Reason.MALFORMED, 3)
    save(ledger)
    metrics = Metrics(ledger, {"ivr": BUNDLE}.get)
    metrics.latency.labels("ivr").observe(0.02)
    return metrics


def test_every_metric_is_documented(metrics):
    manual = (DEPLOY.parent / "docs/monitoring.md").read_text()
    names = re.findall(r"# TYPE misheard_(\w+)", metrics.render().decode())
    assert len(names) > 25
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("name", "labels", "value"),
    [
        ("utterances_total", {}, 40),
        ("words_total", {"tag": "incorrect"}, 40),
        ("estimated_words_total", {"outcome": "correct"}, 340),
        ("reference_words_total", {"sample": "audit"}, 400),
        ("reference_words_total", {"sample": "unasked"}, 0),
        ("reference_correct_words_total", {"sample": "audit", "kind": "observed"}, 240),
        ("reference_correct_words_total", {"sample": "audit", "kind": "predicted"}, 320),
        ("wcr_ratio", {"sample": "all", "kind": "estimated"}, 0.85),
        ("wcr_ratio", {"sample": "all", "kind": "observed"}, None),
        ("wcr_ratio", {"sample": "unasked", "kind": "observed"}, None),
        ("corrected_wcr_ratio", {"bound": "mid"}, 0.55),
        ("wcr_loss_ratio", {"cause": "acoustic"}, 0.2),
        ("diagnosis", {"state": "acoustic_mismatch"}, 1),
        ("diagnosis", {"state": "ok"}, 0),
        ("bundle_info", {"bundle": "abc123"}, 1),
        ("rejected_messages_total", {"reason": "malformed"}, 0),
        ("rejected_messages_total", {"source": "", "reason": "malformed"}, 3),
        ("utterances_total", {"source": ""}, None),
        ("bundle_info", {"source": AWKWARD_SOURCE, "bundle": "starter"}, 1),
        (
            "reference_correct_words_total",
            {"source": AWKWARD_SOURCE, "sample": "audit", "kind": "predicted"},
            None,
        ),
        ("result_latency_seconds_count", {}, 1),
    ],
)
def test_sample(metrics, name, labels, value):
    found = metrics.registry.get_sample_value(f"misheard_{name}", {"source": "ivr"} | labels)
    assert found == value


def test_promtool_accepts_a_scrape(metrics):
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics.render(), check=True)


async def fetch(port, path, method="GET"):
    def blocking():
        connection = HTTPConnection("127.0.0.1", port)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status, response.read()

    return await asyncio.to_thread(blocking)


async def test_endpoints(metrics):
    port, causes = free_port(), [None, "not connected"]
    async with await start_http("127.0.0.1", port, metrics, causes.pop):
        assert await fetch(port, "/healthz") == (200, b"ok\n")
        assert await fetch(port, "/readyz") == (503, b"not connected\n")
        assert await fetch(port, "/readyz?verbose") == (200, b"ok\n")
        assert b'misheard_utterances_total{source="ivr"} 40' in (await fetch(port, "/metrics"))[1]
        assert await fetch(port, "/metrics", "HEAD") == (200, b"")
        assert (await fetch(port, "/"))[0] == 404
        assert (await fetch(port, "/metrics", "DELETE"))[0] == 405


@pytest.mark.parametrize("request_bytes", [b"", b"\x16\x03\x01", b"x" * 20_000, b"\r\n\r\n"])
async def test_a_bad_request_disturbs_nothing(metrics, request_bytes, caplog):
    port = free_port()
    async with await start_http("127.0.0.1", port, metrics, lambda: None):
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request_bytes)
        writer.close()
        assert (await fetch(port, "/healthz"))[0] == 200
    assert not caplog.records


async def test_a_port_in_use_is_named(metrics):
    port = free_port()
    async with await start_http("127.0.0.1", port, metrics, lambda: None):
        with pytest.raises(MisheardError, match=f"127.0.0.1:{port}.*in use"):
            await start_http("127.0.0.1", port, metrics, lambda: None)
