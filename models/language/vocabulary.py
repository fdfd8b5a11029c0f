"""Words as integers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misheard.models.arrays import Ints

UNKNOWN, SENTENCE_START, SENTENCE_END = 0, 1, 2
MARKERS = ("<unk>", "<s>", "</s>")


@dataclass(frozen=True)
class Vocabulary:
    """Normalised words; a word's id is its position. `MARKERS` come first."""

    words: list[str]

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, tokens: Iterable[str]) -> Ints:
        """The id of each normalised token, or `UNKNOWN`."""
        find = self.index.get
        return np.array([find(token, UNKNOWN) for token in tokens], dtype=np.int32)
