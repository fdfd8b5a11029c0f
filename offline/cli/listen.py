"""`misheard listen`."""

import asyncio
import math
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from misheard.daemon.broker import Broker, broker_options
from misheard.daemon.topics import check_level, check_stream
from misheard.models.record import Record
from misheard.offline.audio.delivery import publish_records, write_records
from misheard.offline.audio.listener import Listener
from misheard.offline.audio.noise import NoiseKind
from misheard.offline.audio.recognisers import PhoneRecogniser, WordRecogniser
from misheard.offline.audio.samples import (
    SAMPLE_RATE,
    file_blocks,
    file_seconds,
    find_audio,
    raw_blocks,
)
from misheard.offline.cli.options import INPUT_PATH
from misheard.offline.progress import progress

_MODEL_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_STANDARD_STREAM = Path("-")


@click.command()
@click.argument("audio", nargs=-1, required=True, type=INPUT_PATH)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write a corpus: JSON Lines, gzipped if the name ends in .gz. - is standard output.",
)
@broker_options(help="Publish to this MQTT broker.")
@click.option("--source", help="The source to publish as.")
@click.option("--stream", help="The call or microphone that the audio comes from.")
@click.option("--phones-only", is_flag=True, help="Only phones, to go with another engine's words.")
@click.option("--grammar", type=_MODEL_FILE, help="A JSGF grammar, in place of a language model.")
@click.option("--lm", type=_MODEL_FILE, help="An ARPA or Sphinx binary language model.")
@click.option("--lexicon", type=_MODEL_FILE, help="A Sphinx lexicon, in ARPAbet without stress.")
@click.option("--split", is_flag=True, help="Cut files into utterances at their pauses.")
@click.option(
    "--rate",
    type=click.IntRange(4_000, 384_000),
    default=SAMPLE_RATE,
    show_default=True,
    help="The sample rate of standard input.",
)
@click.option(
    "--noise",
    type=click.Choice(NoiseKind, case_sensitive=False),
    help="Add noise, to make data for `build --mismatched`.",
)
@click.option(
    "--snr", type=click.FloatRange(-30, 90), metavar="DB", help="Its level, below speech."
)
def command(
    audio: tuple[Path, ...],
    out: Path | None,
    broker: Broker | None,
    source: str | None,
    stream: str | None,
    phones_only: bool,
    grammar: Path | None,
    lm: Path | None,
    lexicon: Path | None,
    split: bool,
    rate: int,
    noise: NoiseKind | None,
    snr: float | None,
) -> None:
    """Recognise words, an N-best list and phones in English audio with PocketSphinx.

    AUDIO is files or folders; a file is one utterance, whose id is its name without the suffix.
    `-` is live mono 16-bit little-endian audio on standard input, which is cut at its pauses.

    \b
    misheard listen calls/ --out calls.jsonl.gz
    arecord -t raw -f S16_LE -r 16000 | misheard listen - --broker mqtt://localhost --source desk
    """
    live = _STANDARD_STREAM in audio
    _refuse(out is None and broker is None, "give --out FILE, or --broker URL and --source NAME")
    _refuse(out and source, "--source is for publishing, and --out for a file: give one of them")
    _refuse(not out and not source, "--broker needs a --source")
    _refuse(live and len(audio) > 1, "give standard input or files, not both")
    _refuse(grammar and lm, "give --grammar or --lm, not both")
    _refuse(phones_only and (grammar or lm or lexicon), "--phones-only uses no word models")
    _refuse((noise is None) != (snr is None or math.isnan(snr)), "--noise and --snr go together")
    check_stream(stream or "")
    files = [] if live else find_audio(audio)
    _refuse(len(files) > 1 and split and stream, "with --split, each file is its own stream")
    _refuse(out and out.exists() and any(map(out.samefile, files)), "--out is one of the inputs")
    lengths = [file_seconds(file) for file in files]  # finds a bad file before hours are spent

    listener = Listener(
        None if phones_only else WordRecogniser(lexicon, lm, grammar),
        PhoneRecogniser(),
        None if noise is None or snr is None else (noise, snr),
    )
    records = _hear_live(listener, rate) if live else _hear_files(listener, files, lengths, split)
    if stream:
        records = (replace(record, stream=stream) for record in records)
    if out:
        write_records(records, out)
    elif broker and source:
        asyncio.run(publish_records(records, broker, check_level(source)))


def _refuse(condition: object, message: str) -> None:
    if condition:
        raise click.UsageError(message)


def _hear_live(listener: Listener, rate: int) -> Iterator[Record]:
    started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())  # a restart must not repeat an id
    return listener.utterances(raw_blocks(sys.stdin.buffer, rate), started)


def _hear_files(
    listener: Listener, files: Sequence[Path], lengths: Sequence[float], split: bool
) -> Iterator[Record]:
    with progress("Listening", sum(map(math.ceil, lengths))) as advance:
        for file, seconds in zip(files, lengths, strict=True):
            if split:
                for record in listener.utterances(file_blocks(file), file.stem):
                    yield replace(record, stream=file.stem, audio=str(file))
            else:
                yield listener.whole_file(file)
            advance(math.ceil(seconds))
