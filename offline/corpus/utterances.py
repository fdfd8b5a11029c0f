"""Utterances from files, and the names by which other files may refer to them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

from misheard.models.errors import MisheardError
from misheard.models.record import Record
from misheard.models.text.display import printable
from misheard.models.text.normalise import fold
from misheard.offline.corpus.files import AUDIO_SUFFIX

_EXAMPLES = 3
_log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class Utterance:
    """A record, and the recording on whose clock its times run."""

    record: Record
    recording: str
    channel: str | None = None
    file_stem: str | None = None
    """Another name for the recording, where the recogniser gave ids of its own."""
    named_after_file: bool = False


_Table = defaultdict[tuple[str, ...], list[Utterance]]


def _steps(name: str) -> tuple[str, ...]:
    """A name's folders and its stem, without case or audio suffix."""
    return tuple(AUDIO_SUFFIX.sub("", fold(name).strip()).replace("\\", "/").split("/"))


def _telling_depth(names: set[tuple[str, ...]]) -> int:
    """How many steps, from the end, tell the names apart."""
    return next(n for n in count(1) if len({name[-n:] for name in names}) == len(names))


def channel_key(channel: str | None) -> str | None:
    """NIST's A and B are Kaldi's 1 and 2."""
    return channel and {"a": "1", "b": "2"}.get(channel.lower(), channel.lower())


class Index:
    """Finds utterances by id, or all those of a recording or a stream.

    `clips/Call7.wav` names `call7`. Folders count only where the ids differ in nothing else.
    """

    def __init__(self, utterances: Sequence[Utterance]) -> None:
        steps = cache(_steps)
        self._depth = depth = _telling_depth({steps(one.record.id or "") for one in utterances})
        self._by_id: _Table = defaultdict(list)
        self._by_stream_and_id: _Table = defaultdict(list)
        self._by_recording: _Table = defaultdict(list)
        self._by_stream: _Table = defaultdict(list)
        for one in utterances:
            name, stream = steps(one.record.id or "")[-depth:], one.record.stream
            self._by_id[name].append(one)
            self._by_recording[steps(one.file_stem or one.recording)[-depth:]].append(one)
            if stream:
                self._by_stream_and_id[stream, *name].append(one)
                self._by_stream[steps(stream)].append(one)

    def __contains__(self, name: object) -> bool:
        steps = _steps(str(name))
        return steps[-self._depth :] in self._by_id or bool(self._of_recording(steps))

    def _of_recording(self, steps: tuple[str, ...]) -> list[Utterance]:
        key = steps[-self._depth :]
        return (
            self._by_recording.get(key)
            or self._by_stream.get(steps)
            or self._by_stream.get(key, [])
        )

    def find(
        self, name: str, place: str, stream: str | None = None, channel: str | None = None
    ) -> list[Utterance]:
        """The one utterance with this id, or else those of this recording, in order."""
        steps = _steps(name)
        key = steps[-self._depth :]
        if found := self._by_stream_and_id.get((stream or "", *key)) or self._by_id.get(key):
            found = [one for one in found if one.record.id == name] or found
            if len(found) > 1:
                raise MisheardError(
                    f"{place}: {name!r} could be any of {len(found)} utterances; name its stream"
                )
        else:
            found = self._of_recording(steps)
        if channel is not None:
            return [
                one for one in found if channel_key(one.channel) in (None, channel_key(channel))
            ]
        if len({one.channel for one in found}) > 1:
            example = found[0].record.id
            raise MisheardError(f"{place}: {name!r} has several channels; name one, as {example!r}")
        return found


def report(names: Sequence[object], problem: str) -> None:
    """Warn, with a count and a few examples, about what was left out."""
    if names:
        examples = ", ".join(map(str, names[:_EXAMPLES])) + ", ..." * (len(names) > _EXAMPLES)
        _log.warning("Warning: %s: %d (%s)", problem, len(names), printable(examples))
