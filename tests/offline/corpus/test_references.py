import pytest

from misheard.models.errors import MisheardError
from misheard.offline.corpus.reading import read_corpus
from tests.offline.corpus.builders import as_windows_saves, heard, said, vosk

EXPECTED = {"u1": "Lamp on, café", "u2": ""}
LISTINGS = {
    "text": "u1 Lamp on, café\nu2",
    "upper.txt": "U1\tLamp on, café\nU2 ",
    "a.trn": "Lamp on, café (u1)\n(u2)",
    "trn.ref": "Lamp on, café (u1)\n(u2)",
    "a.stm": ";; comment\nu1 1 ann 0 9 <O,F0> Lamp;tag on, café\nu2 1 ann 0 9",
    "plain.csv": 'u1,"Lamp on, café"\nu2,',
    "header.csv": 'Notes,Utterance ID,Transcript\nx,u1,"Lamp on, café"\n,,\n,u2,',
    "excel.csv": "sep=;\nMy calls, May;;\n;;\nID;Text;\n u1 ; Lamp on, café;\nu2;;",
    "semicolons.csv": "u1;Lamp on, café\nu2;",
    "paths.tsv": "client_id\tpath\tsentence\nann\tclips/u1.mp3\tLamp on, café\n"
    "ann\tC:\\clips\\u2.WAV\t",
    "saved_as_text.txt": 'id\ttext\nu1\t"Lamp on, café"\nu2\t',
    "a.jsonl": '{"id": "u1", "reference": "Lamp on, café"}\n{"id": "u2", "reference": ""}',
    "manifest.json": '{"audio_filepath": "u1.wav", "text": "Lamp on, café"}\n'
    '{"audio_filepath": "u2.wav", "text": ""}',
}


@pytest.fixture
def two(write):
    return [write("u1.json", vosk("lamp on")), write("u2.json", vosk("off"))]


@pytest.mark.parametrize("name", LISTINGS)
def test_each_format_as_people_save_it(write, two, name):
    for data in (LISTINGS[name].encode(), *as_windows_saves(LISTINGS[name])):
        assert said(read_corpus(two, [write(name, data)])) == EXPECTED


def test_a_folder_of_text_files(write, two, tmp_path, caplog):
    write("refs/u1.txt", "Lamp on,\ncafé\n")
    write("refs/u2.wav.txt", "")
    write("refs/u3.txt", "never decoded")
    assert said(read_corpus(two, [tmp_path / "refs"])) == EXPECTED
    assert f"no hypothesis, left out: 1 ({tmp_path}/refs/u3)" in caplog.text


def test_a_folder_of_listings(write, two, tmp_path):
    write("refs/1/1.trans.txt", "u1 Lamp on, café")
    write("refs/2/2.trans.txt", "u2")
    assert said(read_corpus(two, [tmp_path / "refs"])) == EXPECTED


def test_a_listing_may_share_its_name_with_the_hypotheses(write):
    corpus = write("dev.jsonl", {"id": "one", "text": "a"}, {"id": "two", "text": "b"})
    assert said(read_corpus([corpus], [write("dev.txt", "one x\ntwo y")])) == {
        "one": "x",
        "two": "y",
    }


def test_quotation_marks_in_tsv_may_be_only_text(write, two):
    table = write("a.tsv", 'u1\t"On," she said\nu2\t"Off')
    assert said(read_corpus(two, [table])) == {"u1": '"On," she said', "u2": '"Off'}


def test_unmatched_ids_are_reported_and_never_scored(write, two, caplog):
    records = read_corpus(two, [write("text", "u1 on\nu7 lost")])
    assert said(records) == {"u1": "on", "u2": None}
    assert "references with no hypothesis, left out: 1 (u7)" in caplog.text
    assert "utterances with no reference, not counted: 1 (u2)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("text", "x1 on", r"no reference \(such as 'x1'\) names an utterance \(such as 'u1'\)"),
        ("text", "u1 on\nu1 off", "text, line 2: 'u1' has another text at .*line 1"),
        ("text", "u1 on\nU1.wav off", "line 2: 'u1' already has a reference"),
        ("text", b"u1 on\nu2 caf\xe9", "text, line 2: not UTF-8"),
        ("a.csv", "id,text\nu1,on, or off", "a.csv, line 2: more than 2 columns"),
        ("a.csv", "u1,ann,on", "line 1: .*head the columns"),
        ("a.csv", 'id,text\nu1,"on\nu2,off', "line 2: the row's quotation marks"),
        ("a.csv", "id,text", "a.csv: holds no references"),
        ("a.csv", "id,speaker\nu1,ann", "line 1: no column is headed reference"),
        ("a.csv", "id,text\n,on", "line 2: the row has no id"),
        ("a.csv", "id,text,text\nu1,a,b", "line 1: two columns"),
        ("a.stm", "u1 1 ann 0,5 1 on", "a.stm, line 1: an STM line"),
        ("a.stm", "u1 1 ann 5 1 on", "ends before it starts"),
    ],
)
def test_what_is_ambiguous_is_named(write, two, name, content, message):
    with pytest.raises(MisheardError, match=message):
        read_corpus(two, [write(name, content)])


def test_an_id_that_two_streams_use_needs_the_stream(write):
    corpus = [write("a.jsonl", *({"id": "1", "stream": s, "text": "on"} for s in "xy"))]
    with pytest.raises(MisheardError, match="could be any of 2"):
        read_corpus(corpus, [write("text", "1 on")])
    records = read_corpus(corpus, [write("a.csv", "id,stream,text\n1,y,off")])
    assert [record.reference for record in records] == [None, "off"]


def test_a_recordings_transcript_is_shared_among_its_utterances(write):
    log = write(
        "call.json", vosk("lamp on"), vosk(""), vosk("set it to two one", 5), vosk("uh", 20)
    )
    records = read_corpus([log], [write("call.txt", "The lamp on.\nNow set it to 21.")])
    assert list(said(records).values()) == ["the lamp on", "", "now set it to two one", ""]


def test_stm_segments_cut_the_words_by_time(write):
    log = write("call.json", vosk("a b c"), vosk("d e f g", 3))
    phones = write("p.jsonl", {"id": "call", "phones": [{"phone": "D", "start": 3, "end": 4}]})
    stm = write(
        "a.stm",
        "call A bob 3 4 d",
        "call A ann 0 2 a b",
        "call A x 4 5 IGNORE_TIME_SEGMENT_IN_SCORING",
        "call A ann 5 6 f",
    )
    records = read_corpus([log, phones], [stm])
    assert heard(records) == {"call-0001": "a b", "call-0002": "c d", "call-0004": "f g"}
    assert [(r.speaker, r.reference, len(r.phones)) for r in records] == [
        ("ann", "a b", 0),
        ("bob", "d", 1),
        ("ann", "f", 0),
    ]


def test_stm_segments_are_joined_for_words_without_times(write):
    stm = write("a.stm", "call 1 ann 0 2 a b", "call 1 ann 2 4 c")
    assert said(read_corpus([write("call.json", {"text": "a c"})], [stm])) == {"call": "a b c"}


def test_channels_are_matched_and_never_guessed(write, caplog):
    ctm = write("a.ctm", "call 1 0 1 a", "call 2 0 1 b", "mono 1 0 1 c")
    stm = write("a.stm", "call b y 0 2 B", "call a x 0 2 A", "mono a x 0 2 C", "mono b y 0 2 D")
    assert said(read_corpus([ctm], [stm])) == {"call-1": "A", "call-2": "B", "mono": "C"}
    assert "1 (mono-b)" in caplog.text
    with pytest.raises(MisheardError, match="several channels; name one, as 'call-1'"):
        read_corpus([ctm], [write("text", "call a b")])


def test_a_reference_for_one_channel_does_not_take_another(write):
    ctm = write("a.ctm", "call B 0 1 b", "memo A 0 1 c")
    stm = write("a.stm", "call A x 0 2 A", "memo A x 0 2 C")
    assert said(read_corpus([ctm], [stm])) == {"call": None, "memo": "C"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("utt2spk", "u1 ann\nu2 bob"), ("a.csv", "Speaker;File\nann;u1.wav\nbob;u2.wav")],
)
def test_speakers_from_a_table(write, two, name, content):
    records = read_corpus(two, speakers=str(write(name, content)))
    assert [record.group for record in records] == ["ann", "bob"]


def test_speakers_from_a_column_of_the_references(write, two):
    records = read_corpus(two, [write("a.csv", "id,speaker,text\nu1,ann,on\nu2,,off")])
    assert [record.group for record in records] == ["ann", "u2"]


@pytest.mark.parametrize(("pattern", "speakers"), [("^[a-z]+", ["u", "u"]), (r"u(\d)", ["1", "2"])])
def test_speakers_from_a_pattern(two, pattern, speakers):
    assert [record.group for record in read_corpus(two, speakers=pattern)] == speakers


@pytest.mark.parametrize("mistake", ["utt2spk", "("])
def test_speakers_that_name_nobody_are_refused(two, mistake):
    with pytest.raises(MisheardError, match="--speakers"):
        read_corpus(two, speakers=mistake)
