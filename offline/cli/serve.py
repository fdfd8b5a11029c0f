"""`misheard serve`."""

import logging
import math
import signal
from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

import click

from misheard.daemon import topics
from misheard.daemon.broker import Broker, broker_options, setting
from misheard.daemon.messages import Encoding
from misheard.daemon.settings import Scoring, Settings
from misheard.daemon.state.location import state_option
from misheard.models.policy import Policy
from misheard.models.record import Part
from misheard.offline.cli.options import audit_rate_option, max_wrong_accepted_option

T = TypeVar("T")

_DEFAULTS = Settings(state=Path())
_PORT = click.IntRange(1, 65535)
_SECONDS_A_DAY = 86_400


class _Amount(click.FloatRange):
    """click's ranges let NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def _by_source(convert: Callable[[str], T]) -> Callable[..., dict[str | None, T]]:
    """The callback for an option of the form [SOURCE=]VALUE."""

    def parse(_context: object, _option: object, texts: Iterable[str]) -> dict[str | None, T]:
        values: dict[str | None, T] = {}
        for text in texts:
            name, equals, rest = text.partition("=")
            source = topics.check_level(name) if equals and "/" not in name else None
            if source in values:
                raise click.BadParameter(f"it is given twice for {source or 'every source'}")
            values[source] = convert(rest if source else text)
        return values

    return parse


def _bundle(text: str) -> Path:
    """The path is not resolved, so that a reload follows a link to its new target."""
    path = Path(text).expanduser()
    click.Path(exists=True, file_okay=False)(path)
    return path


def _parts(text: str) -> frozenset[Part]:
    choice = click.Choice([part.value for part in Part], case_sensitive=False)
    return frozenset(Part(choice(name.strip())) for name in text.split(","))


def _address(_context: object, _option: object, text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host:
        raise click.BadParameter("it must be HOST:PORT, such as 127.0.0.1:21950")
    return host.strip("[]"), _PORT(port)


def _shares(_context: object, _option: object, texts: Iterable[str]) -> tuple[str, ...]:
    shares = [text.removesuffix("/#").rstrip("/").split("/") for text in texts]
    for level in (level for share in shares for level in share if level != "+"):
        topics.check_level(level, "--only level")
    for one, other in combinations(shares, 2):
        if all(a == b or "+" in (a, b) for a, b in zip(one, other, strict=False)):
            raise click.BadParameter(f"{'/'.join(one)} and {'/'.join(other)} overlap")
    return tuple("/".join(share) for share in shares)


@click.command("serve")
@setting(
    "--bundle",
    "bundles",
    multiple=True,
    metavar="[SOURCE=]DIR",
    callback=_by_source(_bundle),
    help="A bundle for one source, or for all. A source with none gets the starter model.",
)
@broker_options(help="The MQTT broker. Without one, the daemon runs its own, for trials.")
@setting(
    "--embedded-port",
    type=_PORT,
    default=_DEFAULTS.embedded_port,
    metavar="PORT",
    help="The port of the daemon's own broker, on 127.0.0.1.",
)
@setting(
    "--metrics",
    "metrics_address",
    default="{}:{}".format(*_DEFAULTS.metrics_address),
    metavar="HOST:PORT",
    callback=_address,
    help="Where to serve /metrics, /healthz and /readyz.",
)
@state_option
@setting(
    "--threshold",
    "thresholds",
    multiple=True,
    metavar="[SOURCE=]P",
    callback=_by_source(_Amount(0, 1)),
    show_default=str(Policy().threshold),
    help="Tag a word correct at this confidence or more.",
)
@audit_rate_option
@max_wrong_accepted_option
@setting(
    "--parts",
    multiple=True,
    metavar="[SOURCE=]words,nbest,phones",
    callback=_by_source(_parts),
    help="The parts that a source sends. By default this is learned from its traffic.",
)
@setting(
    "--deadline",
    type=_Amount(0, 600_000),
    default=round(_DEFAULTS.deadline_seconds * 1000),
    metavar="MS",
    help="How many milliseconds final words wait for their other parts.",
)
@setting(
    "--window",
    type=click.IntRange(1, 1_000_000),
    default=_DEFAULTS.window,
    metavar="WORDS",
    help="How many words the running figures cover.",
)
@setting(
    "--max-lag",
    type=_Amount(0, min_open=True),
    default=_DEFAULTS.max_lag_seconds,
    metavar="SECONDS",
    help="Shed the costliest evidence when utterances wait longer than this to be scored.",
)
@setting("--no-shed", is_flag=True, help="When behind, slow down and leave out no evidence.")
@setting(
    "--workers",
    type=click.IntRange(1, 256),
    default=_DEFAULTS.workers,
    metavar="N",
    help="How many cores to score on.",
)
@setting(
    "--only",
    "shares",
    multiple=True,
    metavar="SOURCE[/PREFIX]",
    callback=_shares,
    help="Serve only this share of the traffic; + stands for any source.",
)
@setting(
    "--instance",
    metavar="NAME",
    help="This daemon's name on the bus. By default one is made, and kept in the state.",
)
@setting(
    "--format",
    "encoding",
    type=click.Choice([each.value for each in Encoding]),
    default=Encoding.JSON.value,
    help="The encoding of what is published.",
)
@setting(
    "--retention",
    type=_Amount(0, min_open=True),
    default=round(_DEFAULTS.retention_seconds / _SECONDS_A_DAY),
    metavar="DAYS",
    help="How long an answered utterance is kept for its reference.",
)
@setting(
    "--max-state",
    type=click.IntRange(min=1),
    default=_DEFAULTS.max_state_bytes >> 20,
    metavar="MB",
    help="Past this size, the oldest utterances are dropped early.",
)
@setting(
    "--log-level",
    type=click.Choice(["info", "warning", "error"], case_sensitive=False),
    default="info",
    help="The least severe messages to log.",
)
def command(
    *,
    bundles: dict[str | None, Path],
    thresholds: dict[str | None, float],
    audit_rate: float,
    max_wrong_accepted: float,
    encoding: str,
    broker: Broker | None,
    deadline: float,
    max_lag: float,
    no_shed: bool,
    instance: str | None,
    retention: float,
    max_state: int,
    log_level: str,
    **as_given: Any,
) -> None:
    """Tag words live over MQTT, and export accuracy to Prometheus.

    It reads misheard/in/SOURCE/STREAM and answers on misheard/out/SOURCE/STREAM. SIGHUP loads the
    bundles again. Options that name a source may be repeated, as may --only.

    \b
    misheard serve --bundle ivr=bundles/ivr --broker mqtt://127.0.0.1:1883
    """
    policy = Policy(audit_rate=audit_rate, max_wrong_accepted=max_wrong_accepted)
    settings = Settings(
        scoring=Scoring(bundles, thresholds, policy, Encoding(encoding)),
        broker=broker,
        deadline_seconds=deadline / 1000,
        max_lag_seconds=None if no_shed else max_lag,
        instance=instance and topics.check_level(instance, "instance"),
        retention_seconds=retention * _SECONDS_A_DAY,
        max_state_bytes=max_state << 20,
        **as_given,
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("misheard").setLevel(log_level.upper())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there are bundles to reload
    from misheard.daemon.service import serve  # numba is slow to import, and --help needs none

    serve(settings)
