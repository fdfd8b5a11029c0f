"""Every command, dialect and reference format, on a tiny input and on two large ones.

Growth is the cost of each word (or entry, or byte) in the largest input over its cost in the
smaller one, after taking off the tiny input's time. 1 is linear; over a tenfold step, a quadratic
job has 10. Times are CPU seconds. `python -m tests.bench.sweep NAME...` runs some of the sections.
"""

import dataclasses
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from misheard.models.bundle import load_bundle
from misheard.models.comparison import compare
from misheard.models.scorer import Scorer
from misheard.offline.cli import COMMANDS
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.demo import files as demo
from tests.bench import sweep_dialects as dialects
from tests.bench import sweep_inputs as inputs
from tests.bench.harness import CORPORA, MISHEARD, Row, bundle_for, seconds

MOST_GROWTH = 2  # larger inputs miss the processor's caches more often, and sorting is n log n
LEAST_SECONDS = 0.25  # a command's time beyond its start is not known more finely
HOUR = 10_000  # words
MILLION = (10, 100_000, 1_000_000)
REFERENCE_KINDS = ("Kaldi text", "TRN", "STM", "CSV", "a file an utterance", "a file a recording")


def command(*arguments, **environment):
    """The CPU seconds that one run of the command line takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [MISHEARD, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, env=os.environ | environment, check=False)
    assert done.returncode == 0, done.stderr.decode()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def call(function, *arguments, repeats=3):
    """The least CPU seconds that a call takes."""
    return min(seconds(partial(function, *arguments), time.process_time) for _ in range(repeats))


def growth(job, sizes, times, unit="words", least=0.0):
    tiny, middle, large = times
    noise = max(least, tiny / 10)
    ratio = max(large - tiny, 0) / max(middle - tiny, noise) * sizes[1] / sizes[2]
    steps = (f"{size:,}: {taken:.3g} s" for size, taken in zip(sizes, times, strict=True))
    note = f"{unit} {'; '.join(steps)}"
    return Row(job, "linear", [ratio], "× growth", MOST_GROWTH, at_most=True, note=note)


def command_growth(job, sizes, lines, unit="words"):
    command(*lines[0])  # compiles
    return growth(job, sizes, [command(*line) for line in lines], unit, LEAST_SECONDS)


def help_pages(_):
    for name in ("", *COMMANDS):
        line = [*name.split(), "--help"]
        yield Row(f"`misheard {' '.join(line)}`", "", [command(*line) for _ in range(3)], "s")


def each_dialect(folder):
    sizes, scorer = (10, HOUR // 10, HOUR), Scorer()
    recordings = (inputs.end_to_end(inputs.corpus("earnings21", size)) for size in sizes)
    by_size = [dialects.files([record.words for record in records]) for records in recordings]
    for name in by_size[0]:
        paths = [folder / f"{n}{files[name][0]}" for n, files in enumerate(by_size)]
        for path, files in zip(paths, by_size, strict=True):
            path.write_text(files[name][1])
        assert len(read_corpus(paths[-1:])[0].words) > 0.99 * HOUR
        times = [call(lambda one: scorer.score_many(read_corpus([one])), path) for path in paths]
        row = growth(f"{name}: read and score from Python", sizes, times)
        tiny, large = command("score", paths[0]), command("score", paths[-1])
        yield dataclasses.replace(row, note=f"{row.note}. `score`: {tiny:.2g} s and {large:.2g} s")


def each_reference_format(folder):
    sizes = 10, 30_000, 300_000
    corpora = [inputs.corpus("earnings21", size) for size in sizes]
    for kind in REFERENCE_KINDS:
        times = []
        for size, records in zip(sizes, corpora, strict=True):
            (own := folder / f"{kind}{size}").mkdir()
            bare = inputs.write_records(
                own / "a.jsonl", [replace(r, reference=None) for r in records]
            )
            references = [inputs.write_references(own, kind, records)]
            times.append(call(read_corpus, [bare], references, repeats=1 + (size < sizes[-1])))
        yield growth(f"references from Python: {kind}", sizes, times)


def million_words(folder):
    bundle = bundle_for("earnings21")
    corpora = [inputs.corpus("earnings21", size) for size in MILLION]
    paths = [inputs.write_records(folder / f"{n}.jsonl", one) for n, one in enumerate(corpora)]
    texts = [
        inputs.write_lines(folder / f"{n}.txt", (record.reference for record in records))
        for n, records in enumerate(corpora)
    ]
    scorer = Scorer(load_bundle(bundle))
    scorer.warm_up()
    times = [call(scorer.score_many, records, repeats=1) for records in corpora]
    yield growth("`Scorer.score_many`", MILLION, times)
    for job, files in [
        ("score", paths),
        ("score --format ctm", paths),
        ("score --format html", paths),
        ("evaluate", paths),
        ("predict", texts),
    ]:
        lines = [[*job.split(), "--bundle", bundle, file] for file in files]
        yield command_growth(f"`{job}`", MILLION, lines)
    lines = [["build", "--out", folder / "bundle", "--text", text] for text in texts]
    yield command_growth("`build --text`", MILLION, lines)


def training(folder):
    """With a small vocabulary, since the cohorts of full English take as long at every size."""
    sizes = 1_000, 15_000, 150_000
    references = (record.reference for record in inputs.corpus("earnings21", sizes[1]))
    text = inputs.write_lines(folder / "text", references)
    yield build_growth(folder, sizes, "--text", text)


def training_on_a_million(folder):
    """As long as all the rest together, so it runs only when it is named."""
    yield build_growth(folder, (1_000, *MILLION[1:]))


def build_growth(folder, sizes, *options):
    paths = [
        inputs.write_records(folder / f"{n}.jsonl", inputs.corpus("earnings21", n)) for n in sizes
    ]
    lines = [["build", "--out", folder / "bundle", "--corpus", path, *options] for path in paths]
    return command_growth("`build --corpus`", sizes, lines)


def long_inputs(folder):
    """Those that are large within one utterance."""
    bundle = bundle_for("librispeech")
    scorer = Scorer(load_bundle(bundle))
    sizes, lengths = (10, HOUR // 10, HOUR), (1, 100, 1_000)
    hour = [[inputs.one_record(size)] for size in sizes]
    utterances = inputs.corpus("librispeech", 1_500)
    lists = [[inputs.with_nbest(record, n) for record in utterances] for n in lengths]
    for name, steps, corpora, unit in [
        ("one record with every part", sizes, hour, "words"),
        (f"{len(utterances)} N-best lists", lengths, lists, "entries"),
    ]:
        times = [call(scorer.score_many, records) for records in corpora]
        yield growth(f"`Scorer.score_many`, {name}", steps, times, unit)
        paths = [inputs.write_records(folder / f"{n}.jsonl", one) for n, one in enumerate(corpora)]
        for job in "score", "evaluate":
            lines = [[job, "--bundle", bundle, path] for path in paths]
            yield command_growth(f"`{job}`, {name}", steps, lines, unit)
    times = [call(compare, record.words, record.reference) for (record,) in hour]
    yield growth("`compare`, one record", sizes, times)


def large_models(folder):
    from tests.bench.arpa import written as english_arpa  # needs kenlm

    models = CORPORA / "an4/an4.lm", english_arpa(1), english_arpa(5)
    megabytes = [round(model.stat().st_size / 1e6, 3) for model in models]
    text = inputs.write_lines(folder / "text", ["one two three"])
    lexicon = CORPORA / "an4/an4.dic"  # so that the time is the language model's alone
    for job, more in [
        ("build", ["--out", folder / "bundle"]),
        ("predict", ["--bundle", bundle_for("an4"), text]),
    ]:
        lines = [[job, *more, "--lexicon", lexicon, "--lm", model] for model in models]
        yield command_growth(f"`{job} --lm`", megabytes, lines, "MB")
    for line in ["explain", "two"], ["explain", "two", "three"], ["export", folder / "tables"]:
        tiny, large = (command(*line, "--bundle", bundle_for(n)) for n in ("an4", "librispeech"))
        job = "export" if line[0] == "export" else " ".join(line)
        yield Row(f"`{job}`, full English", "", [large], "s", note=f"with 100 words: {tiny:.2g} s")


def first_runs(folder):
    """Each in turn, as a new user meets them, starting with no compiled kernel."""
    bundle, models = folder / "bundle", ["--lexicon", demo.LEXICON, "--text", demo.SENTENCES]
    for job, line in [
        ("score", [demo.NORMAL]),
        ("build", ["--out", bundle, "--corpus", demo.TRAINING, *models]),
        ("score --bundle", [bundle, demo.NORMAL]),
        ("evaluate --bundle", [bundle, demo.NORMAL]),
        ("predict --bundle", [bundle, demo.SENTENCES]),
        ("explain --bundle", [bundle, "two"]),
    ]:
        cold, warm = (
            command(*job.split(), *line, NUMBA_CACHE_DIR=str(folder / "kernels")) for _ in range(2)
        )
        yield Row(f"first `{job}`", "", [cold], "s", note=f"the second run: {warm:.2g} s")


SECTIONS = (
    help_pages,
    each_dialect,
    each_reference_format,
    million_words,
    training,
    long_inputs,
    large_models,
    first_runs,
)


def rows(sections=SECTIONS):
    for section in sections:
        with tempfile.TemporaryDirectory() as folder:
            yield from section(Path(folder))


if __name__ == "__main__":
    by_name = {section.__name__: section for section in (*SECTIONS, training_on_a_million)}
    for row in rows([by_name[name] for name in sys.argv[1:]] or SECTIONS):
        print(f"{row.job}: {row.median:.3g} {row.unit}. {row.note}", flush=True)
