"""Which parts are worth waiting for."""

from collections.abc import Callable, Collection, Mapping

from misheard.models.record import Part

PATIENCE = 20
"""A source is taken to send a part until this many utterances in a row lack it."""

Misses = dict[str, dict[Part, int]]
_EXTRAS = (Part.NBEST, Part.PHONES)


class Habits:
    """Learns what each source sends. `misses` is the whole state, for the caller to keep."""

    def __init__(
        self,
        usable: Callable[[str], Collection[Part]],
        declared: Mapping[str | None, Collection[Part]],
        misses: Misses,
    ) -> None:
        self._usable = usable
        self._declared = declared
        self.misses = misses

    def awaited(self, source: str) -> list[Part]:
        """The parts besides words that the source sends and its bundle can use."""
        usable = self._usable(source)
        declared = self._declared.get(source, self._declared.get(None))
        if declared is not None:
            return [part for part in _EXTRAS if part in declared and part in usable]
        misses = self.misses.get(source, {})
        return [part for part in _EXTRAS if misses.get(part, 0) < PATIENCE and part in usable]

    def note_arrival(self, source: str, parts: Collection[Part]) -> None:
        """A part that shows up is expected again, even if it is late."""
        if misses := self.misses.get(source):
            for part in parts:
                misses.pop(part, None)

    def note_utterance(self, source: str, parts: Collection[Part]) -> bool:
        """Count what a joined utterance lacks. Return whether that ends the wait for a part."""
        self.note_arrival(source, parts)
        gave_up = False
        for part in _EXTRAS:
            if part not in parts:
                misses = self.misses.setdefault(source, {})
                if misses.get(part, 0) < PATIENCE:
                    misses[part] = misses.get(part, 0) + 1
                    gave_up |= misses[part] == PATIENCE
        return gave_up
