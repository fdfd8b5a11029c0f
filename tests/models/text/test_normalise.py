import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misheard.models.text import cache
from misheard.models.text.normalise import (
    UNKNOWN,
    is_unknown_marker,
    split_words,
    tokenise,
    word_tokens,
)


@pytest.mark.parametrize(
    ("written", "tokens"),
    [
        ("Twenty-one,", "twenty one"),
        ("“Well—I don’t!”", "well i don't"),
        ("Mr. and MRS Smith", "mister and missus smith"),
        ("U.S.A. a.m.", "u s a a m"),
        ("'em workers' 'quoted'", "em workers quoted"),
        ("AT&T and(2) new_york", "at and t and new york"),
        ("<s> <sil> [NOISE] !SIL ++UH++ %HESITATION </s> ... -", ""),
        ("uh um", "uh um"),
        ("21 105 1,000,000 0", "twenty one one hundred five one million zero"),
        ("1984 2005 2021", "nineteen eighty four two thousand five twenty twenty one"),
        ("1,984", "one thousand nine hundred eighty four"),
        ("1st 22nd 100th", "first twenty second one hundredth"),
        ("1990s 80's 6s", "nineteen nineties eighties sixes"),
        ("3.5% .25 -4", "three point five percent point two five minus four"),
        ("$1 £2 5€", "one dollar two pounds five euros"),
        ("$5.50 $0.01 $7.00", "five dollars and fifty cents one cent seven dollars"),
        ("3:05 10:00", "three oh five ten"),
        ("007 covid-19 Q3 10-12", "zero zero seven covid nineteen q three ten twelve"),
        (
            "1234567890123456",
            "one two three four five six seven eight nine zero one two three four five six",
        ),
        ("cafe\u0301 CAFÉ ﬁn Ｈｉ ２", "café café fin hi two"),
        ("Straße İyi ΟΔΟΣ", "strasse iyi οδοσ"),
        ("co\u00adop\u200berate \ufeffa", "coop erate a"),
        ("नमस्ते दुनिया ٣", "नमस्ते दुनिया three"),
        ("昨天是Monday。", "昨 天 是 monday"),
        ("コーヒー ที่นี่", "コ ー ヒ ー ที่ นี่"),
        ("안녕 하세요", "안녕 하세요"),
    ],
)
def test_tokens(written, tokens):
    assert tokenise(written) == tokens.split()


@pytest.mark.parametrize("marker", ["<unk>", "<UNK>", "[unk]", " <unk>."])
def test_unknown_markers_are_one_token(marker):
    assert is_unknown_marker(marker)
    assert word_tokens(marker) == (UNKNOWN,)


@pytest.mark.parametrize("word", ["unk", "unknown", "[noise]", ""])
def test_other_words_are_not_unknown_markers(word):
    assert not is_unknown_marker(word)


def test_unspaced_text_is_split_by_character_with_its_spelling():
    assert split_words("好，是 Hello, 世界") == ["好，", "是", "Hello,", "世", "界"]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.text("0123456789.,:$€%-'s thndmrA²½é中\u0301", max_size=14) | st.text(max_size=8))
def test_tokens_are_their_own_tokens(text):
    tokens = tokenise(text)
    assert tokenise(" ".join(tokens)) == tokens


def test_an_endless_run_of_marks_is_cut():
    assert tokenise("x" + "\u0316" * 100_000) == ["x" + "\u0316" * 30]


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_ENTRIES", 4)
    length = cache.cached_by_word(len)
    assert [length("x" * n) for n in range(60)] == list(range(60))
    assert len(length.__self__) <= 4
    assert max(map(len, length.__self__)) <= 40
