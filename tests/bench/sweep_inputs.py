"""Inputs of any size for the sweep, made from the public corpora."""

import csv
import functools
import random
from itertools import chain

import msgspec
from msgspec.structs import replace

from misheard.models.record import Alternative, Record
from misheard.offline.corpus.reading import read_corpus
from tests.bench.harness import CORPORA

PAUSE_SECONDS = 0.5


@functools.cache
def source(name):
    records = read_corpus([CORPORA / name / f"{part}.jsonl.gz" for part in ("train", "test")])
    if name == "librispeech":  # its utterances stand alone, so every size can have every speaker
        random.Random(0).shuffle(records)
    return [record for record in records if record.words]


def corpus(name, words):
    """Utterances with so many words in all. A corpus that runs out repeats, with new speakers."""
    records = []
    while words > 0:
        copy, index = divmod(len(records), len(source(name)))
        record = source(name)[index]
        names = {f: f"{getattr(record, f) or record.group}.{copy}" for f in ("id", "stream")}
        records.append(replace(record, speaker=f"{record.group}.{copy}", **names))
        words -= len(record.words)
    return records


def end_to_end(records):
    """The same utterances on one clock."""
    clock = 0.0
    for record in records:
        parts = {part: getattr(record, part) or () for part in ("words", "phones")}
        shift = clock - min(item.start for item in chain(*parts.values()))
        clock = shift + max(item.end for item in chain(*parts.values())) + PAUSE_SECONDS
        yield replace(record, **{part: shifted(items, shift) for part, items in parts.items()})


def shifted(items, seconds):
    return tuple(
        replace(item, start=round(item.start + seconds, 2), end=round(item.end + seconds, 2))
        for item in items
    )


def one_record(words):
    """A long recording as a single record, with phones, a 10-best list and a reference."""
    records = list(end_to_end(corpus("librispeech", words)))
    nbest = (
        Alternative(" ".join(r.nbest[rank % len(r.nbest)].text for r in records), -rank)
        for rank in range(10)
    )
    return Record(
        id="long",
        words=tuple(chain.from_iterable(record.words for record in records)),
        phones=tuple(chain.from_iterable(record.phones for record in records)),
        nbest=tuple(nbest),
        reference=" ".join(record.reference for record in records),
    )


def with_nbest(record, entries):
    """Longer lists join the start of one real entry to the end of another."""
    real = [entry.text.split() for entry in record.nbest]
    half = len(record.words) // 2
    pairs = ((real[n % len(real)], real[n // 7 % len(real)]) for n in range(entries))
    texts = (" ".join(first[:half] + second[half:]) for first, second in pairs)
    return replace(record, nbest=tuple(Alternative(t, -n / 100) for n, t in enumerate(texts)))


def write_records(path, records):
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return path


def write_lines(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_references(folder, kind, records):
    """The references of `records` in one of the formats that --references takes."""
    if kind == "Kaldi text":
        return write_lines(folder / "text", (f"{r.id} {r.reference}" for r in records))
    if kind == "TRN":
        return write_lines(folder / "a.trn", (f"{r.reference} ({r.id})" for r in records))
    if kind == "STM":
        lines = (
            f"{r.stream} A s {r.words[0].start} {r.words[-1].end} {r.reference}" for r in records
        )
        return write_lines(folder / "a.stm", lines)
    if kind == "CSV":
        with (folder / "a.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *((r.id, r.reference) for r in records)])
        return folder / "a.csv"
    streams = {}
    for record in records:
        name = record.id if kind == "a file an utterance" else record.stream
        streams.setdefault(name, []).append(record.reference)
    for name, lines in streams.items():
        write_lines(folder / "texts" / f"{name}.txt", lines)
    return folder / "texts"
