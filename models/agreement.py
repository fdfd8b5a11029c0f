"""How far an N-best list agrees with each token of the hypothesis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from misheard.models.alignment import Outcome
from misheard.models.arrays import Doubles, Floats, Ints, kernel
from misheard.models.nbest import align_entries
from misheard.models.record import Alternative, Record
from misheard.models.text.normalise import word_tokens

AGREEMENT_NAMES = (
    "nbest_count_share",
    "nbest_score_share",
    "nbest_sharp_share",
    "nbest_absent_share",
    "nbest_extra_before_share",
    "nbest_first_dissent",
    "nbest_margin",
    "nbest_entries",
    "nbest_spread",
    "nbest_mean_dissent",
)
_CORRECT, _INSERTED = Outcome.CORRECT.value, Outcome.INSERTED.value


def agreement(tokens: Sequence[str], nbest: Sequence[Alternative]) -> Floats:
    """`AGREEMENT_NAMES` for each token and for the sentence's end, as (name, token)."""
    if not nbest:
        return np.full((len(AGREEMENT_NAMES), len(tokens) + 1), np.nan, np.float32)
    outcomes, _, extra = align_entries([entry.text for entry in nbest], tokens)
    scores = np.array([entry.score for entry in nbest], np.float64)
    shape = len(nbest), len(tokens)
    return _tally(outcomes.reshape(shape), extra.reshape(len(nbest), -1), scores)


def count_shares(record: Record) -> Floats:
    """For each input word, the share of the list that has it in its place (the paper's measure)."""
    spelled = [word_tokens(word.word) for word in record.words or ()]
    shares = iter(agreement([token for word in spelled for token in word], record.nbest or ())[0])
    return np.array([min((next(shares) for _ in word), default=1) for word in spelled], np.float32)


@kernel
def _tally(outcomes: NDArray[np.int8], extra: Ints, scores: Doubles) -> Floats:
    """Scales of scores differ, so weights go by the list's mean distance below its best."""
    entries, tokens = outcomes.shape
    costs = scores.max() - scores
    if np.isnan(costs.sum()):
        costs = np.log1p(np.arange(entries) * 1.0)  # only the order is known
    spread = costs.mean() + 1e-9
    soft, sharp = np.exp(-3 * costs / spread), np.exp(-8 * costs / spread)
    soft, sharp = soft / soft.sum(), sharp / sharp.sum()
    table = np.zeros((len(AGREEMENT_NAMES), tokens + 1), np.float32)
    nearest = np.full((2, tokens + 1), 1.5 * costs.max() + spread)  # of dissent, and of assent
    first_dissent = np.full(tokens + 1, 2 * entries)
    for rank, entry in enumerate(np.argsort(costs, kind="mergesort")):
        for token in range(tokens + 1):
            outcome = outcomes[entry, token] if token < tokens else _CORRECT
            agrees = int(outcome == _CORRECT)
            table[0, token] += agrees
            table[1, token] += agrees * soft[entry]
            table[2, token] += agrees * sharp[entry]
            table[3, token] += (outcome == _INSERTED) * soft[entry]
            table[4, token] += (extra[entry, token] > 0) * soft[entry]
            nearest[agrees, token] = min(nearest[agrees, token], costs[entry])
            if not agrees:
                first_dissent[token] = min(first_dissent[token], rank)
    dissent = 0.0
    for token in range(tokens + 1):
        table[0, token] /= entries
        table[5, token] = np.log1p(first_dissent[token])
        table[6, token] = (nearest[0, token] - nearest[1, token]) / spread
        dissent += 1 - table[0, token]
    table[7], table[8], table[9] = np.log(entries), np.log(spread + 1e-4), np.log(dissent + 0.1)
    return table
