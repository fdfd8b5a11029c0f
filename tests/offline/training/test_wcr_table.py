import random

import numpy as np
import pytest

from misheard.models.comparison import compare
from misheard.models.confusability.wcr_table import measure_sentences, predict_tokens
from misheard.models.errors import MisheardError
from misheard.models.record import Word
from misheard.offline.training.confusability import build_confusability, load_states
from misheard.offline.training.language import spelled_language
from misheard.offline.training.wcr_table import fit_grid, fit_wcr_table

WORDS = ["ban", "pan", "man", "tan", "station", "platform", "ticket", "return"]


@pytest.fixture(scope="module")
def tables():
    language = spelled_language([WORDS])
    return language, build_confusability(language, load_states(None, language))


def heard(words, right):
    hypothesis = [Word(word if ok else "wrong") for word, ok in zip(words, right, strict=True)]
    return compare(hypothesis, " ".join(words))


def test_cells_are_sextiles_with_their_counts():
    ac, lc = np.divmod(np.arange(3600, dtype=np.float32), 60)
    grid = fit_grid(ac, lc, (ac < 30) | (lc % 2 == 0))
    assert (grid.tokens == 100).all()
    assert grid.correct[:, 0].tolist() == [100, 100, 100, 50, 50, 50]
    assert grid.predicted == pytest.approx(grid.correct / 100, abs=0.01)


def test_an_empty_cell_follows_its_row_and_column():
    values = np.arange(600, dtype=np.float32)
    grid = fit_grid(values, values, np.arange(600) % 10 <= values // 100 + 3)
    assert (grid.tokens == 100 * np.eye(6)).all()
    assert (np.diff(grid.predicted[0, 1:]) > 0).all()
    assert grid.predicted[0, 0] < grid.predicted[0, 5] < grid.predicted[5, 5] < 1


def test_a_constant_measure_fills_one_band():
    grid = fit_grid(np.zeros(50, np.float32), np.zeros(50, np.float32), np.arange(50) < 40)
    assert grid.tokens[5, 5] == 50
    assert grid.predicted == pytest.approx(0.8, abs=0.01)


def test_confusable_words_are_predicted_to_fail(tables):
    rng = random.Random(0)
    sentences = [rng.choices(WORDS, k=6) for _ in range(300)]
    right = [[rng.random() < (0.5 if len(word) == 3 else 0.95) for word in s] for s in sentences]
    table = fit_wcr_table(*tables, list(map(heard, sentences, right)))
    assert table.transcription.tokens.sum() == table.lm.tokens.sum() == 1800
    assert table.transcription.correct.sum() == table.lm.correct.sum() == np.sum(right)
    predicted = predict_tokens(table, *tables, ["pan", "platform", "unheard"])
    assert predicted == pytest.approx([0.5, 0.95, 0], abs=0.1)
    assert len(predict_tokens(table, *tables, [])) == 0
    together = table.predict(measure_sentences(*tables, sentences[:5]))
    assert together.tolist() == [
        p for s in sentences[:5] for p in predict_tokens(table, *tables, s)
    ]


def test_unknown_words_score_as_they_did_and_hurt_their_neighbours(tables):
    sentences = [["ticket", "ticket", "ticket"], ["ticket", "ticket", "zork"]] * 100
    right = [[True] * 3, [True, False, False], [True] * 3, [True, False, True]] * 50
    table = fit_wcr_table(*tables, list(map(heard, sentences, right)))
    assert (table.unknown_tokens, table.unknown_correct) == (100, 50)
    calm, beside = (predict_tokens(table, *tables, sentence)[1] for sentence in sentences[:2])
    assert beside < calm - 0.2


def test_a_model_of_the_references_is_not_judged_on_its_own_text():
    sentences = [["ban", "pan", a + b] for a in "cdfg" for b in "aeiou"]
    language = spelled_language(sentences)
    tables = language, build_confusability(language, load_states(None, language))
    comparisons = [heard(sentence, [True, True, False]) for sentence in sentences]
    assert fit_wcr_table(*tables, comparisons).unknown_tokens == 0
    table = fit_wcr_table(*tables, comparisons, ngrams_from_references=True)
    assert (table.unknown_tokens, table.unknown_correct) == (20, 0)


def test_the_interval_covers_new_speakers(tables):
    rng = np.random.default_rng(0)

    def speak(speakers):
        return rng.random((speakers, 10, 8)) < rng.normal(0.7, 0.08, (speakers, 1, 1))

    covered = {1: [], 10: []}
    for _ in range(20):
        comparisons = [heard(WORDS, right) for right in speak(30).reshape(-1, 8)]
        table = fit_wcr_table(*tables, comparisons, [str(i // 10) for i in range(300)])
        for speakers, outcomes in covered.items():
            predicted = np.tile(predict_tokens(table, *tables, WORDS), 10 * speakers)
            low, high = table.interval(predicted, speakers)
            outcomes += [low < speak(speakers).mean() < high for _ in range(50)]
    assert [np.mean(outcomes) for outcomes in covered.values()] == pytest.approx(
        [0.95] * 2, abs=0.03
    )


def test_tiny_corpora(tables):
    for words in ["ban"], ["zork"]:
        table = fit_wcr_table(*tables, [heard(words, [True]), heard([], [])])
        low, high = table.interval(predict_tokens(table, *tables, WORDS), 1)
        assert 0 <= low < high <= 1
    with pytest.raises(MisheardError, match="no reference words"):
        fit_wcr_table(*tables, [heard([], [])])
