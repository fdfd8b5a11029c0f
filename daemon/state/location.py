"""Where the state is kept."""

import os
from pathlib import Path

import click

from misheard.daemon.broker import setting


def default_state_dir() -> Path:
    """The per-user directory that the XDG specification gives for state."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "misheard"


state_option = setting(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    default=default_state_dir,
    show_default="~/.local/state/misheard",
    metavar="DIR",
    help="The daemon's state directory.",
)
