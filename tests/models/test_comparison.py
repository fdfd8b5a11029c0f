import numpy as np

from misheard.models.alignment import Outcome
from misheard.models.comparison import compare, compare_many
from misheard.models.record import Word


def words(text):
    return [Word(word) for word in text.split()]


def test_each_kind_of_error_is_placed():
    found = compare(words("the hat sat on on mat"), "so the cat sat on mat today")
    assert (found.correct, found.substituted, found.inserted, found.deleted) == (4, 1, 1, 2)
    assert found.token_outcome[1] == Outcome.SUBSTITUTED
    assert found.word_correct.tolist() == [True, False, True, False, True, True]
    assert found.reference_correct.tolist() == [False, True, False, True, True, True, False]
    assert found.gap_deletions.tolist() == [1, 0, 0, 0, 0, 0, 1]


def test_a_word_is_correct_only_when_all_its_tokens_are():
    found = compare(words("Twenty-one , well-known"), "twenty two well known")
    assert found.token_word.tolist() == [0, 0, 2, 2]
    assert found.word_correct.tolist() == [False, True, True]
    assert (found.correct, found.errors) == (3, 1)


def test_a_batch_gives_what_single_calls_give():
    pairs = [("", "a b"), ("a b-c d", "a c d e"), ("", ""), ("x y", ""), ("b a", "a b"), ("", "a")]
    pairs = [(words(heard), said) for heard, said in pairs]
    for batched, pair in zip(compare_many(pairs), pairs, strict=True):
        np.testing.assert_equal(tuple(batched), tuple(compare(*pair)))
    assert compare_many([]) == []


def test_digits_in_the_hypothesis_match_any_reading_in_the_reference():
    for said in "in two thousand twenty one", "in twenty twenty one":
        assert compare(words("in 2021"), said).errors == 0
