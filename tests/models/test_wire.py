import json
import random

import msgpack
import msgspec
import numpy as np
import pytest

from misheard.models import limits
from misheard.models.errors import Reason, RecordError
from misheard.models.record import Alternative, Phone, Record, Word
from misheard.models.validation import ValidRecord
from misheard.models.wire import decode_message, parse_document
from tests.models.dialects.payloads import CASES
from tests.models.dialects.spoiling import spoil_bytes, spoil_value

WHOLE = Record(
    id="a",
    stream="s",
    speaker="p",
    final=False,
    seq=2,
    offset=1.5,
    until=3.0,
    duration=2.0,
    audio="a.wav",
    words=(Word("two", 0.25, 0.5, 0.75),),
    nbest=(Alternative("two", -3.0),),
    phones=(Phone("T", 0.25, 0.3),),
    reference="two",
)
ENCODERS = [lambda data: json.dumps(data).encode(), msgpack.packb]


def refusal(payload):
    with pytest.raises(RecordError) as caught:
        decode_message(payload)
    return caught.value


@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack])
def test_a_record_survives_the_wire(codec):
    assert decode_message(codec.encode(WHOLE)) == [WHOLE]
    assert decode_message(codec.encode([WHOLE, WHOLE])) == [WHOLE, WHOLE]


def test_every_field_of_the_record_is_checked():
    assert ValidRecord.__struct_fields__ == Record.__struct_fields__


@pytest.mark.parametrize("encode", ENCODERS)
@pytest.mark.parametrize(
    ("data", "record"),
    [
        ({"id": 12, "stream": 0, "speaker": 1.5, "text": ""}, Record("12", "0", "1.5", words=())),
        ({"text": "a", "final": None, "offset": None, "x": {"y": [1]}}, Record(words=(Word("a"),))),
        (
            {"words": [{"word": "a", "confidence": 1.001, "x": 1}]},
            Record(words=(Word("a", None, None, 1.001),)),
        ),
        ({"words": [{"word": "a", "confidence": -7}]}, Record(words=(Word("a", None, None, -7),))),
        ({"id": "a", "reference": ""}, Record(id="a", reference="")),
    ],
)
def test_what_is_forgiven(encode, data, record):
    assert decode_message(encode(data)) == [record]


def test_text_without_spaces_is_split_by_character():
    assert parse_document({"text": "你好 café"}) == [Record(text="你 好 café")]
    assert parse_document({"text": "你好" * 2000}) == [
        Record(words=(Word("你"), Word("好")) * 2000)
    ]
    assert refusal(b'{"text": "%b"}' % (b"a" * 3000)).reason == Reason.TOO_LARGE


def test_a_byte_order_mark_is_forgiven():
    assert decode_message(b'\xef\xbb\xbf {"text": "a"}\r\n') == [Record(words=(Word("a"),))]


def test_numpy_scalars_are_numbers():
    data = {"words": [{"word": "a", "confidence": np.float32(0.5)}]}
    assert parse_document(data) == [Record(words=(Word("a", confidence=0.5),))]


@pytest.mark.parametrize("data", [{"text": "\ud800"}, {"text": object()}, {"seq": 2**70}, 5, None])
def test_python_data_that_is_no_record_is_refused(data):
    with pytest.raises(RecordError):
        parse_document(data)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"secret",
        b'{"text": "secret"',
        b'{"text": "\\ud800"}',
        b'{"text": "\xff"}',
        b"\x81\xa4text\xa3\xed\xa0\x80",
        b'{"offset": NaN}',
        b"\xdd\xff\xff\xff\xff",
    ],
)
def test_malformed_payloads(payload):
    error = refusal(payload)
    assert error.reason == Reason.MALFORMED
    assert "secret" not in error.detail


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ({}, "no words"),
        ({"id": "a", "transcript": "secret"}, "no words"),
        ({"words": "secret"}, "words: expected `array"),
        ({"words": ["secret"]}, "words[0]"),
        ({"words": [{"start": 1}]}, "`word`"),
        (
            {"words": [{"word": "secret", "start": float("nan")}]},
            "words[0].start: expected a finite",
        ),
        ({"words": [{"word": "secret", "end": 1.7e12}]}, "words[0].end"),
        ({"words": [{"word": "secret", "confidence": float("inf")}]}, "words[0].confidence"),
        ({"nbest": [{"text": "secret", "score": -float("inf")}]}, "nbest[0].score"),
        ({"phones": [{"phone": 3}]}, "phones[0].phone"),
        ({"text": "secret", "id": True}, "id"),
        ({"text": "secret", "final": "yes"}, "final"),
        ({"text": "secret", "seq": -1}, "seq"),
        ({"text": "secret", "duration": -1}, "duration"),
        ({"text": "secret", "result": [{"word": "secret", "conf": "nan"}]}, "words[0].confidence"),
    ],
)
def test_invalid_records_name_the_field_and_never_the_words(data, named):
    error = refusal(msgpack.packb(data))
    assert error.reason == Reason.INVALID
    assert named in error.detail
    assert "secret" not in error.detail


OVER_LIMIT = {
    "the payload": lambda: {"text": "a", "x": "y" * limits.MAX_PAYLOAD_BYTES},
    "the message": lambda: [{"text": ""}] * (limits.MAX_RECORDS + 1),
    "words is over the limit of 50,000 e": lambda: {
        "words": [{"word": "a"}] * (limits.MAX_WORDS + 1)
    },
    "words is over the limit of 50,000": lambda: {"text": "a " * (limits.MAX_WORDS + 1)},
    "words is over the limit of 500,000": lambda: {"words": [{"word": "a" * 200}] * 2501},
    "words[0].word": lambda: {"words": [{"word": "a" * (limits.MAX_WORD_CHARS + 1)}]},
    "nbest is over the limit of 10,000": lambda: {"nbest": [{"text": ""}] * (limits.MAX_NBEST + 1)},
    "nbest is over the limit of 4,000,000": lambda: {"nbest": [{"text": "a" * 400_001}] * 10},
    "phones": lambda: {"phones": [{"phone": "T"}] * (limits.MAX_PHONES + 1)},
    "id": lambda: {"text": "", "id": "a" * (limits.MAX_NAME_CHARS + 1)},
    "reference": lambda: {"reference": "a" * (limits.MAX_TEXT_CHARS + 1)},
    "text": lambda: {"segments": [{"text": "a " * 1000}] * 300},
}


@pytest.mark.parametrize("encode", ENCODERS)
@pytest.mark.parametrize("named", OVER_LIMIT)
def test_each_limit_is_named(encode, named):
    error = refusal(encode(OVER_LIMIT[named]()))
    assert error.reason == Reason.TOO_LARGE
    assert error.detail.startswith(named)


@pytest.mark.parametrize(
    "payload",
    [
        b'{"text": "", "x": ' + b"[" * 10**5 + b"]" * 10**5 + b"}",
        b"\x81\xa1x" + b"\x91" * 10**5 + b"\x00",
    ],
    ids=["json", "msgpack"],
)
def test_deep_nesting_is_refused(payload):
    error = refusal(payload)
    assert (error.reason, error.detail) == (Reason.TOO_LARGE, "nesting is too deep")


@pytest.mark.parametrize(("seconds", "entries"), [(3600, 1), (600, 100), (30, 1000)])
def test_the_largest_real_uses_fit(seconds, entries):
    word, phone = Word("average", 1234.56, 1234.78, 0.9876), Phone("AH", 1234.56, 1234.78)
    record = Record(
        words=(word,) * 4 * seconds,
        nbest=(Alternative("average " * 4 * seconds, -1.0),) * entries,
        phones=(phone,) * 15 * seconds,
        reference="average " * 4 * seconds,
    )
    assert decode_message(json.dumps(msgspec.to_builtins(record)).encode()) == [record]


def test_spoiled_payloads_give_valid_records_or_a_record_error():
    rng = random.Random(7)
    seeds = [msgspec.to_builtins(WHOLE), *(payload for payload, _ in CASES.values())]
    accepted = refused = 0
    for _ in range(8000):
        data, encode = rng.choice(seeds), rng.choice(ENCODERS)
        payload = (
            spoil_bytes(encode(data), rng) if rng.random() < 0.4 else encode(spoil_value(data, rng))
        )
        try:
            records = decode_message(payload)
        except RecordError as error:
            refused += 1
            assert "\n" not in error.detail
        else:
            accepted += 1
            assert decode_message(msgspec.json.encode(records)) == records
    assert min(accepted, refused) > 1000
