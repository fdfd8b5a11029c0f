"""What passes between the bus and the engine."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, json, msgpack


class Encoding(StrEnum):
    """How a payload is written."""

    JSON = "json"
    MSGPACK = "msgpack"

    def dump(self, document: object) -> bytes:
        return json.encode(document) if self is Encoding.JSON else msgpack.encode(document)


class Message(Struct, frozen=True, gc=False):
    """A message from the broker, still encoded."""

    topic: str
    payload: bytes
    packet_id: int = 0
    """0 at QoS 0, which is never acknowledged or sent again."""
    redelivered: bool = False
    retained: bool = False
    arrived: float = 0.0
    """By `time.monotonic`."""


class Publication(NamedTuple):
    """A message for the broker."""

    number: int | None
    """Its place in the outbox. None for what may be lost, such as a provisional result."""
    topic: str
    payload: bytes
    retain: bool = False
