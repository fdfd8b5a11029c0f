import numpy as np
import pytest

from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.methods import token_nce
from tests.sclite import sclite_edits, sclite_nce


@pytest.mark.parametrize("corpus", ["librispeech", "an4", "earnings21"])
def test_counts_labels_and_nce_equal_sclites(shared, tmp_path, corpus):
    labelled = label(read_corpus([shared / "corpora" / corpus / "test.jsonl.gz"]))
    pairs = labelled.comparisons
    sides = [pair.reference_tokens for pair in pairs], [pair.hypothesis_tokens for pair in pairs]
    for pair, edits in zip(pairs, sclite_edits(tmp_path, *sides), strict=True):
        counts = pair.correct, pair.substituted, pair.inserted, pair.deleted
        assert counts == tuple(map(edits.count, "CSID"))
        assert "".join("CSI"[outcome] for outcome in pair.token_outcome) == edits.replace("D", "")

    by_token = [
        [record.words[word].confidence for word in pair.token_word]
        for record, pair in zip(labelled.records, pairs, strict=True)
    ]
    expected = sclite_nce(tmp_path, *sides, by_token)
    by_word = np.array([word.confidence for record in labelled.records for word in record.words])
    assert token_nce(labelled, by_word) == pytest.approx(expected, abs=0.002)
