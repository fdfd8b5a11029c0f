"""The SQLite file: its format, its lock, and commits that can be tried again."""

import fcntl
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from msgspec import json, msgpack

from misheard.models.errors import MisheardError

FORMAT_VERSION = 1
FILE_NAME = "state.sqlite3"
AMONG = "WHERE rowid IN (SELECT value FROM json_each(?))"

_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE ledger (source TEXT, section TEXT, data BLOB NOT NULL, PRIMARY KEY (source, section));
-- Fingerprints of the latest messages, a row for each batch.
CREATE TABLE receipts (number INTEGER PRIMARY KEY, data BLOB NOT NULL);
-- An utterance moves from pieces (being joined) to queue (being scored) to outbox (being sent).
CREATE TABLE pieces (ticket INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE queue (
    number INTEGER PRIMARY KEY, source TEXT, stream TEXT, id TEXT, record BLOB NOT NULL
);
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY, created REAL NOT NULL, topic TEXT NOT NULL, payload BLOB NOT NULL
);
CREATE TABLE utterances (
    number INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    stream TEXT NOT NULL,
    id TEXT NOT NULL,
    created REAL NOT NULL,  -- Unix time
    digests BLOB,           -- from when it is joined
    audit INTEGER,          -- these two and record, from when it is answered
    estimate BLOB,
    reference TEXT,         -- may come before all of the above
    counts BLOB,            -- what the reference has added to the ledger
    record BLOB,
    late BLOB,              -- parts that missed the answer, if it is audited
    UNIQUE (source, stream, id)
);
CREATE INDEX awaiting ON utterances (number) WHERE audit AND reference IS NULL;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;  -- an acknowledged message must survive a power cut
PRAGMA cache_spill = OFF;  -- nothing is written before COMMIT, so only that meets a full disk
PRAGMA temp_store = MEMORY;  -- nor does what people said reach a temporary directory
PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 8000;  -- pages: each checkpoint holds up results, so make them rare
PRAGMA journal_size_limit = 67108864;
"""

_ROWS_AT_ONCE = 32

T = TypeVar("T")


class StoreError(MisheardError):
    """A commit failed, as on a full disk. Nothing is lost: commit again before anything else."""


class Database:
    """The writer's connection. Reads see each `write` at once, before it is committed."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = _lock(directory)
        path = directory / FILE_NAME
        os.close(open_private(path))  # SQLite gives its other files the same mode
        try:
            with _naming_errors(path):
                self._connection = sqlite3.connect(
                    path, isolation_level=None, check_same_thread=False, cached_statements=256
                )
                version = _check_version(self._connection, path, allow_new=True)
                self._connection.executescript(_PRAGMAS + ("" if version else _SCHEMA))
        except MisheardError:
            os.close(self._lock)
            raise
        self._writes: list[tuple[str, Sequence[Any]]] = []
        self._inserts: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._deletes: defaultdict[str, list[int]] = defaultdict(list)
        self._notes: dict[str, bytes] = dict(self.read("SELECT name, value FROM notes"))

    def read(self, query: str, *values: Any) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def write(self, statement: str, *values: Any) -> list[Any]:
        """Change something, as part of the next commit. Returns any RETURNING rows."""
        if not self._writes:
            self._connection.execute("BEGIN")
        self._writes.append((statement, values))
        return self._connection.execute(statement, values).fetchall()

    def insert(self, table: str, *values: Any) -> None:
        """Add a row at the next commit. One statement for many rows takes the GIL only once."""
        self._inserts[table].append(values)

    def delete(self, table: str, number: int) -> None:
        """Remove a row at the next commit, after the insertions."""
        self._deletes[table].append(number)

    def commit(self) -> None:
        """Make the writes durable, or raise StoreError and keep them for the next call."""
        self._write_gathered()
        if not self._writes:
            return
        try:
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN")
                for statement, values in self._writes:
                    self._connection.execute(statement, values).fetchall()
            self._connection.execute("COMMIT")
        except sqlite3.OperationalError as error:
            self._connection.rollback()
            raise StoreError(f"cannot write the state in {self.directory}: {error}") from None
        self._writes.clear()

    def empty_log(self) -> None:
        """After a commit, erase the log's copies of deleted rows, unless a reader needs them."""
        self.read("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):  # a full disk shows at the next commit
            self.read("PRAGMA wal_checkpoint(TRUNCATE)")
        self.read("PRAGMA busy_timeout = 5000")

    def note(self, name: str, kind: type[T], default: T) -> T:
        """A small value that was kept with `set_note`."""
        return msgpack.decode(self._notes[name], type=kind) if name in self._notes else default

    def set_note(self, name: str, value: object) -> None:
        data = msgpack.encode(value)
        if self._notes.get(name) != data:
            self._notes[name] = data
            self.write("REPLACE INTO notes VALUES (?, ?)", name, data)

    def last_number(self, table: str) -> int:
        return int(self.read(f"SELECT max(rowid) FROM {table}")[0][0] or 0)

    def used_bytes(self) -> int:
        """The file's size less its free pages, which are used again before it grows."""
        query = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return int(self.read(query)[0][0])

    def close(self) -> None:
        """Whatever is not committed is dropped."""
        self._connection.close()
        os.close(self._lock)

    def _write_gathered(self) -> None:
        while self._inserts:
            table, rows = self._inserts.popitem()
            places = f"({', '.join('?' * len(rows[0]))})"
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                some = rows[first : first + _ROWS_AT_ONCE]
                statement = f"INSERT INTO {table} VALUES {', '.join([places] * len(some))}"
                self.write(statement, *chain.from_iterable(some))
        while self._deletes:
            table, numbers = self._deletes.popitem()
            self.write(f"DELETE FROM {table} {AMONG}", listed(numbers))


def listed(numbers: Sequence[int]) -> str:
    """The value for the place in `AMONG`."""
    return json.encode(numbers).decode()


@contextmanager
def read_only(directory: Path) -> Iterator[sqlite3.Connection]:
    """A connection that does not disturb a running daemon."""
    path = directory / FILE_NAME
    if not path.exists():
        raise MisheardError(f"{directory} holds no daemon's state; give the --state of `serve`")
    uri = f"{path.resolve().as_uri()}?mode=ro"
    with _naming_errors(path), closing(sqlite3.connect(uri, uri=True)) as connection:
        _check_version(connection, path, allow_new=False)
        yield connection


def open_private(path: Path) -> int:
    """Open or make a file that only its owner can read."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    os.fchmod(descriptor, 0o600)
    return descriptor


def _lock(directory: Path) -> int:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = open_private(directory / "lock")
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise MisheardError(
            f"another daemon is using the state in {directory}; give each its own --state"
        ) from None
    return descriptor


def _check_version(connection: sqlite3.Connection, path: Path, *, allow_new: bool) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version != FORMAT_VERSION and not (allow_new and version == 0):
        raise MisheardError(
            f"{path} has state format {version}, and this version reads format {FORMAT_VERSION}"
        )
    return version


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise MisheardError(f"{path}: {error}") from None
