"""A word lattice over a phone stream: its beam search, and the posteriors of its arcs."""

from typing import NamedTuple

import numpy as np

from misheard.models.arrays import Bools, Doubles, Floats, Ints, kernel, leaf_kernel
from misheard.models.language.lexicon import Lexicon
from misheard.models.language.ngrams import Ngrams, bigram_log_prob
from misheard.models.language.vocabulary import SENTENCE_END, SENTENCE_START, UNKNOWN
from misheard.models.meta.hmm import PAUSE, STATES, WINDOW, Hmms, Stream, advance, run_word

_UNKNOWN_LOG_PROB = -7.0  # for each output that no word explains; it keeps the lattice connected
_ENDS_PER_VARIANT = 8
WORD_PENALTY = -1.0
"""Nats for each word, or short words would explain every phone that the recogniser inserts."""


class Beams(NamedTuple):
    """How hard the search is pruned at each position."""

    spot_floor: float
    """The least likelihood ratio times look-ahead that is followed in the lexicon tree."""
    starts: int
    """Variants that may start."""
    ends: int
    """Words that may end."""
    width: float
    """How far, in nats, a word's end may lie below the best."""


class Lattice(NamedTuple):
    """Nodes in topological order; the first opens the sentence and the last closes it.

    A node is where a word starts, or where it ends. The arcs into node n are `arc_start[n]` up
    to `arc_start[n + 1]`. Those into a start carry ln p(word | previous word) and the penalty, and
    those into an end carry the log likelihood ratio of the word and the pause after it.
    """

    word: Ints
    position: Ints
    is_start: Bools
    arc_start: Ints
    arc_source: Ints
    arc_score: Floats


class _Pending(NamedTuple):
    """Scored words that wait for the search to reach their end, as a linked list for each."""

    head: Ints
    link: Ints
    node: Ints
    score: Floats


@kernel
def search(
    hmms: Hmms,
    units: Ints,
    lexicon: Lexicon,
    variant_word: Ints,
    ngrams: Ngrams,
    stream: Stream,
    candidates: Ints,
    kept: Ints,
    alpha: float,
    beams: Beams,
) -> Lattice:
    """Join `candidates[position]`, variants padded with -1, by the bigram.

    The ends of the words in `kept` are never pruned, so that even poor ones get a posterior.
    """
    length, starts = candidates.shape[0], candidates.shape[1] + 1
    ends = beams.ends + 8
    edges = (length + 1) * starts * _ENDS_PER_VARIANT + WINDOW
    nodes, arcs = (length + 1) * (starts + ends) + 1, edges + (length + 1) * starts * ends
    lattice = Lattice(
        np.empty(nodes, np.int32), np.empty(nodes, np.int32), np.empty(nodes, np.bool_),
        np.zeros(nodes + 1, np.int32), np.empty(arcs, np.int32), np.empty(arcs, np.float32),
    )  # fmt: skip
    pending = _Pending(
        np.full(length + 2, -1, np.int32), np.empty(edges, np.int32),
        np.empty(edges, np.int32), np.empty(edges, np.float32),
    )  # fmt: skip
    best = np.zeros(nodes)
    is_kept = np.zeros(len(ngrams.unigram_log_prob), np.bool_)
    for word in kept:
        is_kept[word] = True
    rows, states = np.ones((2, WINDOW)), np.empty((WINDOW, STATES))
    words, scores = np.empty(ends, np.int32), np.empty(ends)
    floor = np.exp(-beams.width)

    count = _add_node(lattice, 0, SENTENCE_START, 0, True)
    waiting = _wait(pending, 0, 0, 0, -beams.width)  # every position needs a word that ends there
    waiting = _pause(hmms, stream, 0, 0, 1, floor, rows, states, 0, pending, waiting)
    for position in range(length + 1):
        first_end = count
        chosen = _choose_ends(lattice, pending, position, best, is_kept, beams, words, scores)
        for rank in range(chosen):
            best[count] = scores[rank]
            count = _end_word(lattice, count, words[rank], position, pending)
        first_start = count
        word = UNKNOWN if position < length else SENTENCE_END
        count = _start_word(
            lattice, count, word, position, first_end, first_start, ngrams, alpha, best
        )
        if position == length:
            break
        waiting = _wait(pending, waiting, count - 1, position + 1, 0.0)
        for variant in candidates[position]:
            if variant < 0:
                continue
            chain = units[lexicon.phone_start[variant] : lexicon.phone_start[variant + 1]]
            low, high = run_word(hmms, chain, stream, position, floor, rows, states)
            if high <= 1:
                continue
            word, node = variant_word[variant], first_start
            while node < count and lattice.word[node] != word:
                node += 1
            if node == count:
                count = _start_word(
                    lattice, count, word, position, first_end, first_start, ngrams, alpha, best
                )
            low = max(low, 1)  # a word hears at least one phone
            waiting = _pause(
                hmms, stream, position, low, high, floor, rows, states, node, pending, waiting
            )
    used = lattice.arc_start[count]
    return Lattice(
        lattice.word[:count], lattice.position[:count], lattice.is_start[:count],
        lattice.arc_start[: count + 1], lattice.arc_source[:used], lattice.arc_score[:used],
    )  # fmt: skip


@leaf_kernel
def _pause(
    hmms: Hmms,
    stream: Stream,
    origin: int,
    low: int,
    high: int,
    floor: float,
    rows: Doubles,
    states: Doubles,
    node: int,
    pending: _Pending,
    waiting: int,
) -> int:
    """Let a pause follow the word in `rows[0]`, and queue the ends around the best one."""
    low, high, peak = advance(hmms, PAUSE, stream, origin, rows, 0, low, high, floor, states)
    room = _ENDS_PER_VARIANT
    for column in range(low, high):
        if room and rows[1, column] >= peak * 1e-3:
            waiting = _wait(pending, waiting, node, origin + column, np.log(rows[1, column]))
            room -= 1
    return waiting


@leaf_kernel
def _wait(pending: _Pending, edge: int, node: int, end: int, score: float) -> int:
    pending.node[edge], pending.score[edge] = node, score
    pending.link[edge], pending.head[end] = pending.head[end], edge
    return edge + 1


@leaf_kernel
def _choose_ends(
    lattice: Lattice,
    pending: _Pending,
    position: int,
    best: Doubles,
    is_kept: Bools,
    beams: Beams,
    words: Ints,
    scores: Doubles,
) -> int:
    """Put the words that end here into `words` and `scores`, and return how many survive."""
    count, edge, top = 0, pending.head[position], -np.inf
    while edge >= 0:
        word, score = (
            lattice.word[pending.node[edge]],
            best[pending.node[edge]] + pending.score[edge],
        )
        edge, top = pending.link[edge], max(top, score)
        score += 1e3 * is_kept[word]  # sorts the kept words first
        if count == len(words) and score <= scores[count - 1]:
            continue
        place = 0
        while place < count and words[place] != word:
            place += 1
        if place == count:
            count = min(count + 1, len(words))
            place = count - 1
        elif score <= scores[place]:
            continue
        while place > 0 and scores[place - 1] < score:
            words[place], scores[place] = words[place - 1], scores[place - 1]
            place -= 1
        words[place], scores[place] = word, score
    others = 0
    for place in range(count):
        if is_kept[words[place]]:
            scores[place] -= 1e3
        elif others == beams.ends or scores[place] < top - beams.width:
            return place
        else:
            others += 1
    return count


@leaf_kernel
def _end_word(lattice: Lattice, node: int, word: int, position: int, pending: _Pending) -> int:
    _add_node(lattice, node, word, position, False)
    edge = pending.head[position]
    while edge >= 0:
        if lattice.word[pending.node[edge]] == word:
            _add_arc(lattice, node, pending.node[edge], pending.score[edge])
        edge = pending.link[edge]
    return node + 1


@leaf_kernel
def _start_word(
    lattice: Lattice,
    node: int,
    word: int,
    position: int,
    first_end: int,
    last_end: int,
    ngrams: Ngrams,
    alpha: float,
    best: Doubles,
) -> int:
    _add_node(lattice, node, word, position, True)
    best[node] = -np.inf
    for end in range(first_end, last_end):
        log_prob = _UNKNOWN_LOG_PROB
        if word != UNKNOWN:
            log_prob = bigram_log_prob(ngrams, lattice.word[end], word) + WORD_PENALTY
        _add_arc(lattice, node, end, log_prob)
        best[node] = max(best[node], best[end] + alpha * log_prob)
    return node + 1


@leaf_kernel
def _add_node(lattice: Lattice, node: int, word: int, position: int, is_start: bool) -> int:
    lattice.word[node], lattice.position[node], lattice.is_start[node] = word, position, is_start
    lattice.arc_start[node + 1] = lattice.arc_start[node]
    return node + 1


@leaf_kernel
def _add_arc(lattice: Lattice, node: int, source: int, score: float) -> None:
    arc = lattice.arc_start[node + 1]
    lattice.arc_source[arc], lattice.arc_score[arc] = source, score
    lattice.arc_start[node + 1] = arc + 1


@kernel
def arc_posteriors(lattice: Lattice, alpha: float, scale: float, bonus: Doubles) -> Doubles:
    """Each arc's posterior, with path scores times `scale`, and `bonus` for passing each node."""
    nodes = len(lattice.word)
    forward, share = np.zeros(nodes), np.empty(len(lattice.arc_score))
    for node in range(1, nodes):
        weight = scale * alpha if lattice.is_start[node] else scale
        arcs, top, total = range(lattice.arc_start[node], lattice.arc_start[node + 1]), -np.inf, 0.0
        for arc in arcs:
            share[arc] = forward[lattice.arc_source[arc]] + weight * lattice.arc_score[arc]
            top = max(top, share[arc])
        for arc in arcs:
            share[arc] = np.exp(np.float32(share[arc] - top))
            total += share[arc]
        for arc in arcs:
            share[arc] /= total
        forward[node] = top + np.log(total) + bonus[node]
    passing = np.zeros(nodes)
    passing[-1] = 1.0
    for node in range(nodes - 1, 0, -1):
        for arc in range(lattice.arc_start[node], lattice.arc_start[node + 1]):
            share[arc] *= passing[node]
            passing[lattice.arc_source[arc]] += share[arc]
    return share
