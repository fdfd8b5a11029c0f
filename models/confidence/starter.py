"""The starter model, which needs no bundle and is not calibrated.

It cannot know what this recogniser's confidences mean, so it keeps their scale, and moves each by
what the neighbours and the N-best list add.
"""

from dataclasses import dataclass
from importlib import resources

import msgspec
import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.confidence.features import nbest_columns
from misheard.models.confidence.predictions import Predictions, sigmoid
from misheard.models.confidence.tokens import Tokens
from misheard.models.confidence.word_features import logit

WEIGHTS = resources.files("misheard.models") / "data" / "starter.json"
_USUAL_CONFIDENCE = 0.9  # for a word that comes with none


@dataclass(frozen=True)
class Starter:
    """`weights` go with `starter_features`. The two shares are of wrong tokens."""

    weights: list[float]
    intercept: float
    inserted_share: float
    deleted_share: float

    def predict(self, tokens: Tokens) -> Predictions:
        features = starter_features(tokens)
        log_odds = sum(w * row for w, row in zip(self.weights, features, strict=True))
        # Recognisers are too sure at both ends, so large odds are drawn in.
        wrong = tokens.is_token * sigmoid(2 * np.arcsinh((log_odds + self.intercept) / 2))
        flawless = np.exp(tokens.total(np.log1p(-wrong)))
        return Predictions(wrong, self.inserted_share * wrong, self.deleted_share * wrong, flawless)


def load_starter() -> Starter:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=Starter)


def starter_features(tokens: Tokens) -> Doubles:
    """Signs of doubt that mean the same for any recogniser and language."""
    doubt = 1 - np.clip(tokens.confidence, 0, 1)
    dissent = 1 - nbest_columns(tokens).get("nbest_score_share", np.ones(len(tokens)))
    neighbours = np.fmax(tokens.shifted(doubt, -1), tokens.shifted(doubt, 1))
    own = -logit(np.where(np.isnan(tokens.confidence), _USUAL_CONFIDENCE, tokens.confidence))
    return np.nan_to_num([own, neighbours, tokens.mean(doubt), dissent])
