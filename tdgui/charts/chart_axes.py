"""A `Chart` on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedLocator, NullFormatter

from tdgui.charts import colours
from tdgui.charts.data import DASHES, Chart, Seeds, Series, foot_of
from tdgui.charts.scales import Scale, scales_of, tick_text

MUTED = "#555555"
MARKERS = {"points": "o", "dots": "o", "crosses": "x"}
MOST_AS_VECTORS = 20_000  # seeds' points. More are saved as an image, so that a PDF stays small.


def draw_chart(axes: Any, chart: Chart) -> list[Any]:
    """Draws all but the title, the note and the legend. Returns the labelled lines, for a legend."""
    for seeds in chart.seeds:
        _draw_seeds(axes, seeds, _foot(chart))
    lines = [_draw_series(axes, series, _foot(chart, series.tier)) for series in chart.series]
    labelled = [line for line, series in zip(lines, chart.series, strict=True) if series.label]
    if chart.level:
        name, height = chart.level
        labelled.append(axes.axhline(height, color=MUTED, linestyle=":", label=name))
    x_scale, y_scale = scales_of(chart)
    if chart.log_x and any((series.x > 0).any() for series in chart.series):
        axes.set_xscale("log", nonpositive="mask")
    if y_scale.kind == "log":
        axes.set_yscale("log")
    elif y_scale.kind == "signed":
        axes.set_yscale("function", functions=(y_scale.place, y_scale.value))
    if chart.x_ticks:
        axes.set_xticks(*zip(*chart.x_ticks, strict=True))
        axes.margins(x=0.1)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.x_limits:
        axes.set_xlim(chart.x_limits)
    if chart.y_limits:
        axes.set_ylim(chart.y_limits)
    if axes.get_xscale() == "log":
        _put_log_ticks(axes.xaxis, x_scale, axes.get_xlim())
    if chart.log_y:
        _put_log_ticks(axes.yaxis, y_scale, axes.get_ylim())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return labelled


def _foot(chart: Chart, tier: int = 0) -> float:
    """The lowest value at which a cross is drawn."""
    if chart.y_limits is None:
        return -np.inf
    scale = scales_of(chart)[1]
    low, high = scale.place(chart.y_limits)
    return float(scale.value(foot_of((low, high), tier)))


def _draw_series(axes: Any, series: Series, foot: float) -> Any:
    colour = colours.series_colour(series.colour)
    faint = series.style == "faint"
    (line,) = axes.plot(
        series.x,
        np.maximum(series.y, foot) if series.style == "crosses" else series.y,
        label=series.label,
        color=colour,
        linestyle="none" if series.style in ("dots", "crosses") else (0, DASHES[series.line_style]),
        linewidth=0.7 if faint else 1.6,
        alpha=0.35 if faint else 1,
        marker=MARKERS.get(series.style, "none"),
        markersize=6 if series.style == "dots" else 4,
    )
    if series.low is not None and series.style == "dots":
        axes.vlines(series.x, series.low, series.high, color=colour)
    elif series.low is not None:
        axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.2, linewidth=0)
    return line


def _draw_seeds(axes: Any, seeds: Seeds, foot: float) -> None:
    look: dict[str, Any] = {
        "color": colours.series_colour(seeds.colour),
        "rasterized": seeds.y.size > MOST_AS_VECTORS,
        "zorder": 1,
    }
    if seeds.style == "lines":
        lines = list(np.stack([seeds.x, seeds.y], axis=-1))
        axes.add_collection(LineCollection(lines, linewidths=0.5, alpha=2 * seeds.opacity, **look))
    else:
        y = np.maximum(seeds.y, foot) if seeds.style == "crosses" else seeds.y
        axes.plot(seeds.x.ravel(), y.ravel(), MARKERS[seeds.style], markersize=2.5, alpha=seeds.opacity, **look)


def _put_log_ticks(axis: Any, scale: Scale, limits: tuple[float, float]) -> None:
    """Plain labels. matplotlib's own are written as mathtext, which these figures turn off."""
    axis.set_major_locator(FixedLocator(scale.ticks(*sorted(scale.place(limits)))))
    axis.set_major_formatter(lambda value, _: tick_text(value))
    axis.set_minor_formatter(NullFormatter())
