"""The meta-model decoder: from a phone stream to the best word strings (the paper's section 2)."""

import heapq
from collections.abc import Sequence

import numpy as np

from misheard.models.arrays import Doubles, Ints, kernel
from misheard.models.language.model import Language
from misheard.models.language.vocabulary import MARKERS
from misheard.models.meta.hmm import Stream
from misheard.models.meta.lattice import Beams, Lattice, search
from misheard.models.meta.model import MetaModels, phone_times
from misheard.models.meta.tree import spot_words
from misheard.models.record import Phone

FULL_BEAMS = Beams(spot_floor=1e-3, starts=40, ends=12, width=9.0)
_NO_WORDS = np.zeros(0, np.int32)
_FIRST_WORD = len(MARKERS)


class MetaDecoder:
    """Decodes with the recogniser's lexicon and bigram, knowing nothing of its hypothesis."""

    def __init__(self, language: Language, models: MetaModels, beams: Beams = FULL_BEAMS) -> None:
        self._language, self._models, self._beams = language, models, beams

    def decode(self, phones: Sequence[Phone], n: int = 100) -> list[list[str]]:
        """The `n` best distinct word strings, best first; fewer if the lattice holds fewer."""
        models, spelling = self._models, self._language.vocabulary.words
        lattice = self.lattice(models.stream(models.alphabet.symbols(phones, phone_times(phones))))
        strings = best_strings(lattice, models.alpha, n)
        return [[spelling[word] for word in string.tolist()] for string in strings]

    def lattice(self, stream: Stream, given: Ints | None = None) -> Lattice:
        """The pruned lattice. `given` adds variants for each position, which are never pruned."""
        models, language, beams = self._models, self._language, self._beams
        candidates = spot_words(models.tree, models.hmms, stream, beams.spot_floor, beams.starts)
        kept = _NO_WORDS
        if given is not None:
            candidates[(candidates[:, :, None] == given[:, None, :]).any(axis=2)] = -1
            candidates, kept = (
                np.hstack([given, candidates]),
                models.tree.variant_word[given[given >= 0]],
            )
        return search(
            models.hmms, models.units, language.lexicon, models.tree.variant_word,
            language.ngrams, stream, candidates, kept, models.alpha, beams,
        )  # fmt: skip


@kernel
def best_strings(lattice: Lattice, alpha: float, n: int) -> list[Ints]:
    """A* backwards from the last node, with the forward Viterbi scores as an exact heuristic.

    Paths that share a node and all the words after it are one path, so each string comes once.
    """
    forward = _viterbi(lattice, alpha)
    last, nodes = len(forward) - 1, len(forward)
    suffix_word, suffix_rest = [0], [0]  # suffix 0 is empty; the others are a word and a suffix
    suffixes, seen = {0: 0}, {-1}
    # An entry is (minus the whole path's score, node, suffix). Ties go to the path nearer its end.
    queue = [(-forward[last], last, 0)]
    strings: list[Ints] = []
    beyond = [(0.0, 0, 0)][:0]  # entries that are too poor to be worth a place in the heap yet
    limit = 4.0 - forward[last]
    while len(strings) < n and (queue or beyond):
        if not queue:
            limit += 2.0
            queue = [entry for entry in beyond if entry[0] <= limit]
            beyond = [entry for entry in beyond if entry[0] > limit]
            heapq.heapify(queue)
            continue
        cost, node, suffix = heapq.heappop(queue)
        if suffix * nodes + node in seen:
            continue
        seen.add(suffix * nodes + node)
        if node == 0:
            strings.append(_spell(suffix, suffix_word, suffix_rest))
        word = lattice.word[node]
        if lattice.is_start[node] and word >= _FIRST_WORD:
            key = (suffix << 31) + word
            if key not in suffixes:
                suffixes[key] = len(suffix_word)
                suffix_word.append(word)
                suffix_rest.append(suffix)
            suffix = suffixes[key]
        weight = alpha if lattice.is_start[node] else 1.0
        for arc in range(lattice.arc_start[node], lattice.arc_start[node + 1]):
            source = int(lattice.arc_source[arc]) + 0  # numba widens the sum to the heap's 64 bits
            loss = forward[node] - (forward[source] + weight * lattice.arc_score[arc])
            if cost + loss <= limit:
                heapq.heappush(queue, (cost + loss, source, suffix))
            elif n > 1:
                beyond.append((cost + loss, source, suffix))
    return strings


@kernel
def _viterbi(lattice: Lattice, alpha: float) -> Doubles:
    forward = np.full(len(lattice.word), -np.inf)
    forward[0] = 0.0
    for node in range(1, len(forward)):
        weight = alpha if lattice.is_start[node] else 1.0
        for arc in range(lattice.arc_start[node], lattice.arc_start[node + 1]):
            score = forward[lattice.arc_source[arc]] + weight * lattice.arc_score[arc]
            forward[node] = max(forward[node], score)
    return forward


@kernel
def _spell(suffix: int, suffix_word: list[int], suffix_rest: list[int]) -> Ints:
    words = []
    while suffix:
        words.append(suffix_word[suffix])
        suffix = suffix_rest[suffix]
    return np.array(words, np.int32)
