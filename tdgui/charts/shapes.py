"""The wedges, arrows and flags on a map. Their points are (x, y) in cells, from the top left."""

import math
from typing import NamedTuple

import numpy as np

from tdgui.charts import colours
from tdgui.charts.data import Map
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number

# Shapes are (along, across) an action's direction, from the middle of a cell.
WEDGE = np.array([(0, 0), (0.5, 0.5), (0.5, -0.5)])
HALF = np.array([(0, -0.5), (0, 0.5), (0.5, 0.5), (0.5, -0.5)])
ARROW = np.array([(0.38, 0), (0.02, 0.24), (0.02, 0.06), (-0.34, 0.06), (-0.34, -0.06), (0.02, -0.06), (0.02, -0.24)])
SPOKE = np.array([(0.44, 0), (0.2, 0.15), (0.2, 0.04), (-0.04, 0.04), (-0.04, -0.04), (0.2, -0.04), (0.2, -0.15)])
LEAST_ARROW = 16  # pixels of room that an arrow needs to be more than a dot
LARGEST_ARROW = 44
LEAST_BOARD_ARROW = 7  # a board's arrows cannot be thinned out, since each cell's matters
MOST_WEDGES = 4  # moves. With more, such as a king's, each gets a ninth of the cell.
MOST_SMALL_HEADS = 4  # more actions tied in a small cell would be a blot
FLAG = np.array([(0.68, 0.02), (0.98, 0.02), (0.98, 0.32)])


class Size(NamedTuple):
    """Of a cell, in pixels."""

    width: float
    height: float


class Polygons(NamedTuple):
    points: Array  # (polygons, corners, 2)
    fills: Array  # (polygons, 4): RGBA bytes


def turned_to_actions(
    picture: Map, where: Array, shape: Array, reach: Size | None = None
) -> tuple[Array, tuple[Array, ...]]:
    """A copy of `shape` for each (row, column, action) that is set in `where`, turned to that action's direction.

    Returns the copies' points, and their rows, columns and actions. A copy spans `reach` cells each way, or else one.
    """
    moves = np.array([move or (0, 0) for move in picture.layout.moves])
    rows, columns, actions = np.nonzero(where & moves.any(axis=1))
    along = moves[actions, ::-1] / np.hypot(*moves[actions].T)[:, None]
    across = along[:, ::-1] * [1, -1]
    centres = np.stack([columns, rows], axis=1) + 0.5
    offsets = shape[:, :1] * along[:, None] + shape[:, 1:] * across[:, None]
    return centres[:, None] + offsets * (reach or 1), (rows, columns, actions)


def wedges(picture: Map) -> list[Polygons]:
    """A cell's share for each action, on that action's side."""
    if picture.wedges is None:
        return []
    moves = picture.layout.moves
    known = ~np.isnan(picture.wedges)
    if len(moves) > MOST_WEDGES:
        places = np.nonzero(known)
        rows, columns, actions = places
        centres = np.stack([columns, rows], axis=1) + 0.5 + np.array(moves)[actions, ::-1] / 3
        points = centres[:, None] + np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) / 6
    else:
        points, places = turned_to_actions(picture, known, HALF if len(moves) == 2 else WEDGE)
    return [Polygons(points, colours.paint(picture, picture.wedges[places]))]


def spaced_greedy(picture: Map, cell: Size) -> tuple[Array | None, float]:
    """The greedy actions to draw, and the pixels of room for each. Where cells are small, only some show one."""
    greedy = picture.greedy
    if greedy is None or picture.layout.square or not picture.layout.moves:
        return greedy if min(cell) >= LEAST_BOARD_ARROW else None, min(cell)
    across, down = (math.ceil(LEAST_ARROW / side) for side in cell)
    kept = np.zeros((*greedy.shape[:2], 1), bool)
    kept[(down - 1) // 2 :: down, (across - 1) // 2 :: across] = True
    pixels = min(across * cell.width, down * cell.height)
    if pixels < 2 * LEAST_ARROW:
        kept &= greedy.sum(axis=-1, keepdims=True) <= MOST_SMALL_HEADS
    return greedy & kept, pixels


def arrows(picture: Map, cells: Array, cell: Size, numbered: bool) -> list[Polygons]:
    """The greedy actions' arrows. Tied ones start from the middle. Among numbers or wedges, only heads are drawn."""
    greedy, pixels = spaced_greedy(picture, cell)
    if greedy is None or not picture.layout.moves:
        return []
    is_crowded = len(picture.layout.moves) > MOST_WEDGES
    head = _head(0.44, 0.16) if is_crowded else _head(0.38, 0.24)
    if numbered:
        # Among a cell's four numbers it stays in the middle, or its tip would hide a minus sign.
        parts = [(greedy, _head(0.49, 0.11) if picture.wedges is None else _head(0.09, 0.09), pixels)]
    elif picture.wedges is not None:
        parts = [(greedy, head, pixels)]
    else:
        alone = greedy.sum(axis=-1, keepdims=True) == 1
        span = min(pixels, LARGEST_ARROW)
        parts = [(greedy & alone, ARROW, span), (greedy & ~alone, head if is_crowded else SPOKE, span)]
    found = []
    for where, shape, span in parts:
        points, (rows, columns, _) = turned_to_actions(
            picture, where, shape, Size(span / cell.width, span / cell.height)
        )
        found.append(Polygons(points, colours.inks_on(cells[rows, columns])))
    return found


def _head(tip: float, length: float) -> Array:
    return np.array([(tip, 0), (tip - length, 0.65 * length), (tip - length, -0.65 * length)])


def flags(picture: Map) -> list[Polygons]:
    """A triangle in the corner of each cell whose action is wrong, so that it is not marked by colour alone."""
    if picture.wrong is None:
        return []
    points = np.argwhere(picture.wrong)[:, None, ::-1] + FLAG
    return [Polygons(points, np.tile([*colours.rgb(colours.WRONG), 255], (len(points), 1)))]


def short(value: float) -> str:
    """A number in at most about five characters, such as "−1.25" or "20k"."""
    if 1e9 <= abs(value) < 1e12:
        return number(value / 1e9, 2) + "G"
    if 1e6 <= abs(value) < 1e9:
        return number(value / 1e6, 2) + "M"
    if 1e4 <= abs(value) < 1e6:
        return number(value / 1e3, 3) + "k"
    if 0 < abs(value) < 0.005:
        return "≈0"
    return number(value if abs(value) >= 1 else round(value, 2), 3)
