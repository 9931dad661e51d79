"""Draws a plot as a figure for print. This is the only module that uses matplotlib."""

import io
import textwrap
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from arithtui.render.labels import one_line
from arithtui.render.series import HeatMap, Plot, Series, Values, drawable

# Okabe and Ito's colours, then three of Paul Tol's. Markers and hatches repeat what they say.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"),
    *("#999933", "#882255", "#332288"),
)
_GREY = "#666666"
_MARKERS = {"●": "o", "■": "s", "▲": "^", "◆": "D", "▼": "v", "x": "X", "+": "P", "·": "."}
_HATCHES = ("", "///", "...", "xxx")
_DASHES = (":", "--", "-.")
_SIZE = (6.5, 4.2)  # inches: the width of a page's text
_ROW_HEIGHT, _TALLEST = 0.17, 11  # inches, for a heat map
_MOST_NAMES = {"x": 20, "y": 55}  # along a heat map's axes
_MOST_MARKERS = 16  # on a line
_TITLE_LINE, _CAPTION_LINE, _LEGEND_LINE, _LEGEND_KEY = 75, 115, 105, 9  # characters
_STYLE = {
    "text.parse_math": False,  # a $ is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "arithtui",  # so that the same plot gives the same file
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "savefig.dpi": 250,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def figure_bytes(plot: Plot | HeatMap, suffix: str) -> bytes:
    """The content of a file. `suffix` is pdf, png or svg."""
    file = io.BytesIO()
    with style.context(["default", _STYLE]):
        _figure(plot).savefig(file, format=suffix, metadata=_UNDATED.get(suffix))
    return file.getvalue()


def _figure(plot: Plot | HeatMap) -> Figure:
    page = Figure(figsize=_SIZE, layout="constrained")
    # The legend goes under this part, and the caption under the whole page.
    axes = page.add_subfigure(page.add_gridspec()[0]).add_subplot()
    if isinstance(plot, HeatMap):
        page.set_figheight(min(2 + _ROW_HEIGHT * max(len(plot.rows), 6), _TALLEST))
        _draw_heat(axes, plot)
    else:
        _draw_plot(axes, plot)
    axes.set_title(textwrap.fill(one_line(plot.title), _TITLE_LINE), loc="left")
    axes.set(xlabel=one_line(plot.x_label), ylabel=one_line(plot.y_label))
    caption = textwrap.fill(one_line(plot.caption), _CAPTION_LINE)
    page.supxlabel(caption, x=0.01, ha="left", fontsize=7, color=_GREY)
    return page


def _array(values: Values) -> np.ndarray:
    return np.array([value if drawable(value) else np.nan for value in values])


def _draw_heat(axes: Axes, heat: HeatMap) -> None:
    values = np.array([_array(row) for row in heat.values]).reshape(len(heat.rows), -1)
    colours = colormaps["RdBu_r"].with_extremes(bad="#CCCCCC")
    edges = (np.arange(count + 1) - 0.5 for count in (len(heat.columns), len(heat.rows)))
    cells = axes.pcolormesh(*edges, values, cmap=colours, norm=Normalize(-heat.reach, heat.reach))
    cells.set_edgecolor("face")  # or viewers show seams between the cells
    axes.invert_yaxis()
    axes.spines[:].set_visible(True)
    for axis, names in ((axes.xaxis, heat.columns), (axes.yaxis, heat.rows)):
        stride = len(names) // _MOST_NAMES[axis.axis_name] + 1
        axis.set_ticks(range(0, len(names), stride), [one_line(name) for name in names[::stride]])
    scale = axes.figure.colorbar(cells, label=one_line(heat.value_label))
    scale.ax.set_ylim(heat.limits)


def _draw_plot(axes: Axes, plot: Plot) -> None:
    markers, dashes = cycle(_MARKERS.values()), cycle(_DASHES)
    bars = [series for series in plot.series if series.style == "bar"]
    entries = []
    for series, place in zip(plot.series, plot.colours(), strict=True):
        colour = _GREY if place is None else PALETTE[place % len(PALETTE)]
        if series.style == "guide":
            drawn = _line(axes, series, color=colour, linestyle=next(dashes), linewidth=1)
        elif series.style == "line":
            drawn = _curve(axes, series, colour, next(markers))
        elif series.style == "bar":
            drawn = _bars(axes, series, colour, bars)
        else:
            drawn = _scatter(axes, series, colour, _marker(series.symbol) or next(markers))
        if series.label and any(map(drawable, series.y)):
            entries.append((drawn, one_line(series.label)))
    _scale_axes(axes, plot)
    if entries:
        handles, labels = zip(*entries, strict=True)
        widths = [len(label) + _LEGEND_KEY for label in labels]
        fits = sum(widths) <= _LEGEND_LINE
        columns = len(labels) if fits else max(_LEGEND_LINE // max(widths), 1)
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def _line(axes: Axes, series: Series, **look: Any) -> Any:
    return axes.plot(_array(series.x), _array(series.y), **look)[0]


def _curve(axes: Axes, series: Series, colour: str, marker: str) -> Any:
    if series.low:
        x, low, high = map(_array, (series.x, series.low, series.high))
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    return _line(
        axes,
        series,
        color=colour,
        linestyle="--" if series.dashed else "-",
        marker=marker if len(series.x) <= 4 * _MOST_MARKERS else "",  # more make a smooth curve
        markevery=len(series.x) // _MOST_MARKERS + 1,
        markerfacecolor="white" if series.dashed else colour,
    )


def _bars(axes: Axes, series: Series, colour: str, group: list[Series]) -> Any:
    place = next(number for number, other in enumerate(group) if other is series)
    places = np.unique([x for other in group for x in other.x if drawable(x)])
    thickness = 0.8 * min(np.diff(places), default=1) / len(group)
    x = _array(series.x) + (place - (len(group) - 1) / 2) * thickness
    _error_bars(axes, x, series, "black")
    hatch = _HATCHES[place % len(_HATCHES)]
    return axes.bar(x, _array(series.y), thickness, color=colour, hatch=hatch, edgecolor="white")


def _scatter(axes: Axes, series: Series, colour: str, marker: str | MarkerStyle) -> Any:
    x, y = _array(series.x), _array(series.y)
    _error_bars(axes, x, series, colour)
    if series.highlight and series.symbol:
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "black"}
        for point in zip(x, y, strict=True):
            text = one_line(series.symbol)
            axes.annotate(text, point, ha="center", va="center", weight="bold", bbox=box)
    size = 5 if isinstance(marker, str) else 3 + 3 * len(series.symbol or "")
    fill = {"markerfacecolor": "white"} if series.dashed else {"markeredgewidth": 0}
    return _line(axes, series, color=colour, linestyle="", marker=marker, markersize=size, **fill)


def _marker(symbol: str | None) -> str | MarkerStyle | None:
    """The shape that the terminal's symbol stands for, or else its own outline."""
    if symbol is None or symbol in _MARKERS:
        return symbol and _MARKERS[symbol]
    outline = TextPath((0, 0), one_line(symbol))
    centre = outline.get_extents().get_points().mean(0)
    return MarkerStyle(outline.transformed(Affine2D().translate(*-centre)))


def _error_bars(axes: Axes, x: np.ndarray, series: Series, colour: str) -> None:
    if series.low:
        y = _array(series.y)
        lengths = np.array([y - _array(series.low), _array(series.high) - y]).clip(min=0)
        axes.errorbar(x, y, lengths, fmt="none", ecolor=colour, elinewidth=0.8, capsize=2)


def _scale_axes(axes: Axes, plot: Plot) -> None:
    if all(x is None or x.is_integer() for series in plot.series for x in series.x):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if plot.y_ticks != ():
        axes.grid(axis="y", color="#E6E6E6", linewidth=0.6)
        axes.set_axisbelow(True)
    for axis, ticks in ((axes.xaxis, plot.x_ticks), (axes.yaxis, plot.y_ticks)):
        if ticks is not None:
            axis.set_ticks([at for at, _ in ticks], [one_line(name) for _, name in ticks])
    if sum(len(name) for _, name in plot.x_ticks or ()) > _TITLE_LINE:
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    for limit, limits in ((axes.set_xlim, plot.x_limits), (axes.set_ylim, plot.y_limits)):
        if limits and all(map(drawable, limits)) and limits[0] != limits[1]:
            margin = (limits[1] - limits[0]) / 50  # or a point on the limit would be cut in half
            limit(limits[0] - margin, limits[1] + margin)
