import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misheard.models.comparison import compare
from misheard.models.record import Word
from misheard.models.text.normalise import tokenise
from misheard.models.text.reference import reference_tokens


def words(text):
    return [Word(word) for word in text.split()]


def settled(reference, hypothesis):
    return " ".join(reference_tokens(reference, tokenise(hypothesis), words(hypothesis)))


def errors(reference, hypothesis):
    return compare(words(hypothesis), reference).errors


SAME = [
    ("Twenty-one,", "21"),
    ("I don't know", "i do not know"),
    ("it's not", "it isn't"),
    ("we can't, I'd have", "we cannot i would've"),
    ("she's gonna go", "she is going to go"),
    ("the colour of my neighbour's centre", "the color of my neighbor's center"),
    ("organised, analysing, travelled, grey", "organized analyzing traveled gray"),
    ("naïve cafés", "naive cafes"),
    ("Dr. Lee of St. Paul, OK", "doctor lee of saint paul okay"),
    ("in 2021", "in two thousand and twenty one"),
    ("in 2005", "in twenty oh five"),
    ("1500 or 100", "fifteen hundred or a hundred"),
    ("a 737", "a seven thirty seven"),
    ("call 911 or 0800", "call nine one one or oh eight oh oh"),
    ("$5 million", "five million dollars"),
    ("$1.2 billion, up 3 %", "one point two billion dollars up three per cent"),
    ("$5.50", "five fifty"),
    ("0.5 and 3.50", "point five and three point five"),
    ("at 10:00", "at ten o'clock"),
    ("the 101st", "the hundred and first"),
    ("2,021", "2021"),
    ("the USA at 9 AM", "the U.S.A. at nine a.m."),
    ("es sind 21 Grad", "es sind einundzwanzig Grad"),
    ("es ist 11 Uhr", "es ist elf Uhr"),
    ("es sind 1.000 Euro, 20 % mehr", "es sind eintausend Euro zwanzig Prozent mehr"),
    ("es sind 21 Grad", "Es sind 21 Grad."),
    ("il a 80 ans", "il a quatre-vingts ans"),
    ("мне 25 лет", "мне двадцать пять лет"),
    ("我有305个", "我有三百零五个"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_equivalent_texts_match_both_ways(one, other):
    assert errors(one, other) == errors(other, one) == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("it is", "it has"),
        ("it's", "it"),
        ("it's", "its"),
        ("we're", "were"),
        ("john's here", "john is here"),
        ("don't", "do"),
        ("doctor", "drive"),
        ("four", "for"),
        ("hour", "hor"),
        ("prise", "prize"),
        ("filled", "filed"),
        ("twenty twenty one", "two thousand twenty one"),
        ("2021", "two thousand twenty two"),
        ("15", "fifty"),
        ("tell US", "tell u"),
        ("us", "u s"),
        ("go to bed", "go 2 bed"),
        ("the elf", "the 11"),
        ("<unk>", "<unk>"),
    ],
)
def test_real_errors_stay(one, other):
    assert errors(one, other) > 0
    assert errors(other, one) > 0


def test_a_form_counts_only_whole_and_in_its_place():
    assert settled("it's late", "it was late is") == "it's late"
    assert settled("don't a b c d e", "x a b c d e do not") == "don't a b c d e"
    assert settled("don't a b don't", "do not a b don't") == "do not a b don't"


def test_outside_english_one_number_is_no_part_of_another():
    assert compare(words("es sind 20 Grad"), "es sind 21 Grad").word_correct.tolist() == [
        True,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "tokens"),
    [
        ("a { um / uh } b", "a uh b", "a uh b"),
        ("a { um / uh } b", "a b", "a um b"),
        ("a { um / uh / @ } b", "a b", "a b"),
        ("a { @ / an } b", "a an b", "a an b"),
        ("a { @ / an } b", "a x b", "a b"),
        ("{ x y / { p / q } r } b", "q r b", "q r b"),
        ("a (uh) b (um)", "a b um", "a b um"),
        ("a [door slams] <unk> b", "a b", "a b"),
        ("a (see below) b", "a b", "a see below b"),
        ("a } b { c / d", "a", "a b c d"),
        ("{ um / @ }", "", ""),
    ],
)
def test_markup(reference, hypothesis, tokens):
    assert settled(reference, hypothesis) == tokens


def cost(comparison):
    return 4 * comparison.substituted + 3 * (comparison.inserted + comparison.deleted)


def test_alternatives_cost_what_the_best_of_all_readings_costs():
    rng = random.Random(1)
    vocabulary = list("abcdefghijkl")
    for _ in range(150):
        places = [rng.sample([*vocabulary, "@"], rng.choice([1, 1, 2, 3])) for _ in range(6)]
        spoken = [rng.choice(place) if rng.random() < 0.8 else "x" for place in places]
        hypothesis = words(" ".join(spoken).replace("@", ""))
        reference = " ".join(f"{{ {' / '.join(place)} }}" for place in places)
        best = min(cost(compare(hypothesis, " ".join(path))) for path in product(*places))
        assert cost(compare(hypothesis, reference)) == best


def test_a_long_text_is_settled_throughout():
    reference = " ".join(
        f"w{chr(97 + n % 26)} don't pay $5 million for colour" for n in range(1500)
    )
    hypothesis = reference.replace("don't", "do not").replace("$5 million", "five million dollars")
    comparison = compare(
        words(hypothesis.replace("colour", "color").replace("pay", "say")), reference
    )
    assert (comparison.substituted, comparison.errors) == (1500, 1500)


PIECES = (
    "{ } / @ ( ) [ ] (a) a don't do not 21 $5 million % 1st 0.5 .5 -1 3:00 US das é 中3 [1] <2>"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", " ", " "]), max_size=14).map("".join)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(TEXTS, TEXTS)
def test_settling_never_makes_an_alignment_worse(reference, hypothesis):
    tokens = settled(reference, hypothesis).split()
    assert all(tokens)
    if not set("{([<@é中") & set(reference) and "das" not in reference:
        plain = compare(words(" ".join(tokenise(hypothesis))), " ".join(tokenise(reference)))
        assert cost(compare(words(hypothesis), reference)) <= cost(plain)
