"""What one transcribed utterance adds to the three kinds of WCR."""

from collections.abc import Sequence
from enum import StrEnum
from hashlib import blake2b
from typing import TYPE_CHECKING

from msgspec import Struct

from misheard.models.comparison import compare
from misheard.models.record import Word
from misheard.models.result import Estimate

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle


class ReferenceCounts(Struct, frozen=True, array_like=True, gc=False):
    """A reference's length in tokens, and how many are correct by each kind of WCR."""

    words: int
    observed: int
    predicted: float | None  # None without a WCR table
    estimated: float
    estimated_words: float  # the length that the estimate expected: its own denominator


def count_reference(
    bundle: "Bundle | None", words: Sequence[Word], estimate: Estimate, reference: str
) -> ReferenceCounts:
    """Align a hypothesis with its reference. `bundle` is None for the starter model."""
    comparison = compare(words, reference)
    tokens = comparison.reference_tokens
    predicted = None
    if bundle is not None and bundle.wcr_table is not None:
        predicted = float(bundle.predict(tokens).sum())
    return ReferenceCounts(
        len(tokens), comparison.correct, predicted, estimate.correct, estimate.reference_words
    )


class Sample(StrEnum):
    """How an utterance came to be transcribed."""

    AUDIT = "audit"  # drawn at random
    UNASKED = "unasked"  # sent anyway, so probably a complaint


class Transcribed(Struct, frozen=True, array_like=True, gc=False):
    """A transcribed utterance in a running window. `speaker` is the name's fingerprint."""

    speaker: int
    counts: ReferenceCounts


def fingerprint(name: str) -> int:
    """A name in a form that is short to save, whatever its length."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)
