"""The daemon's life: starting, signals, reloading bundles and stopping."""

import asyncio
import gc
import logging
import signal
import sys
import time
from concurrent.futures import BrokenExecutor
from contextlib import AsyncExitStack, closing

from misheard.daemon import systemd
from misheard.daemon.accuracy.counts import count_reference
from misheard.daemon.broker import Broker
from misheard.daemon.engine import Engine
from misheard.daemon.http import start_http
from misheard.daemon.pump import Pump
from misheard.daemon.scoring import Pool
from misheard.daemon.session import Session
from misheard.daemon.settings import Settings
from misheard.models.errors import MisheardError
from misheard.models.record import Word
from misheard.models.result import Estimate
from misheard.models.text.display import printable

log = logging.getLogger(__name__)

STOP_SECONDS = 5.0
"""How long a stopping daemon goes on answering. What is left waits in the state."""

_SWITCH_SECONDS = 0.00025  # how long scoring may keep other threads from the interpreter lock


def serve(settings: Settings) -> None:
    """Run until SIGTERM or SIGINT."""
    log.info("loading; the first start also compiles the kernels")
    asyncio.run(_serve(settings, _load(settings)))  # a signal stops the loading at once


async def _serve(settings: Settings, pool: Pool) -> None:
    loop = asyncio.get_running_loop()
    wake, stop, hang_up = asyncio.Event(), asyncio.Event(), asyncio.Event()
    for number, event in ((signal.SIGTERM, stop), (signal.SIGINT, stop), (signal.SIGHUP, hang_up)):
        loop.add_signal_handler(number, event.set)
    sys.setswitchinterval(_SWITCH_SECONDS)

    def wake_from_thread() -> None:
        loop.call_soon_threadsafe(wake.set)

    async with AsyncExitStack() as stack:
        engine = stack.enter_context(closing(Engine(settings, pool, wake_from_thread)))
        engine.recover(time.monotonic())
        pump = Pump(engine, wake)
        broker = settings.broker or await _start_embedded(stack, settings.embedded_port)
        session = Session(broker, settings.shares, engine, pump)

        def why_not_ready() -> str | None:
            return "stopping" if stop.is_set() else session.trouble or pump.trouble

        host, port = settings.metrics_address
        stack.enter_context(closing(await start_http(host, port, engine.metrics, why_not_ready)))
        log.info("metrics at http://%s:%d/metrics; state in %s", host, port, settings.state)
        for chore in (systemd.feed_watchdog(), _reload_on(hang_up, engine, settings)):
            stack.callback(asyncio.create_task(chore).cancel)
        gc.freeze()  # the collector need never walk the libraries and models again
        systemd.notify("READY=1")
        await _run_until(stop, pump, session)


async def _run_until(stop: asyncio.Event, pump: Pump, session: Session) -> None:
    pumping = asyncio.create_task(pump.run())
    connecting = asyncio.create_task(session.run())
    stopping = asyncio.create_task(stop.wait())
    await asyncio.wait((pumping, connecting, stopping), return_when=asyncio.FIRST_COMPLETED)
    systemd.notify("STOPPING=1")
    pump.stop(STOP_SECONDS if stop.is_set() else 0.0)
    try:
        await pumping
    except BrokenExecutor:
        raise MisheardError("a scoring process died; start the daemon again") from None
    finally:
        await session.say_goodbye()
        stopping.cancel()
        connecting.cancel()
        await asyncio.wait([connecting])
    if not connecting.cancelled():
        connecting.result()
    log.info("stopped")


async def _start_embedded(stack: AsyncExitStack, port: int) -> Broker:
    from misheard.daemon.embedded import embedded_broker  # slow to import, and seldom needed

    broker = await stack.enter_async_context(embedded_broker(port))
    log.warning(
        "running a broker at %s, for trials: it stops with the daemon, and queues nothing."
        " For production, give a --broker",
        broker,
    )
    return broker


def _load(settings: Settings) -> Pool:
    """Load the bundles, and compile all that the first utterance and reference will need."""
    pool = Pool(settings.scoring, settings.workers)
    for source in {None, *settings.scoring.bundles}:
        bundle = pool.scorers.of(source or "").bundle
        count_reference(bundle, [Word("one")], Estimate(1, 0, 0, 0), "two")
        model = f"bundle {bundle.id}" if bundle else "the starter model, which is not calibrated"
        log.info("%s: %s", f"source {source}" if source else "by default", model)
    return pool


async def _reload_on(hang_up: asyncio.Event, engine: Engine, settings: Settings) -> None:
    """Swap all bundles at once, or none. The old ones answer until the new ones are ready."""
    while await hang_up.wait():
        hang_up.clear()
        try:
            pool = await asyncio.to_thread(_load, settings)
        except Exception as error:
            log.error("reload refused, so the old bundles stay: %s", printable(str(error)))
            engine.metrics.reloads.labels("refused").inc()
        else:
            engine.replace_pool(pool)
            engine.metrics.reloads.labels("ok").inc()
            log.info("reloaded")
