"""`misheard score`"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from misheard.models.errors import MisheardError
from misheard.models.policy import Policy
from misheard.offline.cli.options import INPUT_PATH, bundle_option, policy_options

if TYPE_CHECKING:
    from misheard.models.result import Result
    from misheard.models.scorer import Scorer
    from misheard.offline.corpus.utterances import Utterance

_BATCH_UTTERANCES = 256
_FORMAT_OF_SUFFIX = {".ctm": "ctm", ".html": "html", ".htm": "html"}


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH)
@bundle_option(required=False)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["jsonl", "ctm", "html"]),
    help="JSON Lines, CTM for sclite, or a page for proofreading.  "
    "[default: as the suffix of --out says, or jsonl]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="Write to this file, not to standard output. A name that ends in .gz is gzipped.",
)
@click.option("--source", help="The source to name in each result, as the daemon would.")
@policy_options
def command(
    files: tuple[Path, ...],
    bundle: Path | None,
    output_format: str | None,
    out: Path,
    source: str | None,
    **settings: float,
) -> None:
    """Give each word in a recogniser's output a confidence and a tag.

    FILES are files, folders, or - for standard input. They may hold Misheard's records, CTM, TRN,
    or the JSON of Vosk, Whisper, Rhasspy, Deepgram, AWS, Google, Azure and others, as it is.

    \b
    Examples:
      misheard score interview.json
      misheard score --bundle calls.bundle transcripts/ --out proofread.html
    """
    from misheard.models.bundle import load_bundle
    from misheard.models.scorer import Scorer
    from misheard.offline.corpus.files import open_output
    from misheard.offline.corpus.reading import read_utterances

    policy = Policy(**settings)
    _check_output(out, files)
    scorer = Scorer(load_bundle(bundle) if bundle else None, policy)
    utterances = read_utterances(files)
    if not utterances:
        raise MisheardError(f"no final words to score in {', '.join(map(str, files[:3]))}")
    suffix = Path(out.name.lower().removesuffix(".gz")).suffix
    output_format = output_format or _FORMAT_OF_SUFFIX.get(suffix, "jsonl")
    with open_output(out) as stream:
        stream.writelines(_render(_score(scorer, utterances, source), output_format, policy))


def _check_output(out: Path, files: tuple[Path, ...]) -> None:
    from misheard.offline.corpus.files import find_files
    from misheard.offline.corpus.hypotheses import HYPOTHESIS_SUFFIXES

    if not out.parent.is_dir():
        raise MisheardError(f"cannot write {out}: there is no folder {out.parent}")
    inputs = find_files(files, HYPOTHESIS_SUFFIXES) if out.is_file() else []
    if any(file.is_file() and out.samefile(file) for file in inputs):
        raise MisheardError(f"--out {out} would overwrite one of the files to be scored")


def _score(
    scorer: "Scorer", utterances: "list[Utterance]", source: str | None
) -> "Iterator[tuple[Utterance, Result]]":
    for start in range(0, len(utterances), _BATCH_UTTERANCES):
        batch = utterances[start : start + _BATCH_UTTERANCES]
        yield from zip(batch, scorer.score_many([one.record for one in batch], source), strict=True)


def _render(
    scored: "Iterable[tuple[Utterance, Result]]", output_format: str, policy: Policy
) -> Iterator[bytes]:
    if output_format == "ctm":
        from misheard.offline.corpus.ctm_output import ctm_lines

        return map(str.encode, ctm_lines(scored))
    if output_format == "html":
        from misheard.offline.corpus.proofreading import proofreading_page

        return map(str.encode, proofreading_page(list(scored), policy.threshold))
    from msgspec.json import encode

    return (encode(result) + b"\n" for _, result in scored)
