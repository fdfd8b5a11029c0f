"""A reference's tokens, in the hypothesis's form wherever the two say the same thing."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from misheard.models.record import Word
from misheard.models.text.forms import Form, variant_forms, written_forms
from misheard.models.text.markup import Choice, has_markup, parse_markup
from misheard.models.text.normalise import tokenise, word_tokens
from misheard.models.text.settle import settle

# Common in English and rare as words of other languages.
_ENGLISH = frozenset(
    "the and of to that it you with this for have from they what my your there about".split()  # noqa: SIM905
)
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
    said, heard = set(tokens), set(hypothesis_tokens)
    foreign = _ENGLISH.isdisjoint(said)
    other_forms = [*written_forms(words, foreign=foreign), *_markup_forms(choices or [])]
    said_forms = variant_forms(tokens, heard)
    said_forms += (form for form in other_forms if heard.issuperset(form.tokens))
    heard_forms = variant_forms(hypothesis_tokens, said)
    for form in written_forms(list(map(_spelling, hypothesis)), foreign=foreign):
        if said.issuperset(form.tokens):
            heard_forms.append(form)
    if not said_forms and not heard_forms:
        return tokens
    return settle(tokens, list(hypothesis_tokens), said_forms, heard_forms)


def _phrase_tokens(phrase: Sequence[str]) -> tuple[str, ...]:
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
