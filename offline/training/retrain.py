"""Retraining on the references that a daemon has collected."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from misheard.daemon.state.reading import collected_records
from misheard.models.bundle import Bundle
from misheard.models.comparison import compare_many
from misheard.models.errors import MisheardError
from misheard.models.record import Record
from misheard.offline.evaluation.held_out import held_out_nce
from misheard.offline.training.build import Recipe, build_bundle

_HELD_OUT_SHARE = 5  # one stream, or one utterance, in this many
_COMPLAINT_GAP = 0.03
_LEAST_AUDITED = 30


class Retrained(NamedTuple):
    """The new bundle, and both bundles' NCE on speech that was kept out of its training."""

    bundle: Bundle
    old_nce: float
    new_nce: float
    held_out: str
    words: int


def retrain(recipe: Recipe, state: Path, source: str | None, old: Bundle | None) -> Retrained:
    """Add the state's transcribed utterances to the recipe. `old` is None for the starter model."""
    usual, complaints = _collect(state, source)
    seen = {record.group for record in [*recipe.corpus, *recipe.mismatched]}
    seen.update(old.development.speakers if old and old.development else ())
    fresh = sorted({record.group for record in usual} - seen, key=lambda g: zlib.crc32(g.encode()))
    if len(fresh) >= _HELD_OUT_SHARE:
        streams = set(fresh[::_HELD_OUT_SHARE])
        test = [record for record in usual if record.group in streams]
        usual, complaints = (
            [record for record in records if record.group not in streams]
            for records in (usual, complaints)
        )
        held_out = f"{len(streams):,} held-out streams"
    else:  # a home has a microphone or two, and always the same ones
        cut = len(usual) - math.ceil(len(usual) / _HELD_OUT_SHARE)
        usual, test = usual[:cut], usual[cut:]
        held_out = f"the newest {len(test):,} utterances"
    corpus, mismatched = [*recipe.corpus, *usual], [*recipe.mismatched, *complaints]
    bundle = build_bundle(replace(recipe, corpus=corpus, mismatched=mismatched))
    old_nce, new_nce = held_out_nce([old, bundle], test)
    if math.isnan(new_nce):
        raise MisheardError(
            f"{held_out} in {state} are all right or all wrong, so the bundles cannot be compared: "
            "collect more references"
        )
    words = sum(len(record.words or ()) for record in test)
    return Retrained(bundle, old_nce, new_nce, held_out, words)


def _collect(state: Path, source: str | None) -> tuple[list[Record], list[Record]]:
    """The usual speech, and the unasked references if they are plainly worse than the audit's.

    Complaints would drag the development WCR down and hide a later fall.
    """
    collected = collected_records(state, source)
    sources = sorted({each.source for each in collected})
    if not sources:
        raise MisheardError(f"{state} has no references" + (f" for {source}" if source else ""))
    if len(sources) > 1:
        raise MisheardError(f"{state} has sources {', '.join(sources)}: choose one with --source")
    audited = [each.record for each in collected if each.audited]
    unasked = [each.record for each in collected if not each.audited]
    if len(audited) >= _LEAST_AUDITED and unasked and _plainly_worse(unasked, audited):
        return audited, unasked
    return [each.record for each in collected], []


def _plainly_worse(unasked: Sequence[Record], audited: Sequence[Record]) -> bool:
    (low, low_variance), (high, high_variance) = _wcr(unasked), _wcr(audited)
    return high - low > max(_COMPLAINT_GAP, 2 * math.sqrt(low_variance + high_variance))


def _wcr(records: Sequence[Record]) -> tuple[float, float]:
    """The rate, and its variance from the choice of utterances."""
    comparisons = compare_many((record.words or (), record.reference or "") for record in records)
    words = max(sum(len(comparison.reference_tokens) for comparison in comparisons), 1)
    rate = sum(comparison.correct for comparison in comparisons) / words
    squares = sum((c.correct - rate * len(c.reference_tokens)) ** 2 for c in comparisons)
    return rate, squares / words**2
