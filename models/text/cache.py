"""Remembering what was worked out for each word."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_MAX_ENTRIES = 2**17
_MAX_KEY_CHARS = 40


class _Cache(dict[str, T], Generic[T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        value = self._function(word)
        if len(word) <= _MAX_KEY_CHARS:
            if len(self) >= _MAX_ENTRIES:
                self.clear()
            self[word] = value
        return value


def cached_by_word(function: Callable[[str], T]) -> Callable[[str], T]:
    """Quicker than `lru_cache`, and bounded in bytes as well as in entries."""
    return _Cache(function).__getitem__
