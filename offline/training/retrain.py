"""Retraining on the references that a daemon has collected."""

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

_HELD_OUT_SHARE = 5  # one stream in this many
_COMPLAINT_GAP = 0.03


class Retrained(NamedTuple):
    """The new bundle, and both bundles' NCE on streams that neither was trained on."""

    bundle: Bundle
    old_nce: float
    new_nce: float
    streams: int
    words: int


def retrain(recipe: Recipe, state: Path, source: str | None, old: Bundle | None) -> Retrained:
    """Add the state's transcribed utterances to the recipe. `old` is None for the starter model."""
    usual, complaints = _collect(state, source)
    seen = {record.group for record in [*recipe.corpus, *recipe.mismatched]}
    seen.update(old.development.speakers if old and old.development else ())
    fresh = sorted({record.group for record in usual} - seen, key=lambda g: zlib.crc32(g.encode()))
    if len(fresh) < (1 if recipe.corpus else 2):
        raise MisheardError(
            f"{state} has references for {len(fresh)} streams that are new to the old bundle and "
            "the corpus: too few to hold some out for the comparison"
        )
    held_out = set(fresh[::_HELD_OUT_SHARE])
    corpus, mismatched = (
        [*given, *(record for record in collected if record.group not in held_out)]
        for given, collected in ((recipe.corpus, usual), (recipe.mismatched, complaints))
    )
    bundle = build_bundle(replace(recipe, corpus=corpus, mismatched=mismatched))
    test = [record for record in usual if record.group in held_out]
    old_nce, new_nce = held_out_nce([old, bundle], test)
    words = sum(len(record.words or ()) for record in test)
    return Retrained(bundle, old_nce, new_nce, len(held_out), words)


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
    if audited and unasked and _wcr(unasked) < _wcr(audited) - _COMPLAINT_GAP:
        return audited, unasked
    return [each.record for each in collected], []


def _wcr(records: Sequence[Record]) -> float:
    comparisons = compare_many((record.words or (), record.reference or "") for record in records)
    words = sum(len(comparison.reference_tokens) for comparison in comparisons)
    return sum(comparison.correct for comparison in comparisons) / max(words, 1)
