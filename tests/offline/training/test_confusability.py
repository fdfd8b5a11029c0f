import itertools
import math
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from misheard.models.confusability.states import States, align_chains
from misheard.models.confusability.tables import transcription_lc
from misheard.models.errors import MisheardError
from misheard.models.language.ngrams import bigram_log_prob
from misheard.models.language.vocabulary import SENTENCE_END, SENTENCE_START
from misheard.offline.readers.mixtures import Mixture
from misheard.offline.training.acoustic_divergence import quantise, symmetric_divergence
from misheard.offline.training.acoustic_generic import GENERIC
from misheard.offline.training.confusability import build_confusability, load_states
from misheard.offline.training.language import load_language, load_ngrams, pronounce
from misheard.offline.training.linguistic import history_sets
from tests.model_files import write_sphinx


def language_of(pronunciations):
    said = {word: [tuple(v.split()) for v in variants] for word, variants in pronunciations.items()}
    return pronounce(*load_ngrams(None, [list(said)]), said)


def mixture(weights, means, variances):
    means = np.array(means, float)
    return Mixture(np.broadcast_to(np.c_[weights], means.shape), means, np.array(variances, float))


def test_single_gaussians_match_the_closed_form():
    rng = np.random.default_rng(0)
    means, variances = rng.normal(size=(6, 1, 4)), rng.uniform(0.3, 3, (6, 1, 4))
    found = symmetric_divergence(
        [mixture([1], *pair) for pair in zip(means, variances, strict=True)]
    )
    mean, variance = means[:, 0], variances[:, 0]
    one_way = ((variances + (means - mean) ** 2) / variance - 1).sum(axis=2) / 2
    assert_allclose(found, one_way + one_way.T, atol=1e-4)


def test_mixtures_match_the_integral():
    a, b = mixture([0.3, 0.7], [[-2], [1]], [[0.5], [1]]), mixture([1], [[0.5]], [[2]])

    def integrand(x):
        p, q = (np.sum(m.weights * stats.norm.pdf(x, m.means, m.variances**0.5)) for m in (a, b))
        return (p - q) * math.log(p / q)

    expected = integrate.quad(integrand, -15, 15)[0]
    assert symmetric_divergence([a, b])[0, 1] == pytest.approx(expected, abs=1e-5)


def test_zero_variances_are_floored():
    found = symmetric_divergence(
        [mixture([1], [[0, 5]], [[0, 0]]), mixture([1], [[1, 5]], [[0, 0]])]
    )
    assert found[0, 1] == pytest.approx(1 / (0.01 * 0.25), rel=0.05)


def random_states(rng, levels):
    """Phones of one to three states. With few `levels` of divergence, ties abound."""
    upper = np.triu(rng.integers(0, levels, (9, 9)) * 40 / levels, 1)
    starts = np.array([0, 1, 3, 6, 8, 9], np.int32)
    return States(["a", "b", "c", "d", "SIL"], starts, 8, quantise(upper + upper.T), "a test")


def test_alignment_is_the_cheapest_of_all_paths():
    states = random_states(np.random.default_rng(0), 1000)

    def cheapest(first, second):
        rests = [(first[i:], second[j:]) for i, j in ((1, 1), (0, 1), (1, 0))]
        costs = [cheapest(*rest) for rest in rests if all(rest)]
        return states.divergence[first[0], second[0]] + min(costs, default=0)

    for first, second in itertools.combinations([[8, 0, 8], [8, 1, 2, 0, 8], [8, 3, 4, 5, 8]], 2):
        divergence, pairs = align_chains(states, first, second)
        assert divergence == cheapest(first, second)
        assert divergence == sum(states.divergence[pair] for pair in pairs)
        assert [state for state, _ in itertools.groupby(a for a, _ in pairs)] == first


@pytest.mark.parametrize(("words", "levels"), [(1, 9), (5, 9), (45, 2), (45, 4), (70, 1000)])
def test_cohorts_are_those_of_brute_force(words, levels):
    rng, states = (
        random.Random(words + levels),
        random_states(np.random.default_rng(levels), levels),
    )

    def variant():
        return " ".join(rng.choices(states.phone_names, k=rng.randint(1, 3)))

    said = {f"w{i}": {variant() for _ in range(rng.randint(1, 2))} for i in range(words)}
    language = language_of({word: sorted(variants) for word, variants in said.items()})
    tables = build_confusability(language, states)
    runs = states.runs(language.phone_names)
    chains = {
        word: [states.chain(runs, phones) for phones in language.lexicon.pronunciations(word)]
        for word in language.vocabulary.ids(said)
    }
    for word, own in chains.items():
        nearest = sorted(
            (min(align_chains(states, a, b).divergence for a in own for b in theirs), other)
            for other, theirs in chains.items()
            if other != word
        )[:10]
        found = list(zip(tables.cohort_divergence[word], tables.cohorts[word], strict=True))
        assert found == nearest + [(0, -1)] * (10 - len(nearest))
        if nearest:
            expected = math.log(np.mean([math.exp(-divergence) for divergence, _ in nearest]))
            assert tables.ac[word] == pytest.approx(expected, abs=1e-4)
    assert np.isfinite(tables.ac).all()


def test_ac_survives_divergences_that_underflow():
    language = language_of({"x": ["a"], "y": ["b"]})
    far = quantise(np.full((3, 3), 1500.0))
    states = States(["a", "b", "SIL"], np.arange(4, dtype=np.int32), 2, far, "a test")
    assert build_confusability(language, states).ac.tolist() == [-1500] * 5


def nearest_words(language, word):
    states = load_states(None, language)
    cohort = build_confusability(language, states).cohorts[language.vocabulary.index[word]]
    return states.origin, [language.vocabulary.words[other] for other in cohort if other >= 0]


def test_english_cohorts_sound_alike():
    language = load_language(None, None, [["right", "write", "ride", "banana"]])
    origin, nearest = nearest_words(language, "right")
    assert (origin, nearest) == ("PocketSphinx's English model", ["write", "ride", "banana"])


def test_other_phone_sets_get_generic_distances():
    said = {"w": ["m aː n"], "x": ["ʃ u ǂ"], "y": ["n a n"], "z": ["m ã n"]}
    assert nearest_words(language_of(said), "w") == (GENERIC, ["z", "y", "x"])


def test_a_stray_phone_in_an_english_lexicon_is_reported(tmp_path, caplog):
    (tmp_path / "lexicon").write_text("word pronunciation\nword W ER D\n")
    load_states(None, load_language(tmp_path / "lexicon", None, [["word"]]))
    assert "acoustic model lacks: 1 (pronunciation)" in caplog.text


def test_a_phone_set_mismatch_names_the_phones(tmp_path):
    model = write_sphinx(tmp_path / "small")
    with pytest.raises(MisheardError, match=r"2 of the lexicon's 3 phones \(æ ɪ\).*small.*AA B"):
        load_states(model, language_of({"w": ["b æ ɪ"]}))


def test_a_real_lexicon_meets_a_real_model_of_another_toolkit(shared):
    samples = shared / "samples"
    language = load_language(
        samples / "lexicon/kaldi_lexiconp.txt", samples / "arpa/srilm_digits_unigram.arpa"
    )
    for model in "htk/prosodylab_eng", "htk/tied_triphones", "sphinx_am/an4_ci_cont":
        tables = build_confusability(language, load_states(samples / model, language))
        nine, one = language.vocabulary.ids(["nine", "one"])
        assert one in tables.cohorts[nine, :2]


@pytest.mark.parametrize("size", [4, 60])
def test_both_lc_measures_follow_their_equations(size):
    rng = random.Random(size)
    words = [f"w{i}" for i in range(size)]
    text = [rng.choices(words, range(size, 0, -1), k=8) for _ in range(200)]
    vocabulary, ngrams = load_ngrams(None, text)
    prior = np.exp(ngrams.unigram_log_prob)
    prior[SENTENCE_START], prior[SENTENCE_END] = prior[SENTENCE_END], 0
    ids = range(len(vocabulary))
    bigram = np.exp([[bigram_log_prob(ngrams, history, word) for word in ids] for history in ids])
    found = history_sets(ngrams).lc
    for word in vocabulary.ids(words):
        joint = bigram[:, word] * prior
        top = np.argsort(-joint, kind="stable")[:20]
        expected = np.average(np.log2(bigram[top, word]), weights=joint[top])
        assert found[word] == pytest.approx(expected, abs=1e-4)
    sentence = vocabulary.ids(text[0])
    expected = np.log2(bigram[[SENTENCE_START, *sentence[:-1]], sentence])
    assert_allclose(transcription_lc(ngrams, sentence), expected, rtol=1e-5)
