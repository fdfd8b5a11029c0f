"""Telling a message that the broker sends again from a new one with the same payload."""

import hashlib
from collections import deque

from misheard.daemon.messages import Message
from misheard.daemon.state.database import Database

FINGERPRINT_BYTES = 8
_RECEIPT_BYTES = 2 + FINGERPRINT_BYTES
_KEPT = 8000  # more than can be unacknowledged, and far fewer than there are packet ids


def fingerprint(name: str, payload: bytes) -> bytes:
    digest = hashlib.blake2b(name.encode(), digest_size=FINGERPRINT_BYTES)
    digest.update(payload)
    return digest.digest()


class Receipts:
    """A crash between a commit and its acknowledgements makes the broker send a batch again.

    It marks those messages and keeps their packet ids. So a marked message whose id and
    fingerprint were committed has been handled, even if it has no id of its own or was refused.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._batches: deque[tuple[int, bytes]] = deque(database.read("SELECT * FROM receipts"))
        self._count = sum(len(data) for _, data in self._batches) // _RECEIPT_BYTES
        self._new: list[bytes] = []
        self._index: set[bytes] | None = None  # built only when something comes again

    def is_repeat(self, message: Message, mark: bytes) -> bool:
        """Whether the message has been handled before. If not, it now counts as handled."""
        if not message.packet_id:
            return False
        receipt = message.packet_id.to_bytes(2) + mark
        if message.redelivered and receipt in self._saved():
            return True
        self._new.append(receipt)
        return False

    def save(self) -> None:
        if not self._new:
            return
        batch = (self._batches[-1][0] + 1 if self._batches else 1, b"".join(self._new))
        self._database.write("INSERT INTO receipts VALUES (?, ?)", *batch)
        self._batches.append(batch)
        self._count += len(self._new)
        self._new, self._index = [], None
        if self._count > 2 * _KEPT:
            while self._count - len(self._batches[0][1]) // _RECEIPT_BYTES >= _KEPT:
                self._count -= len(self._batches.popleft()[1]) // _RECEIPT_BYTES
            self._database.write("DELETE FROM receipts WHERE number < ?", self._batches[0][0])

    def _saved(self) -> set[bytes]:
        if self._index is None:
            data = b"".join(data for _, data in self._batches)
            starts = range(0, len(data), _RECEIPT_BYTES)
            self._index = {data[start : start + _RECEIPT_BYTES] for start in starts}
        return self._index
