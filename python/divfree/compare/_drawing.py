"""Draws a chart with matplotlib, for the page or for a paper."""

import io
import re
from dataclasses import dataclass

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from divfree._arrays import Array
from divfree.compare._charts import TOTALS, Band, Chart
from divfree.compare._models import SPECTRUM, Comparison

# Okabe and Ito's palette, which colour-blind readers can tell apart. Further models get dashes.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ((), (6, 2), (6, 2, 1, 2))
GREYS = ("#111111", "#777777", "#aaaaaa")
STYLE = {
    "font.size": 9,
    "axes.edgecolor": "#9aa3ad",
    "axes.labelcolor": "#48515b",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-3, 4),
    "axes.formatter.offset_threshold": 3,
    "grid.color": "#e8ebee",
    "xtick.color": "#9aa3ad",
    "ytick.color": "#9aa3ad",
    "xtick.labelcolor": "#48515b",
    "ytick.labelcolor": "#48515b",
    "pdf.fonttype": 42,  # Journals turn down the default, Type 3.
    "svg.fonttype": "none",
}


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: tuple[int, ...]
    width: float
    opacity: float
    """That of the band."""


def pens_of(comparison: Comparison) -> list[Pen]:
    """One for each of `Comparison.everyone`.

    Later lines are thinner, so that those beneath them still show where they coincide.
    """
    opacity = 0.36 / max(2, len(comparison.everyone()))
    return [
        Pen(COLOURS[k % len(COLOURS)], DASHES[k // len(COLOURS) % len(DASHES)], width, opacity)
        for k, width in enumerate(np.linspace(2.4, 1.3, len(comparison.models)).tolist())
    ] + [
        Pen(GREYS[k % len(GREYS)], (4, 3), 1.2, opacity) for k in range(len(comparison.references))
    ]


def usual_size(chart: Chart) -> float:
    """The size of values that have not blown up: those at the start, or the middle model's peak."""
    sizes = [np.nan_to_num(np.abs(band.median)) for band in chart.bands.values()]
    peaks = sorted(size.max() for size in sizes)
    starts = [size[: 1 + len(size) // 10].max() for size in sizes]
    return float(max(*starts, peaks[(len(peaks) - 1) // 2] if len(peaks) > 1 else 0))


def choose_scale(axes: Axes, chart: Chart) -> float:
    """Returns the least value that can be drawn, which stands for 0 on a logarithmic axis."""
    values = np.concatenate(
        [part for band in chart.bands.values() for part in (band.low, band.high)]
        + [floor.median for floor in chart.floors.values()]
        + [np.array([chart.tolerance], float)]
    )
    # One model that blows up would flatten all the others on a linear axis.
    usual = usual_size(chart)
    blows_up = not chart.is_log and 0 < 30 * usual < np.fmax.reduce(np.abs(values))
    calm = [
        b
        for b in chart.bands.values()
        if np.fmax.reduce(np.abs([b.low, b.high]), None) <= 3 * usual
    ]
    if blows_up and calm and chart.section == TOTALS:
        # Totals differ by little, which only a linear axis shows. The other models leave it.
        low, high = min(np.nanmin(b.low) for b in calm), max(np.nanmax(b.high) for b in calm)
        margin = (high - low) / 4 or usual / 20
        axes.set_ylim(low - margin, high + margin)
        return -np.inf
    if blows_up:
        values = values.clip(-1e3 * usual, 1e3 * usual)
    if blows_up and (values < 0).any():
        axes.set_yscale("symlog", linthresh=10 ** np.round(np.log10(usual)), linscale=2)
        axes.set_ylim(2 * np.nanmin(values), max(2 * np.nanmax(values), 0))
        return -np.inf
    positive = values[values > 0]
    if positive.size == 0 or not (chart.is_log or blows_up):
        return -np.inf
    top = positive.max()
    bottom = max(positive.min(), 1e-16 * top if chart.key == SPECTRUM else 1e-150)
    margin = max((top / bottom) ** 0.05, 1.5)
    axes.set(yscale="log", ylim=(bottom / margin, top * margin))
    if top > 100 * bottom:
        axes.yaxis.set_minor_locator(NullLocator())
    return float(bottom / margin)


def isolated(values: Array) -> Array:
    """The finite values with no finite neighbour, which a line would not show."""
    is_finite = np.pad(np.isfinite(values), 1)
    return np.asarray(is_finite[1:-1] & ~is_finite[:-2] & ~is_finite[2:])


def draw_band(axes: Axes, band: Band, pen: Pen, least: float, shift: float, tag: str) -> None:
    x = band.x + shift
    low, median, high = (np.maximum(y, least) for y in (band.low, band.median, band.high))
    if (high > low).any():
        axes.fill_between(x, low, high, color=pen.colour, alpha=pen.opacity, linewidth=0, gid=tag)
    axes.plot(x, median, color=pen.colour, dashes=pen.dashes or (None, None), lw=pen.width, gid=tag)
    if (alone := isolated(median)).any():
        axes.vlines(x[alone], low[alone], high[alone], pen.colour, lw=1.2, gid=tag)
        axes.plot(x[alone], median[alone], "o", color=pen.colour, ms=5, clip_on=False, gid=tag)
    if band.is_broken.any():
        broken = x[band.is_broken]
        broken = broken[:: 1 + len(broken) // 30]
        top = axes.get_xaxis_transform()
        marks = axes.plot(broken, np.ones_like(broken), "x", color=pen.colour, transform=top)[0]
        marks.set(markersize=4, clip_on=False, gid=tag)
        axes.update_datalim(np.c_[x, np.ones_like(x)], updatey=False)


def draw(axes: Axes, chart: Chart, pens: list[Pen]) -> None:
    least = choose_scale(axes, chart)
    # Where there is only one time, the models stand side by side instead.
    has_one_time = len({x for band in chart.bands.values() for x in band.x[[0, -1]]}) == 1
    for order, (place, band) in enumerate(chart.bands.items()):
        shift = order - band.x[0] if has_one_time else 0
        tag = f"model-{place}"
        draw_band(axes, band, pens[place], least, shift, tag)
        if floor := chart.floors.get(place):
            line = axes.plot(floor.x + shift, np.maximum(floor.median, least), gid=tag)[0]
            line.set(color=pens[place].colour, linestyle=":", linewidth=1)
            line.set(marker="_" if len(floor.x) == 1 else "", markersize=14)
    if chart.tolerance is not None:
        level = max(chart.tolerance, least)
        axes.axhline(level, color=GREYS[1], linewidth=0.7)
        label = axes.text(1, level, "tolerance", transform=axes.get_yaxis_transform())
        label.set(color=GREYS[1], size=8, ha="right", va="bottom")
    if has_one_time:
        axes.set(xticks=[], xlim=(-0.7, len(chart.bands) - 0.3))
        return
    axes.set_xlabel(chart.x_label)
    axes.margins(x=0.01)
    if chart.key == SPECTRUM:
        axes.set_xscale("log")
        first, last = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if last < 200 * first else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10], integer=chart.x_label == "frame")
        )


def as_svg(chart: Chart, comparison: Comparison) -> str:
    """An element for the page. The curves of model number k have the class model-k."""
    text = io.StringIO()
    with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": repr(chart.key)}]):
        figure = Figure(figsize=(3.9, 2.45))
        figure.subplots_adjust(left=0.15, right=0.97, bottom=0.17, top=0.92)
        draw(figure.add_subplot(), chart, pens_of(comparison))
        omitted = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=omitted, transparent=True)
    svg = re.sub(r'<g id="(model-\d+)"', r'<g class="curve \1"', text.getvalue())
    # The other groups' names would repeat in every chart of the page.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def as_picture(chart: Chart, comparison: Comparison, file_format: str) -> bytes:
    """A chart that stands alone, with its title and a legend."""
    pens, models = pens_of(comparison), comparison.everyone()
    entries = [
        (
            Line2D([], [], color=pens[k].colour, dashes=pens[k].dashes or (None, None)),
            models[k].name,
        )
        for k in chart.bands
    ]
    if chart.floors:
        entries.append((Line2D([], [], color="grey", linestyle=":", linewidth=1), "Floor"))
    content = io.BytesIO()
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(4.2, 2.8))
        axes = figure.add_subplot()
        draw(axes, chart, pens)
        axes.set_title(chart.title, loc="left", pad=14, parse_math=False)
        # Names are set afterwards, since matplotlib reads $...$ as a formula and hides _names.
        legend = axes.legend(
            [line for line, _ in entries],
            ["name"] * len(entries),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        for label, (_, name) in zip(legend.get_texts(), entries, strict=True):
            label.set(text=name, parse_math=False)
        figure.savefig(content, format=file_format, dpi=300, bbox_inches="tight")
    return content.getvalue()
