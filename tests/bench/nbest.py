"""Confidences from N-best lists beside hystoc, with the same weight on each entry."""

import numpy as np
from hystoc.cn_utils import cn_from_segment, filter_nones
from hystoc.confusion_networks import best_cn_path

from misheard.models.agreement import AGREEMENT_NAMES, agreement
from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA, Row, speedups

_SCORE_SHARE = AGREEMENT_NAMES.index("nbest_score_share")


def rows():
    for corpus, step in ("librispeech", 20), ("an4", 2):
        records = read_corpus([CORPORA / corpus / "test.jsonl.gz"])[::step]
        yield race(corpus, [record.nbest for record in records if len(record.nbest) > 1])


def race(corpus, lists):
    def peer():
        return [with_hystoc(nbest) for nbest in lists]

    paths = peer()
    hypotheses = [[word for word, _ in path] for path in paths]

    def ours():
        return [agreement(*pair)[_SCORE_SHARE, :-1] for pair in zip(hypotheses, lists, strict=True)]

    # A confusion network and pairwise alignments place a few words differently.
    gap = np.abs(np.concatenate(ours()) - [share for path in paths for _, share in path])
    assert np.median(gap) < 1e-3 and gap.mean() < 0.03
    note = f"confidences differ by {gap.mean():.3f} on average"
    return Row(
        f"N-best confidences, {corpus}", "hystoc", speedups(ours, peer, 3), "×", 50, note=note
    )


def with_hystoc(nbest):
    scores = np.array([entry.score for entry in nbest])
    temperature = (np.mean(scores.max() - scores) + 1e-9) / 3
    network = cn_from_segment([(entry.text, entry.score) for entry in nbest], temperature)
    return filter_nones(best_cn_path(network))
