"""Compute AC, cohorts and LC for a whole vocabulary."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from misheard.models.arrays import Bools, Floats, Ints
from misheard.models.confusability.states import States
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.offline.corpus.utterances import report
from misheard.offline.readers.acoustic_model import read_acoustic_model
from misheard.offline.training.acoustic_cohorts import find_cohorts
from misheard.offline.training.acoustic_divergence import measure_states
from misheard.offline.training.acoustic_generic import generic_states
from misheard.offline.training.language import ENGLISH
from misheard.offline.training.linguistic import history_sets


def load_states(acoustic_model: Path | None, language: Language) -> States:
    """Raises at once if the model lacks a phone of the lexicon.

    With no model given: PocketSphinx's English one if it has every phone, else generic distances.
    """
    if acoustic_model is not None:
        model = read_acoustic_model(acoustic_model)
        states = measure_states(model, f"the acoustic model {acoustic_model.name}")
        states.runs(language.phone_names)
        return states
    english = measure_states(read_acoustic_model(ENGLISH / "en-us"), "PocketSphinx's English model")
    strange = sorted(set(language.phone_names) - set(english.phone_names))
    if not strange:
        return english
    if 2 * len(strange) < len(language.phone_names):  # more likely a slip than another phone set
        report(strange, "phones of the lexicon that the English acoustic model lacks")
    return generic_states(language.phone_names, english)


def build_confusability(language: Language, states: States) -> Confusability:
    cohorts, divergence = find_cohorts(language, states)
    lm_lc = history_sets(language.ngrams).lc
    return Confusability(_cohort_scores(cohorts, divergence), cohorts, divergence, lm_lc, states)


def without_rivals(confusability: Confusability, absent: Bools) -> Confusability:
    """Take the `absent` words out of every cohort. Their places stay empty."""
    cohorts = np.where(absent[confusability.cohorts], np.int32(-1), confusability.cohorts)
    order = np.argsort(cohorts < 0, axis=1, kind="stable")
    cohorts = np.take_along_axis(cohorts, order, axis=1)
    divergence = np.take_along_axis(confusability.cohort_divergence, order, axis=1) * (cohorts >= 0)
    ac = _cohort_scores(cohorts, divergence)
    return replace(confusability, ac=ac, cohorts=cohorts, cohort_divergence=divergence)


def _cohort_scores(cohorts: Ints, divergence: Floats) -> Floats:
    """ln(mean(exp(-divergence))), summed as logarithms: a long word's terms would underflow."""
    sizes = np.sum(cohorts >= 0, axis=1)
    some = sizes > 0
    terms = np.where(cohorts >= 0, -divergence.astype(np.float64), -np.inf)[some]
    scores = logsumexp(terms, axis=1) - np.log(sizes[some])
    ac = np.full(len(cohorts), np.median(scores) if some.any() else 0, np.float32)
    ac[some] = scores
    return ac
