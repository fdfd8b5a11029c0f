"""Keeping a flat-out replay just ahead of the daemon that answers it.

A broker tells a publisher nothing about its subscribers. Far ahead of the daemon, Mosquitto's
default queue would drop messages, and the daemon would shed evidence.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec import DecodeError, Struct, json, msgpack

from misheard.daemon import topics
from misheard.daemon.broker import Broker
from misheard.daemon.bus import Disconnected, Refused, connect
from misheard.daemon.messages import Message
from misheard.daemon.topics import Channel
from misheard.models.wire import is_packed

MAX_AHEAD_MESSAGES = 600
MAX_AHEAD_BYTES = 384 << 10  # two batches: enough to keep a worker busy
FIRST_PATIENCE_SECONDS = 3.0
PATIENCE_SECONDS = 15.0

_RETRY_SECONDS = 0.5


class _Answer(Struct):
    """A result or a refusal."""

    id: str | None = None
    final: bool = True


class Pace:
    """Counts what was sent since the oldest unanswered final. Silence lifts the limit."""

    def __init__(self) -> None:
        self._messages = self._bytes = 0
        self._unanswered: OrderedDict[tuple[str, str | None], tuple[int, int]] = OrderedDict()
        self._patience_seconds = FIRST_PATIENCE_SECONDS
        self._answered = asyncio.Event()

    async def admit(self, size: int, final: tuple[str, str | None] | None) -> None:
        """Wait until a message may be sent. `final` is the stream and id of any final words."""
        while self._patience_seconds and self._is_far_ahead():
            self._answered.clear()
            try:
                await asyncio.wait_for(self._answered.wait(), self._patience_seconds)
            except TimeoutError:
                self._patience_seconds = 0.0
        if final:
            self._unanswered.setdefault(final, (self._messages, self._bytes))
        self._messages += 1
        self._bytes += size

    def hear(self, message: Message) -> None:
        """An answer stands for all before it: the daemon ignores those that it has had before."""
        address = topics.parse(message.topic)
        try:
            codec = msgpack if is_packed(message.payload) else json
            answer = codec.decode(message.payload, type=_Answer)
        except (DecodeError, UnicodeError):
            return
        if address and answer.final and (name := (address.stream, answer.id)) in self._unanswered:
            while name in self._unanswered:
                self._unanswered.popitem(last=False)
            self._patience_seconds = PATIENCE_SECONDS
            self._answered.set()

    def _is_far_ahead(self) -> bool:
        messages, size = next(iter(self._unanswered.values()), (self._messages, self._bytes))
        return (
            self._messages - messages > MAX_AHEAD_MESSAGES or self._bytes - size > MAX_AHEAD_BYTES
        )


@asynccontextmanager
async def following(broker: Broker, source: str) -> AsyncIterator[Pace]:
    """A pace that hears a source's answers, if the broker lets us."""
    pace, tried = Pace(), asyncio.Event()
    filters = [topics.topic_filter(channel, source) for channel in (Channel.OUT, Channel.ERROR)]

    async def listen() -> None:
        while True:
            with suppress(Disconnected):
                async with connect(broker) as connection:
                    await connection.listen_to(filters)
                    tried.set()
                    while messages := await connection.receive():
                        connection.acknowledge(messages)
                        for message in messages:
                            pace.hear(message)
            tried.set()
            await asyncio.sleep(_RETRY_SECONDS)

    listening = asyncio.create_task(listen())
    listening.add_done_callback(lambda _: tried.set())
    try:
        await tried.wait()
        yield pace
    finally:
        listening.cancel()
        with suppress(asyncio.CancelledError, Refused):
            await listening
