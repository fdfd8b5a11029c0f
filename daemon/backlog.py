"""Utterances that wait to be scored: batching, and shedding when they wait too long."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from msgspec import Struct, msgpack

from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.daemon.joining.joiner import Key
from misheard.daemon.scoring import Answer, Answers, Pool, Task
from misheard.daemon.state.database import Database
from misheard.models.record import Part, Record

MAX_BYTES = 64 << 20
"""Past this the daemon takes no more messages, and the broker queues them."""
LONG_BYTES = 96 << 10
"""A larger utterance is scored apart, so that it holds up no others."""

_BATCH_BYTES = 192 << 10
_OVERHEAD_BYTES = 700
_STALE_SECONDS = 0.05
_PARTIALS_SHARE_OF_LAG = 1 / 8
_NBEST_MULTIPLE_OF_LAG = 1.5


class Job(Struct, frozen=True, eq=False, gc=False):
    number: int | None
    """Its row in the `queue` table; None for partial words, which are not kept."""
    key: Key
    record: bytes
    arrived: float
    queued: float

    @property
    def weight(self) -> int:
        return len(self.record) + _OVERHEAD_BYTES


@dataclass(slots=True)
class _Lane:
    long: bool
    waiting: deque[Job] = field(default_factory=deque)
    chosen: list[tuple[list[Job], list[Task]]] = field(default_factory=list)
    running: deque[tuple[list[Job], Future[Answers]]] = field(default_factory=deque)


class Backlog:
    """First in, first out. A batch is whatever has gathered, so batches grow with the load."""

    def __init__(self, database: Database, ledger: Ledger, max_lag_seconds: float | None) -> None:
        self._database = database
        self._ledger = ledger
        self._max_lag_seconds = max_lag_seconds
        self._numbers = itertools.count(database.last_number("queue") + 1)
        self._usual, self._long = self._lanes = (_Lane(long=False), _Lane(long=True))
        self._newest_partial: dict[Key, Job] = {}
        self._bytes = 0
        self.size = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > MAX_BYTES

    def restore(self, now: float) -> list[Job]:
        """Queue what the last run left. Return, unqueued, the jobs that it was scoring."""
        suspected = set(self._database.note("scoring", list[int], []))
        suspects = []
        for number, source, stream, name, record in self._database.read("SELECT * FROM queue"):
            job = Job(number, Key(source, stream, name), record, now, now)
            if number in suspected:
                suspects.append(job)
            else:
                self._append(job)
        return suspects

    def add(self, key: Key, record: Record, arrived: float, now: float) -> None:
        number = next(self._numbers) if record.final else None
        job = Job(number, key, msgpack.encode(record), arrived, now)
        if record.final:
            self._newest_partial.pop(key, None)
            self._database.insert("queue", number, *key, job.record)
        else:
            self._newest_partial[key] = job
        self._append(job)

    def remove(self, number: int) -> None:
        """A final has been answered."""
        self._database.delete("queue", number)

    def choose(self, workers: int, now: float) -> None:
        """Make the next batches, and note them so that a crash can be traced to one of them."""
        # A second batch for each worker keeps it busy while we commit the first.
        for lane, slots in ((self._usual, 2 * workers), (self._long, 1)):
            while lane.waiting and len(lane.running) + len(lane.chosen) < slots:
                if jobs := self._next_batch(lane, now):
                    tasks = [Task(j.key.source, j.record, self._too_costly(j, now)) for j in jobs]
                    lane.chosen.append((jobs, tasks))
        batches = [batch[0] for lane in self._lanes for batch in (*lane.running, *lane.chosen)]
        self._database.set_note("scoring", [j.number for jobs in batches for j in jobs if j.number])

    def start(self, pool: Pool, on_done: Callable[[], None]) -> None:
        """Submit the chosen batches. Call this once the choice is committed."""
        for lane in self._lanes:
            for jobs, tasks in lane.chosen:
                future = pool.submit(tasks, long=lane.long)
                future.add_done_callback(lambda _: on_done())
                lane.running.append((jobs, future))
            lane.chosen.clear()

    def finished(self) -> Iterator[tuple[Job, Answer | None]]:
        """The answers that are in, in the order of each lane."""
        for lane in self._lanes:
            while lane.running and lane.running[0][1].done():
                jobs, future = lane.running.popleft()
                for job, answer in zip(jobs, future.result(), strict=True):
                    overtaken = lane.long and self._is_superseded(job)
                    self._forget(job)
                    if not overtaken:
                        yield job, answer

    def _append(self, job: Job) -> None:
        (self._long if len(job.record) > LONG_BYTES else self._usual).waiting.append(job)
        self._bytes += job.weight
        self.size += 1

    def _forget(self, job: Job) -> None:
        self._bytes -= job.weight
        self.size -= 1
        if self._newest_partial.get(job.key) is job:
            del self._newest_partial[job.key]

    def _next_batch(self, lane: _Lane, now: float) -> list[Job]:
        jobs, room = [], _BATCH_BYTES
        while lane.waiting and room > 0:
            job = lane.waiting.popleft()
            if job.number is None and self._gives_way(job, now - job.queued):
                self._ledger.count(job.key.source, Event.SHED, "partials")
                self._forget(job)
            else:
                jobs.append(job)
                room -= job.weight
        return jobs

    def _is_superseded(self, job: Job) -> bool:
        return job.number is None and self._newest_partial.get(job.key) is not job

    def _gives_way(self, partial: Job, waited: float) -> bool:
        if waited > _STALE_SECONDS and self._is_superseded(partial):
            return True
        max_lag = self._max_lag_seconds
        return max_lag is not None and waited > max_lag * _PARTIALS_SHARE_OF_LAG

    def _too_costly(self, job: Job, now: float) -> tuple[Part, ...]:
        """The evidence to leave out, costliest first."""
        if self._max_lag_seconds is None or now - job.queued <= self._max_lag_seconds:
            return ()
        if now - job.queued <= self._max_lag_seconds * _NBEST_MULTIPLE_OF_LAG:
            return (Part.PHONES,)
        return (Part.PHONES, Part.NBEST)
