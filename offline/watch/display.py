"""Results and running figures as terminal text.

Nothing is said by colour alone. Whatever came from the bus goes through `printable` into a `Text`,
so neither escapes nor rich's markup act.
"""

from collections.abc import Iterable, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from misheard.daemon.accuracy.diagnosis import Diagnosis
from misheard.daemon.accuracy.report import Figures, Report
from misheard.models.result import Result, Tag, TaggedWord
from misheard.models.text.display import printable

LEGEND = "[word:.31] is tagged incorrect, with its confidence; word? is doubtful."

_SURE = 0.8  # a word that is tagged correct below this confidence is shown as doubtful
_ABSENT = "-"
_DIAGNOSIS_STYLES = {Diagnosis.OK: "green", Diagnosis.INSUFFICIENT_DATA: "dim"}


def tagged_words(words: Iterable[TaggedWord]) -> Text:
    """The words, marked and coloured by confidence."""
    return Text(" ").join(map(_tagged_word, words))


def result_line(result: Result) -> Text:
    """One result: where it came from, the verdict on the utterance, and its words."""
    place = "/".join(filter(None, (result.source, result.stream)))
    line = Text.assemble((printable(f"{place} {result.id or ''}".strip()), "dim"), " ")
    if result.final:
        verdict, style = ("accept", "green") if result.accept else ("reject", "")
        line.append(f"{verdict} {result.utterance_confidence:.2f}", style)
        if result.audit:
            line.append(" audit", "cyan")
    else:
        line.append("so far", "dim")
    return Text.assemble(line, ": ", tagged_words(result.words) or ("(nothing heard)", "dim"))


def wcr_table(reports: Mapping[str, Report]) -> Table:
    """The running figures, under a name for each report. Kinds on one row cover the same words."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("source", overflow="fold")
    table.add_column("sample", no_wrap=True)
    for heading in ("words", "estimated", "predicted", "observed"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("finding", overflow="fold")
    for name, report in reports.items():
        findings = {"all": _corrected(report), "audit": _diagnosis(report)}
        for row, (sample, figures) in enumerate(report.wcr.items()):
            cells = ("" if row else printable(name), printable(sample), *_figure_cells(figures))
            table.add_row(*map(Text, cells), findings.get(sample))
    return table


def _tagged_word(word: TaggedWord) -> Text:
    spelling = printable(word.word)
    if word.tag is Tag.INCORRECT:
        return Text(f"[{spelling}:{f'{word.confidence:.2f}'.removeprefix('0')}]", "bold red")
    if word.confidence < _SURE:
        return Text(f"{spelling}?", "yellow")
    return Text(spelling, "green")


def _figure_cells(figures: Figures) -> list[str]:
    rates = (figures.estimated, figures.predicted, figures.observed)
    return [f"{figures.words:,}", *(_ABSENT if rate is None else f"{rate:.1%}" for rate in rates)]


def _corrected(report: Report) -> Text:
    if (wcr := report.corrected) is None:
        return Text()
    return Text(f"corrected {wcr.mid:.1%}\n({wcr.low:.1%} to {wcr.high:.1%})")


def _diagnosis(report: Report) -> Text:
    text = Text()
    text.append(report.diagnosis, _DIAGNOSIS_STYLES.get(report.diagnosis, "bold red"))
    if (loss := report.loss) is not None:
        text.append(f"\nlanguage loss {100 * loss.language:z.1f}")
        text.append(f"\nacoustic loss {100 * loss.acoustic:z.1f}")
    return text
