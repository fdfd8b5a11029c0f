"""`misheard export`"""

from pathlib import Path

import click

from misheard.models.text.display import printable
from misheard.offline.cli.options import bundle_option


@click.command()
@bundle_option()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(bundle: Path, directory: Path) -> None:
    """Write a bundle's tables into DIR as CSV, and print the files' names.

    Files of the same names are replaced. Text that a spreadsheet would run as a formula gets a
    leading apostrophe.

    \b
    Example:
      misheard export --bundle calls tables/
    """
    from misheard.models.bundle import load_bundle
    from misheard.offline.tables.spreadsheets import export_tables

    loaded = load_bundle(bundle)
    for path in export_tables(loaded, directory):
        click.echo(printable(str(path)))
    if loaded.wcr_table is None:
        click.echo("No WCR table: the bundle was built without --corpus.", err=True)
    if loaded.meta_models is None:
        click.echo("No phone confusions: the bundle was built without phones.", err=True)
