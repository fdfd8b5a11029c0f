"""Utterances from files, and the names by which other files may refer to them."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


def loose(name: str) -> str:
    """A name without case, folder or audio suffix: `clips/Call7.wav` is `call7`."""
    return AUDIO_SUFFIX.sub("", re.split(r"[/\\]", fold(name).strip())[-1])


def channel_key(channel: str | None) -> str | None:
    """NIST's A and B are Kaldi's 1 and 2."""
    return channel and {"a": "1", "b": "2"}.get(channel.lower(), channel.lower())


class Index:
    """Finds utterances by id, or all those of a recording or a stream."""

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        self._by_id: defaultdict[str, list[Utterance]] = defaultdict(list)
        self._by_recording: defaultdict[str, list[Utterance]] = defaultdict(list)
        self._by_stream: defaultdict[str, list[Utterance]] = defaultdict(list)
        for utterance in utterances:
            record = utterance.record
            self._by_id[loose(record.id or "")].append(utterance)
            self._by_recording[loose(utterance.file_stem or utterance.recording)].append(utterance)
            if record.stream:
                self._by_stream[loose(record.stream)].append(utterance)

    def __contains__(self, name: object) -> bool:
        key = loose(str(name))
        return key in self._by_id or key in self._by_recording or key in self._by_stream

    def find(
        self, name: str, place: str, stream: str | None = None, channel: str | None = None
    ) -> list[Utterance]:
        """The one utterance with this id, or else those of this recording, in order."""
        key = loose(name)
        if found := self._by_id.get(key):
            found = [one for one in found if one.record.id == name] or found
            found = [one for one in found if stream and one.record.stream == stream] or found
            if len(found) > 1:
                raise MisheardError(f"{place}: {name!r} could be any of {len(found)} utterances")
        else:
            found = self._by_recording.get(key) or self._by_stream.get(key, [])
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
