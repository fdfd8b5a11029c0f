"""An engine with no broker, on a clock that the test moves."""

import json
import threading

from misheard.daemon.engine import Engine, Turn
from misheard.daemon.settings import Settings
from tests.daemons import parse_samples, total


class Rig:
    def __init__(self, state, pool, **settings):
        self.settings = Settings(state=state, instance="test", **settings)
        self.pool = pool
        self.now = 0.0
        self.published = []
        self.scored = threading.Event()
        self._open()

    def _open(self):
        self.unconfirmed = []
        self.engine = Engine(self.settings, self.pool, self.scored.set)
        self.engine.recover(self.now)
        self.step()

    def step(self, messages=(), *, after=0.0, confirm=True, **turn):
        """One step, `after` some seconds."""
        self.now += after
        confirmed, self.unconfirmed = self.unconfirmed, []
        turn = Turn(now=self.now, messages=list(messages), confirmed=confirmed, **turn)
        publications = self.engine.step(turn).publications
        self.published += publications
        if confirm:
            self.unconfirmed = [each.number for each in publications if each.number]

    def feed(self, *messages, **turn):
        """Step with these messages, and go on until nothing is left to score."""
        self.scored.clear()
        self.step(messages, **turn)
        while self.engine.backlog.size:
            self.await_batch()
            self.step(confirm=turn.get("confirm", True))

    def await_batch(self):
        assert self.scored.wait(120)
        self.scored.clear()

    def crash(self):
        """Lose all that is not committed, and start again."""
        self.engine.database.close()
        self._open()

    def heard(self, channel="out"):
        prefix = f"misheard/{channel}/"
        return [json.loads(p.payload) for p in self.published if p.topic.startswith(prefix)]

    def finals(self):
        return [result for result in self.heard() if result["final"]]

    def samples(self):
        return parse_samples(self.engine.metrics.render().decode())

    def total(self, name, **labels):
        return total(self.samples(), name, **labels)
