"""`misheard predict`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from misheard.models.errors import MisheardError
from misheard.offline.cli.options import bundle_option

if TYPE_CHECKING:
    from misheard.offline.tables.prediction import Prediction

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@bundle_option()
@click.option("--lexicon", type=_FILE, help="Try this lexicon in place of the bundle's.")
@click.option("--lm", type=_FILE, help="Try this language model in place of the bundle's.")
@click.option("--text", type=_FILE, help="Try a language model estimated from these sentences.")
@click.option(
    "--speaker-count",
    type=click.IntRange(1),
    help="How many people will speak, for the interval.  [default: as many as the corpus had]",
)
@click.option(
    "--top", type=click.IntRange(0), default=10, show_default=True, help="Risky words to list."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.argument(
    "textfile", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
def command(
    bundle: Path,
    lexicon: Path | None,
    lm: Path | None,
    text: Path | None,
    speaker_count: int | None,
    top: int,
    as_json: bool,
    textfile: Path,
) -> None:
    """Predict the word correct rate (WCR) of TEXTFILE, a sentence a line.

    The prediction holds for audio like that of the bundle's corpus. With --lexicon, --lm or
    --text, AC and LC are computed anew and read through the bundle's WCR table.

    \b
    Examples:
      misheard predict --bundle calls prompts.txt
      misheard predict --bundle calls --lexicon new.dict --lm new.arpa prompts.txt
    """
    if lm and text:
        raise MisheardError("give --lm or --text, not both")
    import msgspec

    from misheard.models.bundle import load_bundle
    from misheard.offline.corpus.sentences import read_sentences
    from misheard.offline.tables.prediction import predict_text

    sentences = read_sentences(textfile)
    loaded = load_bundle(bundle)
    table, language, confusability = loaded.wcr_table, loaded.language, loaded.confusability
    if table is None:
        raise MisheardError(f"{bundle} has no WCR table: build it with --corpus")
    prediction = unchanged = predict_text(
        table, language, confusability, sentences, speaker_count, top
    )
    if changed := lexicon or lm or text:
        from misheard.offline.tables.what_if import change_language  # slow to import

        lm_text = read_sentences(text) if text else None
        tables = change_language(language, confusability.states, lexicon, lm, lm_text)
        prediction = predict_text(table, *tables, sentences, speaker_count, top)
    before = unchanged.predicted if changed else None
    if as_json:
        fields = {**msgspec.to_builtins(prediction), "predicted_before_change": before}
        click.echo(msgspec.json.encode(fields))
    else:
        click.echo("\n".join(_describe(prediction, before)))


def _describe(prediction: "Prediction", before: float | None) -> list[str]:
    from misheard.offline.tables.layout import columns

    low, high = prediction.interval
    speakers = "1 speaker" if prediction.speakers == 1 else f"{prediction.speakers} speakers"
    lines = [
        f"Predicted WCR      {prediction.predicted:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}, for {speakers})",
        *([f"Before the change  {before:.1%}"] if before is not None else []),
        f"Sentences          {prediction.sentences:,}",
        f"Words              {prediction.words:,}",
        f"Out of vocabulary  {prediction.oov_rate:.1%}",
    ]
    heading = ("riskiest word", "count", "errors", "WCR", "AC", "LC", "sounds most like")
    rows = [
        (
            risky.word,
            risky.count,
            f"{risky.expected_errors:.1f}",
            f"{risky.predicted:.0%}",
            *(
                ("", "", "(out of vocabulary)")
                if risky.ac is None
                else (f"{risky.ac:.1f}", f"{risky.lc:.1f}", risky.nearest or "")
            ),
        )
        for risky in prediction.riskiest
    ]
    return [*lines, "", *columns("<>>>>><", heading, rows)] if rows else lines
