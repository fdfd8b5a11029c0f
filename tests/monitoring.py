"""A real Prometheus and Alertmanager on loopback, running the files in deploy/."""

import asyncio
import json
import math
import re
import shutil
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlencode

import pytest

from misheard.daemon.broker import parse_broker
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.replay import Style, replay
from tests.brokers import Mosquitto, free_port, is_listening, wait_for
from tests.daemons import Daemon, fetch

DEPLOY = Path(__file__).resolve().parents[1] / "deploy"


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


class Monitoring:
    """`with Monitoring(tmp_path, metrics_port) as stack:` collects webhook calls in `alerts`.

    Only addresses and waiting times differ from deploy/.
    """

    def __init__(self, directory, metrics_port):
        self.directory = directory / "monitoring"
        self.metrics_port = metrics_port
        self.alerts = []
        self.port = free_port()
        self.stack = ExitStack()

    def __enter__(self):
        prometheus, alertmanager = program("prometheus"), program("prometheus-alertmanager")
        self.directory.mkdir()
        alertmanager_port = free_port()
        with ExitStack() as stack:
            self.configure(alertmanager_port, stack.enter_context(self.webhook()))
            stack.enter_context(
                self.server(
                    alertmanager,
                    alertmanager_port,
                    "--config.file=alertmanager.yml",
                    "--storage.path=alerts",
                    "--cluster.listen-address=",
                )
            )
            stack.enter_context(
                self.server(
                    prometheus,
                    self.port,
                    "--config.file=prometheus.yml",
                    "--storage.tsdb.path=series",
                    "--rules.alert.resend-delay=1s",
                )
            )
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def configure(self, alertmanager_port, webhook_port):
        changes = {
            r"(_interval): 15s": r"\1: 500ms",
            r"(for|group_wait): \d+[sm]": r"\1: 1s",
            "misheard:21950": f"127.0.0.1:{self.metrics_port}",
            "alertmanager:9093": f"127.0.0.1:{alertmanager_port}",
            "127.0.0.1:5001": f"127.0.0.1:{webhook_port}",
        }
        for path in [*DEPLOY.glob("prometheus/*.yml"), DEPLOY / "alertmanager/alertmanager.yml"]:
            text = path.read_text()
            for pattern, replacement in changes.items():
                text = re.sub(pattern, replacement, text)
            (self.directory / path.name).write_text(text)

    @contextmanager
    def server(self, path, port, *flags):
        log = self.directory / f"{Path(path).name}.log"
        command = [path, f"--web.listen-address=127.0.0.1:{port}", *flags]
        with (
            log.open("w") as output,
            subprocess.Popen(command, cwd=self.directory, stderr=output) as process,
        ):
            try:
                wait_for(lambda: process.poll() is not None or is_listening(port), path)
                assert process.poll() is None, log.read_text()
                yield
            finally:
                process.kill()

    @contextmanager
    def webhook(self):
        alerts = self.alerts

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                alerts.extend(json.loads(body)["alerts"])
                self.send_response_only(200)
                self.end_headers()

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield server.server_port
            finally:
                server.shutdown()

    def query(self, expression):
        """The numbers that an instant query returns."""
        status, body = fetch(self.port, f"/api/v1/query?{urlencode({'query': expression})}")
        if status == 503:  # still starting
            return []
        assert status == 200, body
        values = (float(row["value"][1]) for row in json.loads(body)["data"]["result"])
        return [value for value in values if math.isfinite(value)]

    def wait_for_data(self, expression):
        wait_for(lambda: self.query(expression), expression, interval=0.25)

    def wait_for_alert(self, name):
        """The alert, as the webhook received it."""
        return wait_for(
            lambda: next((one for one in self.alerts if one["labels"]["alertname"] == name), None),
            f"the webhook to be told of {name}",
        )


def dashboard_queries(source):
    panels = json.loads((DEPLOY / "grafana/misheard.json").read_text())["panels"]
    targets = [target for panel in panels for target in panel["targets"]]
    return [target["expr"].replace("$source", source) for target in targets]


@contextmanager
def monitored_replay(directory, bundle, corpus, source):
    """Replay a corpus, all audited, through a daemon that is being monitored."""
    records = read_corpus([corpus])
    with (
        Mosquitto(directory) as broker,
        Daemon(directory, broker.url, "--bundle", bundle, "--audit-rate", 1) as daemon,
        Monitoring(directory, daemon.metrics_port) as stack,
    ):
        # A rate needs a scrape on each side of some traffic.
        for part in (records[:1], records[1:]):
            asyncio.run(replay(part, parse_broker(broker.url), source, Style()))
            stack.wait_for_data("misheard_utterances_total > 0")
        yield stack
