"""The steps of a build, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from misheard.models.bundle import Bundle, Development
from misheard.models.confusability.wcr_table import WcrTable, predict_tokens
from misheard.models.errors import MisheardError
from misheard.models.language.model import Language
from misheard.models.meta.decoder import MetaDecoder
from misheard.models.record import Record
from misheard.offline.evaluation.baselines import fit_baselines
from misheard.offline.progress import progress
from misheard.offline.training.confidence import train_confidence
from misheard.offline.training.confusability import build_confusability, load_states
from misheard.offline.training.folds import Corpus, Tables
from misheard.offline.training.language import extend_language, load_language, spelled_language
from misheard.offline.training.language_coverage import check_coverage, english_fits
from misheard.offline.training.wcr_table import fit_wcr_table

LEAST_UTTERANCES = 10
LEAST_OF_EACH_OUTCOME = 10


@dataclass(frozen=True)
class Recipe:
    """What a bundle is made from. Model files default to PocketSphinx's English ones."""

    corpus: Sequence[Record] = ()
    """Transcribed output from the usual conditions."""
    mismatched: Sequence[Record] = ()
    """Transcribed output from worse ones. It teaches the combiner, and nothing else."""
    lexicon: Path | None = None
    lm: Path | None = None
    sentences: Sequence[list[str]] | None = None
    """Normalised text to estimate the n-grams from, in place of `lm`."""
    acoustic_model: Path | None = None
    meta_states: int = 3


def build_bundle(recipe: Recipe) -> Bundle:
    corpus = _transcribed(recipe) if recipe.corpus or recipe.mismatched else None
    with progress("Lexicon and models"):
        language, from_references = _language(recipe, corpus)
        states = load_states(recipe.acoustic_model, language)
    bundle = Bundle(language, build_confusability(language, states))
    if corpus is None:
        return bundle

    tables = Tables(corpus, language, bundle.confusability, recipe.meta_states, from_references)
    knowledge = tables.knowledge()
    trained = train_confidence(corpus, tables, knowledge)
    records, comparisons = corpus.records[: corpus.matched], corpus.comparisons[: corpus.matched]
    with progress("WCR table and baselines"):
        speakers = [record.group for record in records]
        table = fit_wcr_table(
            language, bundle.confusability, comparisons, speakers,
            ngrams_from_references=from_references,
        )  # fmt: skip
        decoder = MetaDecoder(language, knowledge.meta_models) if knowledge.meta_models else None
        return replace(
            bundle,
            wcr_table=table,
            meta_models=knowledge.meta_models,
            confidence=trained.model,
            baselines=fit_baselines(records, comparisons, decoder),
            development=_development(corpus, tables, bundle, table, trained.nce),
        )


def _transcribed(recipe: Recipe) -> Corpus:
    """The records that have references, if they are enough to learn from."""
    matched, mismatched = (
        [record for record in records if record.reference is not None]
        for records in (recipe.corpus, recipe.mismatched)
    )
    if len(matched) < LEAST_UTTERANCES:
        raise MisheardError(
            f"the corpus has {len(matched)} utterances with a reference, and training needs at "
            f"least {LEAST_UTTERANCES}: give each record a `reference`, or add --references"
        )
    corpus = Corpus(matched, mismatched)
    right = sum(comparison.correct for comparison in corpus.comparisons[: corpus.matched])
    wrong = sum(c.substituted + c.inserted for c in corpus.comparisons)
    if min(right, wrong) < LEAST_OF_EACH_OUTCOME:
        raise MisheardError(
            f"the corpus has {right} correct words and {wrong} wrong ones, and training needs at "
            f"least {LEAST_OF_EACH_OUTCOME} of each"
        )
    return corpus


def _language(recipe: Recipe, corpus: Corpus | None) -> tuple[Language, bool]:
    """The language, and whether its n-grams had to come from the references."""
    comparisons = corpus.comparisons[: corpus.matched] if corpus else []
    references = [comparison.reference_tokens for comparison in comparisons]
    text = references or recipe.sentences
    english = not text or english_fits(text)
    from_references = not english and recipe.lm is None and recipe.sentences is None
    sentences = references if from_references else recipe.sentences
    if english or recipe.lexicon:
        language = load_language(recipe.lexicon, recipe.lm, sentences)
    else:
        language = spelled_language(sentences, recipe.lm)
    if references:
        check_coverage(language, references)
    if from_references:
        # Any word added now would be one that no reference has: its label, given away.
        return language, True
    heard = chain.from_iterable(comparison.hypothesis_tokens for comparison in comparisons)
    return extend_language(language, heard), False


def _development(
    corpus: Corpus, tables: Tables, bundle: Bundle, table: WcrTable, nce: float
) -> Development:
    comparisons, folds = corpus.comparisons[: corpus.matched], corpus.fold.tolist()
    languages = {fold: tables.language_without(fold) for fold in set(folds)}
    counts = [
        (
            len(comparison.reference_tokens),
            comparison.correct,
            predict_tokens(
                table, languages[fold], bundle.confusability, comparison.reference_tokens
            ).sum(),
        )
        for comparison, fold in zip(comparisons, folds, strict=False)
    ]
    groups = [record.group for record in corpus.records[: corpus.matched]]
    speakers, speaker = np.unique(groups, return_inverse=True)
    words, correct, predicted = (
        np.bincount(speaker, column).astype(np.float64) for column in np.transpose(counts)
    )
    wcr = float(correct.sum() / words.sum())
    return Development(wcr, int(words.sum()), nce, speakers.tolist(), words, correct, predicted)
