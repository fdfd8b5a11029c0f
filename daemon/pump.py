"""Moving messages between the current connection and the engine, which runs in its own thread."""

import asyncio
import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from misheard.daemon.bus import Connection, refusal_text
from misheard.daemon.engine import Engine, Step, Turn
from misheard.daemon.messages import Publication
from misheard.daemon.state.database import StoreError
from misheard.daemon.topics import Channel, parse
from misheard.models.text.display import printable

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
"""How long after a refusal a result is published again."""
STEP_MESSAGES = 200
"""Results and idle workers wait for a step to end, so it must be short."""

_MAX_UNCONFIRMED = 1000
_COMMIT_RETRY_SECONDS = 1.0
_CATCH_UP_SECONDS = 0.02
_OLD_PROTOCOL_CROWD = 10  # 3.1.1 cannot negotiate a window, and Mosquitto's is only 20


class Pump:
    """Runs for the daemon's life, so that scoring goes on while the broker is away."""

    def __init__(self, engine: Engine, wake: asyncio.Event) -> None:
        self._engine = engine
        self._wake = wake
        self._thread = ThreadPoolExecutor(1, "engine")
        self._connection: Connection | None = None
        self._reconnected = False
        self._patient_until = 0.0
        self._behind_since: float | None = None
        self._stop_by: float | None = None
        self._confirmed: list[int] = []
        self._refused: deque[int] = deque()
        self._retry_at = 0.0
        self._refusal = ""
        self._store_error: str | None = None

    def attach(self, connection: Connection, patience_seconds: float) -> None:
        """Use a new connection, and hold deadlines for a while."""
        self._connection = connection
        self._reconnected = True
        self._behind_since = None
        self._patient_until = time.monotonic() + patience_seconds
        connection.on_arrival = self._wake.set
        self._wake.set()

    def detach(self) -> None:
        self._connection = None
        self._wake.set()

    def stop(self, within_seconds: float) -> None:
        """Take no more messages. `run` returns once all is answered, or at the time limit."""
        self._stop_by = time.monotonic() + within_seconds
        self._wake.set()

    @property
    def trouble(self) -> str | None:
        """What is keeping results from their readers, if anything."""
        if self._store_error:
            return self._store_error
        if self._engine.over_size:
            return "the state is past --max-state, and nothing in it may be dropped yet"
        return self._refusal if time.monotonic() < self._retry_at + RETRY_SECONDS else None

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        with self._thread:
            while True:
                self._wake.clear()
                connection, turn = self._connection, self._next_turn()
                step = await self._step(turn)
                if step is None:
                    return
                if connection is not None and connection is self._connection:
                    connection.acknowledge(turn.messages)
                    for publication in step.publications:
                        self.send(connection, publication)
                if self._may_stop():
                    return
                timer = loop.call_later(self._rest(turn, step), self._wake.set)
                await self._wake.wait()
                timer.cancel()

    def send(self, connection: Connection, publication: Publication) -> None:
        confirm = partial(self._confirm, connection, publication.number, publication.topic)
        connection.send(publication.topic, publication.payload, confirm, retain=publication.retain)

    def _next_turn(self) -> Turn:
        turn = Turn(now=time.monotonic(), behind=True, confirmed=self._confirmed, room=0)
        self._confirmed = []
        if (connection := self._connection) is None:
            return turn
        turn.room = max(0, _MAX_UNCONFIRMED - connection.unconfirmed)
        turn.reconnected, self._reconnected = self._reconnected, False
        if turn.reconnected:
            self._refused.clear()  # the whole outbox is sent again
        elif self._refused and turn.now >= self._retry_at:
            count = min(len(self._refused), turn.room)
            turn.retry = [self._refused.popleft() for _ in range(count)]
        if self._engine.accepting and self._stop_by is None:
            self._take(connection, turn)
        return turn

    def _take(self, connection: Connection, turn: Turn) -> None:
        """The broker's queue cannot be seen, but while it has one our inbox never runs empty."""
        turn.messages = connection.take(STEP_MESSAGES)
        if connection.waiting:
            self._behind_since = self._behind_since or turn.now
            turn.held_seconds = turn.now - self._behind_since
            self._wake.set()
        else:
            self._behind_since = None
        crowded = not connection.mqtt5 and len(turn.messages) >= _OLD_PROTOCOL_CROWD
        turn.behind = connection.waiting > 0 or crowded or turn.now < self._patient_until

    async def _step(self, turn: Turn) -> Step | None:
        """Step, trying the commit until it works. None if we were stopped before it did."""
        work = partial(self._engine.step, turn)
        metrics = self._engine.metrics
        while True:
            try:
                step = await asyncio.get_running_loop().run_in_executor(self._thread, work)
                break
            except StoreError as error:
                if not self._store_error:
                    log.error("%s; no message is acknowledged until that is put right", error)
                self._store_error = str(error)
                metrics.store_errors.inc()
                metrics.store_writable.set(0)
            if self._stop_by is not None:
                return None
            await asyncio.sleep(_COMMIT_RETRY_SECONDS)
            work = partial(self._engine.commit)
        if self._store_error:
            log.info("the state can be written again")
            self._store_error = None
            metrics.store_writable.set(1)
            turn.behind = True  # the broker has been holding messages back
        return step

    def _rest(self, turn: Turn, step: Step) -> float:
        if self._connection is None:
            return max(step.rest_seconds, _CATCH_UP_SECONDS)
        return _CATCH_UP_SECONDS if turn.behind else step.rest_seconds

    def _may_stop(self) -> bool:
        if self._stop_by is None:
            return False
        unsent = self._connection is not None and self._engine.outbox.size > len(self._refused)
        return time.monotonic() > self._stop_by or not (unsent or self._engine.backlog.size)

    def _confirm(
        self, connection: Connection, number: int | None, topic: str, refusal: str | None
    ) -> None:
        if refusal:
            self._note_refusal(topic, refusal)
        if number is None:
            return
        if refusal and (address := parse(topic)) and address.channel is Channel.OUT:
            self._refused.append(number)
        else:
            self._confirmed.append(number)  # removing it can wait for the next commit
        if connection.unconfirmed < _MAX_UNCONFIRMED // 2 and self._engine.outbox.has_more:
            self._wake.set()

    def _note_refusal(self, topic: str, refusal: str) -> None:
        self._engine.metrics.refused_publications.inc()
        self._refusal = printable(refusal_text(topic, refusal))
        if time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            log.error("%s; results are kept and sent again", self._refusal)
