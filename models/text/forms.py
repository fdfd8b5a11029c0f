"""Where a text could have been written otherwise, and how."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, count
from typing import NamedTuple

import regex

from misheard.models.text.normalise import fold, tokenise, word_tokens
from misheard.models.text.numbers import NUMBER_PATTERN, english_readings, foreign_readings
from misheard.models.text.variants import MAX_VARIANT_CHARS, Tokens, variants

_NUMBER = regex.compile(NUMBER_PATTERN, regex.VERBOSE)
_DIGIT = regex.compile(r"\d")
_ACRONYM = regex.compile(r"(?<![\w'’])[A-Z]{2,6}(?![\w'’])")
_MAX_NUMBER_CHARS = 40


class Form(NamedTuple):
    """`tokens` may stand for a text's own tokens from `start` up to `end`."""

    start: int
    end: int
    tokens: Tokens


def variant_forms(tokens: Sequence[str], other: set[str]) -> list[Form]:
    """Contractions, abbreviations and spellings that can be made from the `other` text's tokens."""
    short = tokens if max(map(len, tokens), default=0) <= MAX_VARIANT_CHARS else _blank_long(tokens)
    return [
        Form(place, place + 1, variant)
        for place in compress(count(), map(variants, short))
        for variant in variants(tokens[place])
        if other.issuperset(variant)
    ]


def _blank_long(tokens: Sequence[str]) -> list[str]:
    """Keep very long tokens out of the cache of variants."""
    return [token if len(token) <= MAX_VARIANT_CHARS else "" for token in tokens]


def written_forms(words: Sequence[str], *, foreign: bool) -> Iterator[Form]:
    """Other ways to say the numbers and acronyms in `words`, placed among those words' tokens."""
    text = " ".join(words)
    has_digits = _DIGIT.search(text) is not None
    has_acronyms = not text.islower() and not text.isupper() and _ACRONYM.search(text) is not None
    if not (has_digits or has_acronyms):
        return
    starts = [0, *accumulate(map(len, map(word_tokens, words)))]
    for index, word in enumerate(words):
        if has_digits and _DIGIT.search(word):
            following = words[index + 1] if index + 1 < len(words) else ""
            for start, end, tokens in _number_forms(fold(word), fold(following), foreign):
                yield Form(starts[index] + start, starts[index] + end, tokens)
        elif has_acronyms and _ACRONYM.search(word) and len(word_tokens(word)) == 1:
            yield Form(starts[index], starts[index + 1], tuple(word_tokens(word)[0]))


def _number_forms(word: str, following: str, foreign: bool) -> Iterator[Form]:
    """A number may run on into the following word: "$5 million", "20 %"."""
    if not word_tokens(word):
        return
    start = read = 0
    for number in _NUMBER.finditer(f"{word} {following}"):
        if number.start() >= len(word):
            return
        start += len(tokenise(word[read : number.start()]))
        end = start + len(tokenise(number[0]))
        if len(number[0]) <= _MAX_NUMBER_CHARS:
            yield from (Form(start, end, tokens) for tokens in _readings(number[0], foreign))
        start, read = end, number.end()


@lru_cache(maxsize=2**11)
def _readings(written: str, foreign: bool) -> tuple[Tokens, ...]:
    number = _NUMBER.match(written)
    if number is None:
        return ()
    spoken = {*english_readings(number), *(foreign_readings(number) if foreign else ())}
    readings = {tuple(tokenise(reading)) for reading in spoken}
    return tuple(sorted(readings - {(), tuple(tokenise(written))}))
