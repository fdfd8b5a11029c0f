"""Errors that a user can act on. Each message is one line that names the cause."""

from enum import StrEnum


class MisheardError(Exception):
    """Bad input or configuration. The command line prints the message, without a traceback."""


class Reason(StrEnum):
    """Why a message was refused: the closed set on the error topic and in the metrics."""

    MALFORMED = "malformed"
    INVALID = "invalid"
    TOO_LARGE = "too_large"
    CONFLICT = "conflict"
    TOO_MANY_SOURCES = "too_many_sources"
    INTERNAL = "internal"  # handling it raised an exception, or crashed the daemon


class RecordError(MisheardError):
    """One message or record is refused. `detail` never quotes what was said."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
