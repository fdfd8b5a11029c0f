"""A broker inside the daemon, for trials. It keeps nothing, and speaks only MQTT 3.1.1."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker as AmqttBroker
from amqtt.errors import BrokerError

from misheard.daemon.broker import Broker
from misheard.models.errors import MisheardError

_LOOPBACK = "127.0.0.1"
_UNACCEPTABLE_PROTOCOL = bytes([0x20, 2, 0, 1])  # a CONNACK


class _Server(AmqttBroker):  # type: ignore[misc]
    """amqtt, with two faults mended."""

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        """Refuse MQTT 5 at once. amqtt reads a whole CONNECT as 3.1.1, and can wait for ever."""
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head = await reader.readuntil(b"MQ") + await reader.readexactly(3)
            if head.endswith(b"MQTT\x04"):
                ends = _Resumed(head, reader), StreamWriterAdapter(writer)
                await self.external_connected(*ends, listener_name)
            else:
                writer.write(_UNACCEPTABLE_PROTOCOL)

    async def _client_message_loop(self, client_session: Any, handler: Any) -> None:
        """Pass on all that a client has sent. amqtt drops what is queued when it disconnects."""
        queue = client_session.delivered_message_queue

        async def forward() -> None:
            while True:
                message = asyncio.get_running_loop().create_future()
                message.set_result(await queue.get())
                await self._handle_message_delivery(client_session, handler, message)
                queue.task_done()

        handler.mqtt_deliver_next_message = asyncio.Event().wait  # so amqtt's loop takes none
        async with asyncio.TaskGroup() as tasks:
            forwarding = tasks.create_task(forward())
            await super()._client_message_loop(client_session, handler)
            await queue.join()
            forwarding.cancel()


class _Resumed(StreamReaderAdapter):  # type: ignore[misc]
    """A stream, from its start, of which `head` has been read."""

    def __init__(self, head: bytes, reader: asyncio.StreamReader) -> None:
        super().__init__(reader)
        self._head = head

    async def read(self, n: int) -> bytes:
        known, self._head = self._head[:n], self._head[n:]
        rest: bytes = await super().read(n - len(known))
        if n and not known + rest:
            await asyncio.sleep(0)  # at the end, amqtt cancels the packets that it has not begun
        return known + rest


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[Broker]:
    """Run a broker that anybody on this machine, and nobody else, can use."""
    for library in ("amqtt", "transitions"):  # their logs are noisy, and can quote payloads
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    server = _Server(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"{_LOOPBACK}:{port}"}},
            "plugins": {
                "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
            },
        }
    )
    try:
        await server.start()
    except BrokerError as error:
        raise MisheardError(
            f"cannot run a broker on {_LOOPBACK}:{port} ({error.__cause__}). If one is there,"
            f" use --broker mqtt://{_LOOPBACK}:{port}; otherwise choose an --embedded-port"
        ) from None
    try:
        yield Broker(_LOOPBACK, port, mqtt5=False)
    finally:
        await server.shutdown()
