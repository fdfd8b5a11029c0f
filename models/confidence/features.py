"""All the evidence about each token, as one matrix. Training and scoring share this code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misheard.models.agreement import AGREEMENT_NAMES, agreement
from misheard.models.arrays import Floats
from misheard.models.confidence.evidence import Evidence
from misheard.models.confidence.history import History, history_columns
from misheard.models.confidence.phone_features import phone_columns
from misheard.models.confidence.tokens import Columns, Tokens
from misheard.models.confidence.word_features import (
    confidence_columns,
    ngram_columns,
    phone_counts,
    rival_columns,
    spelling_columns,
    timing_columns,
)
from misheard.models.confusability.tables import Confusability
from misheard.models.language.model import Language
from misheard.models.meta.model import MetaModels

# The network sees its neighbours' rows, but the trees see only what is copied into their own.
_FROM_PREVIOUS = (
    "confidence_logit",
    "error_history",
    "stretch",
    "meta_posterior",
    "nbest_score_share",
)
_FROM_NEXT = (*_FROM_PREVIOUS, "confidence_step", "pause_before", "repeats_previous")


@dataclass(frozen=True)
class Knowledge:
    """The tables that features are computed from."""

    language: Language
    confusability: Confusability
    history: History
    meta_models: MetaModels | None


def extract(knowledge: Knowledge, tokens: Tokens) -> Columns:
    """The features of a part that no record in the batch has are left out."""
    language, history = knowledge.language, knowledge.history
    phones = phone_counts(tokens, language)
    columns = {
        **spelling_columns(tokens, knowledge.confusability, phones),
        **confidence_columns(tokens),
        **timing_columns(tokens, history, phones),
        **ngram_columns(tokens, language.ngrams, "model"),
        **ngram_columns(tokens, history.spoken, "spoken"),
        **history_columns(history, tokens),
        **rival_columns(tokens, history),
        **nbest_columns(tokens),
        "in_loop": tokens.in_loop,
    }
    evidence = evidence_of(tokens)[tokens.utterance]
    columns |= {f"has_{kind.name}".lower(): evidence & kind.value > 0 for kind in Evidence}
    if knowledge.meta_models and any(record.phones is not None for record in tokens.records):
        cohorts = knowledge.confusability.cohorts
        columns |= phone_columns(tokens, language, knowledge.meta_models, cohorts)
    for side, by, names in ("previous", -1, _FROM_PREVIOUS), ("next", 1, _FROM_NEXT):
        columns |= {f"{side}_{n}": tokens.shifted(columns[n], by) for n in names if n in columns}
    return columns


def stack(columns: Columns, names: Sequence[str], rows: int) -> Floats:
    """The named features as (feature, row)."""
    features = np.empty((len(names), rows), np.float32)
    for index, name in enumerate(names):
        features[index] = columns.get(name, np.nan)
    return features


def evidence_of(tokens: Tokens) -> np.ndarray:
    """Each utterance's `Evidence`. An empty hypothesis lacks neither confidences nor times."""
    evidence = np.array(
        [
            Evidence.NBEST.value * bool(record.nbest or (record.nbest == () and not record.words))
            + Evidence.PHONES.value * (record.phones is not None)
            for record in tokens.records
        ]
    )
    for kind, column in (Evidence.CONFIDENCE, tokens.confidence), (Evidence.TIMES, tokens.seconds):
        evidence += kind.value * (2 * tokens.total(~np.isnan(column)) >= tokens.lengths - 1)
    return evidence


def nbest_columns(tokens: Tokens) -> Columns:
    if not any(record.nbest for record in tokens.records):
        return {}
    tables = [
        agreement(tokens.spelling[tokens.rows(utterance)], record.nbest or ())
        for utterance, record in enumerate(tokens.records)
    ]
    return dict(zip(AGREEMENT_NAMES, np.hstack(tables), strict=True))
