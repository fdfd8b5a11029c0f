"""Made-up results, references and bundles for tests of the running accuracy."""

from types import SimpleNamespace

import numpy as np

from misheard.daemon.accuracy.counts import ReferenceCounts
from misheard.daemon.accuracy.report import make_report
from misheard.models.record import Part
from misheard.models.result import Estimate, Result, Tag, TaggedWord

# Twenty development speakers with a WCR of 0.8, each six points above or below it.
BUNDLE = SimpleNamespace(
    id="abc123",
    wcr_table=object(),
    development=SimpleNamespace(
        wcr=0.8,
        speaker_words=np.array([2000] * 20),
        speaker_correct=np.array([1480, 1720] * 10),
        speaker_predicted=np.array([1590, 1610] * 10),
    ),
)


def result(confidences=(0.9,) * 10, spellings=None, **fields):
    """A final result that expects no insertion or deletion."""
    words = tuple(
        TaggedWord(word=word, confidence=p, tag=Tag.CORRECT if p >= 0.5 else Tag.INCORRECT)
        for word, p in zip(spellings or ["word"] * len(confidences), confidences, strict=True)
    )
    correct = sum(confidences)
    defaults = {
        "id": "u1",
        "final": True,
        "utterance_confidence": 0.25,
        "accept": False,
        "audit": False,
        "calibrated": True,
        "evidence": (Part.WORDS,),
        "bundle": BUNDLE.id,
        "estimated": Estimate(correct, len(words) - correct, 0.0, 0.0),
    }
    return Result(words=words, **defaults | fields)


def counts(observed=8, predicted=8.0, words=10):
    return ReferenceCounts(words, observed, predicted, 0.9 * words, float(words))


def transcribe(ledger, utterance, reference, speaker="ann", audit=True, **more):
    ledger.add_reference(
        "ivr", utterance=str(utterance), speaker=str(speaker), audit=audit, counts=reference, **more
    )


def save(ledger):
    rows = ledger.unsaved_rows()
    ledger.mark_saved(rows)
    return rows


def report(ledger, bundle=BUNDLE):
    save(ledger)
    return make_report("ivr", ledger.saved("ivr"), ledger.window, bundle)
