"""`misheard replay`."""

import asyncio
from pathlib import Path

import click

from misheard.daemon import topics
from misheard.daemon.broker import Broker, broker_options, setting
from misheard.daemon.messages import Encoding
from misheard.offline.cli.options import INPUT_PATH, references_option
from misheard.offline.corpus.reading import read_corpus
from misheard.offline.progress import progress
from misheard.offline.replay import Style, replay


@click.command("replay")
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@setting("--source", required=True, help="The recogniser's name in the topics.")
@click.option(
    "--speed",
    type=click.FloatRange(min=0),
    default=0,
    show_default=True,
    help="1 is real time, with all streams speaking at once; 0 is as fast as a daemon answers.",
)
@click.option("--no-wait", is_flag=True, help="At speed 0, run ahead of the daemon: a load test.")
@click.option("--streaming", is_flag=True, help="Send partial words and 200 ms chunks of phones.")
@click.option("--timeline", is_flag=True, help="Stream, with phones that have no id.")
@click.option("--whole", is_flag=True, help="Send each utterance as one message.")
@references_option
@click.option("--no-references", is_flag=True, help="Leave the transcripts out.")
@click.option(
    "--format",
    "encoding",
    type=click.Choice([each.value for each in Encoding]),
    default=Encoding.JSON.value,
    show_default=True,
    help="The encoding of the payloads.",
)
@broker_options(required=True)
def command(
    files: tuple[Path, ...],
    source: str,
    speed: float,
    no_wait: bool,
    streaming: bool,
    timeline: bool,
    whole: bool,
    references: tuple[Path, ...],
    no_references: bool,
    encoding: str,
    broker: Broker,
) -> None:
    """Publish a corpus as a live recogniser would: in parts, and then each reference.

    \b
    misheard replay calls.jsonl --broker mqtt://127.0.0.1:1883 --source ivr --speed 1
    """
    if whole and (streaming or timeline):
        raise click.UsageError("--whole cannot go with --streaming or --timeline")
    topics.check_level(source)
    style = Style(
        speed=speed,
        wait=not no_wait,
        whole=whole,
        streaming=streaming or timeline,
        timeline=timeline,
        references=not no_references,
        encoding=Encoding(encoding),
    )
    records = read_corpus(files, references)
    with progress("Replaying", len(records)) as advance:
        asyncio.run(replay(records, broker, source, style, lambda: advance(1)))
    click.echo(f"Published {len(records):,} utterances to {broker}.", err=True)
