"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from misheard.models.policy import Policy

_Command = TypeVar("_Command", bound=Callable[..., Any])
_DEFAULT_POLICY = Policy()

INPUT_PATH = click.Path(exists=True, allow_dash=True, path_type=Path)
"""A file, a folder of files, or - for standard input."""


def bundle_option(*, required: bool = True) -> Callable[[_Command], _Command]:
    """`--bundle`, as the parameter `bundle`."""
    return click.option(
        "--bundle",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        required=required,
        help="A bundle made by `misheard build`."
        + ("" if required else " Without one, the starter model gives uncalibrated confidences."),
    )


references_option = click.option(
    "--references",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Transcripts: Kaldi text, TRN, STM, CTM, CSV, TSV, or a folder with a text file for each "
    "recording. May be repeated.",
)

speakers_option = click.option(
    "--speakers",
    metavar="FILE|PATTERN",
    help="Who spoke each utterance: a table such as Kaldi's utt2spk, or a regular expression that "
    "finds the speaker in an id, such as '^[^-]+'.",
)


def _share_option(
    name: str, help_text: str, *, from_environment: bool = True
) -> Callable[[_Command], _Command]:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=click.FloatRange(0, 1),
        default=getattr(_DEFAULT_POLICY, name),
        show_default=True,
        envvar=f"MISHEARD_{name.upper()}" if from_environment else None,
        show_envvar=True,
        help=help_text,
    )


# MISHEARD_THRESHOLD is the daemon's, and may name sources.
threshold_option = _share_option(
    "threshold", "Tag a word correct at this confidence or more.", from_environment=False
)
audit_rate_option = _share_option(
    "audit_rate", "The share of utterances to draw for transcription."
)
max_wrong_accepted_option = _share_option(
    "max_wrong_accepted", "The share of accepted utterances that may hold an error."
)


def policy_options(command: _Command) -> _Command:
    """The parameters `threshold`, `audit_rate` and `max_wrong_accepted`: a Policy's fields."""
    decorated: _Command = threshold_option(audit_rate_option(max_wrong_accepted_option(command)))
    return decorated
