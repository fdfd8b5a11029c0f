"""NIST's markup in references: `{ um / uh / @ }` lists alternatives and `(word)` is optional."""

import re
from collections.abc import Iterator
from itertools import islice, product

from misheard.models.text.normalise import is_unknown_marker

Phrase = tuple[str, ...]
Choice = list[Phrase]
"""The phrases that are right at one place. An empty phrase makes the place optional."""

_MARKUP = re.compile(r"[{(\[<]")
_NOTE = re.compile(r"\[[^\[\]]{0,80}\]")
_SYMBOL = re.compile(r"[{}]|[^\s{}]+")
_OPTIONAL = re.compile(r"\(([^()]+)\)")
_MAX_PHRASES = 64
_MAX_PHRASE_WORDS = 64
_MAX_NESTING = 8


def has_markup(reference: str) -> bool:
    return _MARKUP.search(reference) is not None


def parse_markup(reference: str) -> list[Choice]:
    """A choice for each place. Notes in square brackets and unknown-word marks are left out.

    Braces that do not pair up are only punctuation.
    """
    text = _NOTE.sub(" ", reference)
    symbols = [symbol for symbol in _SYMBOL.findall(text) if not is_unknown_marker(symbol)]
    closers = _pair_braces(symbols)
    return list(_choices(symbols, closers, 0, len(symbols)))


def _pair_braces(symbols: list[str]) -> dict[int, int]:
    closers: dict[int, int] = {}
    opened: list[int] = []
    for place, symbol in enumerate(symbols):
        if symbol == "{":
            opened.append(place)
        elif symbol == "}" and opened:
            start = opened.pop()
            if len(opened) < _MAX_NESTING and place - start <= _MAX_PHRASE_WORDS:
                closers[start] = place
    return closers


def _choices(symbols: list[str], closers: dict[int, int], start: int, end: int) -> Iterator[Choice]:
    while start < end:
        if start in closers:
            yield _alternatives(symbols, closers, start)
            start = closers[start]
        elif optional := _OPTIONAL.fullmatch(symbols[start]):
            yield [(optional[1],), ()]
        else:
            yield [(symbols[start],)]  # "@", NIST's nothing, has no tokens
        start += 1


def _alternatives(symbols: list[str], closers: dict[int, int], opening: int) -> Choice:
    phrases: Choice = []
    start = place = opening + 1
    while place <= closers[opening]:
        if symbols[place] == "/" or place == closers[opening]:
            paths = product(*_choices(symbols, closers, start, place))
            phrases += (sum(path, ()) for path in islice(paths, _MAX_PHRASES))
            start = place + 1
        place = closers.get(place, place) + 1
    return phrases[:_MAX_PHRASES]
