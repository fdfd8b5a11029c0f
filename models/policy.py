"""The settings that turn probabilities into tags and decisions."""

import hashlib
from dataclasses import dataclass, fields

from misheard.models.errors import MisheardError


@dataclass(frozen=True, slots=True)
class Policy:
    """All three are shares between 0 and 1."""

    threshold: float = 0.5
    """A word is tagged correct at this confidence or more."""
    audit_rate: float = 0.05
    """The share of utterances that is drawn for transcription."""
    max_wrong_accepted: float = 0.1
    """The share of accepted utterances that may hold an error, on the development data."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not 0 <= value <= 1:
                raise MisheardError(f"{field.name} is {value}; it must be between 0 and 1")

    def audits(self, stream: str | None, utterance_id: str | None) -> bool:
        """Draw by a hash of the utterance's name, so that every instance and restart agrees."""
        digest = hashlib.blake2b(f"{stream}\n{utterance_id}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) < self.audit_rate * 2**48
