import itertools
import math
import random

import numpy as np
import pocketsphinx
import pytest

from misheard.models.errors import MisheardError
from misheard.models.language.ngrams import bigram_log_prob, trigram_log_prob
from misheard.models.language.vocabulary import MARKERS, UNKNOWN
from misheard.offline.training.language import (
    ENGLISH_LM,
    extend_language,
    load_language,
    load_ngrams,
    pronunciations_of,
    spelled_language,
)
from misheard.offline.training.language_coverage import check_coverage, english_fits
from tests.model_files import ARPA, LEXICON


def arpa_file(tmp_path, ngrams):
    """`ngrams` is {words: (probability, back-off weight)}."""
    lines = ["\\data\\"]
    for order in 1, 2, 3:
        lines.append(f"\\{order}-grams:")
        lines += [
            f"{math.log10(p)} {' '.join(words)} {math.log10(b)}"
            for words, (p, b) in ngrams.items()
            if len(words) == order
        ]
    (tmp_path / "lm").write_text("\n".join([*lines, "\\end\\"]))
    return tmp_path / "lm"


def backed_off(ngrams, words):
    if words in ngrams:
        return ngrams[words][0]
    return ngrams.get(words[:-1], (0, 1))[1] * backed_off(ngrams, words[1:])


def random_ngrams(words, seed):
    """In no order, and with trigrams whose history is not listed."""
    rng = random.Random(seed)
    longer = [ngram for n in (2, 3) for ngram in itertools.product(words, repeat=n)]
    chosen = [*((word,) for word in words), *rng.sample(longer, len(longer) // 3)]
    return {ngram: (rng.uniform(0.01, 0.3), rng.uniform(0.2, 1.5)) for ngram in chosen}


@pytest.mark.parametrize("seed", range(5))
def test_the_trie_scores_as_the_definition_does(tmp_path, seed):
    words = ["e", "<s>", "a", "d", "c", "b"]
    listed = random_ngrams(words, seed)
    vocabulary, ngrams = load_ngrams(arpa_file(tmp_path, listed), None)
    for triple in itertools.product(words, repeat=3):
        log_prob, _ = trigram_log_prob(ngrams, *vocabulary.ids(triple))
        assert math.exp(log_prob) == pytest.approx(backed_off(listed, triple), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_spellings_add_up_and_compounds_change_nothing(tmp_path, seed):
    spellings = {"a": ["a", "A.", "a."], "mister": ["mr", "Mister"], "b": ["b"]}
    listed = random_ngrams(["a-b", "[noise]", *itertools.chain(*spellings.values())], seed)
    vocabulary, ngrams = load_ngrams(arpa_file(tmp_path, listed), None)
    assert vocabulary.words == [*MARKERS, "a", "b", "mister"]
    for pair in itertools.product(spellings, repeat=2):
        history = max(spellings[pair[0]], key=lambda word: listed[word,])
        total = sum(backed_off(listed, (history, word)) for word in spellings[pair[1]])
        found = math.exp(bigram_log_prob(ngrams, *vocabulary.ids(pair)))
        assert found == pytest.approx(total, rel=1e-4)


def test_markers_and_parts_of_compounds_get_a_probability(tmp_path):
    listed = {("hodge",): (0.5, 1), ("hodge-podge",): (0.125, 1), ("<UNK>",): (1e-99, 1)}
    vocabulary, ngrams = load_ngrams(arpa_file(tmp_path, listed), None)
    found = np.exp(ngrams.unigram_log_prob[vocabulary.ids(["hodge", "podge", "<unk>", "</s>"])])
    assert found == pytest.approx([0.5, 0.125, 0.125, 0.125])


def test_a_repeated_line_counts_once(tmp_path):
    (tmp_path / "lm").write_text(ARPA.replace("-0.9\tbaa bob\n", "-0.9\tbaa bob\n" * 2))
    vocabulary, ngrams = load_ngrams(tmp_path / "lm", None)
    found = bigram_log_prob(ngrams, *vocabulary.ids(["baa", "bob"]))
    assert found == pytest.approx(-0.9 * math.log(10))


def test_full_english_agrees_with_pocketsphinx():
    english = load_language(None, None)
    model = pocketsphinx.NGramModel(pocketsphinx.Config(), pocketsphinx.LogMath(), str(ENGLISH_LM))
    assert len(english.phone_names) == 39
    assert 71_000 < len(english.vocabulary) < 72_547
    assert pronunciations_of(english)["read"] == [("R", "EH", "D"), ("R", "IY", "D")]
    for text in "one of the", "next train leaves", "purple of giraffe", "<s> good morning":
        log_prob, _ = trigram_log_prob(english.ngrams, *english.vocabulary.ids(text.split()))
        theirs = model.prob(text.split()[::-1]) * math.log(1.0001)
        assert log_prob == pytest.approx(theirs, abs=1e-3)


@pytest.fixture
def small(tmp_path):
    (tmp_path / "lm").write_text(ARPA)
    (tmp_path / "lexicon").write_text(LEXICON.upper().replace("BOB", "bob-ab") + "eve IY V")
    return load_language(tmp_path / "lexicon", tmp_path / "lm")


def test_the_vocabulary_is_the_language_models(small):
    assert small.vocabulary.words == [*MARKERS, "ab", "baa", "bob"]
    assert small.phone_names == ["AA", "B"]
    assert pronunciations_of(small) == {
        "ab": [("AA", "B")],
        "baa": [("B", "AA"), ("B", "AA", "AA")],
    }


def test_a_lexicon_for_other_words_is_refused(tmp_path):
    (tmp_path / "lexicon").write_text(LEXICON)
    with pytest.raises(MisheardError, match="none of the language model's words"):
        load_language(tmp_path / "lexicon", None, [["guten", "tag"]])


def test_extending_adds_frequent_words_and_changes_no_other(small):
    more = extend_language(small, ["ebitda"] * 3 + ["rare"] * 2 + ["baa", "<unk>"] * 5)
    assert more.vocabulary.words == [*small.vocabulary.words, "ebitda"]
    assert pronunciations_of(more) == pronunciations_of(small)
    baa, ab, new = more.vocabulary.ids(["baa", "ab", "ebitda"])
    assert bigram_log_prob(more.ngrams, baa, ab) == bigram_log_prob(small.ngrams, baa, ab)
    assert trigram_log_prob(more.ngrams, baa, new, new) == (pytest.approx(math.log(3 / 15)), 1)


@pytest.mark.parametrize("sentences", [1, 40])
def test_estimated_ngrams_are_distributions(sentences):
    rng = random.Random(1)
    text = [rng.choices("abcde", k=rng.randint(1, 6)) for _ in range(sentences)]
    vocabulary, ngrams = load_ngrams(None, text)
    ids = range(len(vocabulary))
    for history in itertools.product(ids, repeat=2):
        total = sum(math.exp(trigram_log_prob(ngrams, *history, word)[0]) for word in ids)
        assert total == pytest.approx(1, abs=1e-5)
    assert ngrams.unigram_log_prob[UNKNOWN] > -10


def test_estimated_ngrams_use_both_words_of_history():
    vocabulary, ngrams = load_ngrams(None, [["a", "x", "b"], ["c", "x", "d"]] * 10)
    seen, unseen = (trigram_log_prob(ngrams, *vocabulary.ids(text)) for text in ("axb", "axd"))
    assert (math.exp(seen[0]) > 0.9, seen[1]) == (True, 3)
    assert (math.exp(unseen[0]) < 0.05, unseen[1]) == (True, 2)


def test_letters_serve_as_phones():
    said = pronunciations_of(spelled_language([["l'été", "да"]]))
    assert said == {"l'été": [tuple("le\u0301te\u0301")], "да": [("д", "а")]}
    characters = [chr(0x4E00 + i) for i in range(3000)]
    assert len(spelled_language([characters]).phone_names) == 201


def test_coverage(small):
    assert check_coverage(small, [["ab", "baa", "baa"], ["bob"]]) == 0.75
    with pytest.raises(MisheardError, match=r"only 25% of the references' words \(not bob, x\)"):
        check_coverage(small, [["ab", "bob", "bob", "x"]])


@pytest.mark.parametrize(
    ("text", "fits"),
    [
        ("when does the next train to the coast leave from platform two", True),
        ("wann geht der nächste zug von hier nach berlin und wo muss ich umsteigen", False),
    ],
)
def test_english_fits(text, fits):
    assert english_fits([text.split()]) is fits
