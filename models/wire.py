"""Payloads from the bus and from files, turned into checked records."""

import codecs
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from misheard.models import limits
from misheard.models.dialects import DIALECTS, whisper, wyoming
from misheard.models.dialects.document import Document, decoder, open_document
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Record, Word
from misheard.models.text.normalise import split_words
from misheard.models.validation import (
    SURELY_SMALL_BYTES,
    ValidRecord,
    check_totals,
    refusal,
    too_large,
)

_PACKED_MAPS = frozenset({*range(0x80, 0x90), 0xDE, 0xDF})
_PACKED_ARRAYS = frozenset({*range(0x90, 0xA0), 0xDC, 0xDD})
_NATIVE = {
    packed: (decoder(ValidRecord, packed=packed), decoder(Record, packed=packed))
    for packed in (False, True)
}
_NOT_UTF8 = "the text is not valid UTF-8"
_NAMES = ("id", "stream", "speaker")
_ENVELOPE = (*_NAMES, "audio", "reference")
_CONTENT = ("words", "text", "nbest", "phones", "reference", "until", "seq")


def decode_message(payload: bytes) -> list[Record]:
    """The records in a JSON or MessagePack payload of any dialect. Raises only RecordError.

    A status message gives none; a message with several channels, or an array, gives several.
    """
    if len(payload) > limits.MAX_PAYLOAD_BYTES:
        raise too_large("the payload", limits.MAX_PAYLOAD_BYTES, "bytes")
    return decode_file_payload(payload)


def decode_file_payload(payload: bytes) -> list[Record]:
    """`decode_message` without its limit on bytes, for the long output of a batch job."""
    packed = is_packed(payload)
    try:
        try:
            return [_native(payload, packed)]
        except msgspec.DecodeError:
            return _any_dialect(payload, packed)
    except msgspec.ValidationError as error:
        raise refusal(error) from None
    except msgspec.DecodeError as error:
        raise RecordError(Reason.MALFORMED, _malformed(error)) from None
    except UnicodeError:
        raise RecordError(Reason.MALFORMED, _NOT_UTF8) from None
    except RecursionError:
        raise RecordError(Reason.TOO_LARGE, "nesting is too deep") from None


def parse_document(data: object) -> list[Record]:
    """`decode_message` for data that is already decoded, such as a recogniser's dictionary."""
    try:
        return decode_file_payload(msgspec.msgpack.encode(data, enc_hook=_plain))
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise RecordError(Reason.INVALID, f"not plain data ({type(error).__name__})") from None


def is_packed(payload: bytes) -> bool:
    """Whether a payload starts as a MessagePack map or array does, and as no JSON can."""
    return bool(payload) and (payload[0] in _PACKED_MAPS or payload[0] in _PACKED_ARRAYS)


def checked(record: Record) -> Record:
    """A record that was made in Python, once it has passed the checks that a message must."""
    try:
        return _native(msgspec.msgpack.encode(record), packed=True)
    except msgspec.ValidationError as error:
        raise refusal(error) from None


def _plain(value: object) -> object:
    """Whisper's dictionaries hold numpy scalars."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError


def _native(payload: bytes | Raw, packed: bool) -> Record:
    check, decode = _NATIVE[packed]
    sent = check(payload)
    record: Record = decode(payload)
    if record.words is None and all(getattr(record, field) is None for field in _CONTENT):
        detail = "no words, text, nbest, phones or reference, and no known recogniser's output"
        raise msgspec.ValidationError(detail)
    text = sent.text if sent.words is None else None
    if text and (len(text) > limits.MAX_WORD_CHARS or not text.isascii()):
        record = _split_again(record, text)
    if len(payload) > SURELY_SMALL_BYTES:
        check_totals(record)
    return record


def _split_again(record: Record, text: str) -> Record:
    """A `text` in a script without spaces is not one word, but a word for each character."""
    words = split_words(text)
    if (
        len(words) == len(record.words or ())
        and max(map(len, words), default=0) <= limits.MAX_WORD_CHARS
    ):
        return record
    return checked(replace(record, words=tuple(map(Word, words))))


def _any_dialect(payload: bytes, packed: bool) -> list[Record]:
    records = [record for document in _documents(payload, packed) for record in _records(document)]
    if len(records) > limits.MAX_RECORDS:
        raise too_large("the message", limits.MAX_RECORDS, "utterances")
    return records


def _documents(payload: bytes, packed: bool) -> Iterator[Document]:
    if not packed:
        payload = payload.removeprefix(codecs.BOM_UTF8).lstrip()
    items: Sequence[bytes | Raw] = [payload]
    if payload[:1] == b"[" or (packed and payload[0] in _PACKED_ARRAYS):
        items = decoder(list[Raw], packed=packed)(payload)
    elif wyoming.is_framed(payload):
        items = list(wyoming.unframe(payload))
    if len(items) > limits.MAX_RECORDS:
        raise too_large("the message", limits.MAX_RECORDS, "utterances")
    for item in items:
        yield open_document(item, packed=packed)


def _records(document: Document) -> list[Record]:
    dialect = next((dialect for dialect in DIALECTS if dialect.recognises(document)), None)
    if dialect is None or document.has_any("nbest", "phones"):
        return [_loose_native(document)]
    records = dialect.translate(document)
    if not records and document.has_any("words", "reference"):
        return [_loose_native(document)]  # its unknown fields only looked like a status report
    if len(records) == 1:
        records = [_with_envelope(records[0], document)]
    return list(map(checked, records))


def _with_envelope(record: Record, document: Document) -> Record:
    """Senders may add our names for the utterance to a recogniser's payload."""
    added = {field: value for field in _ENVELOPE if (value := document.peek(field, str))}
    if not whisper.is_segment(document):  # whose `id` starts again with each recording
        added |= _numbered_names(document)
    return replace(record, **{f: value for f, value in added.items() if getattr(record, f) is None})


def _numbered_names(document: Document) -> dict[str, str]:
    return {
        field: str(number)
        for field in _NAMES
        for kind in (float, int)
        if (number := document.peek(field, kind)) is not None
    }


def _loose_native(document: Document) -> Record:
    """Our own record, with unknown fields, numbers for names or nulls for defaults."""
    codec = msgspec.msgpack if document.packed else msgspec.json
    null = Raw(codec.encode(None))
    known: dict[str, object] = {
        field: value
        for field, value in document.fields.items()
        if field in ValidRecord.__struct_fields__ and value != null
    }
    return _native(codec.encode(known | _numbered_names(document)), document.packed)


def _malformed(error: msgspec.DecodeError) -> str:
    detail = str(error)
    if "utf-8" in detail.lower():
        return _NOT_UTF8
    return detail if "malformed" in detail else f"not JSON or MessagePack: {detail.lower()}"
