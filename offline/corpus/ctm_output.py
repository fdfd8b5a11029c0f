"""Results as CTM, for NIST's sclite."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from misheard.models.result import Result
from misheard.models.text.display import printable
from misheard.models.text.normalise import word_tokens
from misheard.offline.corpus.utterances import Utterance

_PUNCTUATION = '"()[]{},.!?;:/@…“”„«»¿¡，。！？、'
_UNTIMED_SECONDS = 0.01

_Row = tuple[float, float, str, float]


def ctm_lines(scored: Iterable[tuple[Utterance, Result]]) -> Iterator[str]:
    """A line for each word, less the punctuation around it, in the order that sclite demands."""
    tracks: defaultdict[tuple[str, str], list[_Row]] = defaultdict(list)
    for utterance, result in scored:
        rows = tracks[_field(utterance.recording).lstrip(";"), _field(utterance.channel or "A")]
        rows += _rows(result, utterance.record.offset, after=sum(rows[-1][:2]) if rows else 0.0)
    for (recording, channel), rows in sorted(tracks.items()):
        for start, length, word, confidence in sorted(rows, key=lambda row: row[0]):
            yield f"{recording} {channel} {start:.3f} {length:.3f} {word} {confidence:.4f}\n"


def _rows(result: Result, offset: float, after: float) -> Iterator[_Row]:
    """CTM must have times, so a word that has none follows just after the one before it."""
    clock = max(offset, after)
    for word in result.words:
        start = clock if word.start is None else offset + word.start
        clock = start + _UNTIMED_SECONDS if word.end is None else max(start, offset + word.end)
        if word_tokens(word.word):
            yield (
                start,
                clock - start,
                _field(word.word.strip().strip(_PUNCTUATION)),
                word.confidence,
            )


def _field(text: str) -> str:
    return printable("_".join(text.split())) or "_"
