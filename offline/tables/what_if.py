"""A bundle's language with its lexicon or n-grams exchanged, and the AC and LC that follow."""

from collections.abc import Iterable
from pathlib import Path

from misheard.models.confusability.states import States
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.models.language.vocabulary import Vocabulary
from misheard.offline.training.acoustic_generic import GENERIC
from misheard.offline.training.confusability import build_confusability, load_states
from misheard.offline.training.language import (
    Pronunciations,
    load_ngrams,
    load_pronunciations,
    pronounce,
    pronunciations_of,
    spell,
)


def change_language(
    language: Language,
    states: States,
    lexicon: Path | None,
    lm: Path | None,
    sentences: Iterable[list[str]] | None,
) -> tuple[Language, Confusability]:
    """Whatever is None stays as it is, and so does the acoustic model."""
    vocabulary, ngrams = language.vocabulary, language.ngrams
    if lm is not None or sentences is not None:
        vocabulary, ngrams = load_ngrams(lm, sentences)
    if lexicon is None:
        pronunciations = _extended_lexicon(language, states, vocabulary)
    else:
        pronunciations = load_pronunciations(lexicon)
    changed = pronounce(vocabulary, ngrams, pronunciations)
    if states.origin == GENERIC:
        states = load_states(None, changed)
    return changed, build_confusability(changed, states)


def _extended_lexicon(language: Language, states: States, vocabulary: Vocabulary) -> Pronunciations:
    """The bundle's pronunciations, with those of new words from where the old ones could come."""
    own = pronunciations_of(language)
    if own == spell(language.vocabulary):
        return spell(vocabulary)
    if set(vocabulary.words) <= set(language.vocabulary.words):
        return own
    phones = set(states.phone_names)
    english = {
        word: [variant for variant in variants if phones.issuperset(variant)]
        for word, variants in load_pronunciations(None).items()
    }
    return {**english, **own}
