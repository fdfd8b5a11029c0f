"""Make a `Language` from model files, or from sentences where there are none."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pocketsphinx

from misheard.models.arrays import run_starts
from misheard.models.errors import MisheardError
from misheard.models.language.lexicon import Lexicon
from misheard.models.language.model import Language
from misheard.models.language.ngrams import Ngrams
from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.models.text.normalise import word_tokens
from misheard.offline.readers.language_model import read_language_model
from misheard.offline.readers.lexicon import MAX_PHONES_PER_WORD, read_lexicon
from misheard.offline.training.language_estimate import estimate_ngrams
from misheard.offline.training.language_trie import normalise_ngrams

__all__ = ["estimate_ngrams", "extend_language", "load_language", "spelled_language"]

ENGLISH = Path(pocketsphinx.__file__).parent / "model" / "en-us"
ENGLISH_LEXICON = ENGLISH / "cmudict-en-us.dict"
ENGLISH_LM = ENGLISH / "en-us.lm.bin"

Pronunciations = Mapping[str, Sequence[tuple[str, ...]]]

_MAX_LETTERS = 200  # rarer characters share one phone, which bounds the tables for Chinese
_RARE_LETTER = "?"
_FREQUENT = 3


def load_language(
    lexicon: Path | None, lm: Path | None, sentences: Iterable[list[str]] | None = None
) -> Language:
    """None stands for PocketSphinx's English. `sentences` of tokens take the place of `lm`.

    The vocabulary is the n-grams' words; those that the lexicon lacks have no pronunciation.
    """
    vocabulary, ngrams = load_ngrams(lm, sentences)
    return pronounce(vocabulary, ngrams, load_pronunciations(lexicon))


def spelled_language(sentences: Iterable[list[str]] | None, lm: Path | None = None) -> Language:
    """A language that needs no lexicon: each word's letters serve as its phones."""
    vocabulary, ngrams = load_ngrams(lm, sentences)
    return pronounce(vocabulary, ngrams, spell(vocabulary))


def load_ngrams(
    lm: Path | None, sentences: Iterable[list[str]] | None
) -> tuple[Vocabulary, Ngrams]:
    if sentences is None:
        vocabulary, ngrams = normalise_ngrams(read_language_model(lm or ENGLISH_LM))
        if len(vocabulary) == len(MARKERS):
            raise MisheardError(f"{lm}: the language model has no words")
        return vocabulary, ngrams
    sentences = [sentence for sentence in sentences if sentence]
    words = sorted(set(chain.from_iterable(sentences)).difference(MARKERS))
    if not words:
        raise MisheardError("the text has no words to estimate a language model from")
    vocabulary = Vocabulary([*MARKERS, *words])
    return vocabulary, estimate_ngrams(vocabulary, [vocabulary.ids(s) for s in sentences])


def load_pronunciations(lexicon: Path | None) -> Pronunciations:
    """Each token's distinct variants. An entry of several tokens (`u.s.`) says nothing of each."""
    entries = dict.fromkeys(
        (tokens[0], phones)
        for word, phones in read_lexicon(lexicon or ENGLISH_LEXICON)
        if len(tokens := word_tokens(word)) == 1 and tokens[0] not in MARKERS
    )
    variants: dict[str, list[tuple[str, ...]]] = {}
    for token, phones in entries:
        variants.setdefault(token, []).append(phones)
    return variants


def spell(vocabulary: Vocabulary) -> Pronunciations:
    """Letters as phones. Decomposing parts accents from letters, and Hangul into its jamo."""
    spellings = {
        word: unicodedata.normalize("NFD", word).replace("'", "")[:MAX_PHONES_PER_WORD]
        for word in vocabulary.words[len(MARKERS) :]
    }
    alphabet = dict(Counter("".join(spellings.values())).most_common(_MAX_LETTERS))
    return {
        word: [tuple(letter if letter in alphabet else _RARE_LETTER for letter in letters)]
        for word, letters in spellings.items()
        if letters
    }


def pronunciations_of(language: Language) -> Pronunciations:
    names = [language.phone_names[phone] for phone in language.lexicon.phones.tolist()]
    phone_start = language.lexicon.phone_start.tolist()
    variant_start = language.lexicon.variant_start.tolist()
    variants = [tuple(names[start:end]) for start, end in pairwise(phone_start)]
    spans = zip(language.vocabulary.words, pairwise(variant_start), strict=True)
    return {word: variants[start:end] for word, (start, end) in spans if end > start}


def pronounce(vocabulary: Vocabulary, ngrams: Ngrams, pronunciations: Pronunciations) -> Language:
    """Join n-grams and pronunciations. The phone set is whatever the vocabulary uses."""
    words = [pronunciations.get(word, ()) for word in vocabulary.words]
    variants = list(chain.from_iterable(words))
    if not variants:
        examples = ", ".join(vocabulary.words[len(MARKERS) :][:3])
        raise MisheardError(f"the lexicon has none of the language model's words ({examples})")
    phones = list(chain.from_iterable(variants))
    phone_ids = {name: phone for phone, name in enumerate(sorted(set(phones)))}
    lexicon = Lexicon(
        run_starts(words),
        run_starts(variants),
        np.array([phone_ids[name] for name in phones], np.int32),
    )
    return Language(vocabulary, list(phone_ids), lexicon, ngrams)


def extend_language(language: Language, tokens: Iterable[str]) -> Language:
    """Add the frequent `tokens` that the vocabulary lacks, as unigrams with no pronunciation.

    Existing ids and probabilities stay as they are.
    """
    counts = Counter(tokens)
    known = language.vocabulary.index
    new = sorted(w for w, n in counts.items() if n >= _FREQUENT and w not in known)
    log_prob = np.log([counts[word] / counts.total() for word in new]).astype(np.float32)
    ngrams, lexicon, more = language.ngrams, language.lexicon, (0, len(new))
    return Language(
        Vocabulary(language.vocabulary.words + new),
        language.phone_names,
        lexicon._replace(variant_start=np.pad(lexicon.variant_start, more, "edge")),
        ngrams._replace(
            unigram_log_prob=np.append(ngrams.unigram_log_prob, log_prob),
            unigram_backoff=np.pad(ngrams.unigram_backoff, more),
            bigram_start=np.pad(ngrams.bigram_start, more, "edge"),
        ),
    )
