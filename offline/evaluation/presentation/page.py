"""The report as one HTML page that loads nothing and runs nothing."""

import jinja2

from misheard.models.text.display import printable
from misheard.offline.evaluation.baselines import Method
from misheard.offline.evaluation.presentation import charts, findings, papers, tables, verdict
from misheard.offline.evaluation.report import Report


def render_page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "printable": printable,
        "decimal": tables.decimal,
        "percent": tables.percent,
    }
    return environment.get_template("report.html").render(
        report=report,
        in_short=verdict.in_short(report),
        findings=findings,
        papers=papers,
        charts=charts,
        Method=Method,
    )
