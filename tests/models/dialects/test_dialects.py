import json

import msgpack
import pytest

from misheard.models.dialects import DIALECTS
from misheard.models.dialects.document import open_document
from misheard.models.record import Record, Word
from misheard.models.wire import decode_message, parse_document
from tests.models.dialects.payloads import BARE, CASES


@pytest.mark.parametrize("name", CASES)
def test_each_payload_means_the_same_in_every_encoding(name):
    payload, records = CASES[name]
    assert decode_message(json.dumps(payload, indent=2).encode()) == records
    assert decode_message(msgpack.packb(payload)) == records
    assert parse_document(payload) == records


def test_every_dialect_has_a_case_and_no_case_has_two_dialects():
    documents = [open_document(msgpack.packb(p), packed=True) for p, _ in CASES.values()]
    claims = [[d for d in DIALECTS if d.recognises(document)] for document in documents]
    assert max(map(len, claims)) == 1
    assert {dialect for claim in claims for dialect in claim} == set(DIALECTS)


@pytest.mark.parametrize(
    "extra",
    [
        {"type": "Metadata"},
        {"status": 0},
        {"result": "ok"},
        {"results": []},
        {"segments": [1]},
        {"partial": True},
        {"siteId": "hall"},
        {"alternatives": 3},
        {"channel": 1},
    ],
)
def test_unknown_fields_of_our_own_record_do_not_make_it_a_dialect(extra):
    record = {"id": "1", "final": False, "words": [{"word": "lamp"}, {"word": "on"}]}
    assert parse_document(record | extra) == [Record(id="1", final=False, words=BARE)]


@pytest.mark.parametrize("name", ["7", 7])
def test_a_sender_may_add_an_id_to_a_recognisers_payload(name):
    (record,) = parse_document({"id": name, "text": "on", "result": [{"word": "on"}]})
    assert record.id == "7"


def test_wyoming_events_as_on_the_wire():
    events = (
        b'{"type": "audio-chunk", "data_length": 2, "payload_length": 3}\n{}\xff\n{'
        b'{"type": "transcript-chunk", "data_length": 16}\n{"text": "lamp"}'
        b'{"type": "transcript", "version": "1.5", "data_length": 19}\n{"text": "lamp on"}'
    )
    assert decode_message(events) == [Record(words=BARE)]


def test_whisper_cpp_characters_cut_between_tokens_are_put_together():
    tokens = b'[{"text": " caf\xc3", "p": 0.5}, {"text": "\xa9", "p": 0.5}]'
    payload = b'{"transcription": [{"text": " caf\xc3\xa9", "tokens": %b}]}' % tokens
    assert decode_message(payload) == [Record(words=(Word("café", confidence=0.5),))]
