"""What the readers of text files give."""

from typing import NamedTuple


class Transcript(NamedTuple):
    """The text for one name: an utterance, a whole recording or, with `span`, a part of one."""

    name: str
    text: str
    place: str
    """The file and line, for messages."""
    speaker: str | None = None
    stream: str | None = None
    channel: str | None = None
    span: tuple[float, float] | None = None
