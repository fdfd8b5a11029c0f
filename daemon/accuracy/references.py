"""Running sums over the transcribed utterances of one sample."""

from msgspec import Struct, field

from misheard.daemon.accuracy.counts import ReferenceCounts, Transcribed, fingerprint


class References(Struct):
    """Totals for each field of `ReferenceCounts`, and the utterances of the running window."""

    totals: dict[str, float] = field(default_factory=dict)
    # A correction can lower a total, and Prometheus would read that as a restart. So the counters
    # are each total's highest value yet: they stand still until later references catch up.
    counters: dict[str, float] = field(default_factory=dict)
    recent: dict[int, Transcribed] = field(default_factory=dict)  # oldest first
    recent_extent: int = 0

    def add(
        self,
        utterance: str,
        speaker: str,
        counts: ReferenceCounts,
        previous: ReferenceCounts | None,
        window: int,
    ) -> None:
        """Count a reference, in place of `previous` if it is a correction."""
        self._add_to_totals(counts, previous)
        key = fingerprint(utterance)
        replaced = self.recent.get(key)
        if replaced is not None:
            self.recent_extent -= _extent(replaced)
        elif previous is not None:
            return  # the corrected utterance has left the window
        entry = self.recent[key] = Transcribed(fingerprint(speaker), counts)
        self.recent_extent += _extent(entry)
        self._trim(window)

    def _add_to_totals(self, counts: ReferenceCounts, previous: ReferenceCounts | None) -> None:
        for name in counts.__struct_fields__:
            new, old = getattr(counts, name), getattr(previous, name, None)
            if new is not None or old is not None:
                total = self.totals[name] = self.totals.get(name, 0) + (new or 0) - (old or 0)
                self.counters[name] = max(total, self.counters.get(name, 0))

    def _trim(self, window: int) -> None:
        while True:
            key, oldest = next(iter(self.recent.items()))
            if self.recent_extent - _extent(oldest) < window:
                return
            self.recent_extent -= _extent(oldest)
            del self.recent[key]


def _extent(entry: Transcribed) -> int:
    """An empty reference takes room too, or a run of them would grow the window for ever."""
    return max(entry.counts.words, 1)
