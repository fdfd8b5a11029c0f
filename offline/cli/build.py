"""`misheard build`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from misheard.models.errors import MisheardError
from misheard.offline.cli.options import INPUT_PATH, references_option, speakers_option

if TYPE_CHECKING:
    from misheard.models.bundle import Bundle
    from misheard.models.record import Record
    from misheard.offline.training.build import Recipe

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The bundle's directory. An old bundle there stays whole until the new one is.",
)
@click.option(
    "--corpus",
    type=INPUT_PATH,
    multiple=True,
    help="The recogniser's output: a file or a folder. May be repeated.",
)
@references_option
@speakers_option
@click.option(
    "--mismatched",
    type=INPUT_PATH,
    multiple=True,
    help="Output from noisy or out-of-grammar speech, which teaches the confidences to fall with "
    "it but stays out of the WCR table. May be repeated.",
)
@click.option("--lexicon", type=_FILE, help="A CMUdict, Sphinx, Kaldi or MFA lexicon.")
@click.option("--lm", type=_FILE, help="An ARPA or Sphinx binary language model.")
@click.option("--text", type=_FILE, help="Sentences, one a line, in place of --lm.")
@click.option(
    "--acoustic-model",
    type=click.Path(exists=True, path_type=Path),
    help="A Sphinx, HTK or Kaldi GMM acoustic model.",
)
@click.option(
    "--meta-states",
    type=click.IntRange(2, 3),
    default=3,
    show_default=True,
    help="States in each meta-model.",
)
@click.option("--state", type=_FOLDER, help="Retrain on the references in a daemon's state.")
@click.option("--source", help="With --state: the source to learn from, if there are several.")
@click.option(
    "--bundle",
    type=_FOLDER,
    help="With --state: the bundle to beat.  [default: the one at --out, or the starter model]",
)
def command(
    out: Path,
    corpus: tuple[Path, ...],
    references: tuple[Path, ...],
    speakers: str | None,
    mismatched: tuple[Path, ...],
    lexicon: Path | None,
    lm: Path | None,
    text: Path | None,
    acoustic_model: Path | None,
    meta_states: int,
    state: Path | None,
    source: str | None,
    bundle: Path | None,
) -> None:
    """Make a bundle from a recogniser's models and its transcribed output.

    Model files default to PocketSphinx's English set; for another language, a corpus alone is
    enough. Without a corpus, the bundle has only AC, LC and cohorts.

    \b
    Examples:
      misheard build --out my.bundle --corpus calls.jsonl
      misheard build --out my.bundle --corpus whisper/ --references transcripts.csv
      misheard build --out my.bundle --state ~/.local/state/misheard
    """
    if lm and text:
        raise click.UsageError("give --lm or --text, not both")
    if not state and (source or bundle):
        raise click.UsageError("--source and --bundle go with --state")
    from misheard.models.bundle import check_destination, save_bundle
    from misheard.offline.corpus.sentences import read_sentences
    from misheard.offline.training.build import Recipe, build_bundle

    check_destination(out)
    recipe = Recipe(
        _read(corpus, references, speakers),
        _read(mismatched, references, speakers),
        lexicon,
        lm,
        read_sentences(text) if text else None,
        acoustic_model,
        meta_states,
    )
    built = _retrain(recipe, state, source, bundle, out) if state else build_bundle(recipe)
    inputs = [*corpus, *mismatched, *references, lexicon, lm, text, acoustic_model, state]
    click.echo(_summary(save_bundle(built, out, [path for path in inputs if path]), out))


def _read(
    paths: tuple[Path, ...], references: tuple[Path, ...], speakers: str | None
) -> "list[Record]":
    from misheard.offline.corpus.reading import read_corpus

    records = read_corpus(paths, references, speakers) if paths else []
    if paths and not records:
        raise MisheardError(f"{paths[0]}: has no utterances with words")
    return records


def _retrain(
    recipe: "Recipe", state: Path, source: str | None, old: Path | None, out: Path
) -> "Bundle":
    from misheard.models.bundle import MANIFEST, load_bundle
    from misheard.offline.training.retrain import retrain

    old = old or (out if (out / MANIFEST).exists() else None)
    retrained = retrain(recipe, state, source, load_bundle(old) if old else None)
    better = retrained.new_nce > retrained.old_nce
    click.echo(
        f"On {retrained.held_out} ({retrained.words:,} words), NCE is "
        f"{retrained.new_nce:.3f} for the new bundle and {retrained.old_nce:.3f} for "
        f"{old or 'the starter model'}: the new one is {'better' if better else 'not better'}."
    )
    if not better and old and old.resolve() == out.resolve():
        raise MisheardError(f"{out} was left as it was; give another --out to keep the new bundle")
    return retrained.bundle


def _summary(bundle: "Bundle", out: Path) -> str:
    lines = [f"Bundle {bundle.id} is in {out}: {len(bundle.language.vocabulary):,} words."]
    if bundle.development and bundle.confidence:
        figures = bundle.development
        parts = ", ".join(sorted(bundle.confidence.usable.parts, reverse=True))
        lines += [
            f"Trained on {figures.reference_words:,} reference words from "
            f"{len(figures.speakers):,} speakers, with WCR {figures.wcr:.1%}.",
            f"It uses {parts}. Cross-validated NCE is {figures.nce:.3f}.",
        ]
    return "\n".join(lines)
