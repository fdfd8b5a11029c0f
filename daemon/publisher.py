"""Publishing many messages without losing one, for the commands that feed the bus."""

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import Self

from misheard.daemon.broker import Broker
from misheard.daemon.bus import Connection, Disconnected, Refused, connect, refusal_text

PATIENCE_SECONDS = 60.0
_RETRY_SECONDS = 0.2
_MAX_UNCONFIRMED = 200


class Publisher:
    """Publishes in order, and sends again what a lost connection left unconfirmed.

    Leaving the `async with` block waits for the broker to confirm everything. A refusal, a broker
    that is absent at the start, or an outage of a minute raises MisheardError.
    """

    _connection: Connection

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._stack = AsyncExitStack()
        self._numbers = itertools.count()
        self._unconfirmed: dict[int, tuple[str, bytes]] = {}
        self._refusal: str | None = None

    async def __aenter__(self) -> Self:
        self._connection = await self._stack.enter_async_context(connect(self._broker))
        self._broker = self._connection.broker
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        async with self._stack:
            if failure is None:
                await self.flush()

    async def publish(self, topic: str, payload: bytes) -> None:
        """Queue a message. It is sent while the event loop runs, so do not block that."""
        await self._wait_until(lambda: len(self._unconfirmed) < _MAX_UNCONFIRMED)
        number = next(self._numbers)
        self._unconfirmed[number] = (topic, payload)
        self._send(number)

    async def flush(self) -> None:
        """Wait until the broker has all that was published."""
        await self._wait_until(lambda: not self._unconfirmed)

    async def _wait_until(self, condition: Callable[[], bool]) -> None:
        while True:
            try:
                self._connection.check()
                await self._connection.wait_until(condition)
                break
            except Disconnected:
                await self._reconnect()
        if self._refusal:
            raise Refused(self._refusal)

    async def _reconnect(self) -> None:
        await self._stack.aclose()
        give_up = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                await self.__aenter__()
                break
            except Disconnected:
                if time.monotonic() > give_up:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
        for number in list(self._unconfirmed):
            self._send(number)

    def _send(self, number: int) -> None:
        self._connection.send(*self._unconfirmed[number], partial(self._confirm, number))

    def _confirm(self, number: int, refusal: str | None) -> None:
        topic, _ = self._unconfirmed.pop(number)
        if refusal and not self._refusal:
            self._refusal = refusal_text(topic, refusal)
