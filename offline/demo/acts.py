"""The demo's three acts, replayed through the daemon and followed on the bus."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from rich.console import Console, Group
from rich.live import Live

from misheard.daemon import topics
from misheard.daemon.accuracy.report import Report
from misheard.daemon.broker import Broker
from misheard.daemon.bus import Connection, connect
from misheard.daemon.messages import Message
from misheard.daemon.topics import Channel
from misheard.models.errors import MisheardError
from misheard.models.record import Record
from misheard.models.result import Result
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files
from misheard.offline.demo.display import figures, utterance, verdict
from misheard.offline.replay import Style, replay

SOURCE = "synthetic"
SHOWN_CALLER = "caller-awb-6"  # the median of the ten, by errors in the first act

_SETTLED_SECONDS = 10.0  # the last figures usually follow the last result, but may overtake it
_PATIENCE_SECONDS = 120.0
_INTERVAL_SECONDS = 9.0  # to read before each act, in the callers' time


class Act(NamedTuple):
    name: str
    story: str
    corpus: Path


ACTS = (
    Act("normal", "Callers ask what they usually ask, on the usual line.", files.NORMAL),
    Act("harder", "Same line, but they ask about small towns that sound alike.", files.HARDER),
    Act("noise", "The usual questions again, from a noisy platform.", files.NOISY),
)


async def play(broker: Broker, console: Console, speed: float) -> dict[str, Report]:
    """Play every act, and return the daemon's last report on each."""
    reports = {}
    async with connect(broker) as connection:
        channels = (Channel.OUT, Channel.WCR)
        await connection.listen_to([topics.topic_filter(each, SOURCE) for each in channels])
        for number, act in enumerate(ACTS, start=1):
            await asyncio.sleep(speed and _INTERVAL_SECONDS / speed)
            console.print()
            console.rule(f"Act {number} of {len(ACTS)}: {act.name} (synthetic speech)")
            console.print(act.story, end="\n\n")
            reports[act.name] = report = await _play_act(act, connection, console, speed)
            console.print("", verdict(report), sep="\n")
    return reports


async def _play_act(act: Act, connection: Connection, console: Console, speed: float) -> Report:
    records = read_corpus([act.corpus])
    with Live(console=console, transient=True) as live:
        stage = _Stage(records, live)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(replay(records, connection.broker, SOURCE, Style(speed=speed)))
                await _follow(connection, stage)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
    return stage.reports[-1]


class _Stage:
    """Shows one caller's results, as all would scroll too fast to read, above everyone's WCR."""

    def __init__(self, records: Sequence[Record], live: Live) -> None:
        self.reports: list[Report] = []
        self.unanswered = {record.id: record for record in records}
        self.finished = False
        self._live = live

    def show(self, message: Message) -> None:
        address = topics.parse(message.topic)
        if address and address.channel is Channel.OUT:
            self._show_result(msgspec.json.decode(message.payload, type=Result))
        else:
            self.reports.append(msgspec.json.decode(message.payload, type=Report))
            self._live.update(Group("", figures({"now": self.reports[-1]})), refresh=True)
            self.finished = not self.unanswered

    def _show_result(self, result: Result) -> None:
        record = self.unanswered.pop(result.id, None)
        if record and record.stream == SHOWN_CALLER:
            self._live.console.print(utterance(result, record.reference))


async def _follow(connection: Connection, stage: _Stage) -> None:
    while not stage.finished:
        waiting = stage.unanswered or not stage.reports
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS if waiting else _SETTLED_SECONDS):
                messages = await connection.receive()
        except TimeoutError:
            if waiting:
                raise MisheardError("the demo's daemon stopped answering") from None
            return
        for message in messages:
            stage.show(message)
        connection.acknowledge(messages)
