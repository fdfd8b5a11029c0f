"""One JSON or MessagePack object, of which only the keys have been read."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")


def _decoder(shape: Any, *, packed: bool, strict: bool = True) -> Callable[[Any], Any]:
    """Decode MessagePack, or else JSON, into `shape`. Unless `strict`, "0.5" is a number."""
    codec = msgspec.msgpack if packed else msgspec.json
    return codec.Decoder(shape, strict=strict).decode  # type: ignore[no-any-return]


decoder: Callable[..., Callable[[Any], Any]] = cache(_decoder)


class Document(NamedTuple):
    """Fields that a dialect does not ask for are skipped, and never become Python objects."""

    payload: bytes | msgspec.Raw
    packed: bool
    fields: dict[str, msgspec.Raw]

    def has(self, *keys: str) -> bool:
        return all(key in self.fields for key in keys)

    def has_any(self, *keys: str) -> bool:
        return any(key in self.fields for key in keys)

    def read(self, shape: type[T]) -> T:
        """The whole object as a `shape`. Raises msgspec's ValidationError."""
        value: T = decoder(shape, packed=self.packed, strict=False)(self.payload)
        return value

    def peek(self, key: str, shape: type[T]) -> T | None:
        """One field, if it is there and is a `shape`."""
        if key not in self.fields:
            return None
        try:
            value: T = decoder(shape, packed=self.packed)(self.fields[key])
        except msgspec.ValidationError:
            return None
        return value

    def keys_of(self, key: str) -> set[str]:
        """The keys of the object in a field, if it holds one."""
        return set(self.peek(key, dict[str, msgspec.Raw]) or ())


def open_document(payload: bytes | msgspec.Raw, *, packed: bool) -> Document:
    return Document(payload, packed, decoder(dict[str, msgspec.Raw], packed=packed)(payload))
