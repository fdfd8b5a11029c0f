"""Each source's scorer, and the threads or processes in which batches are scored."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import traceback
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import Struct, msgpack, structs

from misheard.daemon.settings import Scoring
from misheard.daemon.state.reading import decode_record
from misheard.models.bundle import load_bundle
from misheard.models.record import Part, Record
from misheard.models.result import Result
from misheard.models.scorer import Scorer

log = logging.getLogger(__name__)


class Task(NamedTuple):
    """An utterance to score. It is encoded, which is compact and crosses processes cheaply."""

    source: str
    record: bytes
    without: tuple[Part, ...] = ()


class Answer(Struct, frozen=True, array_like=True, gc=False):
    result: Result
    payload: bytes
    words_alone: bytes
    """The encoded record, less its other parts."""
    shed: tuple[Part, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling each word on its own would cost more than a worker saves."""
        return _decode_answer, (msgpack.encode(self),)


def _decode_answer(data: bytes) -> Answer:
    return msgpack.decode(data, type=Answer)


Answers = list[Answer | None]
"""One for each task: None where scoring raised an exception."""


class Scorers:
    """Loads every bundle and compiles its kernels. A source with none gets the starter model."""

    def __init__(self, scoring: Scoring) -> None:
        self._encoding = scoring.encoding
        bundles = {path: load_bundle(path) for path in set(scoring.bundles.values())}
        self._by_source: dict[str | None, Scorer] = {}
        for source in {None, *scoring.bundles, *scoring.thresholds}:
            path = scoring.bundles.get(source, scoring.bundles.get(None))
            default = scoring.thresholds.get(None, scoring.policy.threshold)
            policy = replace(scoring.policy, threshold=scoring.thresholds.get(source, default))
            self._by_source[source] = Scorer(bundles[path] if path else None, policy)
            self._by_source[source].warm_up()

    def of(self, source: str) -> Scorer:
        return self._by_source.get(source) or self._by_source[None]

    def score(self, tasks: Sequence[Task]) -> Answers:
        """Score a batch. If that raises, score its tasks singly, so that only the culprit fails."""
        try:
            return self._score(tasks)
        except Exception as error:
            if len(tasks) == 1:
                log_failure("scoring an utterance", error)
                return [None]
        return [self.score([task])[0] for task in tasks]

    def _score(self, tasks: Sequence[Task]) -> Answers:
        places = defaultdict(list)
        for place, task in enumerate(tasks):
            places[task.source].append(place)
        answers: Answers = [None] * len(tasks)
        for source, group in places.items():
            scorer = self.of(source)
            loaded = [_load(tasks[place], scorer) for place in group]
            results = scorer.score_many([record for record, _ in loaded], source)
            for place, (record, shed), result in zip(group, loaded, results, strict=True):
                words_alone = tasks[place].record
                if shed or record.parts != (Part.WORDS,):
                    words_alone = msgpack.encode(structs.replace(record, nbest=None, phones=None))
                answers[place] = Answer(result, self._encoding.dump(result), words_alone, shed)
        return answers


class Pool:
    """One scoring thread, or several processes; and a thread apart for long utterances.

    Processes share the bundles' memory maps. Threads would share the interpreter lock too.
    """

    def __init__(self, scoring: Scoring, workers: int = 1) -> None:
        self.scorers = Scorers(scoring)
        self.workers = workers
        self._long = ThreadPoolExecutor(1, "score-long")
        self._usual: Executor
        if workers == 1:
            self._usual = ThreadPoolExecutor(1, "score")
        else:
            context = multiprocessing.get_context("spawn")
            started = context.Barrier(workers)
            self._usual = ProcessPoolExecutor(workers, context, _start_worker, (scoring, started))
            for future in [self._usual.submit(_score_in_worker, []) for _ in range(workers)]:
                future.result()

    def submit(self, tasks: list[Task], *, long: bool) -> Future[Answers]:
        if long or self.workers == 1:
            return (self._long if long else self._usual).submit(self.scorers.score, tasks)
        return self._usual.submit(_score_in_worker, tasks)

    def close(self, *, wait: bool) -> None:
        """What has been submitted is still scored."""
        self._usual.shutdown(wait)
        self._long.shutdown(wait)


def log_failure(activity: str, error: Exception) -> None:
    """Log where an exception came from. Its message is left out: it may quote what was said."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s raised %s; please report this\n%s", activity, type(error).__name__, frames)


def _load(task: Task, scorer: Scorer) -> tuple[Record, tuple[Part, ...]]:
    record = decode_record(task.record)
    if not task.without:
        return record, ()
    shed = tuple(p for p in task.without if p in record.parts and p in scorer.usable_parts)
    return structs.replace(record, **{part.value: None for part in shed}), shed


_worker_scorers: Scorers


def _start_worker(scoring: Scoring, started: threading.Barrier) -> None:
    global _worker_scorers
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # the daemon decides when its workers stop
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _worker_scorers = Scorers(scoring)
    gc.freeze()
    started.wait()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score_in_worker(tasks: list[Task]) -> Answers:
    return _worker_scorers.score(tasks)
