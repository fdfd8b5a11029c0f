import numpy as np
import pytest

from misheard.models.comparison import compare_many
from misheard.models.confidence.starter import load_starter
from misheard.models.record import Record, Word
from misheard.models.result import Tag
from misheard.models.scorer import Scorer
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.measures import measure
from tests.synthetic.starter import fit_starter


def test_the_shipped_weights_are_those_that_the_demos_data_gives():
    assert load_starter() == fit_starter()


def test_a_word_that_the_recogniser_doubts_is_tagged():
    words = Word("one", confidence=0.95), Word("two", confidence=0.3), Word("three", confidence=1)
    tags = [word.tag for word in Scorer().score(Record(words=words)).words]
    assert tags == [Tag.CORRECT, Tag.INCORRECT, Tag.CORRECT]


@pytest.mark.parametrize("corpus", ["librispeech", "an4", "earnings21"])
def test_it_ranks_words_at_least_as_well_as_the_recogniser(shared, corpus):
    records = read_corpus([shared / "corpora" / corpus / "test.jsonl.gz"])
    comparisons = compare_many((record.words, record.reference) for record in records)
    correct = np.concatenate([comparison.word_correct for comparison in comparisons])
    ours, own = (
        measure([word.confidence for each in scored for word in each.words], correct).roc_auc
        for scored in (Scorer().score_many(records), records)
    )
    assert ours >= own
