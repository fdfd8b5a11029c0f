"""English words that have another written form: contractions, abbreviations and spellings."""

import re

from misheard.models.text.cache import cached_by_word

Tokens = tuple[str, ...]

# Only a pronoun's 's is surely a verb; a noun's may be the possessive.
_SUBJECTS = "i|you|he|she|it|we|they|that|there|here|who|what|where|when|why|how|this"
_AUXILIARIES = "is|are|was|were|do|does|did|has|have|had|could|would|should|must|might|need"
_LONG_FORMS = {
    "can't": ("cannot", "can not"),
    "cannot": ("can not",),
    "won't": ("will not",),
    "shan't": ("shall not",),
    "let's": ("let us",),
    "i'm": ("i am",),
    "gonna": ("going to",),
    "wanna": ("want to",),
    "gotta": ("got to",),
    "kinda": ("kind of",),
    "alright": ("all right",),
    "ok": ("okay", "o k"),
    "okay": ("o k",),
    "percent": ("per cent",),
    "dr": ("doctor", "drive"),
    "st": ("saint", "street"),
    "ms": ("miz",),
    "mt": ("mount",),
    "jr": ("junior",),
    "sr": ("senior",),
    "prof": ("professor",),
    "capt": ("captain",),
    "ave": ("avenue",),
    "ltd": ("limited",),
    "vs": ("versus",),
    "etc": ("et cetera", "etcetera"),
    "etcetera": ("et cetera",),
    "kg": ("kilograms", "kilogram", "kilos"),
    "km": ("kilometers", "kilometres", "kilometer", "kilometre"),
    "missus": ("missis",),
}
_CONTRACTIONS = (
    (rf"({_AUXILIARIES})n't", ("not",)),
    (rf"({_SUBJECTS})'s", ("is", "has")),
    (rf"({_SUBJECTS})'d", ("would", "had")),
    (rf"({_SUBJECTS})'ll", ("will", "shall")),
    (rf"({_SUBJECTS})'re", ("are",)),
    (rf"({_SUBJECTS}|{_AUXILIARIES})'ve", ("have",)),
)

# British to American. Pairs that are also two different words (cheque and check, tyre and tire,
# storey and story) are left out.
_SPELLING_RULES = (
    (
        "(arb|ard|arm|behavi|cand|clam|col|demean|endeav|fav|ferv|flav|harb|hon|hum|lab|neighb"
        "|^od|parl|ranc|rig|rum|sav|savi|splend|succ|tum|val|vap|vig)our",
        r"\1or",
    ),
    (r"(?<=[a-z]{3})(?<!\bcha)([iy])s(e[drs]?|ers|ing(ly)?|abl[ey]|ation(s|al)?)$", r"\1z\2"),
    (
        "(calib|cent|fib|lit|lust|meag|met|mit|och|sab|scept|sepulch|somb|spect|theat)re(s?)$",
        r"\1er\2",
    ),
    ("centred$", "centered"),
    ("manoeuvre", "maneuver"),
    (
        "(cancel|channel|counsel|dial|duel|equal|fuel|jewel|label|level|marvel|model|panel|quarrel"
        "|rival|shovel|signal|total|travel|tunnel|wool)l(ed|ing|[eo]rs?|ous(ly)?|en)$",
        r"\1\2",
    ),
    ("^(enrol|fulfil|instil|distil|instal)(s|ments?)?$", r"\1l\2"),
    ("^(skil|wil)ful", r"\1lful"),
    ("(defen|offen|preten|licen)ce", r"\1se"),
    ("(anal|catal|dial)ogue(s?)$", r"\1og\2"),
    ("(an|arch|encyclop|gyn|h|leuk|medi|orthop|p)ae(?=m|sth|ol|di|col|val)", r"\1e"),
    ("^(f|)oe(?=t[ua]|strog|soph)", r"\1e"),
    ("(gram)me(s?)$", r"\1\2"),
    ("(judg|acknowledg)ement", r"\1ment"),
    ("^grey(?!hound)", "gray"),
    ("^(m|sm)ould", r"\1old"),
    ("^plough", "plow"),
    ("^practis", "practic"),
    ("^sceptic", "skeptic"),
    ("^sulph", "sulf"),
    ("^enquir", "inquir"),
    ("^moustache", "mustache"),
    ("^jewellery", "jewelry"),
    ("^pyjama", "pajama"),
    ("^ageing", "aging"),
    ("^cosy", "cozy"),
    ("^axe$", "ax"),
    ("^adviser", "advisor"),
    ("^(caf|clich|fianc|saut|souffl|matin)é", r"\1e"),
    ("^naïve", "naive"),
    ("^façade", "facade"),
)
_SPELLINGS = [(re.compile(pattern), american) for pattern, american in _SPELLING_RULES]
_ANY_SPELLING = re.compile("|".join(pattern for pattern, _ in _SPELLING_RULES))
_CONTRACTED = [(re.compile(pattern), verbs) for pattern, verbs in _CONTRACTIONS]


@cached_by_word
def variants(token: str) -> tuple[Tokens, ...]:
    """What else may be written for a token. Each pair is listed under only one of its sides."""
    if token in _LONG_FORMS:
        return tuple(tuple(form.split()) for form in _LONG_FORMS[token])
    if "'" in token:
        for pattern, verbs in _CONTRACTED:
            if match := pattern.fullmatch(token):
                return tuple((match[1], verb) for verb in verbs)
    if not _ANY_SPELLING.search(token):
        return ()
    stem, apostrophe, ending = token.partition("'")
    for pattern, american in _SPELLINGS:
        stem = pattern.sub(american, stem)
    respelled = stem + apostrophe + ending
    return () if respelled == token else ((respelled,),)
