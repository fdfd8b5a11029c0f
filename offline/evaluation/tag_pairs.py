"""Dasmahapatra and Cox's Tables 1 and 2: the N-best tag against the meta-model tag."""

from collections.abc import Mapping
from itertools import product

import numpy as np
from msgspec import Struct

from misheard.models.arrays import Bools
from misheard.offline.evaluation.baselines import Judgement, Method
from misheard.offline.evaluation.methods import share


class TagPair(Struct, frozen=True):
    """A row of Table 2: the words with these two tags, and the share of them that is right."""

    nbest_accepts: bool
    meta_accepts: bool
    words: int
    correct: float


class TagPairs(Struct, frozen=True):
    """Over the words that both measures tag. The first four counts are Table 1."""

    both_right: int
    only_nbest_right: int
    only_meta_right: int
    both_wrong: int
    pairs: list[TagPair]
    tagging_error: dict[Method, float]


def cross_tags(judgements: Mapping[Method, Judgement], correct: Bools) -> dict[Method, TagPairs]:
    """The tables for each reading of the paper's rule; none without N-best lists and phones."""
    tables = {}
    for rule in Method.META_ANYWHERE, Method.META_IN_PLACE:
        if not {rule, Method.NBEST_COUNT} <= judgements.keys():
            continue
        both = ~np.isnan(judgements[rule].score + judgements[Method.NBEST_COUNT].score)
        methods = Method.GUESSING, Method.NBEST_COUNT, rule, Method.MISHEARD
        tags = {method: judgements[method].accepted[both] for method in methods}
        tables[rule] = _cross(tags, rule, correct[both])
    return tables


def _cross(tags: Mapping[Method, Bools], rule: Method, correct: Bools) -> TagPairs:
    nbest, meta = tags[Method.NBEST_COUNT], tags[rule]
    pairs = []
    for first, second in product((True, False), repeat=2):
        chosen = correct[(nbest == first) & (meta == second)]
        pairs.append(TagPair(first, second, len(chosen), share(chosen)))
    mistagged = np.bincount(2 * (nbest != correct) + (meta != correct), minlength=4).tolist()
    both_right, only_nbest_right, only_meta_right, both_wrong = mistagged
    errors = {method: share(accepted != correct) for method, accepted in tags.items()}
    return TagPairs(both_right, only_nbest_right, only_meta_right, both_wrong, pairs, errors)
