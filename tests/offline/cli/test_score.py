import gzip
import json
import re
import subprocess

import pytest
from click.testing import CliRunner

from misheard.offline.cli import main
from tests.offline.corpus.builders import vosk

HOSTILE = ["<script>alert(1)</script>", '"><img/src=x>', "\x1b[2Jon", "{{7*7}}"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/call.json").write_text(
        json.dumps(vosk("Lamp, on")) + json.dumps(vosk("off", 5))
    )
    return tmp_path


def score(*arguments, stdin=None):
    result = CliRunner().invoke(
        main, ["score", *map(str, arguments)], stdin, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def results(*arguments, stdin=None):
    return [json.loads(line) for line in score(*arguments, stdin=stdin).splitlines()]


def test_without_a_bundle_words_are_tagged_but_not_calibrated():
    first, second = results("in", "--source", "ivr")
    assert (first["id"], second["id"], first["source"]) == ("call-0001", "call-0002", "ivr")
    assert [(word["word"], word["start"]) for word in first["words"]] == [("Lamp,", 0), ("on", 1)]
    assert (first["calibrated"], first["words"][0]["tag"]) == (False, "correct")
    assert results("in", "--threshold", "1")[0]["words"][0]["tag"] == "incorrect"


def test_with_a_bundle_every_part_is_used(small_bundle, small_corpus):
    found = results("--bundle", small_bundle, small_corpus)
    assert len(found) == len(gzip.decompress(small_corpus.read_bytes()).splitlines())
    assert found[0]["calibrated"]
    assert found[0]["evidence"] == ["words", "nbest", "phones"]


def test_standard_input():
    assert results("-", stdin=json.dumps(vosk("on")))[0]["id"] == "stdin"


@pytest.mark.parametrize(
    ("name", "kind"), [("a.jsonl", "jsonl"), ("a.CTM", "ctm"), ("a.html", "html")]
)
def test_the_suffix_chooses_the_format(folder, name, kind):
    score("in", "--out", name)
    score("in", "--out", f"{name}.gz")
    assert (folder / name).read_text(encoding="utf-8") == score("in", "--format", kind)
    assert gzip.decompress((folder / f"{name}.gz").read_bytes()) == (folder / name).read_bytes()


def test_sclite_reads_the_ctm(folder):
    (folder / "in/memo.json").write_text('{"text": "No times - here."}')
    (folder / "ref.stm").write_text("call A ann 0 9 lamp on of\nmemo A bob 0 9 no times here\n")
    score("in", "--out", "hyp.ctm")
    assert (folder / "hyp.ctm").read_text().startswith("call A 0.000 1.000 Lamp 0.")
    command = "sctk sclite -r ref.stm stm -h hyp.ctm ctm -o rsum stdout"
    table = subprocess.run(command.split(), capture_output=True, text=True, check=True).stdout
    sums = re.search(r"\| Sum(.*)", table)[1].replace("|", " ").split()
    assert sums[:6] == ["2", "6", "5", "1", "0", "0"]


def test_the_page_highlights_the_words_that_are_tagged_incorrect(small_bundle, small_corpus):
    arguments = "--bundle", small_bundle, small_corpus
    words = [word for result in results(*arguments) for word in result["words"]]
    marked = re.findall(r"<mark tab[^>]*>(.*?)</mark>", score(*arguments, "--format", "html"))
    expected = [word["word"] for word in words if word["tag"] == "incorrect"]
    assert [word.replace("&#39;", "'") for word in marked] == expected != []


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_hostile_transcript_stays_text(threshold):
    record = json.dumps({"id": " ".join(HOSTILE), "text": " ".join(HOSTILE)})
    page, ctm = (
        score("-", "--threshold", threshold, "--format", kind, stdin=record)
        for kind in ("html", "ctm")
    )
    assert not re.search("<script|<img|\x1b", page)
    assert page.count("&lt;script&gt;") == page.count("{{7*7}}") == 2
    assert "\x1b" not in ctm
    assert {len(line.split()) for line in ctm.splitlines()} == {6}


@pytest.mark.parametrize("given", ["in", "in/call.json"])
def test_the_input_is_never_overwritten(folder, given):
    before = (folder / "in/call.json").read_bytes()
    result = CliRunner().invoke(main, ["score", given, "--out", "in/call.json"])
    assert "would overwrite" in result.stderr
    assert (folder / "in/call.json").read_bytes() == before
