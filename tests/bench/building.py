"""The full English build on librispeech/train, with kernels cached."""

import os
import subprocess
import tempfile
import time

from tests.bench.harness import Row, build_command, bundle_for


def rows(repeats=2):
    bundle_for("librispeech")
    minutes, gigabytes = zip(*(build() for _ in range(repeats)), strict=True)
    yield Row("full English build", "", list(minutes), "minutes", 3, at_most=True)
    yield Row("full English build", "", list(gigabytes), "GB", 2, at_most=True)


def build():
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(
            subprocess.Popen(build_command("librispeech", out), **quiet).pid, 0
        )
        assert status == 0
        return (time.perf_counter() - start) / 60, usage.ru_maxrss * 1024 / 1e9
