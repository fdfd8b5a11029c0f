"""`misheard evaluate`: measure a bundle against transcripts."""

from pathlib import Path

import click

from misheard.models.errors import MisheardError
from misheard.models.text.display import printable
from misheard.offline.cli.options import (
    INPUT_PATH,
    bundle_option,
    max_wrong_accepted_option,
    references_option,
    speakers_option,
    threshold_option,
)


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@bundle_option(required=False)
@references_option
@speakers_option
@threshold_option
@max_wrong_accepted_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
@click.option(
    "--html",
    metavar="OUT",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write a self-contained page, with charts.",
)
def command(
    files: tuple[Path, ...],
    bundle: Path | None,
    references: tuple[Path, ...],
    speakers: str | None,
    threshold: float,
    max_wrong_accepted: float,
    as_json: bool,
    html: Path | None,
) -> None:
    """Measure a bundle against transcripts.

    FILES hold a recogniser's output, from speakers that the bundle was not trained on. The
    report says how good the confidences are beside simpler ones, which threshold to use, how
    close the estimated WCR comes, and which words go wrong.

    \b
    Example:
      misheard evaluate --bundle ivr test.jsonl --references test.text --html report.html
    """
    import msgspec

    from misheard.models.bundle import load_bundle
    from misheard.models.policy import Policy
    from misheard.offline.corpus.reading import read_corpus
    from misheard.offline.evaluation.presentation.terminal import print_report
    from misheard.offline.evaluation.report import evaluate

    if html:
        _check_output(html)
    loaded = load_bundle(bundle) if bundle else None
    policy = Policy(threshold=threshold, max_wrong_accepted=max_wrong_accepted)
    records = read_corpus(files, references, speakers)
    if not records:
        raise MisheardError(f"no utterances in {', '.join(map(str, files))}")
    report = evaluate(loaded, records, policy)
    if html:
        from misheard.offline.evaluation.presentation.page import render_page

        html.write_text(render_page(report), encoding="utf-8")
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
        for warning in report.warnings:
            click.echo(f"Warning: {printable(warning)}", err=True)
    else:
        print_report(report)


def _check_output(html: Path) -> None:
    """Before the long wait. `--html a.jsonl b.jsonl` is an easy slip, and would destroy a.jsonl."""
    if not html.parent.is_dir():
        raise MisheardError(f"cannot write {html}: there is no folder {html.parent}")
    if html.is_file() and html.stat().st_size and html.suffix.lower() not in (".html", ".htm"):
        raise MisheardError(f"--html would overwrite {html}, which is not named as a page")
