"""Each word's nearest words, exactly as brute force over all pairs would find them.

All state chains form a prefix tree, so words share the alignment columns of their common start.
Sixteen similar chains walk the tree together, one in each vector lane. No cost is negative, so
a column's least value bounds every word below it, and a branch is left once that bound exceeds
the tenth best distance in every lane. Of equally distant words, the lower id comes first.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from misheard.models.arrays import Floats, Ints, kernel, run_starts
from misheard.models.confusability.states import DIVERGENCE_STEP, States
from misheard.models.confusability.tables import COHORT_SIZE
from misheard.models.language.model import Language
from misheard.offline.progress import progress
from misheard.offline.training.acoustic_lanes import LANES, add, any_within, least, load, store

_FAR = 1 << 30  # beyond any path's cost, with room to add one more to it
_WORD_BITS = 32
_VACANT = (_FAR - 1) << _WORD_BITS

Ranks = NDArray[np.int64]  # distance << 32 | word, which sorts as a cohort does


class _Chains(NamedTuple):
    """Every pronunciation's states, the chains in lexicographic order."""

    start: Ints
    states: Ints
    word: Ints


class _Tree(NamedTuple):
    """Nodes in depth-first order. `skip` is the next node outside a node's branch.

    The chains that end at node n are `first_chain[n]` up to `first_chain[n + 1]`.
    """

    state: Ints
    depth: Ints
    skip: Ints
    first_chain: Ints


def find_cohorts(language: Language, states: States) -> tuple[Ints, Floats]:
    """[V, 10] words padded with -1, and their divergences padded with 0.

    Two words are as far apart as their closest pronunciations.
    """
    chains = _sorted_chains(language, states)
    tree = _grow_tree(chains)
    cost = np.rint(states.divergence / DIVERGENCE_STEP).astype(np.int32)
    by_chain = np.full((len(chains.word), COHORT_SIZE), _VACANT, np.int64)

    def search(batch: Ints) -> int:
        _search(tree, chains, cost, batch, by_chain)
        return len(batch)

    with progress("Finding cohorts", len(chains.word)) as advance:
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
        try:
            for done in pool.map(search, _batches(chains)):
                advance(done)
        finally:
            pool.shutdown(cancel_futures=True)
    ranks = _merge_variants(by_chain, chains.word, len(language.vocabulary))
    found = ranks != _VACANT
    words = np.where(found, ranks & (1 << _WORD_BITS) - 1, -1).astype(np.int32)
    return words, np.where(found, (ranks >> _WORD_BITS) * DIVERGENCE_STEP, 0).astype(np.float32)


def _sorted_chains(language: Language, states: States) -> _Chains:
    runs, lexicon = states.runs(language.phone_names), language.lexicon
    entries = sorted(
        (states.chain(runs, phones.tolist()), word)
        for word in range(len(language.vocabulary))
        for phones in lexicon.pronunciations(word)
    )
    return _Chains(
        run_starts([chain for chain, _ in entries]),
        np.array([state for chain, _ in entries for state in chain], np.int32),
        np.array([word for _, word in entries], np.int32),
    )


def _batches(chains: _Chains) -> list[Ints]:
    """Chains of one length that start alike, and so can leave the same branches."""
    lengths = np.diff(chains.start)
    order = np.argsort(lengths, kind="stable").astype(np.int32)
    groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1)
    return [group[i : i + LANES] for group in groups for i in range(0, len(group), LANES)]


@kernel
def _grow_tree(chains: _Chains) -> _Tree:
    room = len(chains.states) + 1
    state, depth = np.empty(room, np.int32), np.empty(room, np.int32)
    skip, first_chain = np.empty(room, np.int32), np.empty(room, np.int32)
    path = np.empty(room, np.int32)  # the nodes of the chain before
    nodes = path_length = 0
    for chain in range(len(chains.word)):
        own = chains.states[chains.start[chain] : chains.start[chain + 1]]
        shared = 0
        while shared < min(path_length, len(own)) and state[path[shared]] == own[shared]:
            shared += 1
        for level in range(shared, path_length):
            skip[path[level]] = nodes
        for level in range(shared, len(own)):
            state[nodes], depth[nodes], first_chain[nodes] = own[level], level, chain
            path[level] = nodes
            nodes += 1
        path_length = len(own)
    for level in range(path_length):
        skip[path[level]] = nodes
    first_chain[nodes] = len(chains.word)
    return _Tree(state[:nodes], depth[:nodes], skip[:nodes], first_chain[: nodes + 1])


@kernel
def _aligned(rows: int) -> Ints:
    """Rows of `_FAR` that each fill one cache line."""
    spare = np.full((rows + 1) * LANES, _FAR, np.int32)
    first = -np.int64(spare.ctypes.data // 4) % LANES
    return spare[first : first + rows * LANES]


@kernel
def _search(tree: _Tree, chains: _Chains, cost: Ints, batch: Ints, ranks: Ranks) -> None:
    """Fill the rows of `ranks` for a batch of chains of one length."""
    rows = chains.start[batch[0] + 1] - chains.start[batch[0]]
    profile = _aligned(len(cost) * rows)  # [tree's state, row, lane]
    for state in range(len(cost)):
        for row in range(rows):
            for lane in range(LANES):
                own = chains.states[chains.start[batch[lane % len(batch)]] + row]
                profile[(state * rows + row) * LANES + lane] = cost[state, own]
    height = rows + 1
    columns = _aligned((tree.depth.max() + 2) * height)  # [depth + 1, row + 1, lane]
    columns[:LANES] = 0
    limits = np.full(LANES, -1, np.int32)
    limits[: len(batch)] = _FAR - 1

    # The batch's own branch comes first, so that the limits are tight for the rest of the tree.
    home = np.searchsorted(tree.first_chain, batch[0])
    for start, end in ((home, len(tree.state)), (0, home)):
        node = 0
        while node < end:
            if tree.skip[node] <= start:
                node = tree.skip[node]
                continue
            before, costs = tree.depth[node] * height, tree.state[node] * rows
            diagonal = load(columns, before)
            cell = lowest = load(columns, before + height)
            for row in range(rows):
                beside = load(columns, before + row + 1)
                cell = add(least(least(diagonal, beside), cell), load(profile, costs + row))
                store(columns, before + height + row + 1, cell)
                lowest, diagonal = least(lowest, cell), beside
            if not any_within(lowest, load(limits, 0)):
                node = tree.skip[node]
                continue
            if any_within(cell, load(limits, 0)):
                totals = (before + height + rows) * LANES
                for chain in range(tree.first_chain[node], tree.first_chain[node + 1]):
                    word = chains.word[chain]
                    for lane, query in enumerate(batch):
                        total = np.int64(columns[totals + lane])
                        if total <= limits[lane] and word != chains.word[query]:
                            _offer(ranks[query], total << _WORD_BITS | word)
                            limits[lane] = ranks[query, -1] >> _WORD_BITS
            node += 1


@kernel
def _offer(ranks: Ranks, rank: int) -> None:
    """Keep `ranks` sorted, and each word in it once."""
    place = len(ranks) - 1
    for i in range(place):
        if np.int32(ranks[i]) == np.int32(rank):
            place = i
            break
    if rank < ranks[place]:
        while place and ranks[place - 1] > rank:
            ranks[place] = ranks[place - 1]
            place -= 1
        ranks[place] = rank


@kernel
def _merge_variants(by_chain: Ranks, chain_word: Ints, size: int) -> Ranks:
    by_word = np.full((size, COHORT_SIZE), _VACANT, np.int64)
    for chain, word in enumerate(chain_word):
        for rank in by_chain[chain]:
            _offer(by_word[word], rank)
    return by_word
