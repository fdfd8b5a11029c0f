"""Publications that are kept until the broker has confirmed them."""

import time
from collections.abc import Sequence

from misheard.daemon.messages import Publication
from misheard.daemon.state.database import AMONG, Database, listed

_COLUMNS = "SELECT number, topic, payload FROM outbox"


class Outbox:
    """It lives on disk, so an outage of the broker costs no memory."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last = database.last_number("outbox")
        self._handed_out = 0
        self._fresh: list[Publication] = []  # since the last `take`
        self._stale = self._last
        self.size: int = database.read("SELECT count(*) FROM outbox")[0][0]

    @property
    def has_more(self) -> bool:
        """Whether `take` would give anything."""
        return self._handed_out < self._last

    def put(self, topic: str, payload: bytes) -> None:
        self._last += 1
        self.size += 1
        self._database.insert("outbox", self._last, time.time(), topic, payload)
        self._fresh.append(Publication(self._last, topic, payload))

    def put_passing(self, topic: str, payload: bytes) -> None:
        """Add what is worthless if late: it keeps its turn in the next `take`, or is dropped."""
        self._fresh.append(Publication(None, topic, payload))

    def take(self, limit: int) -> list[Publication]:
        """After a commit, the next publications that have not been handed out since `rewind`."""
        taken = []
        if limit and self._handed_out < self._stale:
            query = f"{_COLUMNS} WHERE number > ? AND number <= ? ORDER BY number LIMIT ?"
            rows = self._database.read(query, self._handed_out, self._stale, limit)
            taken = [Publication(*row) for row in rows]
            self._handed_out = rows[-1][0] if len(rows) == limit else self._stale
        taken += self._fresh[: limit - len(taken)]
        newest = next((each.number for each in reversed(taken) if each.number), 0)
        self._handed_out = max(self._handed_out, newest)
        self._fresh, self._stale = [], self._last
        return taken

    def take_again(self, numbers: Sequence[int]) -> list[Publication]:
        rows = self._database.read(f"{_COLUMNS} {AMONG}", listed(numbers)) if numbers else []
        return [Publication(*row) for row in rows]

    def rewind(self) -> None:
        """Hand out everything that is unconfirmed again, as after a new connection."""
        self._handed_out = 0

    def remove(self, numbers: Sequence[int]) -> None:
        if numbers:
            statement = f"DELETE FROM outbox {AMONG} RETURNING 1"
            self.size -= len(self._database.write(statement, listed(numbers)))

    def expire(self, before: float, limit: int) -> int:
        """Drop up to `limit` publications that were made before a Unix time. Returns how many."""
        query = "SELECT number FROM (SELECT number, created FROM outbox LIMIT ?) WHERE created < ?"
        numbers = [number for (number,) in self._database.read(query, limit, before)]
        self.remove(numbers)
        return len(numbers)
