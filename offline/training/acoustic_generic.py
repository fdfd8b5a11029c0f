"""Phone distances for a lexicon that comes with no acoustic model.

Each IPA symbol or letter borrows the states of the English phone that is most like it.
"""

import unicodedata

import numpy as np

from misheard.models.confusability.states import States
from misheard.models.language.phones import SILENCE, canonical_phone
from misheard.offline.training.acoustic_divergence import quantise

GENERIC = "generic phone distances"
_STATES_PER_PHONE = 3
_DIFFERENT = 1.0  # between phones that borrow the same states, which are still no homophones

# IPA and Latin letters, then Cyrillic and Greek.
_SOUNDS_LIKE = {
    "AA": "a ɑ ɒ а α", "AE": "æ", "AH": "ʌ ə ɐ ɤ @", "AO": "ɔ", "AW": "aw aʊ au",
    "AY": "aj aɪ ai", "B": "b ɓ б", "CH": "tʃ tɕ tʂ ч", "D": "d ɖ ɗ ɾ д", "DH": "ð δ",
    "EH": "e ɛ е э ε", "ER": "ɝ ɚ ɜ ø œ", "EY": "ej eɪ ei", "F": "f ɸ ф φ",
    "G": "g ɡ ɟ ɣ г γ", "HH": "h x χ ç ħ ɦ х", "IH": "ɪ ɨ ʏ ы", "IY": "i y и і ι η υ",
    "JH": "dʒ dʑ dʐ", "K": "k c q к κ", "L": "l ɫ ʎ ɭ ł л λ", "M": "m ɱ м μ",
    "N": "n ɲ ɳ н ν", "NG": "ŋ ɴ", "OW": "o oʊ ow əʊ о ο ω", "OY": "ɔj ɔɪ", "P": "p п π",
    "R": "r ɹ ɻ ʁ ʀ р ρ", "S": "s ß с ц σ ς", "SH": "ʃ ɕ ʂ ш щ", "T": "t ʈ ʔ т τ", "TH": "θ þ",
    "UH": "ʊ", "UW": "u ʉ ɯ у", "V": "v ʋ β в", "W": "w ɥ", "Y": "j ʝ я ю", "Z": "z з ζ",
    "ZH": "ʒ ʐ ʑ ж",
}  # fmt: skip
_ENGLISH_PHONE = {s: phone for phone, symbols in _SOUNDS_LIKE.items() for s in symbols.split()}


def generic_states(phone_names: list[str], english: States) -> States:
    """A symbol that is like no English phone is at the median distance from everything."""
    names = list(dict.fromkeys([SILENCE, *phone_names]))
    borrowed = np.array(english.find([_sounds_like(name) for name in names]))
    places = np.arange(_STATES_PER_PHONE)
    source = (english.state_start[borrowed][:, None] + places).ravel()
    unlike = np.repeat(borrowed < 0, _STATES_PER_PHONE)
    source[unlike] = 0
    divergence = english.divergence[np.ix_(source, source)].astype(np.float64)
    divergence[unlike, :] = divergence[:, unlike] = np.median(english.divergence)
    phone = np.repeat(np.arange(len(names)), _STATES_PER_PHONE)
    divergence += _DIFFERENT * (phone[:, None] != phone)
    state_start = np.arange(len(names) + 1, dtype=np.int32) * _STATES_PER_PHONE
    return States(names, state_start, _STATES_PER_PHONE // 2, quantise(divergence), GENERIC)


def _sounds_like(name: str) -> str:
    """By the whole symbol, as ARPAbet, or by its start without accents."""
    if name in _ENGLISH_PHONE:
        return _ENGLISH_PHONE[name]
    if canonical_phone(name) in (SILENCE, *_SOUNDS_LIKE):
        return canonical_phone(name)
    bare = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return _ENGLISH_PHONE.get(bare[:2].lower()) or _ENGLISH_PHONE.get(bare[:1].lower(), "")
