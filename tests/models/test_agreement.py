import random

import numpy as np
import pytest

from misheard.models.agreement import AGREEMENT_NAMES, agreement, count_shares
from misheard.models.comparison import compare
from misheard.models.record import Alternative, Record, Word


def table(text, nbest):
    return dict(zip(AGREEMENT_NAMES, agreement(text.split(), nbest)[:, :-1], strict=True))


@pytest.mark.parametrize("seed", range(10))
def test_shares_equal_those_of_aligning_each_entry_alone(seed):
    draw = random.Random(seed)

    def sentence():
        return " ".join(draw.choices(["red", "green", "blue", "pink"], k=draw.randint(1, 30)))

    text = sentence()
    nbest = [Alternative(sentence(), draw.uniform(-9, 0)) for _ in range(draw.randint(2, 12))]
    agrees = np.array([compare(Record(text=text).words, e.text).word_correct for e in nbest])
    costs = max(e.score for e in nbest) - np.array([e.score for e in nbest])
    found = table(text, nbest)
    np.testing.assert_allclose(found["nbest_count_share"], agrees.mean(axis=0), atol=1e-6)
    weighted = np.average(agrees, axis=0, weights=np.exp(-3 * costs / costs.mean()))
    np.testing.assert_allclose(found["nbest_score_share"], weighted, atol=1e-5)


def test_score_shares_do_not_depend_on_the_scale_of_the_scores():
    entries = [("to paris", 0), ("two paris", -1), ("to ferries", -3)]
    small, large = (
        table("to paris", [Alternative(text, 7 + scale * score) for text, score in entries])
        for scale in (1e-3, 1e4)
    )
    np.testing.assert_allclose(small["nbest_score_share"], large["nbest_score_share"], atol=1e-4)


def test_without_scores_an_earlier_entry_weighs_more():
    found = table("to paris", [Alternative(t) for t in ("to paris", "two paris", "to ferries")])
    assert found["nbest_count_share"] == pytest.approx([2 / 3, 2 / 3])
    assert found["nbest_score_share"][0] < found["nbest_score_share"][1]


def test_a_word_of_several_tokens_has_the_share_of_its_weakest():
    nbest = (Alternative("twenty one"), Alternative("twenty won"))
    record = Record(words=(Word("Twenty-one"), Word(".")), nbest=nbest)
    assert count_shares(record).tolist() == [0.5, 1.0]
