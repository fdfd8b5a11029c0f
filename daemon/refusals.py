"""Which sources are served, and what happens to a message that is not."""

from msgspec import Struct

from misheard.daemon import topics
from misheard.daemon.accuracy.ledger import Event, Ledger
from misheard.daemon.settings import Settings
from misheard.daemon.state.database import Database
from misheard.daemon.state.outbox import Outbox
from misheard.models.errors import Reason, RecordError

MAX_SOURCES = 200
"""Each source is a metric label. Those named in the settings are served in any case."""

_UNNAMED_SOURCE = "unknown"


class Refusal(Struct, frozen=True):
    """The payload on the error topic."""

    id: str | None
    reason: Reason
    detail: str


class Refusals:
    """A source takes its place with its first good message, so noise cannot use up the places."""

    def __init__(
        self, database: Database, ledger: Ledger, outbox: Outbox, settings: Settings
    ) -> None:
        self._database = database
        self._ledger = ledger
        self._outbox = outbox
        self._encoding = settings.scoring.encoding
        self._served = database.note("sources", set[str], set()) | settings.named_sources
        self._labelled = set(ledger.sources)

    def admit(self, source: str) -> None:
        """Raise RecordError unless the source is served, or now can be."""
        if source in self._served:
            return
        if not topics.is_level(source):
            detail = f"a source's name has 1 to {topics.MAX_NAME_LENGTH} characters"
            raise RecordError(Reason.INVALID, detail)
        if len(self._served) >= MAX_SOURCES:
            detail = f"an instance is limited to {MAX_SOURCES} sources"
            raise RecordError(Reason.TOO_MANY_SOURCES, detail)
        self._served.add(source)
        self._database.set_note("sources", sorted(self._served))

    def refuse(self, source: str, stream: str, name: str | None, error: RecordError) -> None:
        """Count a refusal, and say why on the error topic."""
        if not topics.is_level(source):
            source = _UNNAMED_SOURCE
        if len(self._labelled) < MAX_SOURCES:
            self._labelled.add(source)
        label = source if source in self._served or source in self._labelled else ""
        self._ledger.count(label, Event.REJECTED, error.reason)
        topic = topics.topic(topics.Channel.ERROR, source, stream)
        self._outbox.put(topic, self._encoding.dump(Refusal(name, error.reason, error.detail)))
