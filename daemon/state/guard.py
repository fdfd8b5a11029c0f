"""Keeping a message that crashes the daemon from doing so at every restart."""

import mmap
import os

from misheard.daemon.state.database import Database, open_private
from misheard.daemon.state.receipts import FINGERPRINT_BYTES
from misheard.models.errors import Reason, RecordError

MAX_CRASHES = 2
"""One crash may be a coincidence, such as a kill."""

_REMEMBERED = 100
_NOTHING = bytes(FINGERPRINT_BYTES)


class CrashGuard:
    """Keeps the fingerprint of what is being handled in a mapped file, which outlives a crash."""

    def __init__(self, database: Database) -> None:
        self._database = database
        descriptor = open_private(database.directory / "handling")
        culprit = os.read(descriptor, FINGERPRINT_BYTES)
        os.pwrite(descriptor, _NOTHING, 0)
        self._slot = mmap.mmap(descriptor, FINGERPRINT_BYTES)
        os.close(descriptor)
        self._crashes = database.note("crashes", list[bytes], [])
        if culprit.strip(b"\0"):
            self._remember([*self._crashes[-_REMEMBERED:], culprit])
            database.commit()

    def enter(self, mark: bytes) -> None:
        """Begin to handle something. Raises RecordError if it has crashed us too often."""
        if self._crashes.count(mark) >= MAX_CRASHES:
            raise RecordError(Reason.INTERNAL, "this crashed the daemon, and is not tried again")
        self._slot[:] = mark

    def leave(self) -> None:
        """It did not crash us this time, so it is not to blame for any earlier crash."""
        if self._crashes and (mark := self._slot[:]) in self._crashes:
            self._remember([other for other in self._crashes if other != mark])
        self._slot[:] = _NOTHING

    def close(self) -> None:
        self._slot.close()

    def _remember(self, crashes: list[bytes]) -> None:
        self._crashes = crashes
        self._database.set_note("crashes", crashes)
