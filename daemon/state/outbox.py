"""Publications that are kept until the broker has confirmed them."""

import itertools
import time
from collections.abc import Sequence
from operator import itemgetter

from msgspec import json

from misheard.daemon.messages import Publication
from misheard.daemon.state.database import Database

_COLUMNS = "SELECT number, topic, payload FROM outbox"
_AMONG = "WHERE number IN (SELECT value FROM json_each(?))"


class Outbox:
    """It lives on disk, so an outage of the broker costs no memory."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last = database.last_number("outbox")
        self._numbers = itertools.count(self._last + 1)
        self._handed_out = 0
        self._passing: list[tuple[float, Publication]] = []
        self.size: int = database.read("SELECT count(*) FROM outbox")[0][0]

    @property
    def has_more(self) -> bool:
        """Whether `take` would give anything."""
        return self._handed_out < self._last

    def put(self, topic: str, payload: bytes) -> None:
        self._last = next(self._numbers)
        self.size += 1
        statement = "INSERT INTO outbox VALUES (?, ?, ?, ?)"
        self._database.write(statement, self._last, time.time(), topic, payload)

    def put_passing(self, topic: str, payload: bytes) -> None:
        """Add what is worthless if late: it keeps its turn in the next `take`, or is dropped."""
        self._passing.append((self._last + 0.5, Publication(None, topic, payload)))

    def take(self, limit: int) -> list[Publication]:
        """The next publications that have not been handed out since `rewind`."""
        passing, self._passing = self._passing, []
        rows = []
        if limit and self.has_more:
            query = f"{_COLUMNS} WHERE number > ? ORDER BY number LIMIT ?"
            rows = self._database.read(query, self._handed_out, limit)
            self._handed_out = rows[-1][0] if len(rows) == limit else self._last
        placed = [(row[0], Publication(*row)) for row in rows]
        placed += [each for each in passing[:limit] if each[0] < self._handed_out + 1]
        return [publication for _, publication in sorted(placed, key=itemgetter(0))]

    def take_again(self, numbers: Sequence[int]) -> list[Publication]:
        rows = self._database.read(f"{_COLUMNS} {_AMONG}", _listed(numbers)) if numbers else []
        return [Publication(*row) for row in rows]

    def rewind(self) -> None:
        """Hand out everything that is unconfirmed again, as after a new connection."""
        self._handed_out = 0

    def remove(self, numbers: Sequence[int]) -> None:
        if numbers:
            statement = f"DELETE FROM outbox {_AMONG} RETURNING 1"
            self.size -= len(self._database.write(statement, _listed(numbers)))

    def expire(self, before: float, limit: int) -> int:
        """Drop up to `limit` publications that were made before a Unix time. Returns how many."""
        query = "SELECT number FROM (SELECT number, created FROM outbox LIMIT ?) WHERE created < ?"
        numbers = [number for (number,) in self._database.read(query, limit, before)]
        self.remove(numbers)
        return len(numbers)


def _listed(numbers: Sequence[int]) -> str:
    return json.encode(numbers).decode()
