"""Recognisers' own payloads, translated into records. To add one, write a module and list it."""

from typing import Protocol

from misheard.models.dialects.document import Document
from misheard.models.record import Record


class Dialect(Protocol):
    """A module with these two functions."""

    def recognises(self, document: Document) -> bool: ...

    def translate(self, document: Document) -> list[Record]:
        """No records for a message that holds no speech, such as a status report."""


# The first that recognises a payload takes it.
DIALECTS: tuple[Dialect, ...] = ()
