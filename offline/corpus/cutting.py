"""Fitting together files that divide one recording in different ways."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from msgspec.structs import replace

from misheard.daemon.joining.timeline import span_of
from misheard.models.record import Phone, Record, Word
from misheard.offline.corpus.transcript import Transcript
from misheard.offline.corpus.utterances import Utterance

_Timed = TypeVar("_Timed", Word, Phone)
_IGNORED = "ignoretimesegmentinscoring"


def share_phones(whole: Record, utterances: Sequence[Utterance]) -> None:
    """Give each utterance the recording's phones whose middles lie in its span, as on the bus."""
    phones = sorted(_shifted(whole.phones or (), whole.offset), key=_middle)
    middles = list(map(_middle, phones))
    for utterance in utterances:
        record = utterance.record
        if record.phones is None and (span := span_of(record)):
            own = phones[bisect_left(middles, span.start) : bisect_left(middles, span.end)]
            utterance.record = replace(record, phones=_shifted(own, -record.offset))


def share_reference(reference: str, utterances: Sequence[Utterance]) -> None:
    """Divide a recording's transcript among its utterances, where it aligns with their words.

    Words that were missed between two utterances count against the later one.
    """
    if len(utterances) == 1:
        utterances[0].record = replace(utterances[0].record, reference=reference)
        return
    from misheard.models.alignment import Outcome  # numba is slow to import
    from misheard.models.comparison import compare

    words = [utterance.record.words or () for utterance in utterances]
    comparison = compare([word for some in words for word in some], reference)
    consumed = comparison.gap_deletions[:-1] + (comparison.token_outcome != Outcome.INSERTED)
    before_token = [0, *consumed.cumsum().tolist()]
    token_ends = comparison.token_word.searchsorted(list(accumulate(map(len, words))))
    ends = [before_token[end] for end in token_ends[:-1]] + [len(comparison.reference_tokens)]
    for utterance, start, end in zip(utterances, [0, *ends], ends, strict=False):
        own = " ".join(comparison.reference_tokens[start:end])
        utterance.record = replace(utterance.record, reference=own)


def is_ignored(segment: Transcript) -> bool:
    return segment.text.lower().replace("_", "") == _IGNORED


def cut_to_segments(
    utterances: Sequence[Utterance], segments: Sequence[Transcript], name: str
) -> Iterator[Utterance]:
    """An utterance for each of an STM's segments, which must be in order.

    As in sclite, a word goes to the first segment that ends after its middle. N-best lists cannot
    be cut by time, and are dropped.
    """
    records = [utterance.record for utterance in utterances]
    ends = list(accumulate(((segment.span or (0, 0))[1] for segment in segments), max))
    words = _deal([w for one in records for w in _shifted(one.words or (), one.offset)], ends)
    phones = _deal([p for one in records for p in _shifted(one.phones or (), one.offset)], ends)
    has_phones = all(record.phones is not None for record in records)
    for index, segment in enumerate(segments):
        if not is_ignored(segment):
            record = Record(
                id=f"{name}-{index + 1:04}",
                stream=name,
                speaker=segment.speaker,
                audio=records[0].audio,
                words=tuple(words[index]),
                phones=tuple(phones[index]) if has_phones else None,
                reference=segment.text,
            )
            yield Utterance(record, segment.name, segment.channel)


def _deal(items: list[_Timed], ends: list[float]) -> list[list[_Timed]]:
    """An item without a time stays with the one before it."""
    hands: list[list[_Timed]] = [[] for _ in ends]
    index = 0
    for item in items:
        if item.start is not None:
            index = min(bisect_left(ends, _middle(item)), len(ends) - 1)
        hands[index].append(item)
    return hands


def _middle(item: Word | Phone) -> float:
    start = item.start or 0.0
    return (start + (start if item.end is None else item.end)) / 2


def _shifted(items: Sequence[_Timed], seconds: float) -> tuple[_Timed, ...]:
    def shift(time: float | None) -> float | None:
        return None if time is None else round(time + seconds, 6)

    if not seconds:
        return tuple(items)
    return tuple(replace(item, start=shift(item.start), end=shift(item.end)) for item in items)
