"""A sheet as a matplotlib figure."""

import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from tdgui.charts.chart_axes import MUTED, draw_chart
from tdgui.charts.data import PAGE_WIDTH, Chart, Map
from tdgui.charts.map_axes import draw_key, draw_map, has_numbers
from tdgui.charts.panels.data import Picture, Sheet, Surface

TITLE_HEIGHT = 0.35  # inches
Y_AXIS_WIDTH = 0.6  # inches, for its ticks and its label
LETTER_WIDTH = 0.0078  # inches for each point of the font's size
MOST_INSIDE = 4  # entries of a legend that shares the axes with the lines
MOST_FACETS = 40  # along a surface's side


def sheet_figure(sheet: Sheet) -> Figure:
    """Call it within the page's matplotlib style."""
    width = sheet.page.size[0] if sheet.page.size else PAGE_WIDTH
    heights = row_heights(sheet.rows, width)
    figure = Figure(
        figsize=sheet.page.size or (width, sum(heights) + TITLE_HEIGHT), layout=ConstrainedLayoutEngine(h_pad=0.07)
    )
    if sheet.title:
        figure.suptitle(
            _wrapped(sheet.title, width, 1.4), x=0.01, ha="left", fontweight="bold", fontsize=_font_size(1.25)
        )
    strips = figure.subfigures(len(sheet.rows), height_ratios=heights, squeeze=False)[:, 0]
    for strip, row in zip(strips, sheet.rows, strict=True):
        cells = strip.add_gridspec(1, len(row))
        for place, picture in enumerate(row):
            axes = strip.add_subplot(cells[place], projection="3d" if isinstance(picture, Surface) else None)
            _draw(axes, picture, width / len(row))
            if isinstance(picture, Map) and not any(_share_a_key(picture, each) for each in row[place + 1 :]):
                _draw_key(axes, picture)
    return figure


def row_heights(rows: list[list[Picture]], width: float) -> list[float]:
    """In inches, on a page of this width."""
    return [max(_height(picture, width / len(row)) for picture in row) for row in rows]


def _height(picture: Picture, width: float) -> float:
    """In inches, with its title and labels."""
    if isinstance(picture, Surface):
        return min(0.85 * width + 0.2, 3.6)
    if isinstance(picture, Map) and picture.layout.square:
        rows, columns = picture.values.shape
        margins = 0.75 if picture.layout.x_ticks else 0.3
        note = 0.15 if picture.note else 0
        return float(min(0.85 * width * rows / columns, 2.6)) + margins + note
    fills_its_row = width > PAGE_WIDTH / 1.5
    return 3.6 if fills_its_row else 3.0


def _font_size(scale: float) -> float:
    """In points: this multiple of the page's font size."""
    return scale * float(matplotlib.rcParams["font.size"])


def _wrapped(text: str, inches: float, scale: float) -> str:
    return textwrap.fill(text, max(int(inches / (LETTER_WIDTH * _font_size(scale))), 8))


def _draw(axes: Any, picture: Picture, width: float) -> None:
    if isinstance(picture, Chart):
        _draw_chart(axes, picture, width)
    elif isinstance(picture, Map):
        draw_map(axes, picture)
    else:
        _draw_surface(axes, picture)
    note = _wrapped(picture.note, width - Y_AXIS_WIDTH, 0.8)
    pad = 4 + _font_size(1.0) * len(note.splitlines())
    side = "center" if isinstance(picture, Surface) else "left"
    axes.set_title(_wrapped(picture.title, width, 1.05), loc=side, fontsize=_font_size(1.05), pad=pad)
    if note:
        axes.annotate(note, (0, 1), (0, 4), "axes fraction", "offset points", color=MUTED, fontsize=_font_size(0.8))


def _draw_chart(axes: Any, chart: Chart, width: float) -> None:
    labelled = draw_chart(axes, chart)
    for line in axes.lines:
        line.set(linewidth=0.8 * line.get_linewidth(), markersize=2.5)
    if chart.x_ticks:
        tick_width = (width - Y_AXIS_WIDTH) / len(chart.x_ticks)
        axes.set_xticklabels([_wrapped(text, tick_width, 1) for _, text in chart.x_ticks])
    look = {"fontsize": _font_size(0.9), "handlelength": 2.6}
    if len(labelled) > MOST_INSIDE:
        axes.legend(handles=labelled, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, **look)
    elif labelled:
        axes.legend(handles=labelled, loc="best", edgecolor="none", **look)


def _share_a_key(first: Map, other: Picture) -> bool:
    if not isinstance(other, Map):
        return False
    return (first.scale, first.categories, first.limits) == (other.scale, other.categories, other.limits)


def _draw_key(axes: Any, picture: Map) -> None:
    if picture.categories:
        draw_key(axes, picture)
    elif picture.scale and not has_numbers(axes, picture):
        draw_key(axes, picture, axes.inset_axes((1.04, 0, 0.04, 1)))


def _draw_surface(axes: Any, surface: Surface) -> None:
    x, y = np.meshgrid(surface.across.centres, surface.back.centres)
    low, high = surface.limits or (None, None)
    facets = {"rcount": MOST_FACETS, "ccount": MOST_FACETS, "edgecolor": "#00000060", "linewidth": 0.2}
    axes.plot_surface(x, y, surface.heights, cmap="viridis", vmin=low, vmax=high, **facets)
    axes.set_zlim(low, high)
    axes.set_box_aspect((1, 1, 0.6), zoom=0.9)
    axes.view_init(elev=30, azim=-60)
    axes.text2D(0.93, 0.78, surface.scale, transform=axes.transAxes, ha="center", fontsize=_font_size(0.85))
    labels = surface.across.name, surface.back.name, ""  # a label beside the heights would be cut off
    for axis, label in zip((axes.xaxis, axes.yaxis, axes.zaxis), labels, strict=True):
        axis.set_label_text(label, fontsize=_font_size(0.85))
        axis.set_major_locator(MaxNLocator(4, integer=True))
        axis.set_pane_color("white")
    axes.tick_params(labelsize=_font_size(0.8), pad=-2)
    for axis, dimension in ((axes.xaxis, surface.across), (axes.yaxis, surface.back)):
        ticks = axis.get_major_locator().tick_values(dimension.centres[0], dimension.centres[-1])
        letters = max(len(f"{tick:.4g}") for tick in ticks)
        axis.labelpad = _font_size(0.25) * letters - 9  # matplotlib takes no account of long tick labels
