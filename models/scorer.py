"""From records to results. The daemon, the commands and the Python API all score here."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from misheard.models.bundle import Bundle
from misheard.models.confidence.features import Knowledge
from misheard.models.confidence.loops import doubt_loops
from misheard.models.confidence.predictions import Predictions
from misheard.models.confidence.starter import load_starter
from misheard.models.confidence.tokens import Tokens
from misheard.models.errors import MisheardError, Reason, RecordError
from misheard.models.language.vocabulary import MARKERS, Vocabulary
from misheard.models.policy import Policy
from misheard.models.record import Alternative, Part, Phone, Record, Word
from misheard.models.result import Estimate, Result, Tag, TaggedWord
from misheard.models.text import normalise

STARTER_ID = "starter"
_DIGITS = 4
_LEAST = 10.0**-_DIGITS  # no word is certain either way
_BATCH_WORDS = 4096  # keeps the feature matrix in the processor's cache
_DEFAULT_POLICY = Policy()
_TAGS = (Tag.INCORRECT, Tag.CORRECT)


class Scorer:
    """Scores with a bundle, or with the starter model if there is none. Threads may share one."""

    def __init__(self, bundle: Bundle | None = None, policy: Policy = _DEFAULT_POLICY) -> None:
        self.bundle, self.policy = bundle, policy
        if bundle is None:
            self.usable_parts = frozenset({Part.WORDS, Part.NBEST})
            self._vocabulary = Vocabulary(list(MARKERS))
            self._predict = load_starter().predict
            self._accept_at = 1 - policy.max_wrong_accepted
            return
        model = bundle.confidence
        if model is None:
            raise MisheardError("this bundle has no confidence model: build it with --corpus")
        knowledge = Knowledge(
            bundle.language, bundle.confusability, model.history, bundle.meta_models
        )
        self.usable_parts = model.usable.parts
        self._vocabulary = bundle.language.vocabulary
        self._predict = partial(model.predict, knowledge)
        self._accept_at = model.acceptance.threshold(policy.max_wrong_accepted)

    def score(self, record: Record, source: str | None = None) -> Result:
        """The result for one utterance, from whichever usable parts it has."""
        return self.score_many([record], source)[0]

    def score_many(self, records: Sequence[Record], source: str | None = None) -> list[Result]:
        """The same results as `score` gives one by one, many times faster."""
        results: list[Result] = []
        for batch in _batches(records):
            tokens = Tokens([self._usable(record) for record in batch], self._vocabulary)
            predictions = doubt_loops(tokens.in_loop, self._predict(tokens))
            results += self._results(tokens, predictions, source)
        return results

    def warm_up(self) -> None:
        """Load or compile every kernel now, so that the first utterance does not wait for it."""
        nbest, phones = (Alternative("a", 0.0),), (Phone("AH", 0.0, 0.1),)
        for word in Word("a", 0.0, 0.1, 0.5), Word("a"):
            self.score(Record(words=(word,), nbest=nbest, phones=phones))

    def _usable(self, record: Record) -> Record:
        if record.words is None:
            raise RecordError(Reason.INVALID, "the record has neither `words` nor `text`")
        if record.nbest is not None and Part.NBEST not in self.usable_parts:
            record = replace(record, nbest=None)
        if record.phones is not None and Part.PHONES not in self.usable_parts:
            record = replace(record, phones=None)
        return record

    def _results(
        self, tokens: Tokens, predictions: Predictions, source: str | None
    ) -> Iterator[Result]:
        confidences = _word_confidences(tokens, predictions.wrong)
        tags = [_TAGS[passes] for passes in (confidences >= self.policy.threshold).tolist()]
        word_confidences, word_start = confidences.tolist(), tokens.word_start.tolist()
        # No error at all cannot be likelier than no error in the weakest word.
        weakest = np.minimum.reduceat(confidences, tokens.word_start[:-1])
        flawless = np.minimum(predictions.flawless.round(_DIGITS), weakest)
        has_marker = tokens.total(np.array([t == normalise.UNKNOWN for t in tokens.spelling])) > 0
        accepted = (flawless >= self._accept_at) & (tokens.lengths > 1) & ~has_marker
        verdicts = flawless.tolist(), accepted.tolist(), _estimates(tokens, predictions).tolist()
        for record, first, confidence, accept, estimate in zip(
            tokens.records, word_start, *verdicts, strict=False
        ):
            words = [
                TaggedWord(
                    word=word.word,
                    start=word.start,
                    end=word.end,
                    confidence=word_confidences[index],
                    tag=tags[index],
                )
                for index, word in enumerate(record.words or (), first)
            ]
            yield Result(
                id=record.id,
                source=source,
                stream=record.stream,
                final=record.final,
                audio=record.audio,
                words=tuple(words),
                utterance_confidence=confidence,
                accept=accept,
                audit=self.policy.audits(record.stream, record.id),
                calibrated=self.bundle is not None,
                evidence=record.parts,
                bundle=self.bundle.id if self.bundle else STARTER_ID,
                estimated=Estimate(*estimate),
            )


def _batches(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    first = words = 0
    for index, record in enumerate(records, 1):
        words += 1 + len(record.words or ())
        if words >= _BATCH_WORDS or index == len(records):
            yield records[first:index]
            first, words = index, 0


def _word_confidences(tokens: Tokens, wrong: np.ndarray) -> np.ndarray:
    """The tokens of one word tend to fail together: take the middle of the two bounds."""
    right, first = 1 - wrong, tokens.word_first_row[:-1]
    bounds = np.minimum.reduceat(right, first) + np.multiply.reduceat(right, first)
    confidences = np.clip(bounds / 2, _LEAST, 1 - _LEAST).round(_DIGITS)
    return np.where(tokens.word_rows > 0, confidences, 1.0)


def _estimates(tokens: Tokens, predictions: Predictions) -> np.ndarray:
    """The fields of `Estimate`, a row for each utterance."""
    wrong, inserted, deleted = map(tokens.total, predictions[:3])
    counts = [tokens.lengths - 1 - wrong, wrong - inserted, inserted, deleted]
    return np.array(counts).T.round(_DIGITS)
