"""The figures in docs/papers.md: `python -m tests.bench.papers [splits] [reports] [sclite]`."""

import functools
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from misheard.models.bundle import load_bundle
from misheard.models.confusability.wcr_table import measure_sentences
from misheard.models.policy import Policy
from misheard.models.scorer import Scorer
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.answers import score_all
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.measures import log_loss, measure, tally
from misheard.offline.evaluation.prediction import map_cells
from misheard.offline.evaluation.presentation.terminal import print_report
from misheard.offline.evaluation.report import evaluate
from misheard.offline.training.wcr_table import fit_grid
from tests.bench.harness import CORPORA, bundle_for
from tests.sclite import sclite_edits, sclite_nce

SPLITS = 20


@functools.cache
def records(corpus, part):
    return read_corpus([CORPORA / corpus / f"{part}.jsonl.gz"])


def splits():
    """Fit the WCR table on a random half of LibriSpeech, and test it on the other."""
    bundle = load_bundle(bundle_for("librispeech"))
    labelled = label(records("librispeech", "train") + records("librispeech", "test"))
    sentences = [comparison.reference_tokens for comparison in labelled.comparisons]
    measures = measure_sentences(bundle.language, bundle.confusability, sentences)
    known = measures.in_vocabulary
    ac, transcription_lc, lm_lc = (values[known] for values in measures[:3])
    correct = np.concatenate([each.reference_correct for each in labelled.comparisons])[known]
    utterance = np.arange(len(sentences)).repeat([len(tokens) for tokens in sentences])[known]
    speaker = np.array([record.group for record in labelled.records])[utterance]
    word = bundle.language.vocabulary.ids(token for tokens in sentences for token in tokens)[known]

    for name, unit in ("speaker", speaker), ("utterance", utterance):
        rng = np.random.default_rng(0)
        found = defaultdict(list)
        for _ in range(SPLITS):
            units = rng.permutation(np.unique(unit))
            fitted = np.isin(unit, units[: len(units) // 2])
            tables = {
                "AC, transcription LC": (ac, transcription_lc),
                "AC, LM LC": (ac, lm_lc),
                "AC shuffled over tokens": (rng.permutation(ac), transcription_lc),
                "AC shuffled over words": (shuffle_words(rng, ac, word), transcription_lc),
                "random scores": rng.random((2, len(ac)), np.float32),
                "constant": np.zeros((2, len(ac)), np.float32),
            }
            for table, scores in tables.items():
                found[table].append(try_table(*scores, correct, utterance, fitted))
        print_splits(f"{SPLITS} random splits by {name}, of {len(ac):,} words", found)


def shuffle_words(rng, ac, word):
    """Give each word another word's AC. Unlike a token's, this still tells common words apart."""
    _, first, index = np.unique(word, return_index=True, return_inverse=True)
    return rng.permutation(ac[first])[index]


def try_table(ac, lc, correct, utterance, fitted):
    """Log loss, then agreement on the whole held-out half and on sets of 20k, 10k and 5k words."""
    grid, held = fit_grid(ac[fitted], lc[fitted], correct[fitted]), ~fitted
    loss = log_loss(tally(grid.predicted[grid.cells(ac[held], lc[held])], correct[held]))
    maps = map_cells(grid, ac[held], lc[held], correct[held], utterance[held])
    return [loss, *(size.mean for size in maps.agreement)]


def print_splits(title, found):
    print(f"\n{title}\n\n| table | log loss | worse than the first in | half | 20k | 10k | 5k |")
    best = np.array(found["AC, transcription LC"])[:, 0]
    for table, rows in found.items():
        losses, *sizes = np.array(rows).T
        cells = " | ".join(f"{s.mean():.1%} ({s.min():.0%} to {s.max():.0%})" for s in sizes)
        print(f"| {table} | {losses.mean():.4f} | {(losses > best).sum()} | {cells} |")


def reports():
    """Both papers' tables, on the corpora that have all three parts."""
    for corpus in "librispeech", "an4":
        print(f"\n== {corpus}/test")
        print_report(evaluate(load_bundle(bundle_for(corpus)), records(corpus, "test"), Policy()))


def sclite():
    """Counts and NCE beside sclite's, which judges tokens: each takes its word's confidence."""
    print("\n| corpus | our C, S, I, D | sclite's | our NCE | sclite's |")
    for corpus in "librispeech", "an4", "earnings21":
        labelled = label(records(corpus, "test"))
        pairs = labelled.comparisons
        scores = score_all(Scorer(load_bundle(bundle_for(corpus))), labelled.records).confidence
        runs = np.split(scores, np.cumsum([len(pair.word_correct) for pair in pairs])[:-1])
        by_token = [run[pair.token_word] for run, pair in zip(runs, pairs, strict=True)]
        sides = [p.reference_tokens for p in pairs], [p.hypothesis_tokens for p in pairs]
        with tempfile.TemporaryDirectory() as folder:
            edits = "".join(sclite_edits(Path(folder), *sides))
            their_nce = sclite_nce(Path(folder), *sides, by_token)
        ours = np.sum([(p.correct, p.substituted, p.inserted, p.deleted) for p in pairs], axis=0)
        nce = measure(scores[labelled.counted], labelled.correct).nce
        theirs = [edits.count(edit) for edit in "CSID"]
        print(f"| {corpus} | {ours.tolist()} | {theirs} | {nce:.4f} | {their_nce} |")


if __name__ == "__main__":
    experiments = {"splits": splits, "reports": reports, "sclite": sclite}
    for name in sys.argv[1:] or experiments:
        experiments[name]()
