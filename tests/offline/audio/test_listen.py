import gzip
import json

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

from misheard.daemon.joining import join_records
from misheard.models.record import Record, Word
from misheard.models.wire import decode_message
from misheard.offline.audio.samples import SAMPLE_RATE, to_pcm
from misheard.offline.cli import main
from misheard.offline.demo.files import GRAMMAR, LEXICON

FIRST, SECOND = "next train to london", "does it stop at oxford"
TIMETABLE = ("--grammar", GRAMMAR, "--lexicon", LEXICON)


def run(*arguments, audio=None):
    return CliRunner().invoke(main, ["listen", *map(str, arguments)], input=audio)


def listen(*arguments, audio=None):
    result = run(*arguments, "--out", "-", audio=audio)
    assert result.exit_code == 0, result.output
    return [record for line in result.stdout_bytes.splitlines() for record in decode_message(line)]


def text(record):
    return " ".join(word.word for word in record.words)


def spaced(say, pause_seconds):
    pause = np.zeros(pause_seconds * SAMPLE_RATE, np.float32)
    return np.concatenate([pause, say(FIRST), pause, say(SECOND), pause])


@pytest.fixture(scope="module")
def folder(say, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    soundfile.write(folder / "a.1.flac", soxr.resample(say(FIRST), SAMPLE_RATE, 44_100), 44_100)
    soundfile.write(folder / "b.wav", say(SECOND), SAMPLE_RATE)
    return folder


def test_english_models_give_all_three_parts(folder, tmp_path):
    assert run(folder / "a.1.flac", "--out", tmp_path / "out.jsonl.gz").exit_code == 0
    record = json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()))
    assert [word["word"] for word in record["words"]] == FIRST.split()
    assert all(0 < word["confidence"] <= 1 for word in record["words"])
    scores = [entry["score"] for entry in record["nbest"]]
    assert len({entry["text"] for entry in record["nbest"]}) == len(scores) > 1
    assert scores == sorted(scores, reverse=True)
    assert "N EH K S T" in " ".join(phone["phone"] for phone in record["phones"])
    assert record["phones"][-1]["end"] == pytest.approx(record["duration"], abs=0.03)


def test_files_are_named_by_stem_and_do_not_affect_each_other(folder):
    both = listen(folder, *TIMETABLE)
    assert [(record.id, text(record)) for record in both] == [("a.1", FIRST), ("b", SECOND)]
    assert listen(folder / "b.wav", *TIMETABLE) == both[1:]


def test_noise_changes_the_phones_in_the_same_way_each_run(folder):
    clean = (folder / "b.wav", "--phones-only")
    (record,) = noisy = listen(*clean, "--noise", "White", "--snr", 10)
    assert record.parts == ("phones",)
    assert listen(*clean) != noisy == listen(*clean, "--noise", "white", "--snr", 10)


def test_standard_input_is_cut_at_pauses(say):
    audio = to_pcm(soxr.resample(spaced(say, 2), SAMPLE_RATE, 48_000))
    first, second = listen("-", "--rate", 48_000, "--stream", "desk", *TIMETABLE, audio=audio)
    assert (text(first), text(second), second.stream) == (FIRST, SECOND, "desk")
    assert first.id != second.id
    assert first.offset + first.words[0].start == pytest.approx(2.3, abs=0.2)


def test_live_phones_join_another_engines_words_by_time(say):
    chunks = listen("-", "--phones-only", audio=to_pcm(spaced(say, 2)))
    words = Record(id="theirs", offset=1, duration=4, words=(Word("train", 1.5, 2),))
    (joined,) = [record for record in join_records([*chunks, words]) if record.words]
    heard = " ".join(phone.phone for phone in joined.phones)
    assert "N EH K S T" in heard
    assert "S T AA P" not in heard


def test_a_long_file_is_one_record_unless_split(say, tmp_path):
    soundfile.write(tmp_path / "call.wav", spaced(say, 20), SAMPLE_RATE)
    (whole,) = listen(tmp_path, *TIMETABLE)
    first, second = listen(tmp_path, "--split", *TIMETABLE)
    assert (whole.id, text(whole), whole.nbest) == ("call", f"{FIRST} {SECOND}", None)
    assert (first.id, second.id, second.stream) == ("call-0001", "call-0002", "call")
    assert whole.words[-1].end == pytest.approx(second.offset + second.words[-1].end)


@pytest.mark.parametrize("length", [0, 1, SAMPLE_RATE])
def test_silent_files_hold_no_words(tmp_path, length):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(length), SAMPLE_RATE)
    (record,) = listen(tmp_path, *TIMETABLE, "--noise", "murmur", "--snr", 5)
    assert record.words == record.nbest == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["notes.wav"], "notes.wav: not WAV, FLAC"),
        (["empty"], "empty: no audio files"),
        (["--grammar", "notes.wav"], "PocketSphinx cannot use notes.wav"),
        (["--lm", "notes.wav"], "PocketSphinx cannot use notes.wav"),
        (["--noise", "pink"], "--noise and --snr go together"),
        (["--phones-only", "--grammar", GRAMMAR], "uses no word models"),
        (["-"], "standard input or files"),
        (["kept.jsonl"], "--out is one of the inputs"),
    ],
)
def test_bad_input_is_named_before_the_output_is_touched(
    folder, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.wav").write_text("not audio")
    (tmp_path / "kept.jsonl").write_text("earlier")
    result = run(folder, *arguments, "--out", "kept.jsonl")
    assert result.exit_code != 0
    assert message in result.stderr
    assert (tmp_path / "kept.jsonl").read_text() == "earlier"
