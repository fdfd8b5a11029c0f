"""Training the confidence model on features that were computed out of fold."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from misheard.models.comparison import Comparison
from misheard.models.confidence.evidence import Evidence, keep_only
from misheard.models.confidence.features import Knowledge, evidence_of, extract, stack
from misheard.models.confidence.model import ConfidenceModel
from misheard.models.confidence.tokens import Tokens
from misheard.models.record import Record
from misheard.offline.evaluation.measures import measure
from misheard.offline.progress import progress
from misheard.offline.training.combiner import FITS, fit_acceptance, fit_combiner
from misheard.offline.training.examples import Examples, join_examples, label_rows
from misheard.offline.training.folds import Corpus, Tables

_LEAST_SHARE = 0.1  # evidence that fewer of the utterances have is not learnt
_PARTIAL_WORDS = 100_000  # a small corpus is stripped several times over, to about this size
_MOST_COPIES = 6
_WORKERS = min(os.cpu_count() or 1, FITS)


class Trained(NamedTuple):
    model: ConfidenceModel
    nce: float
    """On the matched speech, cross-validated."""


def train_confidence(corpus: Corpus, tables: Tables, knowledge: Knowledge) -> Trained:
    """`knowledge` is `tables` with nothing left out."""
    tokens = Tokens(corpus.records, knowledge.language.vocabulary)
    usable = _usable_evidence(tokens, knowledge)
    names = list(
        extract(knowledge, Tokens(_samples(corpus.records, usable), knowledge.language.vocabulary))
    )
    copies = int(np.clip(round(_PARTIAL_WORDS / len(tokens)), 1, _MOST_COPIES)) if usable else 0
    folds = np.unique(corpus.fold).tolist()
    with threadpool_limits(1), ThreadPoolExecutor(_WORKERS) as workers:
        with progress("Features, out of fold", len(corpus.records)) as advance:

            def examples_of(fold: int) -> list[Examples]:
                views = _fold_examples(corpus, fold, tables.knowledge(fold), names, usable, copies)
                advance(len(views[0].lengths))
                return views

            by_fold = list(workers.map(examples_of, folds))
        whole = join_examples([views.pop(0) for views in by_fold])
        with progress("Combiner", FITS * (2 if usable else 1)) as advance:
            complete, predictions = fit_combiner(whole, workers, advance)
            partial = None
            if usable:
                stripped = join_examples([view for views in by_fold for view in views])
                by_fold.clear()
                partial = fit_combiner(stripped, workers, advance)[0]

    spoke = whole.lengths > 1
    acceptance = fit_acceptance(predictions.flawless[spoke], whole.flawless[spoke])
    is_matched = np.argsort(corpus.fold, kind="stable") < corpus.matched
    rows = is_matched.repeat(whole.lengths) & whole.labels.is_token
    nce = measure(1 - predictions.wrong[rows], ~whole.labels.wrong[rows]).nce
    model = ConfidenceModel(knowledge.history, names, usable.value, complete, partial, acceptance)
    return Trained(model, nce)


def _usable_evidence(tokens: Tokens, knowledge: Knowledge) -> Evidence:
    present = evidence_of(tokens)[tokens.lengths > 1]
    usable = Evidence(sum(k for k in Evidence if np.mean(present & k.value > 0) >= _LEAST_SHARE))
    return usable if knowledge.meta_models else usable & ~Evidence.PHONES


def _samples(records: Sequence[Record], usable: Evidence) -> list[Record]:
    """A few records that between them yield every feature."""
    with_nbest = [record for record in records if record.nbest][:1]
    with_phones = [record for record in records if record.phones][:1]
    return [keep_only(record, usable) for record in [records[0], *with_nbest, *with_phones]]


def _fold_examples(
    corpus: Corpus, fold: int, knowledge: Knowledge, names: list[str], usable: Evidence, copies: int
) -> list[Examples]:
    """The fold's examples with all their evidence, and then copies with some of it left out."""
    members = np.flatnonzero(corpus.fold == fold)
    comparisons = [corpus.comparisons[index] for index in members]
    random = np.random.default_rng(fold)
    views = [[usable] * len(members)]
    views += [_draw_subsets(usable, len(members), random) for _ in range(copies)]
    return [
        _examples(
            [keep_only(corpus.records[i], kept) for i, kept in zip(members, view, strict=True)],
            comparisons, knowledge, names, fold,
        )
        for view in views
    ]  # fmt: skip


def _draw_subsets(usable: Evidence, count: int, random: np.random.Generator) -> list[Evidence]:
    """Proper subsets. Words alone, bare text, and one part missing are the usual ones."""
    subsets = [Evidence(value) for value in range(usable) if value & usable == value]
    words = Evidence.CONFIDENCE | Evidence.TIMES
    weights = np.array([4.0 if s & words == words or not s else 1.0 for s in subsets])
    return [subsets[i] for i in random.choice(len(subsets), count, p=weights / weights.sum())]


def _examples(
    records: list[Record],
    comparisons: list[Comparison],
    knowledge: Knowledge,
    names: list[str],
    fold: int,
) -> Examples:
    tokens = Tokens(records, knowledge.language.vocabulary)
    features = stack(extract(knowledge, tokens), names, len(tokens))
    return Examples(features, label_rows(comparisons), tokens.lengths, np.full(len(records), fold))
