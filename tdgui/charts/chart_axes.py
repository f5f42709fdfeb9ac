"""A `Chart` on matplotlib axes."""

from typing import Any

from matplotlib.ticker import NullFormatter

from tdgui.charts import colours
from tdgui.charts.data import DASHES, Chart, Series
from tdgui.charts.shapes import short

MUTED = "#555555"


def draw_chart(axes: Any, chart: Chart) -> list[Any]:
    """Draws all but the title, the note and the legend. Returns the labelled lines, for a legend."""
    lines = [_draw_series(axes, series) for series in chart.series]
    labelled = [line for line, series in zip(lines, chart.series, strict=True) if series.label]
    if chart.level:
        name, height = chart.level
        labelled.append(axes.axhline(height, color=MUTED, linestyle=":", label=name))
    if chart.log_x and any((series.x > 0).any() for series in chart.series):
        axes.set_xscale("log", nonpositive="mask")
        _plain_numbers(axes.xaxis)
    if chart.log_y and any((series.y > 0).any() for series in chart.series):
        axes.set_yscale("log")
        _plain_numbers(axes.yaxis)
    if chart.x_ticks:
        axes.set_xticks(*zip(*chart.x_ticks, strict=True))
        axes.margins(x=0.1)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.x_limits:
        axes.set_xlim(chart.x_limits)
    if chart.y_limits:
        axes.set_ylim(chart.y_limits)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return labelled


def _draw_series(axes: Any, series: Series) -> Any:
    colour = colours.series_colour(series.colour)
    faint = series.style == "faint"
    (line,) = axes.plot(
        series.x,
        series.y,
        label=series.label,
        color=colour,
        linestyle="none" if series.style == "dots" else (0, DASHES[series.line_style]),
        linewidth=0.7 if faint else 1.6,
        alpha=0.35 if faint else 1,
        marker="o" if series.style in ("points", "dots") else "none",
        markersize=4,
    )
    if series.low is not None and series.style == "dots":
        axes.vlines(series.x, series.low, series.high, color=colour)
    elif series.low is not None:
        axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.2, linewidth=0)
    return line


def _plain_numbers(axis: Any) -> None:
    """A log axis's own labels are mathematics, which is turned off."""
    axis.set_major_formatter(lambda value, _: short(value))
    axis.set_minor_formatter(NullFormatter())
