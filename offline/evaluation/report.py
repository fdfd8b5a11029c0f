"""Everything that `misheard evaluate` finds. The JSON output is this `Report` as it stands."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from misheard.models.bundle import Bundle
from misheard.models.meta.decoder import MetaDecoder
from misheard.models.policy import Policy
from misheard.models.record import Record
from misheard.models.scorer import STARTER_ID, Scorer
from misheard.offline.evaluation.accuracy import Accuracy, assess_accuracy
from misheard.offline.evaluation.answers import score_all
from misheard.offline.evaluation.baselines import Method, run_baselines
from misheard.offline.evaluation.evidence import Ablation, Evidence, ablate
from misheard.offline.evaluation.labelled import Labelled, label
from misheard.offline.evaluation.methods import (
    Quality,
    Threshold,
    compare_methods,
    judge,
    tabulate_thresholds,
    token_nce,
)
from misheard.offline.evaluation.mistakes import (
    MissedWord,
    Mistake,
    confident_mistakes,
    missed_words,
)
from misheard.offline.evaluation.prediction import Prediction, assess_prediction
from misheard.offline.evaluation.rejection import Rejection, assess_rejection
from misheard.offline.evaluation.resampling import FEWEST_SPEAKERS, Figure, resample_speakers
from misheard.offline.evaluation.tag_pairs import TagPairs, cross_tags
from misheard.offline.evaluation.votes import Votes, count_votes
from misheard.offline.progress import progress

MAX_VOTE_WORDS = 10_000  # decoding is most of the wait, and the second paper's test set had 7,221
ENOUGH_WORDS = 100  # of each kind, right and wrong
ENOUGH_SPEAKERS = 10


class Report(Struct, frozen=True):
    """`words` counts the hypothesis words that were judged.

    `nce_lead` is Misheard's NCE less each baseline's, on the words that the baseline covers.
    `token_nce` is Misheard's NCE as sclite gives it: each token takes its word's confidence.
    """

    bundle: str
    warnings: list[str]
    too_small: bool
    utterances: int
    speakers: int
    words: int
    threshold: float
    accuracy: Accuracy
    methods: dict[Method, Quality]
    nce_lead: dict[Method, Figure]
    token_nce: float
    evidence: dict[Evidence, Ablation]
    thresholds: list[Threshold]
    rejection: Rejection
    prediction: Prediction | None
    tag_pairs: dict[Method, TagPairs]
    confident_mistakes: list[Mistake]
    missed_words: list[MissedWord]
    usually_missed_words: list[MissedWord]


def evaluate(bundle: Bundle | None, records: Sequence[Record], policy: Policy) -> Report:
    """Score the records that have a reference. None stands for the starter model."""
    labelled = label(records)
    scorer = Scorer(bundle, policy)
    with progress("Scoring", len(labelled.records)) as advance:
        answers = score_all(scorer, labelled.records, advance)
    confidence, correct = answers.confidence[labelled.counted], labelled.correct
    speakers = [record.group for record in labelled.records]
    resampler = resample_speakers(speakers)
    baselines, development = (bundle.baselines, bundle.development) if bundle else (None, None)
    judgements = {
        Method.MISHEARD: judge(confidence, policy.threshold),
        **run_baselines(baselines, labelled, _votes(bundle, labelled), policy.threshold),
    }
    qualities, leads = compare_methods(judgements, labelled, resampler)
    missed = missed_words(labelled)
    return Report(
        bundle=bundle.id if bundle else STARTER_ID,
        warnings=list(_warnings(bundle, labelled, len(records))),
        too_small=_too_small(labelled),
        utterances=len(labelled.records),
        speakers=len(set(speakers)),
        words=len(correct),
        threshold=policy.threshold,
        accuracy=assess_accuracy(
            labelled, answers.estimated, development.wcr if development else np.nan, resampler
        ),
        methods=qualities,
        nce_lead=leads,
        token_nce=token_nce(labelled, answers.confidence),
        evidence=ablate(scorer, labelled, confidence, resampler, policy.threshold),
        thresholds=tabulate_thresholds(confidence, labelled, resampler, policy.threshold),
        rejection=assess_rejection(labelled, answers, policy.max_wrong_accepted, resampler),
        prediction=assess_prediction(bundle, labelled, resampler) if bundle else None,
        tag_pairs=cross_tags(judgements, correct),
        confident_mistakes=confident_mistakes(labelled, confidence, policy.threshold),
        missed_words=missed.most_often,
        usually_missed_words=missed.usually,
    )


def _votes(bundle: Bundle | None, labelled: Labelled) -> Votes | None:
    if bundle is None or bundle.meta_models is None:
        return None
    with progress("Decoding with the meta-models"):
        decoder = MetaDecoder(bundle.language, bundle.meta_models)
        return count_votes(labelled, decoder, MAX_VOTE_WORDS)


def _too_small(labelled: Labelled) -> bool:
    return int(min(labelled.correct.sum(), (~labelled.correct).sum())) < ENOUGH_WORDS


def _warnings(bundle: Bundle | None, labelled: Labelled, given: int) -> Iterator[str]:
    trained_on = bundle.development.speakers if bundle and bundle.development else []
    speakers = {record.group for record in labelled.records}
    if seen := sorted(speakers.intersection(trained_on)):
        yield (
            f"Test speakers were also in training: {len(seen)} of {len(speakers)}, such as "
            f"“{seen[0]}”. These figures are better than new speakers will get."
        )
    if _too_small(labelled):
        right, wrong = labelled.correct.sum(), (~labelled.correct).sum()
        yield (
            f"The set is too small to tell how good the confidences are. Right words: {right:,}; "
            f"wrong words: {wrong:,}. It takes at least {ENOUGH_WORDS} of each."
        )
    if len(speakers) < ENOUGH_SPEAKERS:
        effect = "there are none" if len(speakers) < FEWEST_SPEAKERS else "they may be too narrow"
        yield (
            f"Too few speakers for sound intervals, so {effect}. "
            f"Speakers: {len(speakers)}; it takes about {ENOUGH_SPEAKERS}."
        )
    if skipped := given - len(labelled.records):
        yield f"Utterances left out for want of a reference: {skipped:,} of {given:,}."
    if bundle is None:
        yield (
            "These confidences were not calibrated on your recogniser. "
            "Train a bundle for it with `misheard build --corpus`."
        )
