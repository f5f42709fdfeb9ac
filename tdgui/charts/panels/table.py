"""A sheet's numbers as one tidy table."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from tdgui.charts.data import Chart, Map
from tdgui.charts.panels.data import Sheet, Surface

HEADER = ["picture", "title", "series", "x", "y", "value", "low", "high"]


def sheet_rows(sheet: Sheet) -> tuple[list[str], Iterator[list[Any]]]:
    """A chart has a value at each x. A map and a surface have one at each x and y."""
    return HEADER, _rows(sheet)


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    for number, picture in enumerate(chain(*sheet.rows), 1):
        if isinstance(picture, Chart):
            rows = _of_chart(picture)
        elif isinstance(picture, Map):
            rows = _of_map(picture)
        else:
            rows = _of_surface(picture)
        yield from ([number, picture.title, *row] for row in rows)


def _of_chart(chart: Chart) -> Iterator[list[Any]]:
    names = dict(chart.x_ticks or [])
    for place, series in enumerate(chart.series, 1):
        name = series.label or (chart.y_label if len(chart.series) == 1 else f"{chart.y_label} {place}")
        bounds = [np.full(len(series.x), np.nan) if each is None else each for each in (series.low, series.high)]
        for x, *values in zip(series.x.tolist(), *(each.tolist() for each in (series.y, *bounds)), strict=True):
            yield [name, names.get(x, x), "", *("" if np.isnan(value) else value for value in values)]
    if chart.level:
        yield [chart.level[0], "", "", chart.level[1], "", ""]


def _of_map(picture: Map) -> Iterator[list[Any]]:
    """On a board, x is the column and y the row. An action is given by its number."""
    layout = picture.layout
    across = dict(layout.x_ticks)
    down = dict(layout.y_ticks)
    for row, column in np.argwhere(~np.isnan(picture.values)).tolist():
        place = [across.get(column + 0.5, column), down.get(row + 0.5, row)]
        value = float(picture.values[row, column])
        if picture.scale:
            yield [picture.scale, *place, picture.categories[int(value)] if picture.categories else value, "", ""]
        if picture.greedy is not None:
            for action in np.flatnonzero(picture.greedy[row, column]).tolist():
                yield ["greedy action", *place, action, "", ""]
    for stroke in picture.strokes:
        if stroke.is_a_path:
            for step, (x, y) in enumerate(stroke.points.tolist()):
                yield ["path", int(x), int(y), step, "", ""]


def _of_surface(surface: Surface) -> Iterator[list[Any]]:
    across = surface.across.centres.tolist()
    back = surface.back.centres.tolist()
    for row, column in np.argwhere(~np.isnan(surface.heights)).tolist():
        yield [surface.scale, across[column], back[row], float(surface.heights[row, column]), "", ""]
