"""One spelling for each phone, whichever toolkit named it."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

SILENCE = "SIL"
_SILENCES = frozenset({"SIL", "<SIL>", "!SIL", "PAU", "H#"})
_ARPABET = re.compile(
    r"(A[AEHOWXY]|E[HRY]|I[HXY]|O[WY]|U[HW])[012]?|([CDHJSTZ]H|NG|DX|[BDFGKLMNPRSTVWYZ])"
)
_POSITION = re.compile(r"(?<=.)_[BIES]$")


@lru_cache(maxsize=4096)
def canonical_phone(name: str) -> str:
    """Drop Kaldi's word-position suffix; write ARPAbet in upper case and without stress.

    Other names keep their case and digits, which tell phones apart in SAMPA and in pinyin.
    """
    name = _POSITION.sub("", name)
    if name.upper() in _SILENCES:
        return SILENCE
    match = _ARPABET.fullmatch(name.upper())
    return match[1] or match[2] if match else name


def is_arpabet(names: Iterable[str]) -> bool:
    """Whether a phone set is ARPAbet, allowing for a few noise phones."""
    phones = {canonical_phone(name) for name in names} - {SILENCE}
    return sum(bool(_ARPABET.fullmatch(phone)) for phone in phones) >= 0.8 * len(phones)


def phone_spelling(names: Iterable[str]) -> Callable[[str], str]:
    """What gives the canonical spelling of a name in this phone set.

    Seeing the whole set avoids taking SAMPA's `s` and `S` for one ARPAbet phone.
    """
    return canonical_phone if is_arpabet(names) else _case_kept


def canonical_phone_set(names: Iterable[str]) -> dict[str, str]:
    """The canonical spelling of each name in one phone set."""
    names = set(names)
    spell = phone_spelling(names)
    return {name: spell(name) for name in names}


@lru_cache(maxsize=4096)
def _case_kept(name: str) -> str:
    return SILENCE if canonical_phone(name) == SILENCE else _POSITION.sub("", name)
