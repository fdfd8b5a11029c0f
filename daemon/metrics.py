"""The Prometheus metrics: the ledger's saved counts, and the health of this process."""

from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from misheard.daemon.accuracy.counts import Sample
from misheard.daemon.accuracy.diagnosis import Diagnosis
from misheard.daemon.accuracy.ledger import Account, Event, Ledger
from misheard.daemon.accuracy.report import Report, make_report
from misheard.models.errors import Reason
from misheard.models.record import Part
from misheard.models.result import Tag

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle

_LATENCY_BUCKETS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

# Name (after `misheard_`): help, and the labels besides `source`.
_FAMILIES: dict[str, tuple[str, ...]] = {
    "utterances_total": ("Final results.",),
    "accepted_utterances_total": ("Final results with accept true.",),
    "audited_utterances_total": ("Final results drawn for audit.",),
    "words_total": ("Hypothesis words, by tag.", "tag"),
    "estimated_words_total": ("Expected tokens over all traffic, by outcome.", "outcome"),
    "reference_words_total": ("Words of the references matched so far.", "sample"),
    "reference_correct_words_total": ("Correct words among those references.", "sample", "kind"),
    "reference_expected_words_total": ("Length that the estimate expected of them.", "sample"),
    "rejected_messages_total": ("Messages that were refused.", "reason"),
    "late_parts_total": ("Parts that came after their utterance was answered.", "part"),
    "orphan_parts_total": ("Parts whose words never came.", "part"),
    "shed_total": ("Partial words and evidence left out while behind.", "what"),
    "expired_total": ("Audits never transcribed, and references never matched.", "what"),
    "wcr_ratio": ("Word correct rate over the running window.", "kind", "sample"),
    "window_words": ("Words in the running window.", "sample"),
    "corrected_wcr_ratio": ("WCR of all traffic, corrected by the audit; 95% interval.", "bound"),
    "development_wcr_ratio": ("WCR of the bundle's development set.",),
    "wcr_loss_ratio": ("WCR lost against the development set, by cause.", "cause"),
    "diagnosis": ("1 for the current diagnosis, 0 for the others.", "state"),
    "bundle_info": ("The bundle that serves this source.", "bundle"),
}

_EVENTS: dict[Event, tuple[str, tuple[str, ...]]] = {
    Event.REJECTED: ("rejected_messages_total", tuple(Reason)),
    Event.LATE_PART: ("late_parts_total", tuple(Part)),
    Event.ORPHAN_PART: ("orphan_parts_total", tuple(Part)),
    Event.SHED: ("shed_total", ("partials", Part.NBEST, Part.PHONES)),
    Event.EXPIRED: ("expired_total", ("audit", "reference")),
}

_KINDS = ("observed", "predicted", "estimated")

# A family's name, the values of its labels besides `source`, and the sample's value.
_Reading = tuple[str, tuple[str, ...], float | None]


class Metrics:
    """A private registry. The daemon sets the attributes; the rest is read from the ledger."""

    def __init__(self, ledger: Ledger, bundle_of: Callable[[str], "Bundle | None"]) -> None:
        self._ledger = ledger
        self._bundle_of = bundle_of
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry = self.registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        Info("misheard_build", "Version.", registry=registry).info({"version": version("misheard")})

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"misheard_{name}", meaning, labels, registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"misheard_{name}", meaning, labels, registry=registry)

        self.latency = Histogram(
            "misheard_result_latency_seconds",
            "From an utterance's last part to its final result.",
            ["source"],
            buckets=_LATENCY_BUCKETS_SECONDS,
            registry=registry,
        )
        self.last_message = gauge(
            "last_message_timestamp_seconds", "When a message last came.", "source"
        )
        self.backlog = gauge("backlog_messages", "Messages received and not yet handled.")
        self.open_utterances = gauge("open_utterances", "Utterances that wait for parts.")
        self.outbox = gauge("outbox_messages", "Results that the broker has not yet taken.")
        self.broker_connected = gauge("broker_connected", "1 while connected and subscribed.")
        self.disconnections = counter("broker_disconnections", "Connections lost or refused.")
        self.refused_publications = counter("refused_publications", "Publications refused.")
        self.reloads = counter("reloads", "Bundle reloads.", "outcome")
        self.store_writable = gauge("store_writable", "0 while commits fail.")
        self.store_errors = counter("store_errors", "Commits that failed.")
        self.store_size = gauge("store_size_bytes", "Size of the state database.")
        self.store_writable.set(1)
        for outcome in ("ok", "refused"):
            self.reloads.labels(outcome)

    def render(self) -> bytes:
        """The body of a scrape."""
        return generate_latest(self.registry)

    def collect(self) -> Iterable[Metric]:
        families = {name: _family(name, *details) for name, details in _FAMILIES.items()}
        for source in self._ledger.sources:
            for name, labels, value in self._readings(source):
                if value is not None:
                    # Rounded, so that a sum does not show the order in which it was added up.
                    families[name].add_metric([source, *map(str, labels)], round(value, 6))
        return [family for family in families.values() if family.samples]

    def _readings(self, source: str) -> Iterator[_Reading]:
        account = self._ledger.saved(source)
        yield from _event_counters(account)
        if not source:
            return  # the account of messages that belong to no source
        bundle = self._bundle_of(source)
        yield from _traffic_counters(account)
        yield from _reference_counters(account, predicts=bool(bundle and bundle.wcr_table))
        yield from _gauges(make_report(source, account, self._ledger.window, bundle))
        yield "bundle_info", (bundle.id if bundle else "starter",), 1


def _family(name: str, meaning: str, *labels: str) -> CounterMetricFamily | GaugeMetricFamily:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    return kind(f"misheard_{name}", meaning, labels=["source", *labels])


def _traffic_counters(account: Account) -> Iterator[_Reading]:
    traffic = account.traffic
    yield "utterances_total", (), traffic.utterances
    yield "accepted_utterances_total", (), traffic.accepted
    yield "audited_utterances_total", (), traffic.audited
    yield "words_total", (Tag.CORRECT,), traffic.words - traffic.tagged_incorrect
    yield "words_total", (Tag.INCORRECT,), traffic.tagged_incorrect
    for outcome in ("correct", "substituted", "inserted", "deleted"):
        yield "estimated_words_total", (outcome,), getattr(traffic, outcome)


def _reference_counters(account: Account, predicts: bool) -> Iterator[_Reading]:
    for sample in Sample:
        counters = account.references(sample).counters
        yield "reference_words_total", (sample,), counters.get("words", 0)
        yield "reference_expected_words_total", (sample,), counters.get("estimated_words", 0)
        for kind in _KINDS:
            if kind != "predicted" or predicts:
                yield "reference_correct_words_total", (sample, kind), counters.get(kind, 0)


def _event_counters(account: Account) -> Iterator[_Reading]:
    for event, (name, known_labels) in _EVENTS.items():
        tally = dict.fromkeys(known_labels, 0) | account.events.get(event, {})
        for label, count in tally.items():
            yield name, (label,), count


def _gauges(report: Report) -> Iterator[_Reading]:
    for sample, figures in report.wcr.items():
        yield "window_words", (sample,), figures.words
        for kind in _KINDS:
            yield "wcr_ratio", (kind, sample), getattr(figures, kind)
    for bound in ("low", "mid", "high"):
        yield "corrected_wcr_ratio", (bound,), getattr(report.corrected, bound, None)
    for cause in ("language", "acoustic"):
        yield "wcr_loss_ratio", (cause,), getattr(report.loss, cause, None)
    yield "development_wcr_ratio", (), report.development
    for state in Diagnosis:
        yield "diagnosis", (state,), state is report.diagnosis
