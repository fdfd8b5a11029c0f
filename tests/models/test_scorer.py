import math
import random

import numpy as np
import pytest
from msgspec.structs import astuple, replace

from misheard.models.bundle import load_bundle
from misheard.models.comparison import compare_many
from misheard.models.confidence.evidence import Evidence, keep_only
from misheard.models.errors import RecordError
from misheard.models.policy import Policy
from misheard.models.record import Alternative, Part, Phone, Record, Word
from misheard.models.result import Tag
from misheard.models.scorer import Scorer
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.evaluation.measures import measure


@pytest.fixture(scope="module")
def trained(small_bundle):
    return Scorer(load_bundle(small_bundle))


@pytest.fixture(params=["trained", "starter"])
def scorer(request, trained):
    return trained if request.param == "trained" else Scorer()


@pytest.fixture(scope="module")
def records(small_corpus):
    return read_corpus([small_corpus])


def quality(scorer, records):
    confidences = [
        word.confidence for result in scorer.score_many(records) for word in result.words
    ]
    comparisons = compare_many((record.words, record.reference) for record in records)
    return measure(confidences, np.concatenate([c.word_correct for c in comparisons]))


def test_a_result_does_not_depend_on_its_batch(scorer, records):
    mixed = [keep_only(record, Evidence(i % 16)) for i, record in enumerate(records[:80])]
    mixed[3:3] = [Record(words=()), Record(words=(), nbest=(), phones=()), Record(text="... !")]
    assert scorer.score_many(mixed) == [scorer.score(record) for record in mixed]


def test_a_result_does_not_depend_on_the_reference(scorer, records):
    bare = [replace(record, reference=None) for record in records]
    assert scorer.score_many(bare) == scorer.score_many(records)


@pytest.mark.parametrize("evidence", [Evidence(value) for value in range(16)], ids=str)
def test_any_evidence_gives_calibrated_confidences(trained, records, evidence):
    measures = quality(trained, [keep_only(record, evidence) for record in records])
    assert measures.nce > 0.2
    assert measures.calibration_error < 0.05


def test_phones_and_nbest_lists_add_to_the_words(trained, records):
    words = [keep_only(record, Evidence.CONFIDENCE | Evidence.TIMES) for record in records]
    assert quality(trained, records).nce > quality(trained, words).nce


def test_words_come_back_as_they_were_spelled(scorer):
    words = Word("Twenty-one,", 0.1, 0.6, 0.9), Word("–"), Word("Zürich!", 0.7, 1.2, 0.4)
    result = scorer.score(Record(id="a", stream="call", audio="a.wav", words=words), "ivr")
    assert [astuple(word)[:3] for word in result.words] == [astuple(word)[:3] for word in words]
    assert (result.id, result.stream, result.source, result.audio) == ("a", "call", "ivr", "a.wav")
    assert result.evidence == (Part.WORDS,)
    assert result.calibrated == (scorer.bundle is not None)
    assert sum(astuple(result.estimated)[:3]) == pytest.approx(3, abs=1e-3)


def test_the_threshold_divides_the_tags(trained, records):
    results = Scorer(trained.bundle, Policy(threshold=0.9)).score_many(records)
    seen = {(word.confidence >= 0.9, word.tag) for result in results for word in result.words}
    assert seen == {(True, Tag.CORRECT), (False, Tag.INCORRECT)}


@pytest.mark.parametrize("text", ["", "<sil>", "[unk]", "to <UNK> please"])
def test_nothing_and_unknown_words_are_never_accepted(scorer, text):
    lenient = Scorer(scorer.bundle, Policy(max_wrong_accepted=1))
    assert lenient.score(Record(text="to london please")).accept
    assert not lenient.score(Record(text=text)).accept


def test_a_stricter_share_accepts_fewer_and_keeps_its_promise(trained, records):
    flawless = np.array(
        [not c.errors for c in compare_many((r.words, r.reference) for r in records)]
    )
    loose, strict = (
        np.array([r.accept for r in Scorer(trained.bundle, policy).score_many(records)])
        for policy in (Policy(max_wrong_accepted=0.2), Policy(max_wrong_accepted=0.02))
    )
    assert 0 < strict.sum() < loose.sum()
    assert 1 - flawless[loose].mean() <= 0.2


def test_a_recogniser_stuck_in_a_loop_is_not_believed(scorer):
    words = tuple(Word(word, confidence=0.99) for word in ["i", *["want", "a", "ticket"] * 30])
    result = scorer.score(Record(words=words))
    assert max(word.confidence for word in result.words[4:]) <= 0.05
    assert result.estimated.inserted > 80
    assert not result.accept


def test_a_record_without_words_is_refused(scorer):
    with pytest.raises(RecordError, match="neither `words` nor `text`"):
        scorer.score(Record(phones=()))


def odd_record(draw):
    """Valid, but with times in any order, absurd scores and unheard-of names."""

    def span():
        start = draw.choice([None, 0.0, draw.uniform(0, 3), 1e6])
        return start, draw.choice([None, start, (start or 0) + draw.expovariate(3)])

    def some(make, most):
        return tuple(make() for _ in range(draw.choice([0, 1, draw.randint(2, most)])))

    spellings = ["to", "london", "the", "a", "21st", "zzyzx", "-", "[unk]", "東京", "x" * 90]
    scores = [None, 0.0, 0.5, 1.0, 1.0001, -4.2, 1e30, -1e30]
    return Record(
        words=some(lambda: Word(draw.choice(spellings), *span(), draw.choice(scores)), 12),
        nbest=some(
            lambda: Alternative(" ".join(draw.sample(spellings, 3)), draw.choice(scores)), 5
        ),
        phones=some(lambda: Phone(draw.choice(["T", "UW", "SIL", "+NSN+", "ʃ"]), *span()), 150),
    )


@pytest.mark.filterwarnings("error")
def test_odd_records_get_probabilities(scorer):
    draw = random.Random(0)
    for result in scorer.score_many([odd_record(draw) for _ in range(400)]):
        assert all(result.utterance_confidence <= word.confidence <= 1 for word in result.words)
        assert 0 <= result.utterance_confidence <= 1
        assert all(math.isfinite(count) and count >= 0 for count in astuple(result.estimated))
