"""`misheard review`."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from misheard.daemon.broker import LOCAL_URL, Broker, broker_options
from misheard.daemon.state.location import state_option
from misheard.models.text.display import printable

if TYPE_CHECKING:
    from misheard.daemon.state.reading import Awaiting

_KEYS = """Type what was said: = if it was heard right, - for nothing. Enter skips; Ctrl-D stops.
The up arrow brings back what was heard, to edit."""


@click.command()
@state_option
@click.option("--source", help="Only this source's utterances.")
@click.option(
    "--latest",
    metavar="N",
    type=click.IntRange(1),
    help="Only the N newest, to judge recent audio.",
)
@click.option("--list", "listing", is_flag=True, help="Print them as TSV, to be filled in.")
@click.option(
    "--references",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Publish transcripts, or corrections, from a filled-in list, Kaldi text, TRN or CSV.",
)
@broker_options(LOCAL_URL)
def command(
    state: Path,
    source: str | None,
    latest: int | None,
    listing: bool,
    references: tuple[Path, ...],
    broker: Broker,
) -> None:
    """Transcribe the utterances that were drawn for audit, and publish them as references.

    It prompts for each in turn, oldest first. At the prompt or in a file, = means that the
    hypothesis is right, - that nothing was said, and a blank leaves the utterance waiting.

    \b
    Example:
      misheard review --list > audit.tsv
      misheard review --references audit.tsv
    """
    from misheard.daemon.state.reading import awaiting_transcripts
    from misheard.offline import review

    if references:
        if listing or latest:
            raise click.UsageError("--references takes neither --list nor --latest")
        new = review.read_references(references, state, source)
        asyncio.run(review.publish_references(broker, new))
        click.echo(f"References published: {len(new)}", err=True)
        return
    waiting = awaiting_transcripts(state, source)[-latest if latest else None :]
    if listing:
        review.write_listing(waiting, sys.stdout)
    else:
        _prompt_for_each(waiting, broker)


def _prompt_for_each(waiting: Sequence["Awaiting"], broker: Broker) -> None:
    """Each transcript is published as it is typed, so stopping loses none."""
    from misheard.offline import review

    click.echo(f"Utterances that wait for a transcript: {len(waiting)}", err=True)
    if not waiting:
        return
    if sys.stdin.isatty():
        asyncio.run(review.publish_references(broker, []))  # fail before anything is typed
        click.echo(_KEYS, err=True)
    published, typing = 0, True
    for number, one in enumerate(waiting, 1):
        click.echo(f"\n{number}. {printable(f'{one.source}/{one.stream} {one.id}')}")
        click.echo(f"audio: {printable(one.audio or '(not given)')}")
        click.echo(f"heard: {printable(review.hypothesis(one.words)) or '(nothing)'}")
        typed = _ask(review.hypothesis(one.words)) if typing else None
        if typed is None:
            if sys.stdin.isatty():
                break
            typing = False  # piped input has run out: list the rest
        elif reference := review.reference_for(one, typed):
            asyncio.run(review.publish_references(broker, [reference]))
            published += 1
    click.echo(f"\nReferences published: {published}", err=True)


def _ask(heard: str) -> str | None:
    """A line, or None once input ends."""
    import readline  # without it, an arrow key would go into the transcript as an escape

    readline.add_history(printable(heard))
    try:
        return input("said:  " if sys.stdin.isatty() else "")
    except (EOFError, KeyboardInterrupt):
        return None
