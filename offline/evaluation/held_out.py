"""One figure for a bundle, to choose between bundles on speech that neither was trained on."""

from collections.abc import Sequence

from misheard.models.bundle import Bundle
from misheard.models.record import Record
from misheard.models.scorer import Scorer
from misheard.offline.evaluation.answers import score_all
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.measures import measure


def held_out_nce(bundles: Sequence[Bundle | None], records: Sequence[Record]) -> list[float]:
    """Each bundle's NCE on the records with a reference; NaN if all words are right, or none.

    None stands for the starter model.
    """
    labelled = label(records)
    answers = (score_all(Scorer(bundle), labelled.records) for bundle in bundles)
    return [measure(each.confidence[labelled.counted], labelled.correct).nce for each in answers]
