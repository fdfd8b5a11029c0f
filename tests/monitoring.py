"""A real Prometheus and Alertmanager on loopback, running the files in deploy/."""

import json
import re
import shutil
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests.brokers import free_port, is_listening, wait_for

DEPLOY = Path(__file__).resolve().parents[1] / "deploy"


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


class Monitoring:
    """`with Monitoring(tmp_path, metrics_port) as stack:` collects webhook calls in `alerts`.

    Only addresses and waiting times differ from deploy/.
    """

    def __init__(self, directory, *metrics_ports):
        self.directory = directory / "monitoring"
        self.targets = ", ".join(f'"127.0.0.1:{port}"' for port in metrics_ports)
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
            '"misheard:21950"': self.targets,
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
        """The values that an instant query returns."""
        url = f"http://127.0.0.1:{self.port}/api/v1/query?{urlencode({'query': expression})}"
        try:
            with urlopen(url) as response:
                return [float(row["value"][1]) for row in json.load(response)["data"]["result"]]
        except HTTPError as error:
            assert error.code == 503, error.read()  # 503: still starting
            return []
