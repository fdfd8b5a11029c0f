import gzip
import json
import random

import msgpack
import pytest

from misheard.models.errors import MisheardError
from misheard.models.record import Phone, Word
from misheard.models.wire import parse_document
from misheard.offline.corpus.reading import read_corpus
from tests.models.dialects.payloads import CASES
from tests.models.dialects.spoiling import spoil_bytes
from tests.offline.corpus.builders import as_windows_saves, heard, said, vosk

LOG = [{"partial": "lamp"}, vosk("lamp on"), {"partial": ""}, vosk("lamp on", 5)]
LAYOUTS = {
    "lines": "\n".join(map(json.dumps, LOG)),
    "one line": "".join(map(json.dumps, LOG)),
    "pretty": "\n".join(json.dumps(document, indent=2) for document in LOG),
    "array": json.dumps(LOG),
    "pretty array": json.dumps(LOG, indent=2),
    "array of lines": "[\n" + ",\n".join(map(json.dumps, LOG)) + "\n]",
}
PHONES = [{"phone": name, "start": at, "end": at + 1} for at, name in enumerate("ABCDEFG")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_command_spoken_twice_is_two_utterances_in_any_layout(write, layout):
    text = LAYOUTS[layout]
    for data in (text.encode(), gzip.compress(text.encode()), *as_windows_saves(text)):
        records = read_corpus([write("hall.log", data)])
        assert heard(records) == {"hall-0001": "lamp on", "hall-0002": "lamp on"}
        assert [record.stream for record in records] == ["hall", "hall"]


def test_a_number_that_python_wrote_as_nan_is_absent(write):
    word = {"word": "NaN", "start": float("nan"), "score": -float("inf")}
    (record,) = read_corpus([write("a.json", {"segments": [{"text": "NaN", "words": [word]}]})])
    assert record.words == (Word("NaN"),)


def test_an_empty_file_among_others_is_reported(write, caplog):
    assert len(read_corpus([write("a.json", vosk("on")), write("b.json", "")])) == 1
    assert "files with no utterance: 1" in caplog.text


def test_messagepack(write):
    assert len(read_corpus([write("hall.msgpack", msgpack.packb(LOG))])) == 2


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_the_words_that_the_bus_does(write, name):
    payload, _ = CASES[name]
    in_file = read_corpus([write("a.json", payload)])
    on_bus = parse_document(payload)
    assert [(r.words, r.nbest) for r in in_file] == [(r.words, r.nbest) for r in on_bus]
    assert all(record.id and record.final for record in in_file)


def test_ids_come_from_the_file_unless_the_recogniser_has_its_own(write, tmp_path):
    write("out/call7.wav.json", vosk("a"))
    write("out/deep/call8.JSON.gz", gzip.compress(json.dumps(vosk("b")).encode()))
    write("out/own.jsonl", {"id": 12, "text": "c"})
    write("out/stereo.json", CASES["deepgram"][0])
    write("out/call7.srt", "not read")
    write("out/._call7.json", b"\0\5")
    assert list(heard(read_corpus([tmp_path / "out"]))) == [
        "call7",
        "call8",
        "12",
        "stereo-1",
        "stereo-2",
    ]


def test_hermes_sites_are_streams(write):
    log = write("home.jsonl", *({"text": "on", "siteId": site} for site in ("hall", "den")))
    assert [(r.id, r.stream) for r in read_corpus([log])] == [
        ("home-0001", "hall"),
        ("home-0002", "den"),
    ]


def test_a_log_that_ends_in_a_partial_keeps_its_last_words(write):
    log = write("a.json", vosk("one"), {"partial": "t"}, {"partial": "two"})
    assert heard(read_corpus([log])) == {"a-0001": "one", "a-0002": "two"}


def test_sherpa_segments_end_when_the_next_one_starts(write):
    results = (
        {"text": text, "tokens": [], "timestamps": [], "start_time": start, "is_final": False}
        for text, start in [("o", 0), ("one", 0), ("", 4), ("two", 4)]
    )
    assert heard(read_corpus([write("a.json", *results)])) == {"a-0001": "one", "a-0002": "two"}


def test_wyoming_events(write):
    event = '{"type": "transcript", "data_length": 14}\n{"text": "on"}'
    assert heard(read_corpus([write("a.log", event * 2)])) == {"a-0001": "on", "a-0002": "on"}


def test_ctm(write):
    ctm = write(
        "out.ctm",
        ";; comment",
        "call A 2.0 0.5 on -3",
        "call A 0.1 0.2 lamp(2) 0.5",
        "call A 3 1 <sil> 1",
        "call B * * <ALT_BEGIN>\ncall B 1 1 it",
        "call B * * <ALT>\ncall B 1 1 at\ncall B * * <ALT_END>",
        "memo\t1\t0\t1\tyes\tNA",
    )
    records = read_corpus([ctm])
    assert heard(records) == {"call-A": "lamp on", "call-B": "it", "memo": "yes"}
    assert records[0].words == (Word("lamp", 0.1, 0.3, 0.5), Word("on", 2, 2.5, -3))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.trn", "<s> a (b) c </s> (u1)\n(u2)"),
        ("hyp", "a (b) c (u1 -302)\n (u2 -1)"),
        ("text", "u1 a (b) c\nu2"),
    ],
)
def test_hypotheses_as_text(write, name, text):
    assert heard(read_corpus([write(name, text)])) == {"u1": "a (b) c", "u2": ""}


def test_parts_join_across_files(write):
    words = write("words.jsonl", {"id": "a", "stream": "s", "text": "on"})
    rest = write(
        "rest.jsonl", {"id": "a", "stream": "s", "phones": PHONES}, {"id": "a", "reference": "off"}
    )
    (record,) = read_corpus([rest, words])
    assert (len(record.phones), record.reference) == (7, "off")


@pytest.mark.parametrize("stream", [None, "mic"])
def test_a_recordings_phones_join_its_only_utterance_whole(write, stream):
    phones = write(
        "phones.jsonl", {"id": "call", "stream": stream, "phones": PHONES, "duration": 7}
    )
    (record,) = read_corpus([write("call.json", vosk("on", 2)), phones])
    assert (record.id, len(record.phones), record.duration) == ("call", 7, 7)


@pytest.mark.parametrize("name", [{"id": "call"}, {"stream": "call"}])
def test_a_recordings_phones_are_cut_to_its_utterances(write, name):
    log = write("call.json", vosk("lamp on"), vosk("off", 5))
    first, second = read_corpus([log, write("phones.jsonl", name | {"phones": PHONES})])
    assert first.phones == (Phone("A", 0, 1), Phone("B", 1, 2))
    assert second.phones == (Phone("F", 5, 6),)


def test_parts_without_words_are_reported(write, caplog):
    path = write("a.jsonl", {"id": "a", "text": "on"}, {"id": "b\x1b", "phones": []})
    assert heard(read_corpus([path])) == {"a": "on"}
    assert "no words, left out: 1 (b\\x1b)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": ""}\n\n{"text": 3}', "a.jsonl, line 3: text: expected"),
        ("a.jsonl", '{"text": ""}\n{"text": "a"\n{"text": ""}', "a.jsonl, line 2: not valid JSON"),
        ("a.json", '{\n"text":\n"a",', "a.json, line 1: not valid JSON: .* on line 3"),
        ("a.json", '{"hello": 1}', "no known recogniser"),
        pytest.param("a.json", '{"a":' * 200_000, "nesting", id="deep"),
        ("a.jsonl", b'{"text": ""}\n{"text": "caf\xe9"}', "line 2: the text is not valid UTF-8"),
        ("a.jsonl", '{"id": "a", "text": "x"}\n{"id": "a", "text": "y"}', "a.jsonl: id 'a'"),
        ("a.jsonl.gz", gzip.compress(b"{}")[:-5], "damaged or cut short"),
        ("a.ctm", "f A 0 1 on\nf A 1,5 1 off", "a.ctm, line 2: a CTM line"),
        ("a.ctm", "f A 0 1 new york", "line 1"),
        ("a.ctm", "f A nan 1 on", "line 1"),
        ("a.ctm", "f A 1e99 1 on", "a.ctm: words"),
        ("a.trn", "on (u1)\noff", "a.trn, line 2: a TRN line"),
        ("a.wav", b"RIFF\xff", "a.wav: this is audio"),
        ("a.txt", "Just some prose.", "not a recogniser's output"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(write, name, content, message):
    with pytest.raises(MisheardError, match=message):
        read_corpus([write(name, content)])


def test_folders_tell_apart_recordings_with_one_name(write, tmp_path):
    for name in "ann/1", "bob/1", "bob/2":
        write(f"out/{name}.json", vosk("on"))
        write(f"refs/{name}.txt", f"for {name}")
    manifest = ({"audio_filepath": f"/data/{n}.wav", "pred_text": "on"} for n in ("ann/1", "bob/1"))
    table = write("a.csv", "file,text", "clips\\Bob\\1.wav,off", "clips/ann/2.wav,lost")
    out, refs = [tmp_path / "out"], [tmp_path / "refs"]
    assert said(read_corpus(out, refs)) == {n: f"for {n}" for n in ("ann/1", "bob/1", "bob/2")}
    assert said(read_corpus(out, [table])) == {"ann/1": None, "bob/1": "off", "bob/2": None}
    assert said(read_corpus([write("nemo.json", *manifest)], [table])) == {
        "/data/ann/1": None,
        "/data/bob/1": "off",
    }


def test_a_folder_with_nothing_to_read(write, tmp_path):
    write("a.wav", b"RIFF")
    with pytest.raises(MisheardError, match="no file that ends in"):
        read_corpus([tmp_path])


def test_spoiled_files_give_records_or_a_one_line_error(write):
    rng = random.Random(3)
    hypotheses = {
        "f.json": LAYOUTS["pretty"],
        "f.jsonl": LAYOUTS["lines"] + json.dumps({"id": "f", "phones": PHONES}),
        "f.log": '{"type": "transcript", "data_length": 14}\n{"text": "on"}' * 2,
        "f.ctm": "f A 0 1 on 0.5\nf A * * <ALT_BEGIN>\nf A 1 1 it\nf A * * <ALT_END>\n",
        "f.trn": "lamp on (f)\n",
    }
    references = {
        "r.stm": "f A s 0 1 <O> { lamp / @ } on\nf A s 1 9 (uh) 21\n",
        "r.csv": 'Title\nid,speaker,text\nf,s,"lamp, on"\n',
        "r.tsv": "f\tlamp on\n",
        "r.text": "f lamp on\n",
        "f.txt": "Lamp on.\n",
    }
    read = 0
    for _ in range(1200):
        files = [rng.choice(list(kind.items())) for kind in (hypotheses, references)]
        spoiled = rng.choice(files)[0]
        paths = [write(n, spoil_bytes(t.encode(), rng) if n == spoiled else t) for n, t in files]
        try:
            records = read_corpus(paths[:1], paths[1:])
        except MisheardError as error:
            assert "\n" not in str(error)
        else:
            read += 1
            assert all(record.id is not None and record.words is not None for record in records)
    assert 200 < read < 1000
