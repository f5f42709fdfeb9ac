"""The numbers of a chart or a map, as the header and the rows of a CSV file."""

from itertools import repeat
from typing import Any

import numpy as np

from tdgui.charts.data import Chart, Map
from tdgui.charts.loops import LOOPS
from tdgui.charts.study_curves import Average

Table = tuple[list[str], list[list[Any]]]


def chart_rows(chart: Chart) -> Table:
    """A chart of means over seeds gives each point's count, and its note, so that the file stands alone."""
    tick_names = dict(chart.x_ticks or [])
    has_averages = any(isinstance(series, Average) for series in chart.series)
    header = ["series", chart.x_label, chart.y_label, "low", "high"]
    if has_averages:
        header += ["seeds", "note"]
    rows = []
    for series in chart.series:
        name = series.label or (LOOPS if series.style == "crosses" else chart.title)
        columns = [repeat("") if bound is None else bound.tolist() for bound in (series.low, series.high)]
        if has_averages:
            columns.append(series.seeds.tolist() if isinstance(series, Average) else repeat(""))
            columns.append(repeat(chart.note))
        for x, *rest in zip(series.x.tolist(), series.y.tolist(), *columns, strict=False):
            rows.append([name, tick_names.get(x, x), *rest])
    for group in chart.seeds:
        for seed, xs, ys in zip(group.seeds.tolist(), group.x.tolist(), group.y.tolist(), strict=True):
            places = xs if group.style == "lines" else [""]  # a dot's x only keeps it apart from the others
            for x, y in zip(places, ys, strict=True):
                rows.append([f"{group.name}, seed {seed}", x, y, "", "", 1, ""])
    return header, rows


def map_rows(picture: Map) -> Table:
    """A row for each cell that has a value. A cell is given by its coordinates, or else by its ticks and its state."""
    layout = picture.layout
    across = dict(layout.x_ticks)
    down = dict(layout.y_ticks)
    headings = list(layout.coordinates) or [layout.y_label, layout.x_label, "state"]
    rows = []
    for row, column in np.argwhere(~np.isnan(picture.values)).tolist():
        if layout.coordinates:
            place = [each[row, column].item() for each in layout.coordinates.values()]
        else:
            state = int(layout.states[row, column])
            place = [down.get(row + 0.5, row), across.get(column + 0.5, column), state if state >= 0 else ""]
        value = float(picture.values[row, column])
        rows.append([*place, picture.categories[int(value)] if picture.categories else value, picture.note])
    return [*headings, picture.scale or "action", "note"], rows
