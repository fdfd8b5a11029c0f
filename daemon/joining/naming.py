"""Ids for utterances that come without one."""

import itertools
import secrets
from collections import OrderedDict

from misheard.daemon.joining.joiner import MAX_OPEN, Stream


class Namer:
    """A stream's partial words share an id with the final words that follow them.

    Ids do not depend on what was said, so a command that is spoken twice is two utterances.
    """

    def __init__(self) -> None:
        run = secrets.token_hex(5)
        self._fresh = (f"{run}-{number}" for number in itertools.count(1))
        self._current: OrderedDict[Stream, str] = OrderedDict()

    def name(self, stream: Stream, final: bool) -> str:
        name = self._current.pop(stream, None) or next(self._fresh)
        if not final:
            self._current[stream] = name
            if len(self._current) > MAX_OPEN:
                self._current.popitem(last=False)
        return name
