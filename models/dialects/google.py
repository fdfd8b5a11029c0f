"""Google Cloud Speech-to-Text v1 and v2, batch and streaming, in camel or snake case."""

from collections import defaultdict

from msgspec import Raw, Struct, ValidationError, field

from misheard.models.dialects.document import Document
from misheard.models.dialects.words import (
    Segment,
    by_channel,
    check_length,
    plain_words,
    rated,
    spoken,
)
from misheard.models.record import Record, Word


class _Duration(Struct):
    seconds: float = 0
    nanos: float = 0


_Time = str | float | _Duration | None


class _Word(Struct):
    word: str
    confidence: float | None = None
    start_time: _Time = None
    end_time: _Time = None
    start_offset: _Time = None
    end_offset: _Time = None
    camel_start_time: _Time = field(default=None, name="startTime")
    camel_end_time: _Time = field(default=None, name="endTime")
    camel_start_offset: _Time = field(default=None, name="startOffset")
    camel_end_offset: _Time = field(default=None, name="endOffset")


class _Alternative(Struct):
    transcript: str = ""
    confidence: float | None = None
    words: tuple[_Word, ...] = ()


class _Result(Struct):
    alternatives: tuple[_Alternative, ...] = ()
    stability: float | None = None
    is_final: bool | None = None
    channel_tag: int = 0
    camel_is_final: bool | None = field(default=None, name="isFinal")
    camel_channel_tag: int = field(default=0, name="channelTag")

    @property
    def final(self) -> bool:
        """Protobuf omits false, so only `stability` tells an interim from a batch result."""
        flags = (self.is_final, self.camel_is_final)
        return any(flags) or (self.stability is None and False not in flags)


class _Response(Struct):
    results: tuple[_Result, ...] = ()


class _Operation(Struct):
    response: _Response


def recognises(document: Document) -> bool:
    return not document.has_any("words", "text") and (
        document.peek("results", list[Raw]) is not None
        or "results" in document.keys_of("response")
        or document.has_any("totalBilledTime", "speechEventType")
    )


def translate(document: Document) -> list[Record]:
    if not document.has_any("results", "response", "totalBilledTime"):
        return []
    wrapped = document.has("response")
    results = (document.read(_Operation).response if wrapped else document.read(_Response)).results
    check_length(one.transcript for result in results for one in result.alternatives[:1])
    finals = [result for result in results if result.final]
    interims = [result for result in results if not result.final]
    records = _records(finals, final=True) if finals or not interims else []
    return records + (_records(interims, final=False) if interims else [])


def _records(results: list[_Result], *, final: bool) -> list[Record]:
    channels: dict[int, list[Segment]] = defaultdict(list)
    for result in results:
        if result.alternatives:
            channel = result.channel_tag or result.camel_channel_tag or 1
            channels[channel].append(_segment(result.alternatives))
    for segments in channels.values():
        _drop_repeat(segments)
    return by_channel(channels, final=final)


def _drop_repeat(segments: list[Segment]) -> None:
    """With diarization, the last result starts by repeating every word of the recording."""
    earlier = [word for segment in segments[:-1] for word in segment.words]
    last = segments[-1].words
    if earlier and last and last[0].start is not None and last[0].start == earlier[0].start:
        segments[-1] = Segment(last[len(earlier) :])


def _segment(alternatives: tuple[_Alternative, ...]) -> Segment:
    best = alternatives[0]
    confidence = best.confidence or None  # 0 is "not set"
    words = spoken(_word(word, confidence) for word in best.words)
    nbest = [rated(one.transcript, one.confidence) for one in alternatives]
    return Segment(words or plain_words(best.transcript, confidence), nbest)


def _word(word: _Word, shared_confidence: float | None) -> Word:
    start = _seconds(
        word.start_time, word.start_offset, word.camel_start_time, word.camel_start_offset
    )
    end = _seconds(word.end_time, word.end_offset, word.camel_end_time, word.camel_end_offset)
    if end is not None:
        start = start or 0.0  # protobuf omits zero
    return Word(word.word, start, end, word.confidence or shared_confidence)


def _seconds(*spellings: _Time) -> float | None:
    time = next((time for time in spellings if time is not None), None)
    if isinstance(time, _Duration):
        return time.seconds + time.nanos / 1e9
    try:
        return float(time.removesuffix("s")) if isinstance(time, str) else time
    except ValueError:
        raise ValidationError('Expected a time such as "1.3s" - at `$.results`') from None
