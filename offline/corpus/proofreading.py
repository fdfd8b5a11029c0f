"""Results as one self-contained web page, with the doubtful words highlighted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jinja2

from misheard.models.result import Result, Tag, TaggedWord
from misheard.models.text.display import printable
from misheard.models.text.normalise import is_unspaced
from misheard.offline.corpus.utterances import Utterance

_PARAGRAPH_WORDS = 60
_PAUSE_SECONDS = 0.5
_FULL_STOPS = (".", "?", "!", "。")


class _Run(NamedTuple):
    """A doubtful word, or the words between two."""

    gap: str
    text: str
    doubt: str
    """The class: wrong, unsure or none."""
    note: str


class _Paragraph(NamedTuple):
    name: str
    time: str
    runs: list[_Run]


def proofreading_page(
    scored: Sequence[tuple[Utterance, Result]], threshold: float
) -> Iterator[str]:
    """The page, in pieces."""
    results = [result for _, result in scored]
    spoken = sum(result.estimated.reference_words for result in results)
    unsure_below = (1 + threshold) / 2
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
    )
    return environment.get_template("proofreading.html").generate(
        paragraphs=(p for pair in scored for p in _paragraphs(*pair, unsure_below)),
        words=sum(len(result.words) for result in results),
        wrong=sum(word.tag is Tag.INCORRECT for result in results for word in result.words),
        unsure=sum(threshold <= w.confidence < unsure_below for r in results for w in r.words),
        wcr=sum(result.estimated.correct for result in results) / spoken if spoken else None,
        calibrated=all(result.calibrated for result in results),
        threshold=threshold,
        unsure_below=unsure_below,
    )


def _paragraphs(utterance: Utterance, result: Result, unsure_below: float) -> Iterator[_Paragraph]:
    offset, name = utterance.record.offset, printable(result.id or "")
    for words in _break_up(result.words):
        shown: list[_Run] = []
        for before, word in zip((None, *words), words, strict=False):
            joined = before is None or (is_unspaced(before.word[:1]) and is_unspaced(word.word[:1]))
            doubt = "unsure" if word.confidence < unsure_below else ""
            doubt = "wrong" if word.tag is Tag.INCORRECT else doubt
            note = doubt and f"{word.confidence:.0%}  {_clock(word, offset)}".strip()
            gap, text = "" if joined else " ", printable(word.word)
            if doubt or not shown or shown[-1].doubt:
                shown.append(_Run(gap, text, doubt, note))
            else:  # the template is slow for each run, and most words are in no doubt
                shown[-1] = _Run(shown[-1].gap, shown[-1].text + gap + text, "", "")
        yield _Paragraph(name, _clock(words[0], offset) if words else "", shown)
        name = ""


def _break_up(words: Sequence[TaggedWord]) -> Iterator[Sequence[TaggedWord]]:
    """Paragraphs of a long recording, each ending at a full stop, or at a pause if it has none."""
    start = 0
    is_punctuated = any(word.word.endswith(_FULL_STOPS) for word in words)
    for index in range(1, len(words)):
        before, word = words[index - 1], words[index]
        pauses = (word.start or 0) - (before.end or word.start or 0) >= _PAUSE_SECONDS
        ends = before.word.endswith(_FULL_STOPS) if is_punctuated else pauses
        if index - start >= (_PARAGRAPH_WORDS if ends else 3 * _PARAGRAPH_WORDS):
            yield words[start:index]
            start = index
    yield words[start:]


def _clock(word: TaggedWord, offset: float) -> str:
    if word.start is None:
        return ""
    minutes, seconds = divmod(max(int(offset + word.start), 0), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes > 59
        else f"{minutes}:{seconds:02}"
    )
