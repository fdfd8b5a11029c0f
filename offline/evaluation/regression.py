"""The Kaldi-style baseline: the kinds of feature in Kaldi's `steps/conf`, less lattice depth."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from misheard.models.arrays import Doubles
from misheard.models.baselines import Regression
from misheard.models.record import Word
from misheard.models.text.normalise import word_tokens
from misheard.offline.evaluation.labelled import Labelled

IDENTITY_COUNT = 20  # a word that is hypothesised this often gets a weight of its own
_CONFIDENCE_FLOOR = 1e-4
_SHORTEST_SECONDS = 0.01


def fit_regression(labelled: Labelled) -> Regression | None:
    """None unless some right words and some wrong ones have times and a confidence."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    names, features = _describe(labelled.words)
    usable = ~np.isnan(features).any(axis=1)
    if len(np.unique(labelled.correct[usable])) < 2:
        return None
    # Counts are of hypothesis words: those of the references would give the labels away.
    heard = Counter(names)
    index = {word: word_id for word_id, word in enumerate(heard)}
    ids, counts = np.array([index[name] for name in names]), np.array(list(heard.values()))
    identities = sparse.eye_array(len(index), format="csr")[:, counts >= IDENTITY_COUNT]
    by_word = sparse.hstack([np.log1p(counts)[:, None], identities], format="csr")
    design = sparse.hstack([features, by_word[ids]], format="csr")
    model = LogisticRegression(max_iter=1000).fit(design[usable], labelled.correct[usable])
    weights, word_weights = np.split(model.coef_[0], [features.shape[1]])
    return Regression(float(model.intercept_[0]), weights, list(index), by_word @ word_weights)


def regress(regression: Regression, words: Sequence[Word]) -> Doubles:
    """Each word's probability of being correct; NaN if it lacks times or a confidence."""
    names, features = _describe(words)
    word_logits = dict(zip(regression.words, regression.word_logits.tolist(), strict=True))
    by_word = np.array([word_logits.get(name, 0.0) for name in names])
    return np.asarray(expit(regression.intercept + features @ regression.weights + by_word))


def _describe(words: Sequence[Word]) -> tuple[list[str], Doubles]:
    """Normalised spellings; and logit confidence, log letters and log seconds per letter."""
    names = [" ".join(word_tokens(word.word)) for word in words]
    given = np.array([(word.confidence, word.start, word.end) for word in words], np.float64)
    confidence, start, end = given.reshape(-1, 3).T
    letters = np.array([len(name) for name in names], np.float64)
    return names, np.column_stack(
        [
            logit(confidence.clip(_CONFIDENCE_FLOOR, 1 - _CONFIDENCE_FLOOR)),
            np.log(letters),
            np.log(np.maximum(end - start, _SHORTEST_SECONDS) / letters),
        ]
    )
