"""Laying a sheet out for a pane on the screen, whose shape is not a page's."""

from dataclasses import replace

from tdgui.charts.data import PAGE_WIDTH, Chart
from tdgui.charts.panels.data import Picture, Sheet
from tdgui.charts.panels.drawing import row_heights

# The least shares of a row's height on the page. A squeezed chart keeps its width, but a map shrinks both ways.
CHART_SHARE = 0.65
MAP_SHARE = 0.85
LEAST_WIDTH = 2.8  # inches, of a picture that has a row to itself on the page


def fitted(sheet: Sheet, width: float, height: float) -> Sheet:
    """The sheet without its title, for a pane of so many inches. It is taller than the pane if it has to scroll."""
    rows = sheet.rows
    is_one_column = all(len(row) == 1 for row in rows)
    if is_one_column and _least_height(rows) > height and width / len(rows) >= LEAST_WIDTH:
        rows = [[row[0] for row in rows]]
    needed = min(_least_height(rows), height * len(rows))  # rows need be no taller than the pane
    return Sheet("", rows, replace(sheet.page, size=(width, max(height, needed))))


def _least_height(rows: list[list[Picture]]) -> float:
    shares = [CHART_SHARE if all(isinstance(picture, Chart) for picture in row) else MAP_SHARE for row in rows]
    return sum(share * height for share, height in zip(shares, row_heights(rows, PAGE_WIDTH), strict=True))
