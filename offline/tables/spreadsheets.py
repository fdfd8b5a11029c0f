"""A bundle's tables as CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from misheard.models.bundle import Bundle
from misheard.models.confusability.states import States
from misheard.models.confusability.tables import BITS_PER_NAT, Confusability
from misheard.models.confusability.wcr_table import BANDS, WcrTable
from misheard.models.language.model import Language
from misheard.models.language.vocabulary import MARKERS
from misheard.models.meta.model import MetaModels
from misheard.offline.tables.explanation import said_as
from misheard.offline.tables.layout import spreadsheet_cell
from misheard.offline.training.linguistic import history_sets

Rows = Iterator[Sequence[str | int | float | None]]  # the heading first


def export_tables(bundle: Bundle, directory: Path) -> Iterator[Path]:
    """Write each table that the bundle has, and yield its path."""
    language, confusability = bundle.language, bundle.confusability
    tables = {
        "words": _words(language, confusability),
        "cohorts": _cohorts(language, confusability),
        "histories": _histories(language),
        "state_divergences": _state_divergences(confusability.states),
    }
    if bundle.wcr_table is not None:
        tables["wcr_table"] = _wcr_cells(bundle.wcr_table)
    if bundle.meta_models is not None:
        tables["phone_confusions"] = _phone_confusions(language, bundle.meta_models)
    directory.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        path = directory / f"{name}.csv"
        # Without the byte order mark, Excel does not take the file for UTF-8.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(map(spreadsheet_cell, row) for row in rows)
        yield path


def _word_ids(language: Language) -> range:
    return range(len(MARKERS), len(language.vocabulary))


def _words(language: Language, confusability: Confusability) -> Rows:
    yield "word", "pronunciations", "ac", "lm_lc", "log2_unigram"
    for word in _word_ids(language):
        variants = said_as(language, word)
        yield (
            language.vocabulary.words[word],
            " | ".join(variants),
            float(confusability.ac[word]) if variants else None,
            float(confusability.lm_lc[word]),
            float(language.ngrams.unigram_log_prob[word]) * BITS_PER_NAT,
        )


def _cohorts(language: Language, confusability: Confusability) -> Rows:
    names = "other", "divergence"
    return _ranked(language, names, confusability.cohorts, confusability.cohort_divergence)


def _histories(language: Language) -> Rows:
    names = "history", "log2_joint", "weight", "log2_conditional"
    return _ranked(language, names, *history_sets(language.ngrams))


def _ranked(language: Language, names: Sequence[str], *tables: np.ndarray) -> Rows:
    """Tables are [word, rank]. The first holds other words, padded with -1.

    A row for each rank would pass the million rows that a spreadsheet can open.
    """
    words, ranks = language.vocabulary.words, range(1, tables[0].shape[1] + 1)
    yield "word", *(f"{name}_{rank}" for rank in ranks for name in names)
    for word in _word_ids(language):
        row: list[str | float | None] = [words[word]]
        for other, *values in zip(*(table[word].tolist() for table in tables), strict=True):
            row += (words[other], *values) if other >= 0 else [None] * len(names)
        yield row


def _state_divergences(states: States) -> Rows:
    names = [states.name(state) for state in range(len(states.divergence))]
    yield "state", *names
    for name, row in zip(names, states.divergence.tolist(), strict=True):
        yield name, *row


def _wcr_cells(table: WcrTable) -> Rows:
    yield "lc_measure", "ac_from", "ac_to", "lc_from", "lc_to", "tokens", "correct", "predicted"
    for measure, grid in (("transcription", table.transcription), ("lm", table.lm)):
        ac, lc = ([None, *edges.tolist(), None] for edges in (grid.ac_edges, grid.lc_edges))
        for i, j in np.ndindex(BANDS, BANDS):
            values = (column[i, j].item() for column in (grid.tokens, grid.correct, grid.predicted))
            yield measure, *ac[i : i + 2], *lc[j : j + 2], *values
    unknown = table.unknown_tokens, table.unknown_correct, table.unknown_wcr
    yield "out of vocabulary", None, None, None, None, *unknown


def _phone_confusions(language: Language, meta_models: MetaModels) -> Rows:
    yield "spoken", "not heard", *meta_models.alphabet.names
    for phone, name in enumerate(language.phone_names):
        counts, deletion_rate = meta_models.heard_as(phone)
        yield name, deletion_rate, *counts.tolist()
