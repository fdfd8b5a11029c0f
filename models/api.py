"""The Python interface: load a bundle and score records, with no broker. See docs/python.md."""

from misheard.models.bundle import Bundle, load_bundle
from misheard.models.errors import MisheardError, RecordError
from misheard.models.policy import Policy
from misheard.models.record import Alternative, Part, Phone, Record, Word
from misheard.models.result import Estimate, Result, Tag, TaggedWord
from misheard.models.scorer import Scorer
from misheard.models.text.normalise import tokenise
from misheard.models.wire import decode_message, parse_document

__all__ = [
    "Alternative",
    "Bundle",
    "Estimate",
    "MisheardError",
    "Part",
    "Phone",
    "Policy",
    "Record",
    "RecordError",
    "Result",
    "Scorer",
    "Tag",
    "TaggedWord",
    "Word",
    "decode_message",
    "load_bundle",
    "parse_document",
    "tokenise",
]
