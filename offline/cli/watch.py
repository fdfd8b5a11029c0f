"""`misheard watch`."""

import asyncio
from contextlib import suppress

import click

from misheard.daemon.broker import LOCAL_URL, Broker, broker_options
from misheard.daemon.topics import check_level, escape


@click.command()
@broker_options(LOCAL_URL)
@click.option("--source", help="Show only this source.")
@click.option("--stream", metavar="NAME", help="Show only this stream, or those below this prefix.")
def command(broker: Broker, source: str | None, stream: str | None) -> None:
    """Show tagged words and each source's running WCR, live from the bus.

    A word that is tagged incorrect stands in brackets with its confidence, and a doubtful one has
    a question mark, so the output reads the same without colour or in a file.

    \b
    Example:
      misheard watch --broker mqtt://127.0.0.1:1883 --source ivr
    """
    from rich.console import Console

    from misheard.offline.watch.board import watch

    share = "+" if source is None else check_level(source)
    if stream:
        share += f"/{escape(stream.rstrip('/'))}"
    with suppress(KeyboardInterrupt):
        asyncio.run(watch(broker, share, Console()))
