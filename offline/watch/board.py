"""Following the bus: final results scroll past, and the running figures stay below them."""

import asyncio
import time
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from misheard.daemon import topics
from misheard.daemon.accuracy.report import Report
from misheard.daemon.broker import Broker
from misheard.daemon.bus import Connection, Disconnected, connect
from misheard.daemon.messages import Message
from misheard.daemon.topics import Address, Channel
from misheard.models.result import Result
from misheard.models.text.display import printable
from misheard.offline.watch.display import LEGEND, result_line, wcr_table

_RETRY_SECONDS = 1.0
_PARTIALS_SHOWN = 3
_TABLE_INTERVAL_SECONDS = 5.0  # between tables in a file or pipe, which cannot be redrawn
_IDLE_SECONDS = 0.5

Payload = TypeVar("Payload")


class _Refusal(msgspec.Struct):
    reason: str
    detail: str = ""
    id: str | None = None


class Board:
    """What the bus has said lately. It draws as the latest partial results and the WCR table."""

    def __init__(self) -> None:
        self.reports: dict[Address, Report] = {}
        self._partials: dict[Address, Result] = {}
        self._offline: set[str] = set()

    def take(self, message: Message) -> Text | None:
        """Note a message, and return the line that it adds, if any."""
        address = topics.parse(message.topic)
        if address is None:
            self._take_status(message.topic.rpartition("/")[2], message.payload)
            return None
        if not message.payload:  # a retained message was deleted
            self.reports.pop(address, None)
            return None
        try:
            return self._take_document(address, message.payload)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return Text(printable(f"{message.topic}: not a message from misheard serve"), "dim")

    def _take_document(self, address: Address, payload: bytes) -> Text | None:
        if address.channel is Channel.WCR:
            self.reports[address] = _decode(payload, Report)
            return None
        if address.channel is Channel.ERROR:
            refusal = _decode(payload, _Refusal)
            place = f"{address.source}/{address.stream} {refusal.id or ''}".strip()
            return Text(printable(f"{place} refused, {refusal.reason}: {refusal.detail}"), "red")
        result = _decode(payload, Result)
        self._partials.pop(address, None)
        if result.final:
            return result_line(result)
        self._partials[address] = result
        self._partials = dict(list(self._partials.items())[-_PARTIALS_SHOWN:])
        return None

    def _take_status(self, instance: str, status: bytes) -> None:
        if status == b"offline":
            self._offline.add(instance)
        else:
            self._offline.discard(instance)

    def named_reports(self) -> dict[str, Report]:
        """By source, with the instance where several share it."""
        sources = [address.source for address in self.reports]
        named = {}
        for (_, source, instance), report in sorted(self.reports.items()):
            name = f"{source} on {instance}" if sources.count(source) > 1 else source
            named[f"{name} (offline)" if instance in self._offline else name] = report
        return named

    def footer(self) -> RenderableType:
        partials = map(result_line, self._partials.values())
        figures = wcr_table(self.named_reports()) if self.reports else "No figures yet."
        return Group(*partials, "", figures)


class _Screen:
    """Redraws the footer in a terminal; elsewhere, prints the table now and then."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._board = Board()
        self._printed: dict[str, Report] = {}
        self._next_table = 0.0

    def show(self, messages: Sequence[Message]) -> None:
        console = self._live.console
        lines = [line for message in messages if (line := self._board.take(message))]
        if lines:
            console.print(Text("\n").join(lines), soft_wrap=not console.is_interactive)
        if console.is_interactive:
            self._live.update(self._board.footer())
        elif time.monotonic() >= self._next_table:
            self._print_changed_table()

    def _print_changed_table(self) -> None:
        reports = self._board.named_reports()
        if reports != self._printed:
            self._live.console.print(wcr_table(reports))
            self._printed = reports
            self._next_table = time.monotonic() + _TABLE_INTERVAL_SECONDS


async def watch(broker: Broker, share: str, console: Console) -> None:
    """Show `SOURCE[/PREFIX]` until cancelled. Only the first connection has to succeed."""
    filters = [
        topics.topic_filter(Channel.OUT, share),
        topics.topic_filter(Channel.ERROR, share),
        topics.topic_filter(Channel.WCR, share.partition("/")[0]),
        topics.status_topic("+"),
    ]
    notices = Console(stderr=True, markup=False, highlight=False, style="dim")
    connected: bool | None = None
    with Live("", console=console) as live:
        screen = _Screen(live)
        while True:
            try:
                async with connect(broker) as connection:
                    await connection.listen_to(filters)
                    connected = True
                    notices.print(f"Watching {broker}; Ctrl-C stops.\n{LEGEND}")
                    while True:
                        messages = await _receive_briefly(connection)
                        screen.show(messages)
                        connection.acknowledge(messages)
            except Disconnected as error:
                if connected is None:
                    raise
                if connected:
                    notices.print(printable(f"{error}; trying again"))
                connected = False
                await asyncio.sleep(_RETRY_SECONDS)


async def _receive_briefly(connection: Connection) -> list[Message]:
    """Return empty-handed from a quiet bus, so that a table that is due still gets printed."""
    try:
        async with asyncio.timeout(_IDLE_SECONDS):
            return await connection.receive()
    except TimeoutError:
        return []


def _decode(payload: bytes, kind: type[Payload]) -> Payload:
    """Both of the daemon's formats. No MessagePack map starts with a brace."""
    if payload.startswith(b"{"):
        return msgspec.json.decode(payload, type=kind)
    return msgspec.msgpack.decode(payload, type=kind)
