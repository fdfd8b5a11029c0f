"""A corpus divided by speaker, and the tables as they would be without each part of it.

A feature must look in training as it will on a new speaker. So each utterance's features come
from histories, meta-models and n-grams that its own speaker took no part in.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from misheard.models.comparison import compare_many
from misheard.models.confidence.features import Knowledge
from misheard.models.confidence.tokens import Tokens
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.models.meta.tree import build_tree
from misheard.models.record import Record
from misheard.offline.progress import progress
from misheard.offline.training.combiner import ROUNDS
from misheard.offline.training.confusability import without_rivals
from misheard.offline.training.history import HistoryCounter
from misheard.offline.training.language import estimate_ngrams
from misheard.offline.training.meta_models import PASSES, MetaTrainer

FOLDS = 3 * ROUNDS
_LEAST_PHONE_UTTERANCES = 10


class Corpus:
    """Transcribed records, each with its comparison and its fold. The matched ones come first."""

    def __init__(self, matched: Sequence[Record], mismatched: Sequence[Record] = ()) -> None:
        self.matched = len(matched)
        self.records = [*matched, *mismatched]
        self.comparisons = compare_many((r.words or (), r.reference or "") for r in self.records)
        self.fold = assign_folds(self.records, self.matched)


def assign_folds(records: Sequence[Record], matched: int) -> np.ndarray:
    """Whole speakers, the largest first, each to the emptiest fold.

    With too few speakers for that, folds are runs of consecutive utterances.
    """
    sizes = Counter(record.group for record in records[:matched])
    if len(sizes) < ROUNDS:
        first = {(record.stream, record.id): i for i, record in enumerate(records[:matched])}
        places = [first.get((r.stream, r.id), i % matched) for i, r in enumerate(records)]
        return np.array([place * FOLDS // matched for place in places])
    others = Counter(record.group for record in records[matched:] if record.group not in sizes)
    fold_of, filled = {}, np.zeros(FOLDS)
    for speaker, size in [*sizes.most_common(), *others.most_common()]:
        fold_of[speaker] = emptiest = int(filled.argmin())
        filled[emptiest] += size
    return np.array([fold_of[record.group] for record in records])


class Tables:
    """What the matched speech teaches the features: error histories and meta-models."""

    def __init__(
        self,
        corpus: Corpus,
        language: Language,
        confusability: Confusability,
        meta_states: int,
        ngrams_from_references: bool,
    ) -> None:
        self._language, self._confusability = language, confusability
        self._ngrams_from_references = ngrams_from_references
        records, self._fold = corpus.records[: corpus.matched], corpus.fold[: corpus.matched]
        self._comparisons = corpus.comparisons[: corpus.matched]
        tokens = Tokens(records, language.vocabulary)
        self._history = HistoryCounter(language.vocabulary, tokens, self._comparisons)
        with_phones = [index for index, record in enumerate(records) if record.phones]
        self._phone_fold, self._meta = self._fold[with_phones], None
        if len(with_phones) >= _LEAST_PHONE_UTTERANCES:
            examples = [
                (self._comparisons[index].reference_tokens, records[index].phones or ())
                for index in with_phones
            ]
            with progress("Meta-models", PASSES + 1) as advance:
                self._meta = MetaTrainer(language, examples, meta_states)
                self._meta.train(advance)
                fold = int(self._phone_fold[0])
                held_out = np.flatnonzero(self._phone_fold == fold).tolist()
                self._alpha = self._meta.tune_alpha(held_out, self.language_without(fold))

    def knowledge(self, without: int | None = None) -> Knowledge:
        """The tables from every fold but one, or from all."""
        language, confusability, models = self.language_without(without), self._confusability, None
        if language is not self._language:
            confusability = without_rivals(
                confusability, np.array([not word for word in language.vocabulary.words])
            )
        if self._meta is not None:
            models = self._meta.models(np.flatnonzero(self._phone_fold == without), self._alpha)
            if language is not self._language:
                models = replace(models, tree=build_tree(language))
        history = self._history.count(self._fold != without)
        return Knowledge(language, confusability, history, models)

    def language_without(self, fold: int | None) -> Language:
        """A language made from the references must not know the fold's sentences or its words."""
        if fold is None or not self._ngrams_from_references:
            return self._language
        vocabulary = self._language.vocabulary
        kept = [self._comparisons[i].reference_tokens for i in np.flatnonzero(self._fold != fold)]
        known = set(MARKERS).union(*kept)
        # No token is empty, so such an entry keeps its id and never matches.
        hidden = Vocabulary([word if word in known else "" for word in vocabulary.words])
        ngrams = estimate_ngrams(vocabulary, [vocabulary.ids(sentence) for sentence in kept])
        return replace(self._language, vocabulary=hidden, ngrams=ngrams)
