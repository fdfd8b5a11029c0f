"""What the recogniser can say."""

from dataclasses import dataclass

from misheard.models.language.lexicon import Lexicon
from misheard.models.language.ngrams import Ngrams
from misheard.models.language.vocabulary import Vocabulary


@dataclass(frozen=True)
class Language:
    """A lexicon and n-grams over one vocabulary. A phone's id is its place in `phone_names`."""

    vocabulary: Vocabulary
    phone_names: list[str]
    lexicon: Lexicon
    ngrams: Ngrams
