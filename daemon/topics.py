"""Building and parsing topics: `misheard/{channel}/{source}/{stream}`."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import quote

from misheard.models.errors import MisheardError, Reason, RecordError

ROOT = "misheard"
DEFAULT_STREAM = "default"
MAX_NAME_LENGTH = 256
MAX_STREAM_LEVELS = 32

HERMES_SOURCE = "hermes"
HERMES_FINAL = "hermes/asr/textCaptured"
HERMES_PARTIAL = "hermes/asr/partialTextCaptured"

# A broker disconnects a client that publishes a wildcard, a control character or a noncharacter.
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[+#\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_PLANE_ENDS}]")


class Channel(StrEnum):
    """The second level of a topic."""

    IN = "in"
    REF = "ref"
    OUT = "out"
    WCR = "wcr"
    ERROR = "error"


class Address(NamedTuple):
    """A parsed topic. `stream` is empty if the topic ends early; under `wcr` it is the instance."""

    channel: Channel
    source: str
    stream: str


def topic(channel: Channel, source: str, stream: str) -> str:
    """The topic for one stream."""
    return f"{ROOT}/{channel}/{source}/{escape(stream)}"


def topic_filter(channel: Channel, share: str = "+") -> str:
    """The filter for a share of the traffic: `SOURCE` or `SOURCE/PREFIX`; `+` is any source."""
    return f"{ROOT}/{channel}/{share}/#"


def status_topic(instance: str) -> str:
    """Where an instance says `online` or `offline`. Pass `+` for a filter."""
    return f"{ROOT}/status/{instance}"


def parse(name: str) -> Address | None:
    """Split a topic, or return None if it is not on one of the channels."""
    root, channel, source, stream = (*name.split("/", 3), "", "", "")[:4]
    if root != ROOT or channel not in _CHANNELS:
        return None
    return Address(_CHANNELS[channel], source, stream)


def escape(stream: str) -> str:
    """Percent-encode what a topic cannot hold. Escaping twice changes nothing more."""
    return _FORBIDDEN.sub(lambda found: quote(found[0], errors="surrogatepass"), stream)


def check_stream(stream: str) -> None:
    """Refuse a name whose topics a broker might not take."""
    if len(stream) > MAX_NAME_LENGTH or stream.count("/") >= MAX_STREAM_LEVELS:
        raise RecordError(
            Reason.TOO_LARGE,
            f"a stream's name is limited to {MAX_NAME_LENGTH} characters"
            f" and {MAX_STREAM_LEVELS} levels",
        )


def is_level(name: str) -> bool:
    """Whether a source's or instance's name can be one level of a topic."""
    return 0 < len(name) <= MAX_NAME_LENGTH and "/" not in name and not _FORBIDDEN.search(name)


def check_level(name: str, what: str = "source") -> str:
    """Return a name from the command line, or refuse it."""
    if not is_level(name):
        raise MisheardError(
            f"the {what} {name!r} must have 1 to {MAX_NAME_LENGTH} characters,"
            " with no /, + or # and no control character"
        )
    return name


_CHANNELS = {channel.value: channel for channel in Channel}
