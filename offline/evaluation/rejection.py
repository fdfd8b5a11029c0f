"""Whole utterances: is `utterance_confidence` calibrated, and what does `accept` let through?"""

import numpy as np
from msgspec import Struct

from misheard.models.arrays import Bools
from misheard.offline.evaluation.answers import Answers
from misheard.offline.evaluation.baselines import Judgement
from misheard.offline.evaluation.labelled import Labelled
from misheard.offline.evaluation.measures import ratio
from misheard.offline.evaluation.methods import Quality, assess
from misheard.offline.evaluation.resampling import Figure, Resampler, figure


class Rejection(Struct, frozen=True):
    """An utterance is right when it has no error at all, deletions included."""

    max_wrong_accepted: float
    right: Figure
    accepted: Figure
    wrong_among_accepted: Figure
    right_accepted: Figure
    wrong_rejected: Figure
    quality: Quality


def assess_rejection(
    labelled: Labelled, answers: Answers, max_wrong_accepted: float, resampler: Resampler
) -> Rejection:
    def share(flags: Bools, among: Bools) -> Figure:
        return figure(ratio(resampler.totals(flags & among), resampler.totals(among)))

    right = np.array([comparison.errors == 0 for comparison in labelled.comparisons])
    accepted, everything = answers.accept, np.ones_like(right)
    judgement = Judgement(answers.utterance_confidence, accepted, answers.utterance_confidence)
    quality, _ = assess(judgement, right, np.arange(len(right), dtype=np.int32), resampler)
    return Rejection(
        max_wrong_accepted,
        right=share(right, everything),
        accepted=share(accepted, everything),
        wrong_among_accepted=share(~right, accepted),
        right_accepted=share(accepted, right),
        wrong_rejected=share(~accepted, ~right),
        quality=quality,
    )
