"""Pronunciation lexicons: CMUdict, Sphinx, Kaldi and the Montreal Forced Aligner's."""

import re
from pathlib import Path

from misheard.models.errors import MisheardError
from misheard.models.language.phones import canonical_phone_set
from misheard.offline.readers.fields import read_fields

MAX_PHONES_PER_WORD = 100
MAX_PHONE_SET = 1000
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_CSV = re.compile(r'^"|[,;]')
_DISAMBIGUATION = re.compile(r"#\d+")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_lexicon(path: Path) -> list[tuple[str, tuple[str, ...]]]:
    """Each line's word as it is spelled, and its canonical phones. Probabilities are left out."""
    lines = [
        (number, fields[: fields.index("#")] if "#" in fields else fields)
        for number, fields in read_fields(path)
        if not fields[0].startswith("##") and fields[0] != "#"
    ]
    if not lines:
        raise MisheardError(f"{path}: the lexicon is empty")
    if 2 * sum(bool(_CSV.search(" ".join(fields[:2]))) for _, fields in lines) > len(lines):
        raise MisheardError(f"{path}: save the lexicon with spaces or tabs, not as CSV")
    weighted = 2 * sum(_starts_with_probability(fields) for _, fields in lines) > len(lines)
    entries = []
    for number, fields in lines:
        phones = fields[1 + _count_numbers(fields, weighted) :]
        if phones and _DISAMBIGUATION.fullmatch(phones[-1]):
            phones = phones[:-1]
        if not 0 < len(phones) <= MAX_PHONES_PER_WORD:
            raise MisheardError(
                f"{path}, line {number}: expected a word and 1 to {MAX_PHONES_PER_WORD} phones, "
                "with spaces or tabs between them"
            )
        entries.append((_VARIANT.sub("", fields[0]), phones))
    names = canonical_phone_set(phone for _, phones in entries for phone in phones)
    if numbers := [name for name in names if "." in name and _NUMBER.fullmatch(name)]:
        raise MisheardError(f"{path}: {min(numbers)} is no phone; numbers go just after the word")
    if len(set(names.values())) > MAX_PHONE_SET:
        raise MisheardError(f"{path}: not a lexicon, as it has over {MAX_PHONE_SET} kinds of phone")
    return [(word, tuple(map(names.__getitem__, phones))) for word, phones in entries]


def _starts_with_probability(fields: tuple[str, ...]) -> bool:
    return len(fields) > 2 and bool(_NUMBER.fullmatch(fields[1])) and float(fields[1]) <= 1


def _count_numbers(fields: tuple[str, ...], weighted: bool) -> int:
    """0, 1 or 4. A bare digit is an X-SAMPA phone, unless most lines have a probability."""
    if not _starts_with_probability(fields) or (fields[1].isdigit() and not weighted):
        return 0
    return 4 if len(fields) > 5 and all(map(_NUMBER.fullmatch, fields[2:5])) else 1
