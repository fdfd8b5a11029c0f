"""/metrics, /healthz and /readyz.

They are served from the event loop, so that an answer from /healthz shows that the loop is alive.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus

from misheard.daemon.metrics import Metrics
from misheard.models.errors import MisheardError

_MAX_REQUEST_BYTES = 16_384
_REQUEST_TIMEOUT_SECONDS = 10
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


async def start_http(
    host: str, port: int, metrics: Metrics, why_not_ready: Callable[[], str | None]
) -> asyncio.Server:
    """Listen until the server is closed. `why_not_ready` gives /readyz its cause, or None."""

    async def answer(method: bytes, path: bytes) -> tuple[HTTPStatus, bytes]:
        if method not in (b"GET", b"HEAD"):
            return HTTPStatus.METHOD_NOT_ALLOWED, b"only GET and HEAD\n"
        if path == b"/metrics":
            return HTTPStatus.OK, await asyncio.to_thread(metrics.render)
        if path == b"/readyz" and (cause := why_not_ready()):
            return HTTPStatus.SERVICE_UNAVAILABLE, f"{cause}\n".encode()
        if path in (b"/healthz", b"/readyz"):
            return HTTPStatus.OK, b"ok\n"
        return HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n"

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # OSError covers both a client that has gone and one that timed out.
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_REQUEST_TIMEOUT_SECONDS):
                method, _, rest = (await reader.readuntil(b"\r\n\r\n")).partition(b" ")
                path = rest.partition(b" ")[0].partition(b"?")[0]
                status, body = await answer(method, path)
                writer.write(_head(status, len(body)) + (b"" if method == b"HEAD" else body))
                await writer.drain()

    try:
        return await asyncio.start_server(handle, host, port, limit=_MAX_REQUEST_BYTES)
    except OSError as error:
        raise MisheardError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}; choose another --metrics"
        ) from error


def _head(status: HTTPStatus, length: int) -> bytes:
    return (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: {_CONTENT_TYPE}\r\n"
        f"Content-Length: {length}\r\nConnection: close\r\n\r\n"
    ).encode()
