"""Words as people and recognisers write them, turned into the tokens that a lexicon lists.

A token is folded to lower case and has no punctuation but an inner apostrophe. Digits are spelled
out, and scripts without spaces give a token for each character. Contractions and spellings are
kept: `reference` settles those, with both texts in view.
"""

import unicodedata
from itertools import chain

import regex

from misheard.models.text.cache import cached_by_word
from misheard.models.text.numbers import NUMBER_PATTERN, usual_reading

UNKNOWN = "<unk>"
"""The token for a recogniser's mark that it heard a word that it does not know."""

_UNKNOWN_MARKERS = frozenset({UNKNOWN, "[unk]", "<unknown>", "[unknown]", "<oov>", "[oov]"})
_NON_SPEECH = regex.compile(r"(<[^<>]*>|\[[^\[\]]*\]|\+\+.*\+\+|!sil|%hesitation)[.,]?")
_VARIANT_NUMBER = regex.compile(r"(?<=[^\s\d])\([0-9]{1,2}\)$")
_SPELLED_OUT = {"mr": "mister", "mrs": "missus", "&": "and", "%": "percent"}

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_CHARACTER = rf"[{_UNSPACED}&&[\p{{L}}\p{{Nl}}]]\p{{M}}*"
_LETTERS = rf"[\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}]--{_UNSPACED}]*"
_PIECE = regex.compile(
    rf"{NUMBER_PATTERN}|{_CHARACTER}|{_LETTERS}(?:'{_LETTERS})*|[&%]", regex.VERBOSE | regex.V1
)
_UNSPACED_CHARACTER = regex.compile(_CHARACTER, regex.V1)
_WRITTEN_WORD = regex.compile(rf"{_CHARACTER}\p{{P}}*|(?:(?!{_CHARACTER})\S)+", regex.V1)
_INVISIBLE = regex.compile(r"[[\p{Cf}\N{ARABIC TATWEEL}\p{Variation_Selector}]--\u200b]", regex.V1)
# Normalising a run of marks takes quadratic time, and Unicode's stream-safe text allows 30.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_OTHER_DIGIT = regex.compile(r"[\d--[0-9]]", regex.V1)
_LOOKALIKES = str.maketrans(
    dict.fromkeys("’‘ʼ´`′＇", "'") | {"−": "-", "İ": "i", "½": " half ", "™": " "}
)


def fold(text: str) -> str:
    """One form for text that differs only in case, Unicode form or invisible characters."""
    if text.isascii():
        return text.lower().replace("`", "'")
    text = _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFKC", text.translate(_LOOKALIKES))
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text)
    return unicodedata.normalize("NFC", text.casefold())


def is_unknown_marker(word: str) -> bool:
    """Whether the recogniser says that it heard a word outside its vocabulary."""
    return word_tokens(word) == (UNKNOWN,)


def is_non_speech(word: str) -> bool:
    """Whether this marks silence, noise or the edge of a sentence: `<sil>`, `[NOISE]`."""
    return not word_tokens(word) and _NON_SPEECH.fullmatch(fold(word)) is not None


def is_unspaced(character: str) -> bool:
    """Whether a character is of a script that puts no spaces between words."""
    return not character.isascii() and _UNSPACED_CHARACTER.match(character) is not None


def without_variant_number(word: str) -> str:
    """Sphinx names a word's second pronunciation `word(2)`."""
    return _VARIANT_NUMBER.sub("", word) if word.endswith(")") else word


def split_words(text: str) -> list[str]:
    """Words as written. In a script without spaces, each character is one."""
    return text.split() if text.isascii() else _WRITTEN_WORD.findall(text)


def tokenise(text: str) -> list[str]:
    """The tokens of each word in turn."""
    return list(chain.from_iterable(map(word_tokens, text.split())))


@cached_by_word
def word_tokens(word: str) -> tuple[str, ...]:
    """The tokens of one word: none for punctuation or noise, several for "twenty-one" or "21"."""
    word = fold(word).strip()
    if word.isascii() and word.isalpha():
        return (_SPELLED_OUT.get(word, word),)
    if word.rstrip(".,?!") in _UNKNOWN_MARKERS:
        return (UNKNOWN,)
    if _NON_SPEECH.fullmatch(word):
        return ()
    tokens: list[str] = []
    for piece in _PIECE.finditer(without_variant_number(word)):
        if piece["whole"] is None:
            tokens.append(_SPELLED_OUT.get(piece[0], piece[0]))
        else:
            tokens += usual_reading(piece).split()
    return tuple(tokens)
