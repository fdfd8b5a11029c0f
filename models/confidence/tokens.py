"""A batch of hypotheses as flat arrays: a row for each token, and one that closes each utterance.

The closing row stands for the end of the sentence. It gives the gap after the last word, and an
empty hypothesis, a place in the arrays.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from misheard.models.arrays import Doubles, run_starts
from misheard.models.confidence.loops import find_loops
from misheard.models.language.vocabulary import SENTENCE_END, SENTENCE_START, Vocabulary
from misheard.models.record import Record, Word
from misheard.models.text.normalise import word_tokens

Columns = dict[str, np.ndarray]
"""Named features, each with a value for every row. NaN is "not known"."""

_CLOSING = Word("")
_CLOSING_TOKENS = ("</s>",)


class Tokens:
    """Utterance u has the rows `row_start[u]` up to `row_start[u + 1]`.

    Likewise, counting a closing word for each utterance, it has the words from `word_start[u]`,
    and word w has `word_rows[w]` rows.
    """

    def __init__(self, records: Sequence[Record], vocabulary: Vocabulary) -> None:
        self.records = records
        sentences = [(*(record.words or ()), _CLOSING) for record in records]
        words = list(chain.from_iterable(sentences))
        spelled = [_CLOSING_TOKENS if w is _CLOSING else word_tokens(w.word) for w in words]
        self.spelling = list(chain.from_iterable(spelled))
        self.word_start = run_starts(sentences)
        self.word_rows = np.fromiter(map(len, spelled), np.intp, len(spelled))
        self.word_first_row = np.concatenate([[0], self.word_rows.cumsum()])
        self.row_start = self.word_first_row[self.word_start]
        self.lengths = np.diff(self.row_start)
        self.utterance = np.arange(len(records)).repeat(self.lengths)
        self.place = np.arange(len(self.spelling)) - self.row_start[self.utterance]
        self.remaining = self.lengths[self.utterance] - 1 - self.place
        self.is_token = self.remaining > 0
        self.in_loop = find_loops(self.spelling, self.place)
        self.ids = np.where(self.is_token, vocabulary.ids(self.spelling), np.int32(SENTENCE_END))
        self.previous_ids = self.shifted(self.ids, -1, np.int32(SENTENCE_START))
        self.letters = np.fromiter(map(len, self.spelling), np.int32, len(self.spelling))

        word = np.arange(len(words)).repeat(self.word_rows)
        self.pieces = self.word_rows[word]
        self.confidence = np.array([w.confidence for w in words], np.float64)[word]
        # The tokens of one word share its time equally.
        start = np.array([w.start for w in words], np.float64)[word]
        end = np.array([w.end for w in words], np.float64)[word]
        self.seconds = np.maximum(end - start, 0) / self.pieces
        self.start = start + self.seconds * (np.arange(len(word)) - self.word_first_row[word])
        self.end = self.start + self.seconds

    def __len__(self) -> int:
        return len(self.spelling)

    def rows(self, utterance: int) -> slice:
        """The utterance's rows, without the closing one."""
        return slice(self.row_start[utterance], self.row_start[utterance + 1] - 1)

    def shifted(self, column: np.ndarray, by: int, fill: float | np.generic = np.nan) -> np.ndarray:
        """Each row's value from `by` rows later in the same utterance."""
        inside = self.remaining >= by if by > 0 else self.place >= -by
        return np.where(inside, column.take(np.arange(by, len(self) + by), mode="clip"), fill)

    def total(self, column: np.ndarray) -> Doubles:
        """The sum for each utterance."""
        return np.add.reduceat(column, self.row_start[:-1], dtype=np.float64)

    def mean(self, column: np.ndarray) -> Doubles:
        """For each row, its utterance's mean over the tokens where `column` is known."""
        known = self.is_token & ~np.isnan(column)
        count = self.total(known)
        means = self.total(np.where(known, column, 0)) / np.where(count > 0, count, np.nan)
        return means[self.utterance]
