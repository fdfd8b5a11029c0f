"""`misheard build` on small corpora, in a made-up language so that no large model is loaded."""

import json
import random

import pytest
from click.testing import CliRunner

from misheard.models.bundle import load_bundle
from misheard.models.record import Record
from misheard.models.scorer import Scorer
from misheard.offline.cli import main
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files
from misheard.offline.evaluation.held_out import held_out_nce

WORDS = [
    first + second for first in ("kö", "zü", "ßa", "ñi") for second in ("lu", "mø", "rå", "ti")
]


def made_up(count, speakers, seed=0, error_rate=0.2, phones=False):
    """Wrong words have lower confidences. Phones, if any, are the reference's letters."""
    draw = random.Random(seed)
    for index in range(count):
        said = draw.choices(WORDS, k=draw.randint(2, 8))
        heard = [draw.choice(WORDS) if draw.random() < error_rate else word for word in said]
        words = [
            {"word": word, "confidence": round(draw.betavariate(4 if word == truth else 1, 2), 2)}
            for word, truth in zip(heard, said, strict=True)
        ]
        record = {"id": f"{seed}-{index}", "stream": f"s{seed}-{index % speakers}", "words": words}
        letters = [{"phone": letter.upper()} for letter in "".join(said)]
        yield record | {"reference": " ".join(said)} | ({"phones": letters} if phones else {})


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def build(*arguments):
    return CliRunner().invoke(main, ["build", *map(str, arguments)], catch_exceptions=False)


def built(tmp_path, records, *arguments):
    corpus = write(tmp_path / "corpus.jsonl", records)
    result = build("--out", tmp_path / "bundle", "--corpus", corpus, *arguments)
    assert result.exit_code == 0, result.output
    return load_bundle(tmp_path / "bundle")


def nce_on_new_speakers(tmp_path, bundle, **settings):
    test = read_corpus([write(tmp_path / "test.jsonl", made_up(200, 4, seed=9, **settings))])
    return held_out_nce([bundle], test)[0]


@pytest.mark.parametrize("speakers", [1, 12])
def test_a_corpus_alone_gives_a_bundle_in_another_language(tmp_path, speakers):
    bundle = built(tmp_path, made_up(200, speakers))
    assert Scorer(bundle).usable_parts == {"words"}
    assert bundle.development.wcr == pytest.approx(0.81, abs=0.04)
    assert nce_on_new_speakers(tmp_path, bundle) > 0.2


@pytest.mark.parametrize("states", [2, 3])
def test_meta_models_learn_a_phone_set_that_they_were_not_told_of(tmp_path, states):
    bundle = built(tmp_path, made_up(200, 12, phones=True), "--meta-states", states)
    assert nce_on_new_speakers(tmp_path, bundle, phones=True) > 0.7


def test_labels_do_not_leak_into_the_features(tmp_path):
    """With nothing to tell right from wrong, cross-validation must find nothing."""
    draw = random.Random(0)
    records = []
    for index in range(200):
        heard = [f"{draw.choice(WORDS)}{draw.choice(WORDS)}{draw.choice(WORDS)}" for _ in range(6)]
        said = [word if draw.random() < 0.7 else word + "ø" for word in heard]
        names = {"id": str(index), "stream": str(index % 12)}
        records.append(names | {"text": " ".join(heard), "reference": " ".join(said)})
    assert built(tmp_path, records).development.nce < 0.03


def test_mismatched_speech_stays_out_of_the_development_figures(tmp_path):
    noisy = write(tmp_path / "noisy.jsonl", made_up(100, 4, seed=1, error_rate=0.7))
    plain = built(tmp_path, made_up(100, 6))
    mixed = built(tmp_path, made_up(100, 6), "--mismatched", noisy)
    assert mixed.development.wcr == plain.development.wcr
    worse = [nce_on_new_speakers(tmp_path, bundle, error_rate=0.7) for bundle in (plain, mixed)]
    assert worse[1] > worse[0]


def test_the_same_input_gives_the_same_bundle(tmp_path):
    assert built(tmp_path, made_up(60, 6)).id == built(tmp_path, made_up(60, 6)).id


def test_without_a_corpus_scoring_says_what_is_missing(tmp_path):
    result = build("--out", tmp_path, "--lexicon", files.LEXICON, "--text", files.SENTENCES)
    assert result.exit_code == 0
    with pytest.raises(Exception, match="build it with --corpus"):
        Scorer(load_bundle(tmp_path)).score(Record(text="to london"))


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "has no utterances"),
        (list(made_up(5, 5)), "5 utterances with a reference"),
        ([record | {"reference": None} for record in made_up(50, 5)], "add --references"),
        (list(made_up(50, 5, error_rate=0)), "0 wrong ones"),
    ],
)
def test_a_corpus_that_cannot_teach_is_refused_in_one_line(tmp_path, records, cause):
    result = build("--out", tmp_path / "bundle", "--corpus", write(tmp_path / "c.jsonl", records))
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
    assert not (tmp_path / "bundle").exists()
