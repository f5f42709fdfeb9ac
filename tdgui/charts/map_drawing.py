"""All that is drawn for a map at a given size. The window and exported figures only paint what is decided here."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tdgui.charts import colours, shapes
from tdgui.charts.data import Map, Stroke, Ticks
from tdgui.charts.map_words import LETTER_WIDTH, Word, number_size, words
from tdgui.charts.shapes import Polygons, Size
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number

SMALL_CELL = 9  # pixels, below which a cell has no room for rules around it or a flag in it
LARGE_CELL = 40  # pixels, above which cells of wedges have thicker rules around them
CURVE_MARGIN = 0.1  # of the height, above and below a curve
LONGEST_MOVE = 3  # cells. A longer one is a jump, as after a fall from the cliff, and is left out of a path.
CLEAR_OF_WORD = 0.42  # of a cell: how far a path stops short of a word in the middle of its last cell
LANE = 0.31  # of a cell: how far a path keeps below and to the right of a number in its middle
MOST_KEY_STEPS = 6  # between the round values on a colour scale
KEY_END = 0.1  # of a colour scale's length: a mark this near an end would run into the end's label
TICK_STEPS = (1, 2, 4, 5, 8, 10, 20, 25, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Drawing:
    """In the order of painting. Places are in cells, and sizes in pixels."""

    cells: Array  # (rows, columns, 4): RGBA bytes
    wedges: list[Polygons]
    rules: list[Stroke]  # between the cells, to be painted in the colour of the page
    strokes: list[Stroke]
    signs: list[Polygons]  # arrows and flags
    words: list[Word]
    x_ticks: Ticks
    y_ticks: Ticks
    numbered: bool  # whether the cells show their values
    lane: float  # how far below and to the right of the cells' middles a path runs


@dataclass(frozen=True)
class Key:
    """What the colours mean: either a scale, or a swatch for each category."""

    label: str
    colours: Array  # RGB bytes, from the lowest value to the highest
    ticks: Ticks  # each at its share of the way along. The first and the last are the ends.
    swatches: list[tuple[str, str]]  # names and colours


def drawing_of(picture: Map, cell: Size, text_size: float) -> Drawing:
    layout = picture.layout
    cells = colours.cell_colours(picture)
    numbered = number_size(picture, cell, text_size) > 0
    lane = LANE if numbered and picture.wedges is None else 0.0
    signs = shapes.arrows(picture, cells, cell, numbered)
    if min(cell) >= SMALL_CELL:
        signs += shapes.flags(picture)
    elif picture.wrong is not None:
        cells[picture.wrong] = (*colours.rgb(colours.WRONG), 255)
    written = words(picture, cells, cell, text_size)
    strokes = [_clear_of_words(stroke, written) for stroke in picture.strokes if min(cell) >= stroke.least_cell]
    return Drawing(
        cells=cells,
        wedges=shapes.wedges(picture),
        rules=_rules(picture, cell),
        strokes=[*strokes, *_curve(picture), *_fences(picture), *_path(picture, cell, lane)],
        signs=signs,
        words=written,
        x_ticks=_spaced(layout.x_ticks, _label_spacing(layout.x_ticks) * text_size, cell.width, text_size),
        y_ticks=_spaced(layout.y_ticks, 1.15 * text_size, cell.height, text_size),
        numbered=numbered,
        lane=lane,
    )


def key_of(picture: Map) -> Key:
    low, high = picture.limits
    inner = []
    if math.isfinite(high - low) and high > low:
        stretch = math.log1p if picture.log else float
        for value in _round_values(low, high, picture.log):
            share = (stretch(value) - stretch(low)) / (stretch(high) - stretch(low))
            if KEY_END < share < 1 - KEY_END:
                inner.append((share, number(value, 4)))
    lowest = f"≤ {number(low, 3)}" if picture.clipped else number(low, 3)
    return Key(
        label=f"{picture.scale} (log)" if picture.log else picture.scale,
        colours=colours.scale_of(picture),
        ticks=[(0.0, lowest), *inner, (1.0, number(high, 3))],
        swatches=[(name, colours.series_colour(i)) for i, name in enumerate(picture.categories)],
    )


def moves_along(cells: Array) -> Array:
    """The moves of a path through (row, column) cells, as (moves, 2 ends, x and y)."""
    points = cells[:, ::-1] + 0.5
    is_a_move = np.abs(np.diff(cells, axis=0)).sum(axis=1) <= LONGEST_MOVE
    return np.stack([points[:-1][is_a_move], points[1:][is_a_move]], axis=1)


def grid_lines(rows: int, columns: int) -> Array:
    """The lines between a map's cells, as pairs of (x, y)."""
    vertical = [((x, 0), (x, rows)) for x in range(1, columns)]
    horizontal = [((0, y), (columns, y)) for y in range(1, rows)]
    return np.array(vertical + horizontal, float).reshape(-1, 2)


def path_width(cell: Size) -> float:
    return min(max(min(cell) / 14, 2), 4)


def _round_values(low: float, high: float, log: bool) -> list[float]:
    if log:
        return [10.0**power for power in range(int(math.log10(max(high, 1))) + 1)]
    unit = 10.0 ** math.floor(math.log10(high - low))
    step = next(unit * share for share in (0.2, 0.5, 1, 2) if high - low <= MOST_KEY_STEPS * unit * share)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _label_spacing(ticks: Ticks) -> float:
    """How far apart neighbouring labels have to be, in units of the size of the text."""
    letters = max((len(one + other) / 2 for (_, one), (_, other) in pairwise(ticks)), default=0)
    return LETTER_WIDTH * letters + 0.3


def _spaced(ticks: Ticks, label: float, cell: float, text_size: float) -> Ticks:
    """As many of the ticks as fit, at a round interval. `label` and `cell` are their lengths along the axis."""
    if len(ticks) < 2:
        return ticks
    apart = cell * abs(ticks[1][0] - ticks[0][0])
    # A tick in the middle of a cell is its name. Unlike a value at an edge, a missing name cannot be inferred.
    are_names = ticks[0][0] % 1 == 0.5
    if are_names and apart >= label:
        return ticks
    stride = next((step for step in TICK_STEPS if step * apart >= label + text_size), len(ticks))
    if not are_names:  # prefer a slightly longer stride that also marks the end of the axis
        stride = next((step for step in range(stride, 2 * stride) if (len(ticks) - 1) % step == 0), stride)
    return ticks[::stride]


def _rules(picture: Map, cell: Size) -> list[Stroke]:
    if min(cell) < SMALL_CELL or not picture.layout.ruled:
        return []
    width = 2 if picture.wedges is not None and cell.width > LARGE_CELL else 1
    return [Stroke(grid_lines(*picture.values.shape), colours.PAPER, width)]


def _clear_of_words(stroke: Stroke, written: list[Word]) -> Stroke:
    """A path that ends on a word, such as "goal", is shortened so that it does not strike the word through."""
    if len(stroke.points) < 2 or not stroke.is_a_path:
        return stroke
    before, end = stroke.points[-2:]
    if not any((word.x, word.y) == tuple(end) for word in written):
        return stroke
    last_move = end - before
    direction = last_move / max(np.abs(last_move).max(), 1)
    return replace(stroke, points=np.vstack([stroke.points[:-1], end - CLEAR_OF_WORD * direction]))


def _curve(picture: Map) -> list[Stroke]:
    if picture.heights is None:
        return []
    heights = picture.heights[0]
    columns = np.flatnonzero(np.isfinite(heights))
    low, high = picture.limits
    down = CURVE_MARGIN + (1 - 2 * CURVE_MARGIN) * (high - heights[columns]) / (high - low)
    both_edges = (columns[:, None] + np.array([0, 1])).ravel()  # the curve is level across each cell
    points = np.stack([both_edges, down.repeat(2)], axis=1)
    return [Stroke(points, colours.PAPER, 3.5, 0.8, joined=True), Stroke(points, colours.INK, 1.5, joined=True)]


def _fences(picture: Map) -> list[Stroke]:
    points = np.array([(column + 1, row + end) for row, column in picture.layout.fences for end in (0, 1)], float)
    return [Stroke(points, colours.INK, 7), Stroke(points, colours.WALL, 5)] if len(points) else []


def _path(picture: Map, cell: Size, lane: float) -> list[Stroke]:
    if picture.path is None:
        return []
    points = moves_along(picture.path).reshape(-1, 2) + lane
    width = path_width(cell)
    return [Stroke(points, colours.INK, width + 2), Stroke(points, colours.TRAIL, width)]
