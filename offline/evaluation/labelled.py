"""Transcribed utterances, flattened to one label for each word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from misheard.models.arrays import Bools, Doubles, Ints, run_starts
from misheard.models.comparison import Comparison, compare_many
from misheard.models.errors import MisheardError
from misheard.models.record import Record, Word


@dataclass(frozen=True)
class Labelled:
    """`words`, `correct` and `utterance` run over the input words that `counted` marks.

    A word with no tokens, such as a full stop, can be neither right nor wrong, and is left out.
    """

    records: Sequence[Record]
    comparisons: Sequence[Comparison]
    counted: Bools
    words: list[Word]
    correct: Bools
    utterance: Ints

    def flatten(self, values: Mapping[int, Doubles]) -> Doubles:
        """From some utterances' values for each input word, to counted words; NaN for the rest."""
        runs = [
            values[index] if index in values else np.full(len(comparison.word_correct), np.nan)
            for index, comparison in enumerate(self.comparisons)
        ]
        return np.concatenate(runs, dtype=np.float64)[self.counted]

    def sample(self, candidates: Sequence[int], max_words: int) -> list[int]:
        """Utterances drawn at random from `candidates`, until they hold `max_words`, in order."""
        shuffled = np.random.default_rng(0).permutation(np.array(candidates, np.intp))
        sizes = np.bincount(self.utterance, minlength=len(self.records))[shuffled]
        return sorted(shuffled[sizes.cumsum() - sizes < max_words].tolist())


def label(records: Sequence[Record], comparisons: Sequence[Comparison] | None = None) -> Labelled:
    """Label the records that have a reference. With `comparisons`, all of them must."""
    if comparisons is None:
        records = [record for record in records if record.reference is not None]
        comparisons = compare_many((each.words or (), each.reference or "") for each in records)
    if not records:
        raise MisheardError("no utterance has a reference; give transcripts with --references")
    starts = run_starts([comparison.word_correct for comparison in comparisons])
    token_words = [comparison.token_word for comparison in comparisons]
    counted = np.zeros(starts[-1], np.bool_)
    counted[np.concatenate(token_words) + starts[:-1].repeat(list(map(len, token_words)))] = True
    words = chain.from_iterable(record.words or () for record in records)
    return Labelled(
        records,
        comparisons,
        counted,
        words=list(compress(words, counted.tolist())),
        correct=np.concatenate([comparison.word_correct for comparison in comparisons])[counted],
        utterance=np.arange(len(records), dtype=np.int32).repeat(np.diff(starts))[counted],
    )
