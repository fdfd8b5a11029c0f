"""`misheard explain`"""

from pathlib import Path

import click

from misheard.models.errors import MisheardError
from misheard.models.text.display import printable
from misheard.offline.cli.options import bundle_option


@click.command()
@bundle_option()
@click.option("--phone", help="Show what the phone recogniser hears when this phone is spoken.")
@click.argument("words", nargs=-1, metavar="[WORD [OTHER]]")
def command(bundle: Path, phone: str | None, words: tuple[str, ...]) -> None:
    """Show why a word or a phone is confusable.

    For one word: its cohort, the words that sound most like it, and its history set, the words
    most likely to come before it. For two: the cheapest alignment of their states.

    \b
    Examples:
      misheard explain --bundle calls fifteen
      misheard explain --bundle calls fifteen fifty
      misheard explain --bundle calls --phone TH
    """
    if len(words) > 2 or bool(words) == (phone is not None):
        raise MisheardError("give one word, two words, or --phone")
    from misheard.models.bundle import load_bundle
    from misheard.offline.tables.explanation import (
        explain_pair,
        explain_phone,
        explain_word,
        find_word,
    )

    loaded = load_bundle(bundle)
    ids = [find_word(loaded.language, word) for word in words]
    if phone is None:
        explain = explain_word if len(ids) == 1 else explain_pair
        lines = explain(loaded.language, loaded.confusability, *ids)
    elif loaded.meta_models is None:
        raise MisheardError(
            f"{bundle} has no meta-models: build it with a --corpus that has phones"
        )
    else:
        lines = explain_phone(loaded.language, loaded.meta_models, phone)
    click.echo("\n".join(map(printable, lines)))
