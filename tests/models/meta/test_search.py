"""With wide beams, the search must equal a list of every word string and segmentation."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from misheard.models.language.ngrams import bigram_log_prob
from misheard.models.language.vocabulary import MARKERS, SENTENCE_END, SENTENCE_START, UNKNOWN
from misheard.models.meta.decoder import MetaDecoder, best_strings
from misheard.models.meta.hmm import FIRST_PHONE, PAUSE
from misheard.models.meta.lattice import WORD_PENALTY, Beams, arc_posteriors
from misheard.models.meta.model import MetaModels
from misheard.models.meta.tree import build_tree, spot_words
from tests.models.meta.toy import piece, random_hmms, random_stream, ratio, toy_language

LANGUAGE = toy_language()
TREE = build_tree(LANGUAGE)
WIDE = Beams(spot_floor=1e-30, starts=10, ends=10, width=60.0)
ALPHA = 0.9


def chain(variant):
    lexicon = LANGUAGE.lexicon
    return FIRST_PHONE + lexicon.phones[slice(*lexicon.phone_start[variant : variant + 2])]


def toy_lattice(seed, length, beams=WIDE, given=None):
    random = np.random.default_rng(seed)
    hmms, stream = random_hmms(random), random_stream(random, length)
    models = MetaModels(None, None, hmms, FIRST_PHONE + LANGUAGE.lexicon.phones, TREE, ALPHA)
    return MetaDecoder(LANGUAGE, models, beams).lattice(stream, given), hmms, stream


def best_score_of_each_string(hmms, stream):
    """A word hears at least one phone and may end in a pause; so may the sentence's start."""
    length, best = len(stream.symbols), defaultdict(lambda: -np.inf)

    @cache
    def sound(variant, start, end):
        return sum(
            ratio(hmms, chain(variant), piece(stream, start, middle))
            * ratio(hmms, [PAUSE], piece(stream, middle, end))
            for middle in range(start + 1, end + 1)
        )

    def extend(words, previous, start, score):
        if start == length:
            score += ALPHA * bigram_log_prob(LANGUAGE.ngrams, previous, SENTENCE_END)
            best[words] = max(best[words], score)
            return
        extend(words, UNKNOWN, start + 1, score - 7 * ALPHA)
        for variant, word in enumerate(TREE.variant_word.tolist()):
            prior = ALPHA * (bigram_log_prob(LANGUAGE.ngrams, previous, word) + WORD_PENALTY)
            for end in range(start + 1, length + 1):
                extend(
                    (*words, word), word, end, score + prior + np.log(sound(variant, start, end))
                )

    for start in range(length + 1):
        extend((), SENTENCE_START, start, np.log(ratio(hmms, [PAUSE], piece(stream, 0, start))))
    return best


def lattice_paths(lattice, node):
    """Each path into `node`, as its score and its (node, arc) steps."""
    if node == 0:
        yield 0.0, ()
    for arc in range(lattice.arc_start[node], lattice.arc_start[node + 1]):
        own = lattice.arc_score[arc] * (ALPHA if lattice.is_start[node] else 1)
        for score, steps in lattice_paths(lattice, lattice.arc_source[arc]):
            yield score + own, (*steps, (node, arc))


@pytest.mark.parametrize("seed", range(4))
def test_spotting_ranks_variants_by_their_best_span_times_their_prior(seed):
    random = np.random.default_rng(seed)
    hmms, stream = random_hmms(random), random_stream(random, 4)
    prior = np.exp(0.7 * LANGUAGE.ngrams.unigram_log_prob[TREE.variant_word])
    spotted = spot_words(TREE, hmms, stream, 1e-30, 3)
    for start in range(4):
        peaks = [
            max(ratio(hmms, chain(variant), piece(stream, start, end)) for end in range(start, 5))
            for variant in range(len(prior))
        ]
        assert spotted[start].tolist() == np.argsort(-prior * peaks)[:3].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_best_strings_are_those_of_an_exhaustive_search(seed):
    lattice, hmms, stream = toy_lattice(seed, 4)
    scores = best_score_of_each_string(hmms, stream)
    found = [tuple(words.tolist()) for words in best_strings(lattice, ALPHA, 30)]
    assert len(set(found)) == 30
    expected = sorted(scores.values(), reverse=True)[:30]
    np.testing.assert_allclose([scores[words] for words in found], expected, atol=1e-4)


def test_arc_posteriors_are_shares_of_all_paths():
    lattice, _, _ = toy_lattice(0, 3)
    bonus = np.random.default_rng(0).uniform(0, 2, len(lattice.word))
    expected, total = np.zeros(len(lattice.arc_score)), 0.0
    for score, steps in lattice_paths(lattice, len(lattice.word) - 1):
        nodes, arcs = np.transpose(steps)
        weight = np.exp(0.8 * score + bonus[nodes].sum())
        expected[arcs] += weight
        total += weight
    np.testing.assert_allclose(
        arc_posteriors(lattice, ALPHA, 0.8, bonus), expected / total, atol=1e-5
    )


def test_no_phones_decode_to_no_words():
    lattice, _, _ = toy_lattice(0, 0)
    assert [words.tolist() for words in best_strings(lattice, ALPHA, 5)] == [[]]


def test_the_narrowest_beams_still_reach_the_end_and_keep_a_given_word():
    word = LANGUAGE.vocabulary.index["cab"]
    given = np.full((40, 1), -1, np.int32)
    given[20] = LANGUAGE.lexicon.variant_start[word]
    lattice, _, _ = toy_lattice(1, 40, Beams(spot_floor=1e9, starts=1, ends=1, width=5.0), given)
    assert set(lattice.word[~lattice.is_start & (lattice.word >= len(MARKERS))]) == {word}
    posteriors = arc_posteriors(lattice, ALPHA, 1.0, np.zeros(len(lattice.word)))
    assert posteriors[lattice.arc_source == 0].sum() == pytest.approx(1)
