"""A hypothesis set against its reference: which words were right, and the error counts."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from misheard.models.alignment import Outcome, align
from misheard.models.arrays import Bools, Ints, run_starts
from misheard.models.record import Word
from misheard.models.text.normalise import word_tokens
from misheard.models.text.reference import reference_tokens


class Comparison(NamedTuple):
    """Counts are of normalised tokens. An input word is correct when all its tokens are.

    `token_word` is each hypothesis token's input word, and `token_outcome` its `Outcome`.
    `gap_deletions` counts the reference tokens lost before each token, and after the last.
    A word with no tokens, such as a full stop, is correct, but says nothing about accuracy.
    """

    reference_tokens: list[str]
    hypothesis_tokens: list[str]
    token_word: Ints
    token_outcome: NDArray[np.int8]
    reference_correct: Bools
    gap_deletions: Ints
    word_correct: Bools
    correct: int
    substituted: int
    inserted: int
    deleted: int

    @property
    def errors(self) -> int:
        return self.substituted + self.inserted + self.deleted

    def reference_places(self) -> Ints:
        """How many reference tokens precede each hypothesis token, and then the end."""
        places = self.gap_deletions.cumsum(dtype=np.int32)
        places[1:] += (self.token_outcome != Outcome.INSERTED.value).cumsum()
        return places


def compare(words: Sequence[Word], reference: str) -> Comparison:
    """Align one utterance as sclite would."""
    return compare_many([(words, reference)])[0]


def compare_many(pairs: Iterable[tuple[Sequence[Word], str]]) -> list[Comparison]:
    """`compare` for each (words, reference), several times faster than one by one."""
    spelled: list[list[tuple[str, ...]]] = []
    hypotheses, references = [], []
    for words, reference in pairs:
        spelled.append([word_tokens(word.word) for word in words])
        hypotheses.append(list(chain.from_iterable(spelled[-1])))
        references.append(reference_tokens(reference, hypotheses[-1], words))
    outcomes, reference_correct, gaps = align(references, hypotheses)

    word_start, token_start = run_starts(spelled), run_starts(hypotheses)
    tokens_in_word = np.fromiter(map(len, chain.from_iterable(spelled)), np.intp, word_start[-1])
    token_word = np.arange(word_start[-1], dtype=np.int32).repeat(tokens_in_word)
    word_correct = np.ones(word_start[-1], np.bool_)
    word_correct[token_word[outcomes != Outcome.CORRECT.value]] = False
    token_word -= word_start[:-1].repeat(token_start[1:] - token_start[:-1])

    comparisons = []
    outcome_bytes = outcomes.tobytes()  # bytes.count is much quicker than numpy on short runs
    word = token = said = 0
    for index, (heard, spoken) in enumerate(zip(hypotheses, references, strict=True)):
        word_end, token_end = word + len(spelled[index]), token + len(heard)
        correct = outcome_bytes.count(Outcome.CORRECT, token, token_end)
        substituted = outcome_bytes.count(Outcome.SUBSTITUTED, token, token_end)
        comparisons.append(
            Comparison(
                spoken,
                heard,
                token_word[token:token_end],
                outcomes[token:token_end],
                reference_correct[said : said + len(spoken)],
                gaps[token + index : token_end + index + 1],
                word_correct[word:word_end],
                correct,
                substituted,
                inserted=len(heard) - correct - substituted,
                deleted=len(spoken) - correct - substituted,
            )
        )
        word, token, said = word_end, token_end, said + len(spoken)
    return comparisons
