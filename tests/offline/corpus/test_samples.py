"""Real recognisers' output and references. The values were read off the files themselves."""

import csv
import io
from math import exp, log
from statistics import fmean

import pytest
from msgspec.structs import astuple
from pytest import approx

from misheard.models.comparison import compare
from misheard.offline.corpus.reading import read_corpus
from tests.offline.corpus.builders import as_windows_saves, said


def pieces(*log_probs):
    return fmean(map(exp, log_probs))


def untimed(word, confidence=None):
    return word, None, None, confidence


AWS = [354], ("She", 0.49, 0.7, 1), ("leg", 141.15, 141.54, 0.9999)
ALIGNED = [8], ("he", 0.21, 0.33, 0.991), ("man", 2.33, 2.74, 0.971)

# The words in each utterance, then the file's first word and its last.
HYPOTHESES = {
    "aws/batch_alternatives.json": AWS,
    "aws/batch_plain.json": AWS,
    "aws/streaming_partial.json": (
        [3], ("Welcome", 1.65, 2.4225, None), ("Amazon.", 2.8325, 3.635, None)),
    "azure/batch_v3.json": (
        [1 + 6 + 16 + 13], untimed("hi", 0.87210596), untimed("it", 0.93731016)),
    "azure/realtime_nbest.json": (
        [1, 2], untimed("hello", 0.95030487), untimed("hello", 0.94485575)),
    "ctm/lvc_hypc.ctm": (  # an alternation is five lines for one word
        [270, 646 - 4, 165 - 8, 655], ("THEY", 0.05, 0.29, 0.31), ("I", 299.76, 299.84, 0.37)),
    "ctm/tima_hyp.ctm": ([537, 331], ("OKAY", 0.25, 0.68, None), ("TO", 222.09, 222.32, None)),
    "deepgram/live_1.json": (
        [3], ("Ensure", 6.251818, 6.6427274, 0.9897461),
        ("tranquility.", 7.19, 7.4245453, 0.9248047)),
    "deepgram/live_2.json": (
        [6], ("For", 17.56, 17.72, 0.9873626), ("America.", 18.2, 18.66, 0.96024)),
    "deepgram/live_3.json": ([0],),
    "deepgram/prerecorded_nova2.json": (
        [62], ("Yeah.", 0.08, 0.32, 0.9980539), ("today.", 24.939999, 25.439999, 0.725032)),
    "google/v1_node_punctuation.json": (
        [1767], ("There", 12.9, 13.3, 0.95351428), ("you.", 705.9, 706, 0.98316097)),
    "hermes/rhasspy_textcaptured_reconstructed.json": (
        [3], ("πότε", 0.07, 0.37, 0.92690074), ("βρέξει", 0.55, 1.25, 0.9999)),
    "hermes/snips_intent_asrtokens.json": ([3], ("moi", 0.5, 1, 0.5), ("vert", 1.5, 2.5, 0.5)),
    "kaldi_gstreamer/full_final.json": (
        [7], ("we're", 0.71, 0.95, None), ("epidemic", 2.83, 3.56, None)),
    "nemo/transcribed_manifest.jsonl": (
        [23], ("Well,", 0.4, 0.64, None), ("portrait,", 6.56, 6.88, None)),
    "pocketsphinx/align_phones.json": ALIGNED,
    "pocketsphinx/align_states.json": ALIGNED,
    "pocketsphinx/align_words.json": ([8], ("he", 0.21, 0.33, 0.987), ("man", 2.33, 2.74, 0.975)),
    "pocketsphinx/empty.json": ([0],),
    "pocketsphinx/live.jsonl": (
        [24, 22, 27], ("mr", 0.31, 0.63, 0.997), ("himself", 23.71, 24.38, 0.532)),
    "sherpa_onnx/offline_parakeet.json": (
        [23], ("Well,", 1.04, None, pieces(-0.002837, -0.000404)),
        ("portrait", 6.8, None, pieces(-0.001759, -0.002761, -0.033035, -0.003634))),
    "sherpa_onnx/online_en.json": (
        [15], ("THE", 2.04, None, pieces(-0.454799)),
        ("BRAFFLELS", 5.92, None,
         pieces(-0.084873, -0.241302, -0.543844, -0.428164, -0.853198, -0.093776))),
    "sherpa_onnx/online_zh_en.json": (
        [3 + 6 + 4], ("昨", 0.64, None, pieces(-0.000507)), ("三", 9.88, None, pieces(-0.135108))),
    "trn/librivox.hyp.match": ([23, 8, 14, 17, 9], untimed("but"), untimed("itself")),
    "vosk/alternatives_words.json": ([3], ("i'm", 1.74, 2.13, None), ("guy", 2.16, 2.64, None)),
    "vosk/partial_words.json": (
        [2], ("take", 0.33, 0.66, 0.992589), ("thirty", 0.660129, 0.96, 0.836653)),
    "vosk/words_voskjs.json": ([3], ("experience", 0.36, 1.02, 1), ("this", 1.35, 1.74, 1)),
    "whisper/faster_whisper_no_words.json": (
        [34 + 28], untimed("Igual", exp(-0.25444895)), untimed("preses.", exp(-0.17386497))),
    "whisper/faster_whisper_words.json": (  # three entries continue the one before
        [65 - 3], ("Igual", 1.18, 1.98, 0.91058728), ("preses.", 30.56, 31.24, 0.51014797)),
    "whisper/openai_cli_segments.json": (
        [22], untimed("And", exp(-0.08464068)), untimed("country.", exp(-0.08464068))),
    "whisper_cpp/excerpt_full.json": (
        [5], ("There", 1.14, 21.12, 0.338112), ("poor", 21.6, 21.86, 0.973454)),
    "whisper_cpp/jfk_full.json": (
        [22], ("And", 0.32, 0.32, 0.753853), ("country.", 9.99, 10.35, 0.995467)),
    "whisperx/aligned.json": (
        [13], ("This", 2.878, 3.059, 0.676), ("English.", 9.958, 10.199, 0.908)),
    "whisperx/unaligned.json": ([13], untimed("This"), untimed("English.")),
}  # fmt: skip

# A hypothesis file and its references: the utterances, and the words and errors that
# `sclite -D` counts. Ours differ a little: it splits no hyphens and matches no contractions.
PAIRS = {
    ("trn/csrnab.hyp.trn", "trn/csrnab.ref.trn"): (51, 1406, 169),
    ("trn/librivox.hyp.match", "trn/librivox.ref.trn"): (5, 71, 7 + 3 + 3 + 4 + 2),  # by eye
    ("ctm/lvc_hypc.ctm", "stm/lvc_ref.stm"): (61, 1779, 937),
    ("ctm/lvc_hypc.ctm", "stm/lvc_refe.stm"): (58, 1672, 880),
    ("ctm/tima_hyp.ctm", "ctm/tima_ref.ctm"): (2, 925, 406),
}
KALDI_TEXT = "kaldi_text/mini_librispeech.text"
MODEL_FOLDERS = {"arpa", "htk", "kaldi_gmm", "lexicon", "sphinx_am", "sphinx_lm"}  # see ../readers


@pytest.fixture
def samples(shared):
    return shared / "samples"


def windows_copies(write, path):
    texts = as_windows_saves(path.read_text(encoding="utf-8"))
    return [write(f"{number}/{path.name}", text) for number, text in enumerate(texts)]


def test_no_sample_is_left_out(samples):
    names = {path.relative_to(samples).as_posix() for path in samples.glob("*/*")}
    tested = {*HYPOTHESES, KALDI_TEXT, *(name for pair in PAIRS for name in pair)}
    assert {name for name in names if name.split("/")[0] not in MODEL_FOLDERS} == tested


@pytest.mark.parametrize("name", HYPOTHESES)
def test_words_times_and_scores(samples, name):
    counts, *ends = HYPOTHESES[name]
    records = read_corpus([samples / name])
    words = [astuple(word) for record in records for word in record.words]
    assert [len(record.words) for record in records] == counts
    assert words[:1] + words[-1:] == [approx(word) for word in ends]


@pytest.mark.parametrize("name", HYPOTHESES)
def test_as_windows_saves_it(samples, write, name):
    for copy in windows_copies(write, samples / name):
        assert read_corpus([copy]) == read_corpus([samples / name])


@pytest.mark.parametrize(
    ("name", "scores", "last"),
    [
        ("vosk/alternatives_words.json", [297.045959], "i'm a guy"),
        ("kaldi_gstreamer/full_final.json", [128.174, 125.323], "were not ready"),
        ("aws/batch_alternatives.json", [None] * 10, "She was"),
        (
            "azure/realtime_nbest.json",
            [*map(log, [0.95030487, 0.25987574, 0.9503083, 0.9377716, 0.90149075])],
            "hello how",
        ),
    ],
)
def test_nbest_lists(samples, name, scores, last):
    nbest = read_corpus([samples / name])[0].nbest
    assert [entry.score for entry in nbest] == approx(scores)
    assert nbest[-1].text.startswith(last)


def test_what_else_the_files_say(samples):
    names = ("kaldi_gstreamer", "nemo", "hermes/snips_intent_asrtokens.json")
    kaldi, nemo, snips = read_corpus([samples / name for name in names])
    assert (kaldi.offset, kaldi.duration) == (58.25, 3.69)
    assert (nemo.id, nemo.reference, nemo.duration) == ("audio/2086-149220-0033", "dummy", 7)
    assert snips.stream == "default"


@pytest.mark.parametrize(("hypotheses", "references"), PAIRS)
def test_references_give_the_counts_that_sclite_does(samples, write, hypotheses, references):
    utterances, words, errors = PAIRS[hypotheses, references]
    records = read_corpus([samples / hypotheses], [samples / references])
    comparisons = [compare(record.words, record.reference) for record in records]
    assert len(records) == utterances
    assert sum(len(one.reference_tokens) for one in comparisons) == approx(words, rel=0.005)
    assert sum(one.errors for one in comparisons) == approx(errors, rel=0.03)
    copies = (windows_copies(write, samples / name) for name in (hypotheses, references))
    for hypothesis_copy, reference_copy in zip(*copies, strict=True):
        assert read_corpus([hypothesis_copy], [reference_copy]) == records


@pytest.mark.parametrize("separator", ",;\t")
def test_kaldi_text_and_the_same_from_a_spreadsheet(samples, write, separator):
    path = samples / KALDI_TEXT
    rows = [line.split(maxsplit=1) for line in path.read_text().splitlines()]
    assert (len(rows), rows[0][0], len(rows[0][1].split())) == (38, "lbi-1272-135031-0000", 26)
    sheet = io.StringIO()
    heading = [["Transcripts, May", "", ""], ["", "", ""], ["ID", "Text", ""]]
    csv.writer(sheet, delimiter=separator).writerows([*heading, *rows, ["", "", ""]])
    saved = [write(f"{n}.csv", data) for n, data in enumerate(as_windows_saves(sheet.getvalue()))]
    for references in (path, *windows_copies(write, path), *saved):
        assert said(read_corpus([path], [references])) == dict(rows)
