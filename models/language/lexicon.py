"""Pronunciations, by word id."""

from typing import NamedTuple

from misheard.models.arrays import Ints


class Lexicon(NamedTuple):
    """Word w has variants `variant_start[w]` up to `variant_start[w + 1]`, perhaps none.

    Variant v is the phone ids `phones[phone_start[v] : phone_start[v + 1]]`, never empty.
    """

    variant_start: Ints
    phone_start: Ints
    phones: Ints

    def pronunciations(self, word_id: int) -> list[Ints]:
        variants = range(self.variant_start[word_id], self.variant_start[word_id + 1])
        return [self.phones[self.phone_start[v] : self.phone_start[v + 1]] for v in variants]
