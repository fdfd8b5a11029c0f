import json
import re
from html.parser import HTMLParser

import msgspec
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from misheard.models.bundle import load_bundle
from misheard.models.policy import Policy
from misheard.models.record import Record
from misheard.offline.cli import main
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.baselines import Method
from misheard.offline.evaluation.held_out import held_out_nce
from misheard.offline.evaluation.presentation.verdict import in_short
from misheard.offline.evaluation.report import evaluate
from misheard.offline.evaluation.resampling import Figure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def invoke(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def run(small_bundle, tmp_path):
    """Evaluate some records with the small bundle."""

    def run(records, *options):
        path = tmp_path / "records.jsonl"
        path.write_bytes(msgspec.json.Encoder().encode_lines(records))
        return invoke("--bundle", small_bundle, path, *options)

    return run


@pytest.fixture(scope="module")
def records(small_corpus):
    return read_corpus([small_corpus])


@pytest.fixture(scope="module")
def full(small_bundle, small_corpus, tmp_path_factory):
    page = tmp_path_factory.mktemp("evaluate") / "report.html"
    result = invoke("--bundle", small_bundle, small_corpus, "--json", "--html", page)
    return json.loads(result.stdout), page.read_text()


def test_with_all_three_parts_every_method_and_table_is_there(full):
    report, _ = full
    assert list(report["methods"]) == [
        *("misheard", "guessing", "recogniser_raw", "recogniser_calibrated", "kaldi_style"),
        *("nbest_count", "meta_anywhere", "meta_in_place"),
    ]
    assert list(report["evidence"]) == [
        *("everything", "no_nbest", "no_phones", "no_confidences", "words_alone", "bare_text")
    ]
    assert list(report["tag_pairs"]) == ["meta_anywhere", "meta_in_place"]
    assert not any("also in training" in warning for warning in report["warnings"])


def test_the_reports_parts_agree_with_each_other(full):
    report, _ = full
    ours, accuracy = report["methods"]["misheard"], report["accuracy"]
    assert 0 < ours["nce"]["low"] < ours["nce"]["value"] < ours["nce"]["high"] < 1
    assert report["evidence"]["everything"]["quality"] == ours
    assert report["evidence"]["bare_text"]["nce_change"]["high"] < 0
    assert sum(each["count"] for each in ours["reliability"]) == report["words"]
    assert report["methods"]["guessing"]["tagging_gain"]["value"] == 0
    assert any(0.9 <= row["wrong_caught"] < 0.92 for row in report["thresholds"])
    seen = accuracy["observed"]
    said = seen["correct"] + seen["substituted"] + seen["deleted"]
    assert sum(stream["reference_words"] for stream in accuracy["streams"]) == said
    assert accuracy["wcr"]["observed"]["value"] == pytest.approx(seen["correct"] / said)
    assert report["prediction"]["whole"]["observed"] == pytest.approx(accuracy["wcr"]["observed"])


def test_the_lead_over_a_baseline_is_on_the_words_that_it_covers(run, records):
    some = [replace(record, phones=None) for record in records]
    some[::2] = [replace(record, nbest=None) for record in some[::2]]
    report = json.loads(run(some, "--json").stdout)
    half = json.loads(run(some[1::2], "--json").stdout)["methods"]
    lead = half["misheard"]["nce"]["value"] - half["nbest_count"]["nce"]["value"]
    assert report["nce_lead"]["nbest_count"]["value"] == pytest.approx(lead, abs=0.01)


def test_the_summary_says_what_the_figures_say(records, small_bundle):
    report = evaluate(load_bundle(small_bundle), records, Policy(threshold=0.55))
    leads = {Method.GUESSING: Figure(0.4, 0.3, 0.5), Method.KALDI_STYLE: Figure(-0.02, -0.1, 0.1)}
    text = " ".join(in_short(replace(report, too_small=False, nce_lead=leads)))
    assert "0.020 below the best baseline, “Kaldi-style”, which could be chance." in text
    assert "A threshold of 0.55 catches" in text
    assert in_short(replace(report, too_small=True)) == []


def test_held_out_nce_is_the_reports(full, small_bundle, records):
    trained, starter = held_out_nce([load_bundle(small_bundle), None], records)
    assert trained == pytest.approx(full[0]["methods"]["misheard"]["nce"]["value"])
    assert trained > starter


def test_the_page_loads_nothing(full):
    _, page = full
    assert {url[:5] for url in re.findall(r'src="([^"]*)', page)} == {"data:"}
    assert {url[0] for url in re.findall(r'href="([^"]*)', page)} == {"#"}
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*', "", page))


def test_references_from_another_file_give_the_same_report(run, records, tmp_path):
    some = [replace(record, phones=None) for record in records[:20]]
    text = tmp_path / "text"
    text.write_text("".join(f"{record.id} {record.reference}\n" for record in some))
    apart = run([replace(record, reference=None) for record in some], "--references", text)
    assert "Word confidence" in apart.stdout
    assert apart.stdout == run(some).stdout


def test_it_says_when_speakers_were_in_training_or_references_are_missing(
    run, records, small_bundle
):
    trained_on = load_bundle(small_bundle).development.speakers[0]
    some = [replace(records[0], speaker=trained_on), replace(records[1], reference=None)]
    warnings = "\n".join(json.loads(run(some, "--json").stdout)["warnings"])
    assert f"also in training: 1 of 1, such as “{trained_on}”" in warnings
    assert "too small to tell" in warnings
    assert "want of a reference: 1 of 2" in warnings


@pytest.mark.parametrize(
    ("heard", "said", "wcr"),
    [
        ("one two", "one two", 1),
        ("one", "two", 0),
        ("", "one", 0),
        ("one", "", None),
        ("", "", None),
    ],
)
def test_a_set_that_leaves_measures_undefined_still_gets_a_report(run, tmp_path, heard, said, wcr):
    some = [Record(name, text=heard, reference=said) for name in "abcd"]
    report = json.loads(run(some, "--json", "--html", tmp_path / "page.html").stdout)
    assert report["accuracy"]["wcr"]["observed"]["value"] == wcr
    assert report["methods"]["misheard"]["nce"]["value"] is None
    assert not re.search(r"\bnan\b", run(some).stdout)


def test_without_a_bundle_it_measures_the_starter_model(small_corpus):
    report = json.loads(invoke(small_corpus, "--json").stdout)
    assert list(report["methods"]) == ["misheard", "recogniser_raw"]
    assert any("not calibrated" in warning for warning in report["warnings"])


def test_markup_formulas_and_escapes_stay_text(run, tmp_path):
    word = "<script>alert(1)</script>[/bold]\x1b[2J=SUM(A1){{7*7}}"
    some = [Record(f"{word}{n}", f"{word}{n}", text=f"a {word} b", reference="a x b") for n in "12"]
    page = tmp_path / "page.html"
    result = run(some, "--threshold", "0", "--html", page)
    shown = word.replace("\x1b", "\\x1b")
    assert shown in result.stdout
    assert "\x1b" not in result.output + page.read_text()

    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed(page.read_text())
    assert "script" not in tags
    assert shown in text


def test_errors_are_one_line_and_name_the_cause(run, records, tmp_path):
    unreferenced = [Record("a", text="one")]
    for result, cause in [
        (run([]), "records.jsonl"),
        (run(unreferenced), "--references"),
        (run(records[:1], "--html", tmp_path / "absent/page.html"), "no folder"),
        (run(records[:1], "--html", tmp_path / "records.jsonl"), "would overwrite"),
    ]:
        assert result.exit_code == 1
        assert cause in result.stderr
        assert result.stderr.count("\n") == 1
