"""Where a text could have been written otherwise, and how."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, count
from typing import NamedTuple

import regex

from misheard.models.text.cache import cached_by_word
from misheard.models.text.english import English
from misheard.models.text.normalise import fold, tokenise, word_tokens
from misheard.models.text.numbers import NUMBER_PATTERN, english_readings, foreign_readings
from misheard.models.text.variants import Tokens, variants

_NUMBER = regex.compile(NUMBER_PATTERN, regex.VERBOSE)
_DIGIT = regex.compile(r"\d")
_ACRONYM = regex.compile(r"\W*[A-Z]{2,6}\W*")
_CONTRACTED = {"not": "n't", "have": "'ve"}
_MAX_NUMBER_CHARS = 40
_MAX_FOREIGN_NUMBERS = 1_000  # in one text: each costs milliseconds
# Numbers in other languages, and everyday words in English.
_FALSE_FRIENDS = {
    (word,) for word in tokenise("to fire sex elf once due on bin cent opt pet hat net")
}


class Form(NamedTuple):
    """`tokens` may stand for a text's own tokens from `start` up to `end`."""

    start: int
    end: int
    tokens: Tokens


def variant_forms(tokens: Sequence[str], other: set[str]) -> list[Form]:
    """Contractions, abbreviations and spellings that can be made from the `other` text's tokens."""
    forms = []
    for place in compress(count(), map(variants, tokens)):
        following = tokens[place + 1] if place + 1 < len(tokens) else ""
        for variant in variants(tokens[place]):
            if other.issuperset(variant):
                forms.append(Form(place, place + 1, variant))
            # The contraction may fall on the next word instead: "it's not", "it isn't".
            if following in _CONTRACTED:
                moved = (*variant[:-1], variant[-1] + _CONTRACTED[following])
                if other.issuperset(moved):
                    forms.append(Form(place, place + 2, moved))
    return forms


@cached_by_word
def is_shorthand(word: str) -> bool:
    """Whether a word has digits or may be an acronym, so that its spelling hides its sound."""
    return bool(_DIGIT.search(word) or _ACRONYM.fullmatch(word))


def foreign_tokens(word: str) -> Tokens:
    """A word's tokens outside English, where "20" is no part of "21": a number stays whole."""
    number = fold(word).rstrip(".,?!")
    return (number,) if _NUMBER.fullmatch(number) and word_tokens(word) else word_tokens(word)


def shorthand_forms(
    words: Sequence[str], spelled: Sequence[Tokens], english: English
) -> Iterator[Form]:
    """The ways to say each number and acronym. `spelled` has each word's tokens."""
    starts = [0, *accumulate(map(len, spelled))]
    marks_acronyms = not "".join(words).isupper()
    for seen, index in enumerate(compress(count(), map(is_shorthand, words))):
        word, start, end = words[index], starts[index], starts[index + 1]
        if start == end:
            continue
        if _DIGIT.search(word):
            following = words[index + 1] if index + 1 < len(words) else ""
            language = english if seen < _MAX_FOREIGN_NUMBERS else English.YES
            yield from _number_forms(fold(word), fold(following), start, end, language)
        elif marks_acronyms and end == start + 1:
            yield Form(start, end, tuple(spelled[index][0]))


def _number_forms(
    word: str, following: str, start: int, word_end: int, english: English
) -> Iterator[Form]:
    """A word may hold several numbers, and the last may run on: "$5 million", "20 %"."""
    read = 0
    for number in _NUMBER.finditer(f"{word} {following}"):
        if number.start() >= len(word):
            return
        start += len(tokenise(word[read : number.start()]))
        end = min(start + len(tokenise(number[0])), word_end)
        end += len(tokenise(number[0][len(word) - number.start() :]))
        if len(number[0]) <= _MAX_NUMBER_CHARS:
            yield from (Form(start, end, tokens) for tokens in _readings(number[0], english))
        start, read = end, number.end()


@lru_cache(maxsize=2**11)
def _readings(written: str, english: English) -> tuple[Tokens, ...]:
    number = _NUMBER.match(written)
    if number is None:
        return ()
    readings = {tuple(tokenise(text)) for text in (written, *english_readings(number))}
    if english is not English.YES:
        foreign = {tuple(tokenise(text)) for text in foreign_readings(number)}
        readings |= foreign if english is English.NO else foreign - _FALSE_FRIENDS
    return tuple(sorted(readings - {()}))
