"""The daemon without its broker: encoded messages and the time in, publications out.

Each step takes a batch of messages and whatever has been scored, and makes one commit. Only then
may the batch be acknowledged and the publications sent. So after a crash every message is either
wholly in the state or will come again, and every result that was sent is the one in the state.
"""

import logging
import math
import secrets
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from misheard.daemon import topics
from misheard.daemon.accuracy.ledger import Event, Ledger, Row
from misheard.daemon.accuracy.report import make_report
from misheard.daemon.backlog import Backlog, Job
from misheard.daemon.intake import Intake, as_refusal
from misheard.daemon.joining.habits import Habits, Misses
from misheard.daemon.messages import Message, Publication
from misheard.daemon.metrics import Metrics
from misheard.daemon.refusals import Refusals
from misheard.daemon.scoring import Answer, Pool, Task, log_failure
from misheard.daemon.settings import Settings
from misheard.daemon.state.database import Database
from misheard.daemon.state.guard import CrashGuard
from misheard.daemon.state.outbox import Outbox
from misheard.daemon.state.receipts import fingerprint
from misheard.daemon.state.utterances import Utterances
from misheard.daemon.topics import Channel
from misheard.models.bundle import Bundle
from misheard.models.errors import Reason, RecordError

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
"""How often the running figures are published and old utterances dropped."""

_EXPIRED_AT_ONCE = 500
_WARNING_SECONDS = 60.0
_SCRUB_SECONDS = 3600.0


@dataclass(slots=True, kw_only=True)
class Turn:
    """What the engine is given for one step."""

    now: float
    """By the same clock as `Message.arrived`."""
    messages: list[Message] = field(default_factory=list)
    behind: bool = False
    """Messages may be held up on their way to us, so deadlines must not run."""
    held_seconds: float = 0.0
    """For how long the broker has had more than we could take. It counts toward shedding."""
    confirmed: Sequence[int] = ()
    """Outbox numbers that need not be sent again."""
    retry: Sequence[int] = ()
    reconnected: bool = False
    room: int = 1 << 20
    """How many publications to take from the outbox."""


class Step(NamedTuple):
    publications: list[Publication]
    rest_seconds: float
    """Step again within this time, even if nothing comes."""


class Engine:
    """Used from one thread at a time. `wake` is called, from another, when a batch is scored."""

    def __init__(self, settings: Settings, pool: Pool, wake: Callable[[], None]) -> None:
        self.pool = pool
        self._retired: list[Pool] = []
        self.database = database = Database(settings.state)
        self.instance = settings.instance or _default_instance(database)
        self.ledger = ledger = Ledger(settings.window, database.read("SELECT * FROM ledger"))
        self.metrics = Metrics(ledger, self._bundle_of)
        self.outbox = Outbox(database)
        self.backlog = Backlog(database, ledger, settings.max_lag_seconds)
        self.over_size = False
        """The state is past its limit, with nothing in it that may be dropped."""
        self._settings = settings
        self._wake = wake
        self._guard = CrashGuard(database)
        self._refusals = Refusals(database, ledger, self.outbox, settings)
        self._utterances = Utterances(database, ledger, self._bundle_of)
        habits = Habits(
            lambda source: self.pool.scorers.of(source).usable_parts,
            settings.parts,
            database.note("misses", Misses, {}),
        )
        self.intake = Intake(
            database,
            ledger,
            self._guard,
            self._refusals,
            self._utterances,
            self.backlog,
            habits,
            settings.deadline_seconds,
        )
        self._turn = Turn(now=0.0, behind=True)
        self._clock = 0.0
        self._next_tick = self._next_shed_warning = self._next_scrub = 0.0
        self._rows: list[Row] = []
        self._unreported: set[str] = set()
        self._answered: list[Job] = []
        self.metrics.backlog.set_function(lambda: self.backlog.size)
        self.metrics.open_utterances.set_function(lambda: len(self.intake.joiner))
        self.metrics.outbox.set_function(lambda: self.outbox.size)

    @property
    def accepting(self) -> bool:
        """Whether the next step should be given messages."""
        return not (self.backlog.is_full or self.over_size)

    def replace_pool(self, pool: Pool) -> None:
        """Safe during a step. Batches that have started finish in the old pool."""
        old, self.pool = self.pool, pool
        self._retired.append(old)

    def recover(self, now: float) -> None:
        """Take up what the last run left. What it was scoring is scored singly, under guard."""
        for job in self.backlog.restore(now):
            try:
                self._guard.enter(fingerprint(job.key.source, job.record))
                [answer] = self.pool.scorers.score([Task(job.key.source, job.record)])
                self._answer(job, answer)
            except RecordError as error:
                self._fail(job, error)
            self._guard.leave()
        self.intake.restore(now)
        self.step(Turn(now=now, behind=True, room=0))

    def step(self, turn: Turn) -> Step:
        """Work and commit. After a StoreError, call `commit` until it returns."""
        if not (turn.behind or self._turn.behind):
            self._clock += turn.now - self._turn.now
        self._turn = turn
        while self._retired:
            self._retired.pop().close(wait=False)
        self.outbox.remove(turn.confirmed)
        if turn.reconnected:
            self.outbox.rewind()
            self._unreported.update(self.ledger.sources)
        self.intake.take(turn.messages, turn.now, self._clock)
        for job, answer in self.backlog.finished():
            self._answer(job, answer)
        self.backlog.choose(self.pool.workers, turn.now + turn.held_seconds)
        if turn.now >= self._next_tick:
            self._expire()
        self._rows = self.ledger.unsaved_rows()
        for row in self._rows:
            self.database.write("REPLACE INTO ledger VALUES (?, ?, ?)", *row)
        return self.commit()

    def commit(self) -> Step:
        """Finish a step: all that follows the commit may be seen from outside."""
        self.database.commit()
        turn = self._turn
        self.backlog.start(self.pool, self._wake)
        self.ledger.mark_saved(self._rows)
        self._unreported.update(row.source for row in self._rows)
        self._observe()
        publications = self.outbox.take_again(turn.retry) + self.outbox.take(turn.room)
        if turn.now >= self._next_tick:
            self._next_tick = turn.now + TICK_SECONDS
            publications += self.reports()
        if turn.now >= self._next_scrub:
            self._next_scrub = turn.now + _SCRUB_SECONDS
            self.database.empty_log()
        deadline = self.intake.joiner.next_deadline
        until_deadline = math.inf if deadline is None else deadline - self._clock
        return Step(publications, max(0.0, min(until_deadline, self._next_tick - turn.now)))

    def reports(self) -> list[Publication]:
        """The running figures of each source that has changed since they were last given."""
        reports = []
        for source in self._unreported:
            account = self.ledger.saved(source)
            if not account.traffic.utterances:
                continue
            try:
                report = make_report(source, account, self.ledger.window, self._bundle_of(source))
                payload = self._settings.scoring.encoding.dump(report)
            except Exception as error:  # the books are saved, so it would recur at every restart
                log_failure("reporting the running figures", error)
            else:
                topic = topics.topic(Channel.WCR, source, self.instance)
                reports.append(Publication(None, topic, payload, retain=True))
        self._unreported.clear()
        return reports

    def close(self) -> None:
        for pool in (*self._retired, self.pool):
            pool.close(wait=True)
        self._guard.close()
        self.database.close()

    def _bundle_of(self, source: str) -> Bundle | None:
        return self.pool.scorers.of(source).bundle

    def _answer(self, job: Job, answer: Answer | None) -> None:
        if answer is None:
            self._fail(job, RecordError(Reason.INTERNAL, "scoring it raised an exception"))
            return
        topic = topics.topic(Channel.OUT, job.key.source, job.key.stream)
        if job.number is None:
            self.outbox.put_passing(topic, answer.payload)
            return
        self.backlog.remove(job.number)
        self.outbox.put(topic, answer.payload)
        self._answered.append(job)
        for part in answer.shed:
            self.ledger.count(job.key.source, Event.SHED, part)
        if answer.shed and self._turn.now >= self._next_shed_warning:
            self._next_shed_warning = self._turn.now + _WARNING_SECONDS
            log.warning("behind, so results leave out evidence; see --workers and --no-shed")
        try:
            kept = job.record if answer.result.audit else answer.words_alone
            self._utterances.add_result(job.key, answer.result, kept)
        except Exception as error:
            self._refusals.refuse(*job.key, as_refusal("matching a reference", error))

    def _fail(self, job: Job, error: RecordError) -> None:
        self._refusals.refuse(*job.key, error)
        if job.number is not None:
            self.backlog.remove(job.number)
            self._utterances.add_failure(job.key)

    def _expire(self) -> None:
        """Drop what is past the retention time, and then the oldest while the state is too big."""
        cutoff = time.time() - self._settings.retention_seconds
        give_way = time.monotonic() + TICK_SECONDS / 4
        while self._utterances.expire(cutoff, _EXPIRED_AT_ONCE) and time.monotonic() < give_way:
            pass
        if lost := self.outbox.expire(cutoff, _EXPIRED_AT_ONCE):
            log.error("dropped %d results that the broker had not taken in --retention", lost)
        while (size := self.database.used_bytes()) > self._settings.max_state_bytes:
            if not self._utterances.expire(math.inf, _EXPIRED_AT_ONCE):
                break
        self.over_size = size > self._settings.max_state_bytes
        self.metrics.store_size.set(size)

    def _observe(self) -> None:
        now = time.monotonic()
        for job in self._answered:
            self.metrics.latency.labels(job.key.source).observe(now - job.arrived)
        for source in self.intake.heard_from:
            self.metrics.last_message.labels(source).set(time.time())
        self._answered.clear()
        self.intake.heard_from.clear()


def _default_instance(database: Database) -> str:
    """A name that stays with the state, since the broker's session must, and that no other has."""
    fresh = f"{topics.escape(socket.gethostname())}-{secrets.token_hex(3)}"
    instance = database.note("instance", str, fresh)
    database.set_note("instance", instance)
    return instance
