"""The lexicon tree, and the search in it for the words that a phone stream suggests."""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Floats, Ints, kernel
from misheard.models.language.model import Language
from misheard.models.meta.hmm import FIRST_PHONE, STATES, WINDOW, Hmms, Stream, advance

_LOOKAHEAD_POWER = 0.7  # flattens the unigram, since a bigram may yet favour a rare word
_DEPTH = 32  # longer pronunciations are left out of the tree


class LexiconTree(NamedTuple):
    """Node 0 is the root. Node n's children are `child_start[n]` up to `child_start[n + 1]`.

    Children, and the variants `leaf_variant[leaf_start[n] : leaf_start[n + 1]]` that end at a
    node, are sorted by falling `lookahead` and `leaf_prior`: the best unigram at or below them.
    """

    child_start: Ints
    unit: Ints
    lookahead: Floats
    leaf_start: Ints
    leaf_variant: Ints
    leaf_prior: Floats
    variant_word: Ints


def build_tree(language: Language) -> LexiconTree:
    """Grow the tree a level at a time. Words hidden from a training fold have no name or leaf."""
    lexicon = language.lexicon
    word_ids = np.arange(len(language.vocabulary), dtype=np.int32)
    variant_word = word_ids.repeat(np.diff(lexicon.variant_start))
    prior = np.exp(_LOOKAHEAD_POWER * language.ngrams.unigram_log_prob[variant_word])
    lengths = np.diff(lexicon.phone_start)
    by_prior = np.argsort(-prior, kind="stable")
    is_named = np.array([bool(word) for word in language.vocabulary.words])
    by_prior = by_prior[(lengths[by_prior] <= _DEPTH) & is_named[variant_word[by_prior]]]
    node_of = np.zeros(len(prior), np.int64)
    parents, units, lookaheads, nodes = [], [np.zeros(1, np.int32)], [np.ones(1, np.float32)], 1
    for depth in range(_DEPTH):
        alive = by_prior[lengths[by_prior] > depth]
        phone = lexicon.phones[lexicon.phone_start[alive] + depth]
        keys = node_of[alive] * len(language.phone_names) + phone
        _, best, branch = np.unique(keys, return_index=True, return_inverse=True)
        order = np.lexsort((best, node_of[alive[best]]))
        parents.append(node_of[alive[best[order]]])
        units.append(FIRST_PHONE + phone[best[order]])
        lookaheads.append(prior[alive[best[order]]])
        node_of[alive] = nodes + np.argsort(order)[branch]
        nodes += len(order)
    leaves = by_prior[np.argsort(node_of[by_prior], kind="stable")]
    every_node = np.arange(nodes + 1)
    return LexiconTree(
        child_start=(1 + np.searchsorted(np.concatenate(parents), every_node)).astype(np.int32),
        unit=np.concatenate(units).astype(np.int32),
        lookahead=np.concatenate(lookaheads).astype(np.float32),
        leaf_start=np.searchsorted(node_of[leaves], every_node).astype(np.int32),
        leaf_variant=leaves.astype(np.int32),
        leaf_prior=prior[leaves].astype(np.float32),
        variant_word=variant_word,
    )


@kernel
def spot_words(tree: LexiconTree, hmms: Hmms, stream: Stream, floor: float, most: int) -> Ints:
    """For each position, the `most` likeliest variants that start there, padded with -1.

    A branch is left once its likelihood ratio times its look-ahead falls below `floor`.
    """
    length = len(stream.symbols)
    spotted = np.full((length, most), -1, np.int32)
    scores = np.empty(most)
    rows, states = np.ones((_DEPTH + 2, WINDOW)), np.empty((WINDOW, STATES))
    # The depth-first stack: at each depth, the children still to try and the weights entering them.
    child, child_end = np.empty(_DEPTH + 1, np.int32), np.empty(_DEPTH + 1, np.int32)
    lows, highs = np.zeros(_DEPTH + 1, np.int64), np.ones(_DEPTH + 1, np.int64)
    peaks = np.ones(_DEPTH + 1)
    for origin in range(length):
        scores[:] = floor
        depth, child[0], child_end[0] = 0, tree.child_start[0], tree.child_start[1]
        while depth >= 0:
            node = child[depth]
            if node == child_end[depth] or (depth and peaks[depth] * tree.lookahead[node] < floor):
                depth -= 1
                continue
            child[depth] += 1
            needed = floor / tree.lookahead[node]
            low, high, peak = advance(
                hmms, tree.unit[node], stream, origin, rows, depth,
                lows[depth], highs[depth], needed, states,
            )  # fmt: skip
            if high == 0:
                continue
            for leaf in range(tree.leaf_start[node], tree.leaf_start[node + 1]):
                score, place = peak * tree.leaf_prior[leaf], most - 1
                if score <= scores[place]:
                    break
                while place > 0 and scores[place - 1] < score:
                    scores[place] = scores[place - 1]
                    spotted[origin, place] = spotted[origin, place - 1]
                    place -= 1
                scores[place], spotted[origin, place] = score, tree.leaf_variant[leaf]
            depth += 1
            child[depth], child_end[depth] = tree.child_start[node], tree.child_start[node + 1]
            lows[depth], highs[depth], peaks[depth] = low, high, peak
    return spotted
