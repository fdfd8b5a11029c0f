"""The `misheard` command. Each subcommand is the `command` of the module with its name."""

import importlib
from typing import Any

import click

from misheard.models.errors import MisheardError
from misheard.models.text.display import printable

# Summaries live here so that `misheard --help` imports none of the commands.
COMMANDS = {
    "demo": "See it all work on synthetic speech.",
    "score": "Tag the words in a recogniser's output files.",
    "build": "Make a bundle from models and transcribed output.",
    "evaluate": "Measure a bundle against transcripts.",
    "predict": "Predict the WCR of a text, before any audio exists.",
    "explain": "Show why a word or a phone is confusable.",
    "export": "Write a bundle's tables as CSV.",
    "serve": "Tag words live over MQTT, and export accuracy to Prometheus.",
    "replay": "Publish a corpus as a live recogniser would.",
    "listen": "Recognise words and phones in audio with PocketSphinx.",
    "watch": "Show tagged words and running WCR from the bus.",
    "review": "Transcribe the utterances drawn for audit.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except click.MissingParameter:
            raise  # the usage line helps here
        except click.BadParameter as error:
            raise click.ClickException(printable(error.format_message())) from error
        except MisheardError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(printable(cause)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="misheard")
def main() -> None:
    """Calibrated word confidences and live accuracy for speech recognisers.

    Start with `misheard demo`.
    """
