import numpy as np
import pytest

from misheard.models.comparison import compare
from misheard.models.record import Record, Word
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.baselines import Judgement, Method, fit_baselines, run_baselines
from misheard.offline.evaluation.labelled import label
from misheard.offline.evaluation.measures import measure
from misheard.offline.evaluation.tag_pairs import cross_tags
from misheard.offline.evaluation.votes import Votes, votes_for


def fitted(records):
    labelled = label(records)
    return fit_baselines(labelled.records, labelled.comparisons)


def test_an4_gives_the_figures_that_come_with_the_corpus(shared):
    train, test = (read_corpus([shared / f"corpora/an4/{n}.jsonl.gz"]) for n in ("train", "test"))
    labelled = label(test)
    judgements = run_baselines(fitted(train), labelled, None, threshold=0.5)
    published = {
        Method.RECOGNISER_RAW: (0.218, 0.856),
        Method.RECOGNISER_CALIBRATED: (0.284, 0.853),
        Method.NBEST_COUNT: (0.194, 0.795),
        Method.KALDI_STYLE: (0.524, 0.941),
    }
    for method, figures in published.items():
        found = measure(judgements[method].confidence, labelled.correct)
        assert (found.nce, found.roc_auc) == pytest.approx(figures, abs=0.015), method


def test_bare_text_leaves_only_guessing():
    records = [Record("a", text="one two", reference="one too")]
    assert list(run_baselines(fitted(records), label(records), None, 0.5)) == [Method.GUESSING]


def test_a_word_with_no_confidence_gets_none_from_the_recogniser_baselines():
    sure = Record("a", words=(Word("one", 0, 1, 0.9),), reference="one")
    labelled = label([sure, Record("b", text="two", reference="two")])
    judgements = run_baselines(fitted([sure]), labelled, None, 0.5)
    assert np.isnan(judgements[Method.RECOGNISER_CALIBRATED].confidence).tolist() == [False, True]
    assert Method.KALDI_STYLE not in judgements  # there was no wrong word to learn from


def test_votes_count_with_and_without_place():
    comparison = compare([Word("red"), Word("fox-hole"), Word("now")], "")
    decodings = ["red fox hole now", "now red fox hole", "red red fox pole then"]
    votes = votes_for(comparison, [decoding.split() for decoding in decodings])
    assert votes.anywhere.tolist() == [3, 2, 2]
    assert votes.in_place.tolist() == [3, 2, 1]
    assert votes_for(comparison, []).in_place.tolist() == [0, 0, 0]


def test_the_papers_rule_needs_more_than_one_vote():
    records = [Record("a", text="one two six", reference="one two ten")]
    baselines = fitted([Record("a", words=(Word("one", confidence=1),), reference="one")])
    curve = baselines.recogniser
    baselines = baselines._replace(votes_anywhere=curve, votes_in_place=curve)
    votes = Votes(np.array([2.0, 1, 0]), np.array([1.0, 1, 0]))
    judgements = run_baselines(baselines, label(records), votes, 0.5)
    assert judgements[Method.META_ANYWHERE].accepted.tolist() == [True, False, False]
    assert not judgements[Method.META_IN_PLACE].accepted.any()


def test_the_second_papers_tables():
    def tags(text):
        score = np.array([{"C": 1, "I": 0, "-": np.nan}[tag] for tag in text])
        return Judgement(score, score == 1, score)

    judgements = {
        Method.MISHEARD: tags("CCCIIII"),
        Method.GUESSING: tags("CCCCCCC"),
        Method.NBEST_COUNT: tags("CCCCIIC"),
        Method.META_IN_PLACE: tags("CIICIC-"),
    }
    (found,) = cross_tags(judgements, tags("CCCIIIC").accepted).values()
    assert (found.both_right, found.only_nbest_right) == (2, 3)
    assert (found.only_meta_right, found.both_wrong) == (0, 1)
    assert [(pair.words, pair.correct) for pair in found.pairs] == [
        (2, 0.5),
        (2, 1),
        (1, 0),
        (1, 0),
    ]
    assert found.tagging_error[Method.GUESSING] == 0.5
