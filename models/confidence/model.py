"""The trained confidence model, which works with whichever evidence arrives."""

from dataclasses import dataclass

import numpy as np

from misheard.models.confidence.combiner import Combiner
from misheard.models.confidence.evidence import Evidence
from misheard.models.confidence.features import Knowledge, evidence_of, extract, stack
from misheard.models.confidence.history import History
from misheard.models.confidence.predictions import Acceptance, Predictions
from misheard.models.confidence.tokens import Tokens


@dataclass(frozen=True)
class ConfidenceModel:
    """`complete` serves utterances with all of `evidence`, the `Evidence` that training had.

    `partial` was trained with random kinds of it left out, and serves the rest.
    """

    history: History
    feature_names: list[str]
    evidence: int
    complete: Combiner
    partial: Combiner | None
    acceptance: Acceptance

    def predict(self, knowledge: Knowledge, tokens: Tokens) -> Predictions:
        features = stack(extract(knowledge, tokens), self.feature_names, len(tokens))
        is_complete = evidence_of(tokens) & self.evidence == self.evidence
        if self.partial is None or is_complete.all():
            return self.complete.predict(features, tokens.row_start)
        partial = self.partial.predict(features, tokens.row_start)
        if is_complete.any():
            rows = is_complete[tokens.utterance]
            row_start = np.concatenate([[0], tokens.lengths[is_complete].cumsum()])
            complete = self.complete.predict(features.compress(rows, axis=1), row_start)
            for merged, better, where in zip(
                partial, complete, (rows, rows, rows, is_complete), strict=True
            ):
                merged[where] = better
        return partial

    @property
    def usable(self) -> Evidence:
        return Evidence(self.evidence)
