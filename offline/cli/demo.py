"""`misheard demo`."""

import click


@click.command()
@click.option(
    "--speed",
    type=click.IntRange(0, 100),
    default=3,
    show_default=True,
    help="How many times faster than real time the callers speak; 0 is flat out.",
)
def command(speed: int) -> None:
    """See it all work on synthetic speech, in about a minute.

    It builds a small bundle, starts the daemon and a broker on loopback, and replays three acts:
    normal speech, harder sentences and noise. It leaves no files and no processes behind.

    \b
    misheard demo
    """
    from misheard.offline.demo.show import show  # slow to import, and --help needs none of it

    show(speed)
