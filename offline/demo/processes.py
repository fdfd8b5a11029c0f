"""The demo's builder and daemon: the real commands, each in a process of its own."""

import asyncio
import os
import socket
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from misheard.daemon.broker import Broker
from misheard.models.errors import MisheardError
from misheard.offline.demo import files

WINDOW_WORDS = 400

_LOOPBACK = "127.0.0.1"
# A terminal signals the whole process group, but the broker must outlast the demo's connections.
_PROGRAM = """\
import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
from misheard.offline.cli import main; main()"""
_POLL_SECONDS = 0.1
_STARTUP_SECONDS = 600.0  # a slow machine may have kernels to compile


def build_arguments(bundle: Path) -> list[str | Path]:
    """The arguments of `misheard` that build the timetable bundle."""
    return [
        *("build", "--out", bundle, "--corpus", files.TRAINING, "--mismatched", files.MISMATCHED),
        *("--lexicon", files.LEXICON, "--text", files.SENTENCES),
    ]


async def build(bundle: Path) -> None:
    async with _misheard(*build_arguments(bundle)) as process:
        if await process.wait():
            raise MisheardError("the demo's bundle could not be built")


@asynccontextmanager
async def daemon(bundle: Path, state: Path) -> AsyncIterator[tuple[Broker, str]]:
    """Run `serve` with its own broker, on free ports. Gives the broker and the metrics' address."""
    broker_port, metrics_port = _free_ports()
    metrics = f"{_LOOPBACK}:{metrics_port}"
    async with _misheard(
        *("serve", "--bundle", bundle, "--state", state, "--log-level", "error"),
        *("--embedded-port", broker_port, "--metrics", metrics),
        *("--audit-rate", 1, "--window", WINDOW_WORDS, "--no-shed"),
    ) as process:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not await _is_ready(metrics_port):
            if process.returncode is not None or time.monotonic() > deadline:
                raise MisheardError("the demo's daemon did not start")
            await asyncio.sleep(_POLL_SECONDS)
        yield Broker(_LOOPBACK, broker_port, mqtt5=False), metrics


@asynccontextmanager
async def _misheard(*arguments: object) -> AsyncIterator[asyncio.subprocess.Process]:
    # The user's own settings, such as MISHEARD_BROKER, must not lead the demo to a real bus.
    environment = {
        name: os.environ[name] for name in os.environ if not name.startswith("MISHEARD_")
    }
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", _PROGRAM, *map(str, arguments), env=environment
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()  # nothing that it holds is worth waiting for
        await process.wait()


def _free_ports() -> tuple[int, int]:
    with socket.create_server((_LOOPBACK, 0)) as one, socket.create_server((_LOOPBACK, 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


async def _is_ready(metrics_port: int) -> bool:
    try:
        reader, writer = await asyncio.open_connection(_LOOPBACK, metrics_port)
        writer.write(b"GET /readyz HTTP/1.0\r\n\r\n")
        status_line = await reader.readline()
        writer.close()
    except OSError:
        return False
    return b" 200 " in status_line
