"""The WCR to expect of a text, with the bundle's language or a changed one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from misheard.models.arrays import Floats
from misheard.models.confusability.tables import Confusability
from misheard.models.confusability.wcr_table import Measures, WcrTable, measure_sentences
from misheard.models.language.model import Language


@dataclass(frozen=True)
class RiskyWord:
    """Means over the word's occurrences. `ac` and `nearest` are None outside the vocabulary."""

    word: str
    count: int
    expected_errors: float
    predicted: float
    ac: float | None
    lc: float
    nearest: str | None


@dataclass(frozen=True)
class Prediction:
    """`interval` is for the observed WCR of the text as read by `speakers` new people."""

    predicted: float
    interval: tuple[float, float]
    speakers: int
    sentences: int
    words: int
    oov_rate: float
    riskiest: list[RiskyWord]


def predict_text(
    table: WcrTable,
    language: Language,
    confusability: Confusability,
    sentences: Sequence[list[str]],
    speakers: int | None,
    top: int,
) -> Prediction:
    """`speakers` defaults to as many as the development set had."""
    measures = measure_sentences(language, confusability, sentences)
    predicted = table.predict(measures)
    speakers = min(speakers or table.spread.speakers, len(sentences))
    tokens = list(chain.from_iterable(sentences))
    return Prediction(
        predicted=float(predicted.mean(dtype=np.float64)),
        interval=table.interval(predicted, speakers),
        speakers=speakers,
        sentences=len(sentences),
        words=len(tokens),
        oov_rate=float(np.mean(~measures.in_vocabulary)),
        riskiest=_riskiest(language, confusability, tokens, measures, predicted, top),
    )


def _riskiest(
    language: Language,
    confusability: Confusability,
    tokens: list[str],
    measures: Measures,
    predicted: Floats,
    top: int,
) -> list[RiskyWord]:
    """The words with the most expected errors beyond what as many average words would have.

    By expected errors alone, the list would be the commonest words of the language.
    """
    ids: dict[str, int] = {}
    kind = np.array([ids.setdefault(token, len(ids)) for token in tokens])
    words, first = list(ids), np.unique(kind, return_index=True)[1]
    counts, errors = np.bincount(kind), np.bincount(kind, 1 - predicted)
    lc = np.bincount(kind, measures.transcription_lc) / counts
    excess = errors - counts * errors.sum() / counts.sum()
    risky = []
    for i in np.argsort(-excess, kind="stable")[:top]:
        known = measures.in_vocabulary[first[i]]
        nearest = confusability.cohorts[language.vocabulary.ids([words[i]])[0], 0]
        risky.append(
            RiskyWord(
                word=words[i],
                count=int(counts[i]),
                expected_errors=float(errors[i]),
                predicted=float(1 - errors[i] / counts[i]),
                ac=float(measures.ac[first[i]]) if known else None,
                lc=float(lc[i]),
                nearest=language.vocabulary.words[nearest] if nearest >= 0 else None,
            )
        )
    return risky
