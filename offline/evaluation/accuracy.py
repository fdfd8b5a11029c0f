"""The recogniser's accuracy: observed from the references, and estimated without them."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from misheard.models.arrays import Doubles
from misheard.offline.evaluation.labelled import Labelled
from misheard.offline.evaluation.measures import ratio
from misheard.offline.evaluation.resampling import Figure, Resampler, figure


class Outcomes(Struct, frozen=True):
    """Counts of normalised tokens: whole numbers when observed, expectations when estimated."""

    correct: float
    substituted: float
    inserted: float
    deleted: float


class Rate(Struct, frozen=True):
    """`difference` is estimated minus observed."""

    observed: Figure
    estimated: Figure
    difference: Figure


class StreamWcr(Struct, frozen=True):
    stream: str
    reference_words: int
    observed: float
    estimated: float


class Accuracy(Struct, frozen=True):
    """`streams` has the one whose estimate is furthest off first.

    `median_stream_error` is of the estimate; `median_stream_error_of_development` is that of
    always answering the development WCR.
    """

    observed: Outcomes
    estimated: Outcomes
    wcr: Rate
    word_error_rate: Rate
    wcr_without_worst_stream: Rate | None
    development_wcr: float
    median_stream_error: float
    median_stream_error_of_development: float
    streams: list[StreamWcr]


def assess_accuracy(
    labelled: Labelled, estimated: Doubles, development_wcr: float, resampler: Resampler
) -> Accuracy:
    """`estimated` has a row for each utterance, with the columns of `Outcomes`."""
    observed = np.array(
        [(c.correct, c.substituted, c.inserted, c.deleted) for c in labelled.comparisons]
    )

    def rates(weight: Doubles | float) -> tuple[Rate, Rate]:
        (seen_wcr, seen_errors), (wcr, errors) = (
            _rates(*(resampler.totals(column * weight) for column in counts.T))
            for counts in (observed, estimated)
        )
        return _rate(seen_wcr, wcr), _rate(seen_errors, errors)

    names = [record.stream or record.group for record in labelled.records]
    streams = _by_stream(names, observed, estimated)
    without_worst = None
    if len(streams) > 1:
        without_worst, _ = rates(np.array([name != streams[0].stream for name in names], float))
    return Accuracy(
        Outcomes(*observed.sum(axis=0).tolist()),
        Outcomes(*estimated.sum(axis=0).tolist()),
        *rates(1.0),
        without_worst,
        development_wcr,
        _median([abs(each.estimated - each.observed) for each in streams]),
        _median([abs(development_wcr - each.observed) for each in streams]),
        streams,
    )


def _rates(
    correct: Doubles, substituted: Doubles, inserted: Doubles, deleted: Doubles
) -> tuple[Doubles, Doubles]:
    """WCR and word error rate."""
    said = correct + substituted + deleted
    return ratio(correct, said), ratio(substituted + inserted + deleted, said)


def _rate(observed: Doubles, estimated: Doubles) -> Rate:
    return Rate(figure(observed), figure(estimated), figure(estimated - observed))


def _by_stream(names: Sequence[str], observed: Doubles, estimated: Doubles) -> list[StreamWcr]:
    index: dict[str, int] = {}
    stream = [index.setdefault(name, len(index)) for name in names]
    seen, hoped = (
        [np.bincount(stream, column).astype(float) for column in counts.T]
        for counts in (observed, estimated)
    )
    correct, substituted, _, deleted = seen
    words = (correct + substituted + deleted).astype(int)
    columns = words.tolist(), _rates(*seen)[0].tolist(), _rates(*hoped)[0].tolist()
    streams = map(StreamWcr, index, *columns)
    defined = [each for each in streams if not np.isnan(each.estimated - each.observed)]
    return sorted(defined, key=lambda each: -abs(each.estimated - each.observed))


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else np.nan
