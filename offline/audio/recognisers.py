"""PocketSphinx's word and phone recognisers, a whole utterance at a time."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pocketsphinx import Decoder, get_model_path, set_loglevel

from misheard.models.errors import MisheardError
from misheard.models.record import Alternative, Phone, Record, Word
from misheard.offline.audio.samples import SAMPLE_RATE, Samples, to_pcm

_NBEST_SIZE = 100
_NBEST_PATHS = 200  # many paths differ only in fillers or pronunciations
_FRAMES_PER_SECOND = 100
_FILLER = re.compile(r"<.*>|\[.*\]|\(NULL\)")
_VARIANT_SUFFIX = re.compile(r"\(\d+\)$")


class WordRecogniser:
    """Words and an N-best list, under a language model or a JSGF grammar. English by default."""

    def __init__(
        self, lexicon: Path | None = None, lm: Path | None = None, grammar: Path | None = None
    ) -> None:
        files = {"dict": lexicon, "lm": lm, "jsgf": grammar}
        given = {option: str(path) for option, path in files.items() if path}
        try:
            self._decoder = _decoder(**given)
        except RuntimeError as error:
            raise MisheardError(
                f"PocketSphinx cannot use {' with '.join(given.values())}"
            ) from error

    def recognise(self, samples: Samples) -> tuple[tuple[Word, ...], tuple[Alternative, ...]]:
        words = tuple(
            Word(
                _VARIANT_SUFFIX.sub("", segment.word),
                *_times(segment),
                confidence=round(min(segment.prob, 1.0), 4),
            )
            for segment in _decode(self._decoder, samples)
            if not _FILLER.fullmatch(segment.word)
        )
        return words, self._nbest() if words else ()

    def _nbest(self) -> tuple[Alternative, ...]:
        scores: dict[str, float] = {}
        for path in islice(self._decoder.nbest() or (), _NBEST_PATHS):
            if path is not None and path.score > 0:
                scores[path.hypstr] = max(path.score, scores.get(path.hypstr, 0.0))
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_NBEST_SIZE]
        return tuple(Alternative(text, round(math.log(scores[text]), 5)) for text in best)


class PhoneRecogniser:
    """English phones, heard with no lexicon: a second opinion on any word recogniser."""

    def __init__(self) -> None:
        self._decoder = _decoder(
            allphone=get_model_path("en-us/en-us-phone.lm.bin"),
            allphone_ci=False,
            lw=2.0,
            beam=1e-12,
            pbeam=1e-7,
            dict=None,
        )

    def recognise(self, samples: Samples) -> tuple[Phone, ...]:
        segments = _decode(self._decoder, samples)
        return tuple(Phone(segment.word, *_times(segment)) for segment in segments)


def recognise(samples: Samples, words: WordRecogniser | None, phones: PhoneRecogniser) -> Record:
    """A record of the utterance's duration, its phones and, given a recogniser, its words."""
    heard, nbest = words.recognise(samples) if words else (None, None)
    duration = round(len(samples) / SAMPLE_RATE, 3)
    return Record(duration=duration, words=heard, nbest=nbest, phones=phones.recognise(samples))


def _decoder(**settings: object) -> Decoder:
    decoder = Decoder(loglevel="ERROR", **settings)  # only its log says what is wrong with a file
    set_loglevel("FATAL")  # to PocketSphinx, speech outside the grammar is an error too
    return decoder


def _decode(decoder: Decoder, samples: Samples) -> Iterator[Any]:
    if not len(samples):
        return
    decoder.reinit_feat()  # forgets the last utterance's noise, so that order does not matter
    decoder.start_utt()
    decoder.process_raw(to_pcm(samples), full_utt=True)
    decoder.end_utt()
    yield from decoder.seg() or ()


def _times(segment: Any) -> tuple[float, float]:
    return segment.start_frame / _FRAMES_PER_SECOND, (segment.end_frame + 1) / _FRAMES_PER_SECOND
