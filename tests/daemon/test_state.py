import sqlite3
import stat
from contextlib import closing

import pytest
from msgspec.structs import replace

from misheard.daemon.scoring import Pool
from misheard.daemon.settings import Scoring
from misheard.daemon.state.database import FILE_NAME, Database
from misheard.daemon.state.reading import awaiting_transcripts, collected_records
from misheard.daemon.state.receipts import Receipts
from misheard.models.errors import MisheardError
from misheard.models.policy import Policy
from misheard.models.record import Part
from tests.daemon.rig import Rig
from tests.daemon.traffic import message, messages, repeated, words_alone


def test_the_state_is_private_and_locked(tmp_path, pool):
    state = tmp_path / "state"
    Rig(state, pool).feed(message({"id": "a", "text": "two"}))
    modes = {stat.S_IMODE(path.stat().st_mode) for path in state.iterdir()}
    assert (stat.S_IMODE(state.stat().st_mode), modes) == (0o700, {0o600})
    with pytest.raises(MisheardError, match="another daemon is using the state"):
        Database(state)


@pytest.mark.parametrize("opener", [Database, awaiting_transcripts])
def test_another_format_or_a_damaged_file_is_named(tmp_path, opener):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(MisheardError, match="has state format 99, and this version reads format 1"):
        opener(tmp_path)
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(MisheardError, match=r"state\.sqlite3: file is not a database"):
        opener(tmp_path)


def test_reading_makes_no_state(tmp_path):
    with pytest.raises(MisheardError, match="holds no daemon's state"):
        collected_records(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("late", [False, True])
def test_audited_utterances_keep_all_parts_and_the_rest_their_words(
    tmp_path, small_bundle, utterances, late
):
    pool = Pool(Scoring({None: small_bundle}, policy=Policy(audit_rate=0.5)))
    rig = Rig(tmp_path, pool, parts={None: {Part.WORDS}} if late else {})
    records = [replace(record, audio=f"{record.id}.wav") for record in repeated(utterances, 20)]
    sent = messages(records, references=False)
    rig.feed(*(reversed(sent) if late else sent))
    audited = {result["id"] for result in rig.finals() if result["audit"]}
    assert 0 < len(audited) < 20
    assert {(each.id, each.audio, each.words) for each in awaiting_transcripts(tmp_path)} == {
        (record.id, record.audio, record.words) for record in records if record.id in audited
    }
    assert awaiting_transcripts(tmp_path, "other") == collected_records(tmp_path) == []

    rig.feed(*messages(records))
    assert awaiting_transcripts(tmp_path) == []
    assert set(collected_records(tmp_path)) == {
        ("ivr", record, True) if record.id in audited else ("ivr", words_alone([record])[0], False)
        for record in records
    }


def test_receipts_know_a_redelivery_but_not_a_packet_id_that_has_come_round(tmp_path):
    receipts = Receipts(Database(tmp_path))
    for packet_id in range(1, 40_001):
        assert not receipts.is_repeat(message(b"", packet_id=packet_id), b"12345678")
        if packet_id % 500 == 0:
            receipts.save()
    again = message(b"", packet_id=35_000, redelivered=True)
    assert receipts.is_repeat(again, b"12345678")
    assert not receipts.is_repeat(again, b"87654321")
    assert not receipts.is_repeat(replace(again, redelivered=False), b"12345678")
    assert not receipts.is_repeat(replace(again, packet_id=1), b"12345678")
