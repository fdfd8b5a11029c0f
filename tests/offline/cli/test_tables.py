"""predict, explain and export."""

import csv
import json
import math
import re

import pytest
from click.testing import CliRunner

from misheard.models.bundle import load_bundle
from misheard.offline.cli import main
from misheard.offline.demo import files
from misheard.offline.tables.layout import spreadsheet_cell

HOSTILE_PHONES = ["=1+1", "@SUM(A1)", "x;=cmd|x!A0", "\x1b[2J", "<b>"]


def run(*arguments, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def predict(bundle, text, *options):
    return json.loads(run("predict", "--bundle", bundle, "--json", *options, "-", stdin=text))


def export(bundle, folder, separator=","):
    tables = {}
    for name in run("export", "--bundle", bundle, folder).splitlines():
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            tables[(folder / name).stem] = list(csv.reader(file, delimiter=separator))
    return tables


@pytest.fixture(scope="module")
def bare_bundle(tmp_path_factory):
    """As `build` makes it without a corpus, from a lexicon with hostile phones."""
    folder = tmp_path_factory.mktemp("bare")
    words = ["one", "two", "three", "four", "five"]
    entries = zip(words, HOSTILE_PHONES, strict=True)
    (folder / "lexicon").write_text("".join(f"{word} {phone} a\n" for word, phone in entries))
    (folder / "text").write_text(" ".join(words))
    run("build", "--out", folder / "b", "--lexicon", folder / "lexicon", "--text", folder / "text")
    return folder / "b"


def test_the_training_text_is_predicted_to_score_as_the_corpus_did(small_bundle):
    text = files.SENTENCES.read_text()
    found = predict(small_bundle, text)
    low, high = found["interval"]
    assert found["predicted"] == pytest.approx(load_bundle(small_bundle).development.wcr, abs=0.03)
    assert (
        low
        < found["predicted"]
        < high
        < predict(small_bundle, text, "--speaker-count", 1)["interval"][1]
    )
    assert (found["words"], found["oov_rate"]) == (len(text.split()), 0)


def test_an_unknown_word_is_the_riskiest(small_bundle):
    found = predict(small_bundle, "A train to Xanadu.")
    assert (found["oov_rate"], found["riskiest"][0]["word"]) == (0.25, "xanadu")
    printed = run("predict", "--bundle", small_bundle, "-", stdin="A train to Xanadu.")
    assert f"Predicted WCR      {found['predicted']:.1%}" in printed
    assert re.search(r"^xanadu .*\(out of vocabulary\)", printed, re.MULTILINE)


def test_a_new_word_can_be_tried_on_paper(small_bundle, tmp_path):
    sentence = "a train to moscow"
    (tmp_path / "more").write_text(files.SENTENCES.read_text() + f"\n{sentence}" * 50)
    found = predict(small_bundle, sentence, "--text", tmp_path / "more")
    assert found["oov_rate"] == 0
    assert found["predicted"] > found["predicted_before_change"] + 0.1


def test_the_bundles_own_models_change_nothing(small_bundle):
    options = "--lexicon", files.LEXICON, "--text", files.SENTENCES
    found = predict(small_bundle, files.SENTENCES.read_text(), *options)
    assert found["predicted"] == pytest.approx(found["predicted_before_change"], abs=1e-4)


def test_explain_lists_what_the_scores_are_made_of(small_bundle):
    cohort, history = (
        [line.split() for line in part.splitlines()]
        for part in run("explain", "--bundle", small_bundle, "Two").split("\n\n")
    )
    assert cohort[2][:3] == ["1", "to", "0.00"]
    mean = sum(math.exp(float(row[2])) for row in cohort[2:-1]) / 10
    assert float(cohort[-1][2]) == pytest.approx(math.log(mean), abs=0.02)
    weighted = sum(float(row[3]) * float(row[4]) for row in history[2:-1])
    assert float(history[-1][2]) == pytest.approx(weighted, abs=0.02)


def test_two_words_align_at_the_cost_that_the_cohort_lists(small_bundle):
    _, other, divergence, *_ = (
        run("explain", "--bundle", small_bundle, "five").split("\n")[2].split()
    )
    assert run("explain", "--bundle", small_bundle, "five", other).split()[-1] == divergence[1:]


def test_a_phone_is_mostly_heard_as_itself(small_bundle):
    assert (
        run("explain", "--bundle", small_bundle, "--phone", "iy1").split("\n")[2].split()[1] == "IY"
    )


def test_export_writes_every_table_with_the_bundles_numbers(small_bundle, tmp_path):
    bundle, tables = load_bundle(small_bundle), export(small_bundle, tmp_path)
    assert list(tables) == [
        *("words", "cohorts", "histories", "state_divergences", "wcr_table", "phone_confusions")
    ]
    assert all(len({len(row) for row in rows}) == 1 for rows in tables.values())
    two = {name: next(r for r in tables[name] if r[0] == "two") for name in ("words", "cohorts")}
    ac = bundle.confusability.ac[bundle.language.vocabulary.index["two"]]
    assert (two["words"][1], float(two["words"][2])) == ("T UW", pytest.approx(ac, rel=1e-5))
    assert two["cohorts"][1:3] == ["to", "0"]
    tokens = sum(int(row[5]) for row in tables["wcr_table"][1:] if row[0] != "lm")
    assert tokens == bundle.development.reference_words


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula(bare_bundle, tmp_path, separator):
    tables = export(bare_bundle, tmp_path, separator)
    cells = [cell for rows in tables.values() for row in rows for cell in row]
    assert any("'=1+1" in cell for cell in cells)
    assert not [cell for cell in cells if re.search(r"^\s*([=+@]|-(?!\d))|\x1b", cell)]


@pytest.mark.parametrize(
    ("value", "cell"),
    [("-2+3", "'-2+3"), (" =A1", "' =A1"), ("\t=A1", "\\t=A1"), ("it's", "it's"), (-2.5, "-2.5")],
)
def test_cells(value, cell):
    assert spreadsheet_cell(value) == cell


def test_escapes_do_not_reach_the_terminal(bare_bundle):
    printed = run("explain", "--bundle", bare_bundle, "four")
    assert "\\x1b[2J" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize("command", ["score", "predict", "explain", "export"])
def test_help_has_an_example(command):
    assert re.search(rf"Examples?:\n +misheard {command} ", run(command, "--help"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score missing", "'missing' does not exist"),
        ("score empty", "no final words to score in empty"),
        ("score prose", "prose: not a recogniser's output"),
        ("score json --out missing/a", "there is no folder missing"),
        ("score json --bundle BARE", "build it with --corpus"),
        ("predict --bundle SMALL missing", "'missing' does not exist"),
        ("predict --bundle SMALL empty", "empty: has no words"),
        ("predict --bundle SMALL json", "json: not plain text"),
        ("predict --bundle SMALL --lm prose prose", "prose: not an ARPA"),
        ("predict --bundle SMALL --lexicon empty prose", "empty: the lexicon is empty"),
        ("predict --bundle BARE prose", "no WCR table: build it with --corpus"),
        ("explain --bundle missing two", "'missing' does not exist"),
        ("explain --bundle folder two", "folder is not a bundle"),
        ("explain --bundle SMALL", "give one word, two words, or --phone"),
        ("explain --bundle SMALL trian", "not in the bundle's vocabulary; it has train"),
        ("explain --bundle SMALL 21", "not one word, but twenty + one"),
        ("explain --bundle SMALL --phone QQ", "not one of the bundle's phones"),
        ("explain --bundle BARE --phone a", "has no meta-models"),
        ("export --bundle missing out", "'missing' does not exist"),
        ("export --bundle folder out", "folder is not a bundle"),
        ("export --bundle SMALL prose", "'prose' is a file"),
    ],
)
def test_a_mistake_gets_one_line(small_bundle, bare_bundle, tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    for name, text in {"empty": "", "prose": "A train.", "json": '{"text": "a"}'}.items():
        (tmp_path / name).write_text(text)
    bundles = {"SMALL": str(small_bundle), "BARE": str(bare_bundle)}
    result = CliRunner().invoke(main, [bundles.get(word, word) for word in line.split()])
    assert (result.exit_code > 0, result.stdout) == (True, "")
    (message,) = result.stderr.splitlines()
    assert cause in message
