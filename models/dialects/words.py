"""What the dialects share: making words from text, sub-word pieces and segments."""

import math
from collections.abc import Iterable, Sequence, Sized
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from misheard.models import limits
from misheard.models.record import Alternative, Record, Word
from misheard.models.text.normalise import (
    is_non_speech,
    is_unspaced,
    split_words,
    without_variant_number,
    word_tokens,
)
from misheard.models.validation import too_large

CHANNEL_PREFIX = "channel-"


class Segment(NamedTuple):
    """A stretch of a recording: its words, and its N-best list if it has one."""

    words: Sequence[Word]
    nbest: Sequence[Alternative] = ()


def spoken(words: Iterable[Word]) -> tuple[Word, ...]:
    """Drop silence and noise marks, and the numbers of pronunciation variants."""
    kept = []
    for word in words:
        spelling = without_variant_number(word.word.strip())
        if spelling and not is_non_speech(spelling):
            kept.append(word if spelling == word.word else replace(word, word=spelling))
    return tuple(kept)


def timed(word: str, start: float, length: float, confidence: float | None) -> Word:
    """A word from its start and length, without the noise that adding floats leaves."""
    return Word(word, start, round(start + length, 6), confidence)


def check_length(texts: Iterable[Sized]) -> None:
    """Refuse too much text before any time goes into making words of it."""
    if sum(map(len, texts)) > limits.MAX_TEXT_CHARS:
        raise too_large("text", limits.MAX_TEXT_CHARS, "characters")


def plain_words(text: str, confidence: float | None = None) -> tuple[Word, ...]:
    """Untimed words, each with the confidence of the whole text."""
    check_length([text])
    return spoken(Word(word, confidence=confidence) for word in split_words(text))


def join_pieces(pieces: Iterable[Word]) -> tuple[Word, ...]:
    """Join sub-word pieces. A leading space starts a word, and so does a script without spaces.

    A word's confidence is the mean of its pieces', as in Whisper. Punctuation adds only spelling.
    """
    groups: list[list[Word]] = []
    for piece in pieces:
        if groups and _continues(groups[-1][-1].word, piece.word):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return spoken(map(_merge, groups))


def _continues(before: str, piece: str) -> bool:
    if piece[:1].isspace():
        return False
    changes_word = is_unspaced(piece[:1]) or is_unspaced(before[-1:])
    return not changes_word or before.isspace() or not word_tokens(piece)


def _merge(pieces: list[Word]) -> Word:
    if len(pieces) == 1:
        return pieces[0]
    said = [piece for piece in pieces if any(map(str.isalnum, piece.word))] or pieces
    scores = [piece.confidence for piece in said if piece.confidence is not None]
    spelling = "".join(piece.word for piece in pieces)
    return Word(spelling, said[0].start, said[-1].end, fmean(scores) if scores else None)


def attach_punctuation(items: Iterable[tuple[Word, bool]]) -> tuple[Word, ...]:
    """Add each item that is flagged as punctuation to the spelling of the word before it."""
    groups: list[tuple[Word, list[str]]] = []
    for item, is_punctuation in items:
        if not is_punctuation:
            groups.append((item, [item.word]))
        elif groups:
            groups[-1][1].append(item.word)
    return spoken(replace(word, word="".join(spelling)) for word, spelling in groups)


def probability(log_prob: float | None) -> float | None:
    return None if log_prob is None else math.exp(min(log_prob, 0.0))


def rated(text: str, confidence: float | None) -> Alternative:
    """An N-best entry from a probability. Services write 0 for "not set"."""
    return Alternative(text, math.log(confidence) if confidence and confidence > 0 else None)


def join_segments(segments: Sequence[Segment], *, final: bool = True) -> Record:
    """One record for a recording. Its nth alternative joins the nth of each segment."""
    words = tuple(word for segment in segments for word in segment.words)
    depth = max((len(segment.nbest) for segment in segments), default=0)
    if depth < 2:
        return Record(words=words, final=final)
    lists = [
        segment.nbest or [Alternative(" ".join(word.word for word in segment.words), 0.0)]
        for segment in segments
    ]
    if depth * sum(len(entries[0].text) + 1 for entries in lists) > limits.MAX_NBEST_CHARS:
        raise too_large("nbest", limits.MAX_NBEST_CHARS, "characters")
    nbest = tuple(_nth_alternative(lists, rank) for rank in range(depth))
    return Record(words=words, nbest=nbest, final=final)


def _nth_alternative(lists: list[Sequence[Alternative]], rank: int) -> Alternative:
    chosen = [entries[rank if rank < len(entries) else 0] for entries in lists]
    scores = [entry.score for entry in chosen if entry.score is not None]
    text = " ".join(filter(None, (entry.text.strip() for entry in chosen)))
    return Alternative(text, sum(scores) if len(scores) == len(chosen) else None)


def on_channel(record: Record, number: int) -> Record:
    """Mark a record as one of several channels, which are numbered from 1."""
    return replace(record, stream=f"{CHANNEL_PREFIX}{number}")


def by_channel(channels: dict[int, list[Segment]], *, final: bool = True) -> list[Record]:
    """A record for each channel. A recording with no speech is one empty record."""
    if len(channels) <= 1:
        return [join_segments(next(iter(channels.values()), []), final=final)]
    return [
        on_channel(join_segments(segments, final=final), number)
        for number, segments in sorted(channels.items())
    ]
