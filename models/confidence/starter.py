"""The starter model: a logistic regression that needs no bundle, and is not calibrated."""

from dataclasses import dataclass
from importlib import resources

import msgspec
import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.confidence.combiner import logistic
from misheard.models.confidence.features import nbest_columns
from misheard.models.confidence.predictions import Predictions
from misheard.models.confidence.tokens import Tokens
from misheard.models.confidence.word_features import logit

WEIGHTS = resources.files("misheard.models") / "data" / "starter.json"


@dataclass(frozen=True)
class Starter:
    """`weights` go with `starter_features`. The two shares are of wrong tokens."""

    weights: list[float]
    inserted_share: float
    deleted_share: float

    def predict(self, tokens: Tokens) -> Predictions:
        wrong = tokens.is_token * logistic(np.array(self.weights), starter_features(tokens))
        flawless = np.exp(tokens.total(np.log1p(-wrong)))
        return Predictions(wrong, self.inserted_share * wrong, self.deleted_share * wrong, flawless)


def load_starter() -> Starter:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=Starter)


def starter_features(tokens: Tokens) -> Doubles:
    """Signs of doubt that mean the same for any recogniser and language; 0 where unknown."""
    doubt = 1 - np.clip(tokens.confidence, 0, 1)
    dissent = 1 - nbest_columns(tokens).get("nbest_score_share", np.ones(len(tokens)))
    neighbours = np.fmax(tokens.shifted(doubt, -1), tokens.shifted(doubt, 1))
    return np.nan_to_num([2 - logit(tokens.confidence), neighbours, tokens.mean(doubt), dissent])
