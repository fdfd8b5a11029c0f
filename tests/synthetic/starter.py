"""Fit the starter model to the demo's data: `python -m tests.synthetic.starter`."""

from pathlib import Path

import msgspec
import numpy as np

from misheard.models.comparison import compare_many
from misheard.models.confidence.starter import WEIGHTS, Starter, starter_features
from misheard.models.confidence.tokens import Tokens
from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files
from misheard.offline.training.combiner import fit_logistic
from misheard.offline.training.examples import label_rows

# The demo has one recogniser, and the starter must suit any. Scaling a feature down pulls its
# weight harder toward zero, which leaves the recogniser's own confidence in charge.
_TRUST = np.array([1, 0.3, 0.3, 0.3])


def fit_starter():
    records = [record for record in read_corpus([files.TRAINING]) if record.words]
    is_token, wrong, inserted, deleted = label_rows(
        compare_many((record.words, record.reference) for record in records)
    )
    features = starter_features(Tokens(records, Vocabulary(list(MARKERS))))[:, is_token]
    fitted = fit_logistic(features * _TRUST[:, None], wrong[is_token], [0] * 5, least=0)
    weights = np.round(_TRUST * fitted[:-1] / fitted[0], 2)
    intercept = -np.mean(weights[1:] @ features[1:])  # the average word keeps its confidence
    shares = (round(float(count.sum() / wrong.sum()), 2) for count in (inserted, deleted))
    return Starter(weights.tolist(), round(float(intercept), 2), *shares)


if __name__ == "__main__":
    Path(str(WEIGHTS)).write_bytes(msgspec.json.encode(fit_starter()) + b"\n")
