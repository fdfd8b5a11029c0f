"""What each kind of evidence adds: the same utterances, scored again without it."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from misheard.models.arrays import Doubles
from misheard.models.record import Part, Record, Word
from misheard.models.scorer import Scorer
from misheard.offline.evaluation.answers import score_all
from misheard.offline.evaluation.labelled import Labelled
from misheard.offline.evaluation.methods import Quality, assess, judge
from misheard.offline.evaluation.resampling import Figure, Resampler, figure
from misheard.offline.progress import progress

MAX_WORDS = 150_000  # a larger set is sampled, since it is scored up to five more times


class Evidence(StrEnum):
    EVERYTHING = "everything"
    NO_NBEST = "no_nbest"
    NO_PHONES = "no_phones"
    NO_CONFIDENCES = "no_confidences"
    WORDS_ALONE = "words_alone"
    BARE_TEXT = "bare_text"


class Ablation(Struct, frozen=True):
    """`nce_change` is against `Evidence.EVERYTHING`, on the same words and resamples."""

    quality: Quality
    nce_change: Figure


def _without_confidences(record: Record) -> Record:
    return replace(record, words=tuple(replace(w, confidence=None) for w in record.words or ()))


def _bare_text(record: Record) -> Record:
    return Record(record.id, record.stream, words=tuple(Word(w.word) for w in record.words or ()))


_STRIP: dict[Evidence, Callable[[Record], Record]] = {
    Evidence.NO_NBEST: lambda record: replace(record, nbest=None),
    Evidence.NO_PHONES: lambda record: replace(record, phones=None),
    Evidence.NO_CONFIDENCES: _without_confidences,
    Evidence.WORDS_ALONE: lambda record: replace(record, nbest=None, phones=None),
    Evidence.BARE_TEXT: _bare_text,
}


def ablate(
    scorer: Scorer, labelled: Labelled, confidence: Doubles, resampler: Resampler, threshold: float
) -> dict[Evidence, Ablation]:
    """Leave out, in turn, whatever the records carry and the scorer uses."""
    sample = labelled.sample(range(len(labelled.records)), MAX_WORDS)
    records = [labelled.records[index] for index in sample]
    sampled = np.isin(labelled.utterance, sample)
    confidences = {Evidence.EVERYTHING: np.where(sampled, confidence, np.nan)}
    kinds = _worth_trying(scorer, records)
    with progress("Leaving evidence out", len(kinds) * len(records)) as advance:
        for kind in kinds:
            scores = score_all(scorer, list(map(_STRIP[kind], records)), advance).confidence
            runs = np.split(scores, np.cumsum([len(record.words or ()) for record in records]))
            confidences[kind] = labelled.flatten(dict(zip(sample, runs[:-1], strict=True)))
    assessed = {
        kind: assess(judge(values, threshold), labelled.correct, labelled.utterance, resampler)
        for kind, values in confidences.items()
    }
    _, full_nce = assessed[Evidence.EVERYTHING]
    return {
        kind: Ablation(quality, figure(nce - full_nce)) for kind, (quality, nce) in assessed.items()
    }


def _worth_trying(scorer: Scorer, records: Sequence[Record]) -> list[Evidence]:
    parts = scorer.usable_parts & {part for record in records for part in record.parts}
    words = [word for record in records for word in record.words or ()]
    confident = any(word.confidence is not None for word in words)
    timed = any(word.start is not None for word in words)
    differs = {
        Evidence.NO_NBEST: Part.NBEST in parts,
        Evidence.NO_PHONES: Part.PHONES in parts,
        Evidence.NO_CONFIDENCES: confident,
        Evidence.WORDS_ALONE: {Part.NBEST, Part.PHONES} <= parts,
        Evidence.BARE_TEXT: confident or timed or len(parts) > 1,
    }
    return [kind for kind, worthwhile in differs.items() if worthwhile]
