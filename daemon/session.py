"""Staying connected and subscribed to the broker."""

import asyncio
import logging
import random
from collections.abc import Sequence
from contextlib import suppress

from misheard.daemon import topics
from misheard.daemon.broker import Broker
from misheard.daemon.bus import Connection, Disconnected, Refused, Will, connect
from misheard.daemon.engine import Engine
from misheard.daemon.messages import Publication
from misheard.daemon.pump import Pump
from misheard.daemon.topics import Channel

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 5.0
"""After an outage the recognisers must reconnect too, so deadlines are held for this long."""

_QUEUE_SECONDS = 1.0  # for the broker to begin sending what it kept for us
_FIRST_RETRY_SECONDS = 0.2
_LAST_RETRY_SECONDS = 5.0
_FAREWELL_SECONDS = 2.0
_HERMES_TOPICS = (topics.HERMES_FINAL, topics.HERMES_PARTIAL)


class Session:
    """The daemon's persistent session. `trouble` says why it is not subscribed, or is None."""

    def __init__(self, broker: Broker, shares: Sequence[str], engine: Engine, pump: Pump) -> None:
        self._broker = broker
        self._engine = engine
        self._pump = pump
        self._status = topics.status_topic(engine.instance)
        self._connection: Connection | None = None
        self._has_subscribed = False
        self._filters = [
            topics.topic_filter(channel, share)
            for share in shares or ["+"]
            for channel in (Channel.IN, Channel.REF)
        ]
        self._hermes = _HERMES_TOPICS if {"+", topics.HERMES_SOURCE} & set(shares or ["+"]) else ()
        # The broker keeps a session's subscriptions, including those of earlier settings.
        wanted = {*self._filters, *self._hermes}
        earlier = engine.database.note("filters", set[str], set())
        self._had_session = bool(earlier)
        self._obsolete = sorted(earlier - wanted)
        engine.database.set_note("filters", sorted(earlier | wanted))
        self.trouble: str | None = f"connecting to {broker}"

    async def run(self) -> None:
        """Reconnect for ever. Only a refusal before the first subscription is raised."""
        delay, after_outage = _FIRST_RETRY_SECONDS, False
        while True:
            try:
                await self._serve(PATIENCE_SECONDS if after_outage else 0.0)
            except (Disconnected, Refused) as error:
                if isinstance(error, Refused) and not self._has_subscribed:
                    raise
                if self.trouble is None:
                    delay = _FIRST_RETRY_SECONDS
                if str(error) != self.trouble:
                    log.error("%s; trying again", error)
                self.trouble = str(error)
            self._engine.metrics.broker_connected.set(0)
            self._engine.metrics.disconnections.inc()
            await asyncio.sleep(delay * random.uniform(0.5, 1))
            delay, after_outage = min(2 * delay, _LAST_RETRY_SECONDS), True

    async def say_goodbye(self) -> None:
        """Publish the last figures and `offline`, which the will does not do on a clean exit."""
        if connection := self._connection:
            farewell = Publication(None, self._status, b"offline", retain=True)
            for publication in (*self._engine.reports(), farewell):
                self._pump.send(connection, publication)
            with suppress(Disconnected, TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await connection.wait_until(lambda: not connection.unconfirmed)

    async def _serve(self, patience_seconds: float) -> None:
        client_id = f"misheard-{self._engine.instance}"
        async with connect(self._broker, client_id, Will(self._status, b"offline")) as connection:
            self._connection, self._broker = connection, connection.broker
            if connection.resumed:
                patience_seconds = max(patience_seconds, _QUEUE_SECONDS)
            self._pump.attach(connection, patience_seconds)  # queued messages precede SUBACK
            if self._had_session and connection.mqtt5 and not connection.resumed:
                log.warning("the broker has no session for us, so it has queued nothing until now")
            try:
                await self._subscribe(connection)
                self._had_session = True
                self._pump.send(connection, Publication(None, self._status, b"online", True))
                self._has_subscribed, self.trouble = True, None
                self._engine.metrics.broker_connected.set(1)
                protocol = "5" if connection.mqtt5 else "3.1.1"
                log.info("ready: %s on %s, MQTT %s", self._engine.instance, self._broker, protocol)
                await connection.wait_for_end()
            finally:
                self._connection = None
                self._pump.detach()

    async def _subscribe(self, connection: Connection) -> None:
        if self._obsolete:
            await connection.stop_listening_to(self._obsolete)
        await connection.listen_to(self._filters)
        if self._hermes:
            try:
                await connection.listen_to(self._hermes)
            except Refused as error:
                log.warning("%s; Hermes messages will not be answered", error)
