"""The tables of docs/confidence.md: `python -m tests.bench.confidence [NOISY_BUNDLE]`."""

import sys

import numpy as np

from misheard.models.bundle import load_bundle
from misheard.models.comparison import compare_many
from misheard.models.confidence.evidence import Evidence, keep_only
from misheard.models.scorer import Scorer
from misheard.models.text.normalise import word_tokens
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.measures import measure
from tests.bench.harness import CORPORA, bundle_for

EVERYTHING = ~Evidence(0)


class Trial:
    def __init__(self, name):
        self.name, self.records = name, read_corpus([CORPORA / f"{name}.jsonl.gz"])
        words = [word for record in self.records for word in record.words]
        comparisons = compare_many((record.words, record.reference) for record in self.records)
        self.counted = np.array([bool(word_tokens(word.word)) for word in words])
        self.correct = np.concatenate([c.word_correct for c in comparisons])[self.counted]
        self.own = np.array([word.confidence for word in words])[self.counted]

    def report(self, method, bundle, evidence=EVERYTHING):
        results = Scorer(bundle).score_many([keep_only(r, evidence) for r in self.records])
        confidences = np.array([word.confidence for result in results for word in result.words])
        self.print_row(method, confidences[self.counted])

    def print_row(self, method, confidences):
        m = measure(confidences, self.correct)
        figures = m.nce, m.roc_auc, m.calibration_error, m.tagging_error
        print(f"| {self.name} | {method} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


def main():
    print("| set | method | NCE | ROC AUC | calibration error | tagging error |")
    for corpus in "librispeech", "an4", "earnings21":
        test, bundle = Trial(f"{corpus}/test"), load_bundle(bundle_for(corpus))
        test.print_row("every word correct", np.ones(len(test.correct)))
        test.print_row("recogniser", test.own)
        test.report("starter", None)
        test.report("bundle", bundle)
        for kind in bundle.confidence.usable:
            test.report(f"without {kind.name.lower()}", bundle, ~kind)
        test.report("words alone", bundle, Evidence.CONFIDENCE | Evidence.TIMES)
        test.report("bare text", bundle, Evidence(0))
    for path in bundle_for("librispeech"), *sys.argv[1:]:
        for name in "librispeech/test", "librispeech/noisy":
            Trial(name).report(f"bundle at {path}", load_bundle(path))


if __name__ == "__main__":
    main()
