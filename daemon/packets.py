"""A short cut through paho for the packets that carry traffic: PUBLISH and PUBACK.

paho makes three system calls to read a packet and one to write it, and builds a table of every
MQTT 5 property for each. That costs more than joining and storing the message, and each system
call may wait for the interpreter lock. Connecting, TLS, subscribing and keepalive stay with paho.
"""

import io
import struct
import time
from collections.abc import Callable, Iterable
from typing import Any

from paho.mqtt.client import MQTT_ERR_SUCCESS, PUBACK, PUBLISH, MQTTv5
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode

from misheard.daemon.messages import Message
from misheard.models.limits import MAX_PAYLOAD_BYTES

_READ_BYTES = 1 << 16
_KEPT_BYTES = MAX_PAYLOAD_BYTES + (1 << 20)  # enough to refuse a packet; MQTT allows 256 MB
_REDELIVERED, _QOS, _RETAINED = 0b1000, 0b0110, 0b0001
_FIRST_FAILURE = 0x80
_AT_LEAST_ONCE = 0b0010
_lengths: Any = VariableByteIntegers  # paho has not typed it
_puback = struct.Struct("!BBH").pack


class Packets:
    """Takes over a paho client's reading, and its handling of those two packets."""

    def __init__(
        self,
        client: Any,
        on_message: Callable[[Message], None],
        on_answer: Callable[[int, str | None], None],
    ) -> None:
        """`on_answer` gets a publication's packet id, and the reason if it was refused."""
        self._client = client
        self._on_message = on_message
        self._on_answer = on_answer
        self._mqtt5 = client.protocol == MQTTv5
        self._received = io.BytesIO()
        self._outgoing: list[bytes] = []
        self._receive = client._sock_recv
        self.exhausted = True
        """Whether the last read found the socket empty."""
        client._sock_recv = self._read
        client._handle_publish = self._handle_publish
        client._handle_pubackcomp = self._handle_puback

    def acknowledge(self, packet_ids: Iterable[int]) -> None:
        self._outgoing += [_puback(PUBACK, 2, packet_id) for packet_id in packet_ids]

    def publish(self, packet_id: int, topic: bytes, payload: bytes, retain: bool) -> None:
        """Queue a publication at QoS 1, with no properties."""
        head = b"%b%b%b%b" % (
            len(topic).to_bytes(2),
            topic,
            packet_id.to_bytes(2),
            b"\0" if self._mqtt5 else b"",
        )
        length = _lengths.encode(len(head) + len(payload))
        self._outgoing += ((PUBLISH | _AT_LEAST_ONCE | retain).to_bytes(), length, head, payload)

    def flush(self) -> None:
        """Give paho all that is queued, to write as one."""
        if self._outgoing:
            data, self._outgoing = b"".join(self._outgoing), []
            self._client._packet_queue(PUBLISH, memoryview(data), 0, 1)

    def _read(self, size: int) -> bytes:
        if data := self._received.read(size):
            return data
        del self._client._in_packet["packet"][_KEPT_BYTES:]
        self.exhausted = True
        self._received = io.BytesIO(self._receive(_READ_BYTES))
        self.exhausted = False
        return self._received.read(size)

    def _handle_publish(self) -> int:
        flags, packet = self._client._in_packet["command"], self._client._in_packet["packet"]
        start = 2 + (packet[0] << 8 | packet[1])
        topic, packet_id = packet[2:start].decode(errors="replace"), 0
        if flags & _QOS:
            packet_id = packet[start] << 8 | packet[start + 1]
            start += 2
        if self._mqtt5:  # skip the properties
            start += sum(_lengths.decode(packet[start : start + 4]))
        payload = bytes(memoryview(packet)[start:])
        redelivered, retained = bool(flags & _REDELIVERED), bool(flags & _RETAINED)
        self._on_message(
            Message(topic, payload, packet_id, redelivered, retained, time.monotonic())
        )
        return MQTT_ERR_SUCCESS

    def _handle_puback(self, _name: str) -> int:
        packet, refusal = self._client._in_packet["packet"], None
        if len(packet) > 2 and packet[2] >= _FIRST_FAILURE:
            refusal = str(ReasonCode(PacketTypes.PUBACK, identifier=packet[2]))
        self._on_answer(packet[0] << 8 | packet[1], refusal)
        return MQTT_ERR_SUCCESS
