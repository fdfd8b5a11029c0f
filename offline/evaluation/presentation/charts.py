"""The page's charts, as SVG data URLs. They hold numbers only, never a user's text."""

import base64
import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import Formatter, PercentFormatter

from misheard.models.arrays import Doubles
from misheard.offline.evaluation.accuracy import StreamWcr
from misheard.offline.evaluation.baselines import Method
from misheard.offline.evaluation.methods import Quality
from misheard.offline.evaluation.prediction import CellMaps
from misheard.offline.evaluation.presentation.findings import METHOD_NAMES

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = {
    Method.MISHEARD: "#0072b2",
    Method.RECOGNISER_RAW: "#d55e00",
    Method.KALDI_STYLE: "#cc79a7",
    Method.NBEST_COUNT: "#009e73",
    Method.META_ANYWHERE: "#56b4e9",
    Method.META_IN_PLACE: "#e69f00",
}
_SQUARE = 4.8, 4.4
_PLOTTED_STREAMS = 500


def reliability(qualities: Mapping[Method, Quality], unit: str) -> str:
    """Accuracy against confidence. A dot's area shows how many words or utterances it holds."""
    figure, axes = _unit_square("Confidence", f"Share of {unit} that are correct")
    axes.plot([0, 1], [0, 1], color="0.6", linestyle=":", label="Perfect calibration")
    for method in Method.RECOGNISER_RAW, Method.MISHEARD:
        if quality := qualities.get(method):
            bins = quality.reliability
            x, y = [b.confidence for b in bins], [b.accuracy for b in bins]
            areas = [8 + 400 * b.count / quality.count for b in bins]
            axes.plot(x, y, color=_COLOURS[method], label=METHOD_NAMES[method])
            axes.scatter(x, y, areas, color=_COLOURS[method], clip_on=False, zorder=3)
    axes.legend(frameon=False, loc="lower right")
    return _data_url(figure)


def error_curves(qualities: Mapping[Method, Quality]) -> str:
    """The second paper's Figure 2."""
    figure, axes = _unit_square(
        "False alarms: right words rejected", "False acceptances: wrong words accepted"
    )
    for method, colour in _COLOURS.items():
        if method in qualities:
            curve = np.reshape(qualities[method].error_curve, (-1, 2)).T
            width = 2.4 if method is Method.MISHEARD else 1.2
            axes.plot(*curve, color=colour, linewidth=width, label=METHOD_NAMES[method])
    axes.legend(frameon=False, loc="upper right")
    return _data_url(figure)


def streams(wcrs: Sequence[StreamWcr]) -> str:
    """Estimated against observed WCR, for the longest streams."""
    longest = sorted(wcrs, key=lambda stream: -stream.reference_words)[:_PLOTTED_STREAMS]
    observed, estimated = np.array([(each.observed, each.estimated) for each in longest]).T
    figure, axes = _unit_square("Observed WCR", "Estimated WCR")
    limits = max(min(*observed, *estimated) - 0.05, 0), min(max(*observed, *estimated) + 0.05, 1)
    axes.set(xlim=limits, ylim=limits)
    axes.plot([0, 1], [0, 1], color="0.6", linestyle=":")
    axes.scatter(observed, estimated, color=_COLOURS[Method.MISHEARD], alpha=0.7, clip_on=False)
    return _data_url(figure)


def cell_maps(maps: CellMaps) -> str:
    """The first paper's Figure 2, and the three panels of its Figure 3."""
    figure = Figure(figsize=(9.6, 8.4), layout=ConstrainedLayoutEngine(hspace=0.07, wspace=0.05))
    surface, tokens = np.array(maps.development_wcr), np.array(maps.tokens)
    difference = 100 * (np.array(maps.observed_wcr) - surface)
    panels = [
        ("Development WCR, %", 100 * surface, "{:.0f}", "Blues", Normalize()),
        ("Reference words in this set", tokens, "{:,.0f}", "Greys", Normalize(0)),
        ("Observed − development WCR, points", difference, "{:+z.1f}", "RdBu", Normalize(-25, 25)),
        ("z (significant beyond ±1.96)", np.array(maps.z), "{:+z.1f}", "RdBu", Normalize(-6, 6)),
    ]
    for index, (title, values, written, colours, scale) in enumerate(panels, 1):
        axes = figure.add_subplot(2, 2, index, title=title)
        _heat_map(axes, values, written, colours, scale)
        for axis, edges in (axes.xaxis, maps.lc_edges), (axes.yaxis, maps.ac_edges):
            labels = [Formatter.fix_minus(f"{edge:.3g}") for edge in edges]
            axis.set_ticks(range(1, len(edges) + 1), labels)
        axes.set(xlabel="LC: log₂ probability, likelier →", ylabel="AC: more confusable →")
    return _data_url(figure)


def _heat_map(axes: Axes, values: Doubles, written: str, colours: str, scale: Normalize) -> None:
    mesh = axes.pcolormesh(values, cmap=colours, norm=scale, edgecolors="white", linewidth=0.5)
    for row, column in np.argwhere(~np.isnan(values)):
        value = values[row, column]
        ink = "white" if np.mean(mesh.to_rgba(value)[:3]) < 0.5 else "black"
        text = Formatter.fix_minus(written.format(value))
        axes.text(column + 0.5, row + 0.5, text, color=ink, ha="center", va="center")
    axes.spines[:].set_visible(False)


def _unit_square(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_SQUARE, layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1), xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.93")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure, axes


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "misheard"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
