"""The wedges, arrows and words on a map, in cell units, for either renderer to draw."""

from collections.abc import Iterator

import numpy as np

from tdgui.charts import colours
from tdgui.charts.data import Map
from tdgui.compiled.jit import Array
from tdgui.run.explanation import number

NOTHING = np.zeros((0, 3, 2)), np.zeros((0, 4), "u1")
NAMES = {"S": "start", "G": "goal", "H": "×", "C": "×", "r": "R", "g": "G", "y": "Y", "b": "B"}


def _pointing(picture: Map, where: Array, shape: Array) -> tuple[Array, tuple[Array, ...]]:
    """A shape of (along, across) points, turned for each (row, column, action) that is set in `where`."""
    moves = np.array([move or (0, 0) for move in picture.layout.moves])
    rows, columns, actions = np.nonzero(where & moves.any(axis=1))
    along = moves[actions, ::-1]
    across = along[:, ::-1] * [1, -1]
    centres = np.stack([columns, rows], axis=1) + 0.5
    points = centres[:, None] + shape[:, :1] * along[:, None] + shape[:, 1:] * across[:, None]
    return points, (rows, columns, actions)


def wedges(picture: Map) -> tuple[Array, Array]:
    """Polygons and their colours: a cell's share for each action, on that action's side."""
    if picture.wedges is None:
        return NOTHING
    shape = [(0, 0), (0.5, 0.5), (0.5, -0.5)]
    if len(picture.layout.moves) == 2:
        shape = [(0, -0.5), (0, 0.5), (0.5, 0.5), (0.5, -0.5)]
    points, cells = _pointing(picture, ~np.isnan(picture.wedges), np.array(shape))
    return points, colours.paint(picture, picture.wedges[cells])


def arrows(picture: Map, cells: Array) -> tuple[Array, Array]:
    if picture.greedy is None or not picture.layout.moves:
        return NOTHING
    shape = np.array([(0.44, 0), (0.29, 0.11), (0.29, -0.11)])  # at the edge, clear of the number
    if picture.wedges is not None:
        shape = np.array([(0.19, 0), (0.03, 0.1), (0.03, -0.1)])
    elif not has_numbers(picture):
        shape = np.array([(0.26, 0), (-0.04, 0.19), (-0.04, -0.19)])
    points, (rows, columns, _) = _pointing(picture, picture.greedy, shape)
    dark = colours.is_dark(cells[rows, columns]) & (cells[rows, columns, 3] > 0)
    return points, np.where(dark[:, None], [255, 255, 255, 255], [20, 20, 20, 255]).astype("u1")


def has_numbers(picture: Map) -> bool:
    rows, columns = picture.values.shape
    return picture.numbers and columns <= 20 and rows <= 20 and (picture.layout.square or not picture.layout.glyphs)


def short(value: float) -> str:
    """At most about five characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e12:
            return number(value / (1e3 if suffix == "k" else size), 3 if suffix == "k" else 2) + suffix
    if 0 < abs(value) < 0.005:
        return "≈0"
    return number(value if abs(value) >= 1 else round(value, 2), 3)


def texts(picture: Map, cells: Array, in_wedges: bool = True) -> Iterator[tuple[float, float, str, bool, float]]:
    """(x, y, text, whether it stands on a dark colour, relative size)"""
    layout, dark = picture.layout, (colours.is_dark(cells) & (cells[..., 3] > 0)).tolist()
    if picture.wedges is not None and in_wedges and max(picture.values.shape) <= 8:
        points, where = _pointing(picture, ~np.isnan(picture.wedges), np.array([(0.33, 0)]))
        values = picture.wedges[where]
        shades = colours.is_dark(colours.paint(picture, values)).tolist()
        for (x, y), value, shade in zip(points[:, 0].tolist(), values.tolist(), shades, strict=True):
            yield x, y, short(value), shade, 0.85
    numbered = has_numbers(picture) and picture.wedges is None
    for row, column in np.argwhere(~np.isnan(picture.values)).tolist() if numbered else []:
        yield column + 0.5, row + 0.5, short(picture.values[row, column]), dark[row][column], 1.0
    for row, column, action in (
        np.argwhere(picture.greedy).tolist() if picture.greedy is not None and layout.glyphs else []
    ):
        if not (layout.moves and layout.moves[action]):
            yield (column + 0.5, row + (0.22 if numbered else 0.5), layout.glyphs[action], dark[row][column], 1.1)
    if layout.letters is not None:
        for row, column in np.argwhere(np.isin(layout.letters, list(NAMES))).tolist():
            letter = layout.letters[row, column]
            if letter in "GHC":
                yield column + 0.5, row + 0.5, NAMES[letter], dark[row][column], 1.0
            else:
                yield column + 0.14, row + 0.14, letter.upper(), dark[row][column], 0.85
