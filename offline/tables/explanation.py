"""Why a word or a phone is confusable, listed as Bouwman et al. list it."""

import difflib
import math

import numpy as np

from misheard.models.arrays import Ints
from misheard.models.confusability.states import align_chains
from misheard.models.confusability.tables import Confusability
from misheard.models.errors import MisheardError
from misheard.models.language.model import Language
from misheard.models.language.phones import canonical_phone
from misheard.models.language.vocabulary import MARKERS
from misheard.models.meta.model import MetaModels
from misheard.models.text.normalise import tokenise
from misheard.offline.tables.layout import columns
from misheard.offline.training.linguistic import history_sets

_HEARD_AS_ROWS = 10


def find_word(language: Language, word: str) -> int:
    tokens = tokenise(word)
    if len(tokens) != 1 or tokens[0] in MARKERS:
        parts = f", but {' + '.join(tokens)}" if len(tokens) > 1 else ""
        raise MisheardError(f"{word!r} is not one word{parts}")
    vocabulary = language.vocabulary
    if tokens[0] not in vocabulary.index:
        close = difflib.get_close_matches(tokens[0], vocabulary.words, cutoff=0.75)
        hint = f"; it has {', '.join(close)}" if close else ""
        raise MisheardError(f"{tokens[0]!r} is not in the bundle's vocabulary{hint}")
    return vocabulary.index[tokens[0]]


def explain_word(language: Language, confusability: Confusability, word: int) -> list[str]:
    return [
        *_cohort_set(language, confusability, word),
        "",
        *_history_set(language, confusability, word),
    ]


def said_as(language: Language, word: int) -> list[str]:
    return [_spelled(language, phones) for phones in language.lexicon.pronunciations(word)]


def _spelled(language: Language, phones: Ints) -> str:
    return " ".join(language.phone_names[phone] for phone in phones)


def _cohort_set(language: Language, confusability: Confusability, word: int) -> list[str]:
    words, ac = language.vocabulary.words, float(confusability.ac[word])
    if not (variants := said_as(language, word)):
        return [f"No cohort set for {words[word]}: the lexicon has no pronunciation of it."]
    members = zip(confusability.cohorts[word], confusability.cohort_divergence[word], strict=True)
    rows = [
        (rank, words[v], f"{0 - d:.2f}", f"{math.exp(-d):.2g}", ", ".join(said_as(language, v)))
        for rank, (v, d) in enumerate(members, 1)
        if v >= 0
    ]
    sayable = np.diff(language.lexicon.variant_start) > 0
    below = np.mean(confusability.ac[sayable] < ac)
    return [
        f"COHORT SET for w = {words[word]} ({', '.join(variants)})",
        *columns("><>><", ("rk", "v", "-div(w,v)", "e^-div", "phones"), rows),
        f"AC SCORE: {ac:.2f} (more confusable than {below:.0%} of the vocabulary)",
    ]


def _history_set(language: Language, confusability: Confusability, word: int) -> list[str]:
    words, lc = language.vocabulary.words, float(confusability.lm_lc[word])
    members = zip(*(column[word] for column in history_sets(language.ngrams)), strict=True)
    rows = [
        (rank, words[history], f"{joint:.2f}", f"{weight:.4f}", f"{conditional:.4f}")
        for rank, (history, joint, weight, conditional) in enumerate(members, 1)
        if history >= 0
    ]
    return [
        f"HISTORY SET for w = {words[word]}",
        *columns("><>>>", ("rk", "h", "log2 p(w|h)p(h)", "p_norm", "log2 p(w|h)"), rows),
        f"LC SCORE: {lc:.2f} (perplexity = {2**-lc:,.2f})",
    ]


def explain_pair(language: Language, confusability: Confusability, *pair: int) -> list[str]:
    """The cheapest state alignment of the two words' closest pronunciations."""
    states, names = confusability.states, [language.vocabulary.words[word] for word in pair]
    runs = states.runs(language.phone_names)
    variants = [language.lexicon.pronunciations(word) for word in pair]
    for name, own in zip(names, variants, strict=True):
        if not own:
            raise MisheardError(f"the lexicon has no pronunciation of {name!r}")
    alignment, *closest = min(
        (
            (align_chains(states, *(states.chain(runs, p.tolist()) for p in (a, b))), a, b)
            for a in variants[0]
            for b in variants[1]
        ),
        key=lambda candidate: candidate[0].divergence,
    )
    costs = [float(states.divergence[cell]) for cell in alignment.pairs]
    rows = [
        (*map(states.name, cell), f"{cost:.2f}", f"{total:.2f}")
        for cell, cost, total in zip(alignment.pairs, costs, np.cumsum(costs), strict=True)
    ]
    first, second = (f"{n} ({_spelled(language, p)})" for n, p in zip(names, closest, strict=True))
    return [
        f"STATE ALIGNMENT of {first} and {second}",
        *columns("<<>>", (*names, "div", "total"), rows),
        f"DIVERGENCE: {alignment.divergence:.2f}",
    ]


def explain_phone(language: Language, meta_models: MetaModels, phone: str) -> list[str]:
    """What the phone recogniser outputs when this phone is spoken."""
    names = language.phone_names
    alike = [name for name in names if canonical_phone(name) == canonical_phone(phone)]
    if not alike:
        raise MisheardError(f"{phone!r} is not one of the bundle's phones: {' '.join(names)}")
    name = phone if phone in alike else alike[0]
    counts, deletion_rate = meta_models.heard_as(names.index(name))
    rows = [
        (rank, meta_models.alphabet.names[heard], f"{counts[heard] / counts.sum():.1%}")
        for rank, heard in enumerate(np.argsort(-counts)[:_HEARD_AS_ROWS], 1)
    ]
    return [
        f"{name} IS HEARD AS",
        *columns("><>", ("rk", "phone", "share"), rows),
        f"Not heard at all: {deletion_rate:.1%}. Phones heard for each spoken: {counts.sum():.2f}.",
    ]
