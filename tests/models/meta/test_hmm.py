import numpy as np
import pytest

from misheard.models.meta.chains import align_words, fit_word
from misheard.models.meta.hmm import (
    FIRST_PHONE,
    OUTSIDE,
    STATES,
    WINDOW,
    Hmms,
    Stream,
    forward_backward,
    run_word,
)
from tests.models.meta.toy import (
    every_path,
    piece,
    random_hmms,
    random_stream,
    ratio,
    toy_language,
)


def zeros_like(hmms):
    return Hmms(*map(np.zeros_like, hmms))


def scratch():
    return np.empty((2, WINDOW)), np.empty((WINDOW, STATES))


@pytest.mark.parametrize("seed", range(12))
def test_forward_backward_equals_the_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    hmms, stream = random_hmms(random), random_stream(random, seed % 5)
    units = random.integers(len(hmms.transitions), size=1 + seed % 3, dtype=np.int32)
    paths = list(every_path(hmms, units, stream))
    total = sum(weight for weight, _ in paths)
    expected = zeros_like(hmms)
    for weight, steps in paths:
        for link, state, target, position in steps:
            expected.transitions[units[link], state, target] += weight / total
            if target != OUTSIDE:
                expected.emissions[units[link], stream.symbols[position], target] += weight / total

    counts = zeros_like(hmms)
    log_ratio, _ = forward_backward(hmms, units, stream, units, counts)

    assert log_ratio == pytest.approx(np.log(total), abs=1e-5)
    np.testing.assert_allclose(counts.transitions, expected.transitions, atol=1e-4)
    np.testing.assert_allclose(counts.emissions, expected.emissions, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_word_ends_at_each_position_with_the_weight_of_its_paths(seed):
    random = np.random.default_rng(seed)
    hmms, stream, units = random_hmms(random), random_stream(random, 6), np.int32([3, 2])
    rows, states = scratch()
    assert run_word(hmms, units, stream, 2, 0.0, rows, states) == (0, 5)
    expected = [ratio(hmms, units, piece(stream, 2, end)) for end in range(2, 7)]
    np.testing.assert_allclose(rows[0, :5], expected, rtol=1e-5)


@pytest.mark.parametrize("slack", [0, 1])
def test_a_words_fit_is_that_of_its_best_variant_and_span(slack):
    random, language = np.random.default_rng(slack), toy_language()
    hmms, stream, lexicon = random_hmms(random), random_stream(random, 6), language.lexicon
    word = language.vocabulary.index["ca"]
    expected = max(
        (ratio(hmms, FIRST_PHONE + phones, piece(stream, start, end)), variant)
        for variant, phones in enumerate(lexicon.pronunciations(word), lexicon.variant_start[word])
        for start in range(1 - slack, 2 + slack)
        for end in range(4 - slack, 5 + slack)
    )
    units = FIRST_PHONE + lexicon.phones
    fit = fit_word(hmms, units, lexicon, word, stream, 1, 4, slack, *scratch())
    assert fit == pytest.approx(expected, rel=1e-5)


def sharp_hmms():
    """Each phone is nearly always heard once, as itself; the last symbol is silence."""
    hmms = zeros_like(random_hmms(np.random.default_rng(0)))
    hmms.transitions[:, :, OUTSIDE] = 1
    hmms.transitions[:, OUTSIDE] = 0, 0.98, 0, 0.02
    hmms.transitions[0, OUTSIDE] = 0, 0.3, 0, 0.7
    hmms.emissions[:] = 0.01
    for unit, symbol in (0, 3), (2, 0), (3, 1), (4, 2):
        hmms.emissions[unit, symbol] = 0.97
    return hmms


def test_words_are_placed_in_a_stream_far_longer_than_the_window():
    language, repeats = toy_language(), 500
    lexicon = language.lexicon
    variants = lexicon.variant_start[language.vocabulary.ids(["cab", "ab"] * repeats)]
    symbols = np.int32([2, 0, 1, 3, 0, 1] * repeats)
    stream = Stream(symbols, np.full(len(symbols), 4.0))
    starts, ends = align_words(
        sharp_hmms(), FIRST_PHONE + lexicon.phones, lexicon, variants, stream
    )
    assert starts.tolist() == [6 * i + offset for i in range(repeats) for offset in (0, 4)]
    assert ends.tolist() == [6 * i + offset for i in range(repeats) for offset in (3, 6)]


def test_a_chain_that_cannot_reach_the_end_counts_nothing():
    hmms, units = sharp_hmms(), np.int32([2, 3])
    counts, stream = zeros_like(hmms), Stream(np.zeros(200, np.int32), np.full(200, 4.0))
    log_ratio, boundaries = forward_backward(hmms, units, stream, units, counts)
    assert log_ratio == -np.inf
    assert not counts.transitions.any()
    assert boundaries.tolist() == [0, 1, 2]
