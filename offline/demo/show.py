"""The demo from start to finish."""

import asyncio
import signal
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import click
from rich.console import Console

from misheard.offline.demo import processes
from misheard.offline.demo.acts import play
from misheard.offline.demo.display import figures
from misheard.offline.watch.display import LEGEND

_INTRODUCTION = """\
Callers ask a train timetable line for their trains. The speech is synthetic:
flite spoke it, and PocketSphinx decoded it. Everything else happens now.

First, a bundle is built from 20 transcribed speakers. The first run is slower,
as it compiles the kernels.
"""

_SETTING = """
The daemon is on {broker}, with http://{metrics}/metrics.
So that the diagnosis moves in seconds, it audits every utterance (normally 5%)
and its window is only {window} words (normally 5,000).

Ten new callers speak at once, and you see one. A dialogue system would act on
"accept"; the number is the chance that the utterance has no error at all.
{legend}

Below them is everyone's word correct rate (WCR), in three kinds:
  estimated  from the confidences alone, with no transcript
  predicted  what the words in the transcripts would score on the usual line
  observed   what they did score"""

_NEXT = """
Next, with your own recogniser's output:
  misheard score FILE                                       tag its words
  misheard build --out BUNDLE --corpus FILE --references F  calibrate for it
  misheard serve --bundle BUNDLE                            do this live"""

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def show(speed: float) -> None:
    """Run the demo. However it ends, it leaves no file and no process."""
    console = Console(markup=False, highlight=False)
    with tempfile.TemporaryDirectory(prefix="misheard-demo-") as folder:
        try:
            asyncio.run(_run_until_signalled(Path(folder), console, speed))
        except asyncio.CancelledError:
            console.show_cursor()  # the builder may have been killed with a progress bar up
            raise click.Abort from None


async def _run_until_signalled(folder: Path, console: Console, speed: float) -> None:
    running = asyncio.create_task(_run(folder, console, speed))
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, running.cancel)
    await running


async def _run(folder: Path, console: Console, speed: float) -> None:
    console.print(_INTRODUCTION)
    await processes.build(folder / "bundle")
    async with AsyncExitStack() as stack:
        with console.status("Starting the daemon and its broker"):
            daemon = processes.daemon(folder / "bundle", folder / "state")
            broker, metrics = await stack.enter_async_context(daemon)
        window = processes.WINDOW_WORDS
        console.print(_SETTING.format(broker=broker, metrics=metrics, window=window, legend=LEGEND))
        reports = await play(broker, console, speed)
    console.print()
    console.rule("The end of each act (synthetic speech)")
    console.print(figures(reports))
    console.print(_NEXT)
