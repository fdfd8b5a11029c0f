"""A reference's tokens, in the hypothesis's form wherever the two say the same thing."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from misheard.models.record import Word
from misheard.models.text.english import English, is_english
from misheard.models.text.forms import (
    Form,
    foreign_tokens,
    is_shorthand,
    shorthand_forms,
    variant_forms,
)
from misheard.models.text.markup import Choice, has_markup, parse_markup
from misheard.models.text.normalise import tokenise, word_tokens
from misheard.models.text.settle import settle
from misheard.models.text.variants import Tokens, variants

_spelling = attrgetter("word")


def reference_tokens(
    reference: str, hypothesis_tokens: Sequence[str], hypothesis: Sequence[Word] = ()
) -> list[str]:
    """Tokenise a reference, settling markup, contractions, spellings and the readings of numbers.

    `hypothesis` is the words that `hypothesis_tokens` came from. It shows which tokens were written
    in digits, and so could have been said otherwise: "2021" matches "two thousand twenty one",
    but "twenty twenty one" does not.
    """
    choices = parse_markup(reference) if has_markup(reference) else None
    words = reference.split() if choices is None else _default_words(choices)
    tokens = list(chain.from_iterable(map(word_tokens, words)))
    if tokens == hypothesis_tokens:
        return tokens
    said_forms: list[Form] = []
    heard_forms: list[Form] = []
    if any(map(is_shorthand, words)) or any(map(is_shorthand, map(_spelling, hypothesis))):
        english = is_english(tokens)
        spell = foreign_tokens if english is English.NO and choices is None else word_tokens
        spelled = list(map(spell, words))
        tokens = list(chain.from_iterable(spelled))
        said_forms = _shorthand(words, spelled, english, set(hypothesis_tokens))
        heard_words = list(map(_spelling, hypothesis))
        heard_forms = _shorthand(
            heard_words, [*map(word_tokens, heard_words)], english, set(tokens)
        )
    if any(map(variants, tokens)):
        said_forms += variant_forms(tokens, set(hypothesis_tokens))
    if any(map(variants, hypothesis_tokens)):
        heard_forms += variant_forms(hypothesis_tokens, set(tokens))
    if choices is not None:
        said_forms += _markup_forms(choices)
    if not said_forms and not heard_forms:
        return tokens
    return settle(tokens, list(hypothesis_tokens), said_forms, heard_forms)


def _shorthand(
    words: list[str], spelled: list[Tokens], english: English, other: set[str]
) -> list[Form]:
    """Only the forms that the other text's tokens can make, and that differ from the text's own."""
    own = tuple(chain.from_iterable(spelled))
    return [
        form
        for form in shorthand_forms(words, spelled, english)
        if other.issuperset(form.tokens) and form.tokens != own[form.start : form.end]
    ]


def _phrase_tokens(phrase: Sequence[str]) -> Tokens:
    return tuple(tokenise(" ".join(phrase)))


def _default(choice: Choice) -> Sequence[str]:
    """The shortest phrase that says something: the fewest errors when none of them was heard."""
    if len(choice) == 1:
        return choice[0]
    return min(choice, key=lambda phrase: len(_phrase_tokens(phrase)) or float("inf"))


def _default_words(choices: list[Choice]) -> list[str]:
    return list(chain.from_iterable(map(_default, choices)))


def _markup_forms(choices: list[Choice]) -> list[Form]:
    forms: list[Form] = []
    start = 0
    for choice in choices:
        default = _phrase_tokens(_default(choice))
        end = start + len(default)
        others = [tokens for tokens in map(_phrase_tokens, choice) if tokens != default]
        forms += (Form(start, end, tokens) for tokens in others)
        start = end
    return forms
