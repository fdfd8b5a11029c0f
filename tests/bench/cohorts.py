"""Exact cohorts for the full English vocabulary, beside dtaidistance over all pairs.

dtaidistance cannot take a table of costs. It gets the same chains with each state as one number,
its cheapest case, on every core, and for a sample of the words.
"""

from dataclasses import replace

import numba
import numpy as np
from dtaidistance import dtw

from misheard.offline.training.acoustic_cohorts import find_cohorts
from misheard.offline.training.acoustic_divergence import quantise
from misheard.offline.training.confusability import load_states
from misheard.offline.training.language import (
    load_language,
    load_ngrams,
    pronounce,
    pronunciations_of,
)
from tests.bench.harness import Row, speedups

SAMPLE_WORDS = 2000
BRUTE_FORCE_WORDS = 100


def rows():
    english, rng = load_language(None, None), np.random.default_rng(0)
    states = load_states(None, english)
    said = pronunciations_of(english)
    words = rng.choice(list(said), SAMPLE_WORDS, replace=False).tolist()
    sample = pronounce(*load_ngrams(None, [words]), {word: said[word][:1] for word in words})
    values = rng.integers(0, 160, len(states.divergence)) / 16
    series = [values[chain] for _, chain in chains_of(sample, states)]

    def peer():
        return dtw.distance_matrix_fast(series, compact=True, parallel=True)

    on_a_line = replace(states, divergence=quantise((values[:, None] - values) ** 2))
    check_against_peer(find_cohorts(sample, on_a_line), peer())
    chains = chains_of(english, states)
    asked = english.vocabulary.ids(words[:BRUTE_FORCE_WORDS])
    check_against_brute_force(find_cohorts(english, states), chains, states, asked)

    def cells(lengths):
        return (np.sum(lengths) ** 2 - np.sum(np.square(lengths))) / 2

    scale = cells([len(chain) for _, chain in chains]) / cells(list(map(len, series)))
    yield Row(
        f"exact AC cohorts, {len(said):,} words",
        "dtaidistance",
        speedups(lambda: find_cohorts(english, states), peer, repeats=3, peer_scale=scale),
        "×",
        40,
        note=f"peer scaled by alignment cells from {SAMPLE_WORDS:,} words",
    )


def chains_of(language, states):
    runs = states.runs(language.phone_names)
    return [
        (word, np.array(states.chain(runs, phones)))
        for word in range(len(language.vocabulary))
        for phones in language.lexicon.pronunciations(word)
    ]


def check_against_peer(ours, distances):
    """Its distance is the root of the summed squares, so squaring it gives our sum."""
    cohorts, divergence = (table[-SAMPLE_WORDS:] for table in ours)
    square = np.full((SAMPLE_WORDS, SAMPLE_WORDS), np.inf)
    square[np.triu_indices(SAMPLE_WORDS, 1)] = np.rint(np.square(distances) * 256) / 256
    square = np.minimum(square, square.T)
    nearest = np.argsort(square, axis=1, kind="stable")[:, :10]
    assert np.array_equal(cohorts - (len(ours[0]) - SAMPLE_WORDS), nearest)
    assert np.array_equal(divergence, np.take_along_axis(square, nearest, axis=1))


def check_against_brute_force(ours, chains, states, words):
    """With the real divergences: each of `words` against the whole vocabulary."""
    owners = np.array([word for word, _ in chains])
    every = numba.typed.List(chain for _, chain in chains)
    for word in words:
        best = np.full(len(ours[0]), np.inf)
        for own in np.flatnonzero(owners == word):
            np.minimum.at(best, owners, distances_to_all(states.divergence, chains[own][1], every))
        best[word] = np.inf
        nearest = np.argsort(best, kind="stable")[:10]
        assert np.array_equal(ours[0][word], nearest)
        assert np.array_equal(ours[1][word], best[nearest])


@numba.njit
def distances_to_all(cost, own, chains):
    distances = np.empty(len(chains))
    for n, other in enumerate(chains):
        total = np.full((len(own) + 1, len(other) + 1), np.inf)
        total[0, 0] = 0
        for i, a in enumerate(own):
            for j, b in enumerate(other):
                total[i + 1, j + 1] = cost[a, b] + min(
                    total[i, j], total[i, j + 1], total[i + 1, j]
                )
        distances[n] = total[-1, -1]
    return distances
