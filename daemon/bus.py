"""One connection to a broker, with manual acknowledgements and visible refusals.

aiomqtt acknowledges a message on arrival and ignores the broker's reason codes, so `Connection`
reaches into its paho client. That is why both are pinned, and tested against Mosquitto.
"""

import asyncio
import logging
import socket
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import aiomqtt
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from misheard.daemon.broker import Broker
from misheard.daemon.messages import Message
from misheard.daemon.packets import Packets
from misheard.models.errors import MisheardError

WINDOW = 1000
"""Unacknowledged messages that we let an MQTT 5 broker send."""
SESSION_SECONDS = 7 * 86_400
KEEPALIVE_SECONDS = 30

_MAX_IN_FLIGHT = 500
_MAX_INBOX_BYTES = 16 << 20
_MAX_INBOX_MESSAGES = 4 * WINDOW
_PACKET_OVERHEAD = 16
_UNSUPPORTED_PROTOCOL = "Unsupported protocol version"
_TEMPORARY_REFUSALS = {"Server unavailable", "Server busy", "Connection rate exceeded"}

# aiomqtt's own log would repeat, with a traceback, what we report in one line.
_LIBRARY_LOG = logging.getLogger(f"{__name__}.library")
_LIBRARY_LOG.disabled = True

Confirm = Callable[[str | None], None]
"""Called when the broker has answered a publication: with None, or with why it refused."""


class Disconnected(MisheardError):
    """The broker cannot be reached, or the connection ended. Trying again may help."""


class Refused(MisheardError):
    """The broker, or its certificate, is not acceptable. Somebody has to change a setting."""


class _OldProtocol(Disconnected):
    """The broker did not understand MQTT 5."""


class Will(NamedTuple):
    """A retained message that the broker publishes if we vanish."""

    topic: str
    payload: bytes


class _Outgoing(NamedTuple):
    topic: bytes
    payload: bytes
    retain: bool
    confirm: Confirm


@asynccontextmanager
async def connect(
    broker: Broker, session: str | None = None, will: Will | None = None
) -> AsyncIterator["Connection"]:
    """Connect by MQTT 5, or else 3.1.1. Under a `session` name the broker queues for us."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        try:
            connection = await enter(Connection(broker, session, will, broker.mqtt5 is not False))
        except _OldProtocol:
            if broker.mqtt5 is not None:
                raise
            connection = await enter(Connection(broker, session, will, False))
        yield connection


class Connection(aiomqtt.Client):
    """Made by `connect`, and used on its event loop only. Everything is QoS 1."""

    def __init__(self, broker: Broker, session: str | None, will: Will | None, mqtt5: bool) -> None:
        super().__init__(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            tls_context=broker.tls,
            identifier=session,
            will=will and aiomqtt.Will(will.topic, will.payload, qos=1, retain=True),
            keepalive=KEEPALIVE_SECONDS,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_LIBRARY_LOG,
            **_protocol_arguments(mqtt5, persistent=session is not None),
        )
        self._packets = Packets(self._client, self._on_received, self._on_answer)
        self._client.disable_logger()
        self.broker = replace(broker, mqtt5=True) if mqtt5 else broker
        """To connect again with: a broker that hangs up as it stops has not forgotten MQTT 5."""
        self.mqtt5 = mqtt5
        self.resumed = False
        """Whether the broker had kept our session."""
        self.on_arrival: Callable[[], None] = lambda: None
        """Called when there are messages to `take`."""
        self._activity = asyncio.Event()
        self._inbox: list[Message] = []
        self._inbox_bytes = 0
        self._paused = False
        self._write_due = False
        self._unsent: deque[_Outgoing] = deque()
        self._in_flight: dict[int, Confirm] = {}
        self._quota = _MAX_IN_FLIGHT
        self._max_packet_bytes = 1 << 28
        self._disconnected.add_done_callback(self._on_end)

    async def __aenter__(self) -> "Connection":
        try:
            await super().__aenter__()
        except (aiomqtt.MqttError, UnicodeError) as error:
            failure = self._explain(error)
            self._client._sock_close()
            raise failure from None
        if self._client.socket() is None:  # aiomqtt forgets an end that comes with the CONNACK
            raise Disconnected(f"lost the broker at {self.broker}")
        self._listen()
        return self

    async def __aexit__(self, *failure: Any) -> None:
        self._listen()
        self._write()
        with suppress(aiomqtt.MqttError):
            await super().__aexit__(*failure)
        self._client._sock_close()

    async def listen_to(self, filters: Sequence[str]) -> None:
        """Subscribe. Raises Refused, naming the filters that the broker denied."""
        try:
            codes = await self.subscribe([(name, 1) for name in filters])
        except aiomqtt.MqttError as error:
            raise Disconnected(f"lost the broker at {self.broker}: {error}") from None
        denied = [
            f"{name} ({code})"
            for name, code in zip(filters, codes, strict=True)
            if isinstance(code, ReasonCode) and code.is_failure  # 3.1.1's are objects too
        ]
        if denied:
            raise Refused(f"the broker refused the subscription to {', '.join(denied)}")

    async def stop_listening_to(self, filters: Sequence[str]) -> None:
        """Remove subscriptions from a persistent session."""
        try:
            await self.unsubscribe(list(filters))
        except aiomqtt.MqttError as error:
            raise Disconnected(f"lost the broker at {self.broker}: {error}") from None

    async def receive(self) -> list[Message]:
        """Wait for messages, and return all that have come. Each must be acknowledged."""
        await self.wait_until(lambda: bool(self._inbox))
        return self.take()

    def take(self, limit: int | None = None) -> list[Message]:
        """The first of the messages that have come, if any."""
        messages = self._inbox[:limit]
        del self._inbox[:limit]
        self._inbox_bytes -= sum(len(message.payload) for message in messages)
        if self._paused:
            self._listen()
        return messages

    @property
    def waiting(self) -> int:
        """How many messages there are to `take`."""
        return len(self._inbox)

    def acknowledge(self, messages: Iterable[Message]) -> None:
        """Acknowledge messages of this connection, in the order in which they came."""
        self._packets.acknowledge(message.packet_id for message in messages if message.packet_id)
        self._write_soon()

    def send(self, topic: str, payload: bytes, confirm: Confirm, *, retain: bool = False) -> None:
        """Queue a publication. `confirm` is not called if the connection ends first."""
        name = topic.encode()
        if len(payload) + len(name) + _PACKET_OVERHEAD > self._max_packet_bytes:
            confirm(f"Packet too large: its limit is {self._max_packet_bytes} bytes")
            return
        self._unsent.append(_Outgoing(name, payload, retain, confirm))
        self._write_soon()

    async def deliver(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish and wait for the broker's answer. Raises Refused if that is no."""
        answers: list[str | None] = []
        self.send(topic, payload, answers.append, retain=retain)
        await self.wait_until(lambda: bool(answers))
        if answers[0]:
            raise Refused(refusal_text(topic, answers[0]))

    @property
    def unconfirmed(self) -> int:
        """Publications that the broker has not answered yet."""
        return len(self._unsent) + len(self._in_flight)

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        """Wait for something that the broker's packets bring about."""
        while not condition():
            self.check()
            self._activity.clear()
            await self._activity.wait()

    async def wait_for_end(self) -> None:
        """Raise Disconnected when the connection ends."""
        await asyncio.wait([self._disconnected])
        self.check()

    def check(self) -> None:
        """Raise Disconnected if the connection has ended."""
        if self._disconnected.done():
            raise Disconnected(f"lost the broker at {self.broker}")

    def _explain(self, error: Exception) -> MisheardError:
        """Sort a failure to connect into what waiting may cure and what it will not."""
        cause = error.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Refused(f"{self.broker} has an untrusted certificate: {cause.verify_message}")
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return Refused(f"TLS with {self.broker} failed: {cause.reason}")
        if isinstance(error, _HungUp):
            hint = "a client certificate" if self.broker.tls else "mqtts://"
            return _OldProtocol(f"{self.broker} hung up without an answer; does it need {hint}?")
        if isinstance(cause, TimeoutError) and self._client.socket() is not None:
            # A 3.1.1 broker can misread our properties as a length, and wait for the rest.
            return _OldProtocol(f"{self.broker} does not answer; is it an MQTT broker?")
        if isinstance(error, MqttConnectError):
            if str(error.rc) == _UNSUPPORTED_PROTOCOL:
                versions = "5" if self.mqtt5 else "5 or 3.1.1"
                return _OldProtocol(f"{self.broker} does not speak MQTT {versions}")
            kind = Disconnected if str(error.rc) in _TEMPORARY_REFUSALS else Refused
            return kind(f"{self.broker} refused the connection: {error.rc}")
        return Disconnected(f"cannot reach the broker at {self.broker}: {error}")

    def _listen(self) -> None:
        self._paused = False
        if (stream := self._client.socket()) is not None:
            self._loop.add_reader(stream.fileno(), self._read)
            self._loop.call_soon(self._read)  # the selector cannot see what is buffered

    def _read(self) -> None:
        """Read all that has come, where aiomqtt reads one packet: this is how batches grow."""
        before = len(self._inbox)
        while (stream := self._client.socket()) is not None:
            if self._inbox_bytes > _MAX_INBOX_BYTES or len(self._inbox) > _MAX_INBOX_MESSAGES:
                self._paused = True  # QoS 0 has no window, so only TCP can push back
                self._loop.remove_reader(stream.fileno())
                break
            try:
                self._client.loop_read()
            except Exception:  # a packet that makes no sense: only a new connection can go on
                self._client._loop_rc_handle(MQTTErrorCode.MQTT_ERR_PROTOCOL)
            if self._packets.exhausted:
                break
        if len(self._inbox) > before:
            self.on_arrival()
        self._activity.set()

    def _write_soon(self) -> None:
        if not self._write_due:
            self._write_due = True
            self._loop.call_soon(self._write)

    def _write(self) -> None:
        """Send the acknowledgements, and as many publications as the broker's quota allows."""
        self._write_due = False
        while self._unsent and len(self._in_flight) < self._quota:
            topic, payload, retain, confirm = self._unsent.popleft()
            while (packet_id := self._client._mid_generate()) in self._in_flight:
                pass
            self._in_flight[packet_id] = confirm
            self._packets.publish(packet_id, topic, payload, retain)
        self._packets.flush()

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        def watch() -> None:
            if sock.fileno() != -1:  # aiomqtt does not check that it is still open
                self._loop.add_writer(sock.fileno(), client.loop_write)

        self._loop.call_soon_threadsafe(watch)

    def _on_connect(
        self, client: Any, userdata: Any, flags: Any, reason_code: Any, properties: Any = None
    ) -> None:
        self.resumed = flags.session_present
        self._quota = min(self._quota, getattr(properties, "ReceiveMaximum", self._quota))
        self._max_packet_bytes = getattr(properties, "MaximumPacketSize", self._max_packet_bytes)
        super()._on_connect(client, userdata, flags, reason_code, properties)

    def _on_disconnect(
        self, client: Any, userdata: Any, flags: Any, reason_code: Any, properties: Any = None
    ) -> None:
        if not self._connected.done():  # aiomqtt would wait for its timeout
            self._connected.set_exception(_HungUp())
        elif not self._connected.cancelled():
            super()._on_disconnect(client, userdata, flags, reason_code, properties)

    def _on_received(self, message: Message) -> None:
        self._inbox.append(message)
        self._inbox_bytes += len(message.payload)

    def _on_answer(self, packet_id: int, refusal: str | None) -> None:
        if confirm := self._in_flight.pop(packet_id, None):
            confirm(refusal)
        if self._unsent:
            self._write_soon()

    def _on_end(self, ending: asyncio.Future[None]) -> None:
        if not ending.cancelled():
            ending.exception()  # seen: asyncio need not log it
        self._activity.set()


class _HungUp(aiomqtt.MqttError):
    """The connection closed before the broker's CONNACK."""


def refusal_text(topic: str, reason: str) -> str:
    """One line about a refused publication."""
    return f"the broker refused a publication to {topic}: {reason}"


def _protocol_arguments(mqtt5: bool, persistent: bool) -> dict[str, Any]:
    if not mqtt5:
        return {"protocol": aiomqtt.ProtocolVersion.V311, "clean_session": not persistent}
    properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call, unused-ignore]
    properties.ReceiveMaximum = WINDOW
    properties.SessionExpiryInterval = SESSION_SECONDS if persistent else 0
    return {
        "protocol": aiomqtt.ProtocolVersion.V5,
        "clean_start": not persistent,
        "properties": properties,
    }
