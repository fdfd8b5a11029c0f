"""Every source's counters and running windows, saved in step with the store's transactions."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct, field, msgpack, structs

from misheard.daemon.accuracy.counts import ReferenceCounts, Sample
from misheard.daemon.accuracy.references import References
from misheard.daemon.accuracy.traffic import Traffic
from misheard.models.result import Result

DEFAULT_WINDOW = 5000


class Event(StrEnum):
    """Something that befell a message. Each is a counter that survives restarts."""

    REJECTED = "rejected"  # labelled with a Reason
    LATE_PART = "late_part"  # labelled with a Part
    ORPHAN_PART = "orphan_part"  # labelled with a Part
    SHED = "shed"  # labelled with a Part, or "partials"
    EXPIRED = "expired"  # labelled "audit" (never transcribed) or "reference" (never matched)


class Account(Struct):
    """One source's books. Each field is saved as its own row, and only when it has changed."""

    traffic: Traffic = field(default_factory=Traffic)
    audit: References = field(default_factory=References)
    unasked: References = field(default_factory=References)
    events: dict[Event, dict[str, int]] = field(default_factory=dict)

    def references(self, sample: Sample) -> References:
        return self.audit if sample is Sample.AUDIT else self.unasked


class Row(NamedTuple):
    """What the store keeps: it replaces the row with the same source and section."""

    source: str
    section: str
    data: bytes


_DECODERS: dict[str, msgpack.Decoder[Any]] = {
    section.name: msgpack.Decoder(section.type) for section in structs.fields(Account)
}


class Ledger:
    """Takes results and references from one thread; `saved` may be read from any.

    Readers see only what the store has committed. Were they to see more, a crash would make a
    counter fall, and Prometheus would then count its whole value again.
    """

    def __init__(self, window: int = DEFAULT_WINDOW, rows: Iterable[Row] = ()) -> None:
        self.window = window
        self._saved: dict[str, dict[str, bytes]] = {}
        self._open: dict[str, Account] = {}
        self._changed: set[tuple[str, str]] = set()
        self.mark_saved(rows)

    def add_result(self, source: str, result: Result, speaker: str | None = None) -> None:
        """Count a final result. Its speaker matters only if it is audited."""
        traffic = self._account(source, "traffic").traffic
        traffic.add(result, speaker or result.stream or "", self.window)

    def add_reference(
        self,
        source: str,
        *,
        utterance: str,
        speaker: str,
        audit: bool,
        counts: ReferenceCounts,
        previous: ReferenceCounts | None = None,
    ) -> None:
        """Count a matched reference. A correction gives the counts it replaces as `previous`.

        `utterance` is any name that is unique within the source.
        """
        sample = Sample.AUDIT if audit else Sample.UNASKED
        references = self._account(source, sample.value).references(sample)
        references.add(utterance, speaker, counts, previous, self.window)

    def count(self, source: str, event: Event, label: str, times: int = 1) -> None:
        tally = self._account(source, "events").events.setdefault(event, {})
        tally[label] = tally.get(label, 0) + times

    def unsaved_rows(self) -> list[Row]:
        """The rows to write in the same transaction as the messages that changed them."""
        return [
            Row(source, section, msgpack.encode(getattr(self._open[source], section)))
            for source, section in self._changed
        ]

    def mark_saved(self, rows: Iterable[Row]) -> None:
        """Show readers these rows, which the store has committed."""
        for source, section, data in rows:
            self._saved[source] = {**self._saved.get(source, {}), section: data}
            self._changed.discard((source, section))

    def roll_back(self) -> None:
        """Forget all that has not been saved."""
        self._open.clear()
        self._changed.clear()

    @property
    def sources(self) -> list[str]:
        return sorted(self._saved)

    def saved(self, source: str) -> Account:
        """A copy of the source's books, as last committed."""
        sections = self._saved.get(source, {})
        return Account(**{name: _DECODERS[name].decode(data) for name, data in sections.items()})

    def _account(self, source: str, section: str) -> Account:
        self._changed.add((source, section))
        account = self._open.get(source)
        if account is None:
            account = self._open[source] = self.saved(source)
        return account
