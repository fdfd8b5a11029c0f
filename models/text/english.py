"""Whether a text is English, which decides how its digits may have been read aloud."""

from collections.abc import Sequence
from enum import Enum, auto

# Each list has words that are common on its own side, and rare on the other.
_ENGLISH = "the and that you with this from they what your there about it would were been please"
_OTHER = (
    "der das und ist ich nicht sind uhr ein eine les une est je il dans los las una que por para "
    "che di sono uma com het een ik zijn uur och og jeg det jag nie jest na se bir ve yang"
)
_ENGLISH_WORDS = frozenset(_ENGLISH.split())
_OTHER_WORDS = frozenset(_OTHER.split())
_ENGLISH_SHARE = 0.03  # running English has about a fifth


class English(Enum):
    YES = auto()
    PERHAPS = auto()
    NO = auto()


def is_english(tokens: Sequence[str]) -> English:
    english = sum(map(_ENGLISH_WORDS.__contains__, tokens))
    if english > _ENGLISH_SHARE * len(tokens):
        return English.YES
    if "".join(tokens).isascii() and _OTHER_WORDS.isdisjoint(tokens):
        return English.PERHAPS
    return English.NO
