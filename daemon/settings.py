"""The daemon's settings. In a mapping by source, the key None stands for every other source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from misheard.daemon.broker import Broker
from misheard.daemon.messages import Encoding
from misheard.models.policy import Policy
from misheard.models.record import Part


@dataclass(frozen=True, slots=True)
class Scoring:
    """All that a result depends on, besides its utterance."""

    bundles: Mapping[str | None, Path] = field(default_factory=dict)
    thresholds: Mapping[str | None, float] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    encoding: Encoding = Encoding.JSON


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    state: Path
    scoring: Scoring = field(default_factory=Scoring)
    parts: Mapping[str | None, frozenset[Part]] = field(default_factory=dict)
    deadline_seconds: float = 0.3
    window: int = 5000
    max_lag_seconds: float | None = 2.0
    """How long an utterance may wait to be scored before evidence is shed. None never sheds."""
    workers: int = 1
    retention_seconds: float = 14 * 86_400
    max_state_bytes: int = 2048 << 20
    instance: str | None = None

    broker: Broker | None = None
    embedded_port: int = 1883
    shares: tuple[str, ...] = ()
    """This instance's part of the traffic, each as SOURCE or SOURCE/PREFIX. Empty for all."""
    metrics_address: tuple[str, int] = ("127.0.0.1", 21950)

    @property
    def named_sources(self) -> set[str]:
        names = {*self.scoring.bundles, *self.scoring.thresholds, *self.parts}
        return {name for name in names if name is not None}
