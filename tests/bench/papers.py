"""The figures in docs/papers.md, and the comparison with sclite in docs/evaluate.md.

python -m tests.bench.papers [splits] [reports] [rule] [sclite]
"""

import functools
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from misheard.models.alignment import align
from misheard.models.bundle import load_bundle
from misheard.models.confusability.wcr_table import BANDS, measure_sentences
from misheard.models.meta.decoder import MetaDecoder
from misheard.models.policy import Policy
from misheard.models.scorer import Scorer
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.answers import score_all
from misheard.offline.evaluation.cells import SIGNIFICANT_Z
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.measures import log_loss, measure, ratio, tally
from misheard.offline.evaluation.methods import token_nce
from misheard.offline.evaluation.prediction import map_cells
from misheard.offline.evaluation.presentation.terminal import print_report
from misheard.offline.evaluation.report import evaluate
from misheard.offline.evaluation.votes import VOTES_TO_ACCEPT, count_votes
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
    groups = [record.group for record in labelled.records]
    speaker = np.unique(groups, return_inverse=True)[1][utterance]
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
                found[table].append(try_table(*scores, correct, utterance, speaker, fitted))
        print_splits(f"{SPLITS} random splits by {name}, of {len(ac):,} words", found)


def shuffle_words(rng, ac, word):
    """Give each word another word's AC. Unlike a token's, this still tells common words apart."""
    _, first, index = np.unique(word, return_index=True, return_inverse=True)
    return rng.permutation(ac[first])[index]


def try_table(ac, lc, correct, utterance, speaker, fitted):
    """Log loss; the paper's agreement on the held-out half and at 20k, 10k and 5k words; ours."""
    grid, held = fit_grid(ac[fitted], lc[fitted], correct[fitted]), ~fitted
    loss = log_loss(tally(grid.predicted[grid.cells(ac[held], lc[held])], correct[held]))
    maps = map_cells(grid, ac[held], lc[held], correct[held], utterance[held])
    cell = np.ravel_multi_index(grid.cells(ac, lc), grid.tokens.shape)
    by_speaker = agreement_by_speaker(cell, correct, speaker, fitted)
    return [loss, *(size.mean for size in maps.agreement), by_speaker]


def agreement_by_speaker(cell, correct, speaker, fitted):
    """The same z test, with a variance that takes speakers as independent, and not words."""
    rates, pulls = [], []
    for side in fitted, ~fitted:
        tokens, right = np.zeros((2, speaker.max() + 1, BANDS**2))
        np.add.at(tokens, (speaker[side], cell[side]), 1)
        np.add.at(right, (speaker[side], cell[side]), correct[side])
        rates.append(ratio(right.sum(0), tokens.sum(0)))
        pulls.append(ratio(right - rates[-1] * tokens, tokens.sum(0)))
    z = ratio(rates[1] - rates[0], np.sqrt(((pulls[1] - pulls[0]) ** 2).sum(0)))
    return np.mean(abs(z[~np.isnan(z)]) <= SIGNIFICANT_Z)


def print_splits(title, found):
    print(f"\n{title}\n")
    print("| table | log loss | worse than the first in | half | 20k | 10k | 5k | by speaker |")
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


def rule():
    """Why the second paper's rule does as it does: the decoder's WCR, and utterances' lengths."""
    print("\n| set | words | decoder's WCR | right words with no vote | guessing | the rule |")
    for corpus in "librispeech", "an4":
        bundle = load_bundle(bundle_for(corpus))
        decoder = MetaDecoder(bundle.language, bundle.meta_models)
        for low, high in (1, 10), (11, 25), (26, 100):
            chosen = [r for r in records(corpus, "test") if low <= len(r.words) <= high]
            if len(chosen) < 50:
                continue
            labelled = label(chosen)
            correct = labelled.correct
            votes = count_votes(labelled, decoder, len(correct)).anywhere
            said = [pair.reference_tokens for pair in labelled.comparisons]
            best = [next(iter(decoder.decode(record.phones, n=1)), []) for record in chosen]
            shares = (
                align(said, best).reference_correct,
                votes[correct] == 0,
                ~correct,
                (votes >= VOTES_TO_ACCEPT) != correct,
            )
            cells = " | ".join(f"{flags.mean():.1%}" for flags in shares)
            print(f"| {corpus}, {low} to {high} words | {len(correct):,} | {cells} |")


def sclite():
    """Counts and NCE beside sclite's, which judges tokens: each takes its word's confidence."""
    print("\n| corpus | our C, S, I, D | sclite's | NCE of words | of tokens | sclite's |")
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
        word_nce = measure(scores[labelled.counted], labelled.correct).nce
        nce = f"{word_nce:.4f} | {token_nce(labelled, scores):.4f}"
        theirs = [edits.count(edit) for edit in "CSID"]
        print(f"| {corpus} | {ours.tolist()} | {theirs} | {nce} | {their_nce} |")


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (splits, reports, rule, sclite)}
    for name in sys.argv[1:] or experiments:
        experiments[name]()
