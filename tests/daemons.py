"""`misheard serve` as a process of its own, on loopback."""

import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.brokers import free_port, wait_for

MISHEARD = str(Path(sys.executable).with_name("misheard"))
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(port, path):
    """The status and text of a GET on loopback, or (None, "") if nothing listens."""
    try:
        with _DIRECT.open(f"http://127.0.0.1:{port}{path}", timeout=60) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


def parse_samples(text):
    """A scrape as {(name, (label, value), ...): value}."""
    return {
        (sample.name, *sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def cpu_seconds(pid):
    """The time of all a process's threads, by the clock that Linux's clock_getcpuclockid names."""
    return time.clock_gettime(~pid << 3 | 2)


def status_bytes(pid, field):
    """A size from /proc/PID/status, such as VmRSS."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(f"{field}:"))


class Daemon:
    """`with Daemon(tmp_path, broker_url, *flags) as daemon:` runs one until it is ready.

    With None for the URL it runs its own broker, on `daemon.port`.
    """

    def __init__(self, directory, broker_url, *flags, environment=None, program=(MISHEARD,)):
        self.metrics_port = free_port()
        self.directory = Path(directory) / f"daemon-{self.metrics_port}"
        self.directory.mkdir(parents=True)
        self.state = self.directory / "state"
        self.port = None if broker_url else free_port()
        self.command = [
            *program,
            "serve",
            *(["--broker", broker_url] if broker_url else ["--embedded-port", self.port]),
            *("--metrics", f"127.0.0.1:{self.metrics_port}", "--state", self.state),
            *flags,
        ]
        self.environment = {**os.environ, **(environment or {})}

    def __enter__(self):
        self.start()
        try:
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
            print(self.log)
        elif self.process.poll() is None:
            assert self.stop() == 0, self.log

    def start(self):
        with (self.directory / "log").open("a") as log:
            command = list(map(str, self.command))
            self.process = subprocess.Popen(command, stderr=log, env=self.environment)

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log
            return self.get("/readyz")[0] == 200

        wait_for(is_ready, "the daemon to be ready", timeout=300)  # it may have to compile

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        return self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def hang_up(self):
        self.process.send_signal(signal.SIGHUP)

    @property
    def log(self):
        return (self.directory / "log").read_text()

    def get(self, path):
        return fetch(self.metrics_port, path)

    def samples(self):
        return parse_samples(self.get("/metrics")[1])

    def total(self, name, **labels):
        """The sum of the samples of `misheard_NAME` that have these labels."""
        return total(self.samples(), name, **labels)

    def wait_for_total(self, name, at_least, timeout=120, **labels):
        def reached():
            assert self.process.poll() is None, self.log
            return self.total(name, **labels) >= at_least

        wait_for(reached, f"{name} to reach {at_least}", timeout, interval=0.1)


def total(samples, name, **labels):
    return sum(
        value
        for (sample, *pairs), value in samples.items()
        if sample == f"misheard_{name}" and labels.items() <= dict(pairs).items()
    )
