"""The wedges, arrows and words on a map, in cell units, for either renderer to draw."""

import re
from collections.abc import Iterator

import numpy as np

from tdgui.charts import colours
from tdgui.charts.data import Map
from tdgui.compiled.jit import Array
from tdgui.run.explanation import number

NOTHING = np.zeros((0, 3, 2)), np.zeros((0, 4), "u1")
NAMES = {"S": "start", "G": "goal", "H": "×", "C": "×", "r": "R", "g": "G", "y": "Y", "b": "B"}


def _pointing(picture: Map, where: Array, shape: Array, aspect: float = 1) -> tuple[Array, tuple[Array, ...]]:
    """A shape of (along, across) points, turned for each (row, column, action) that is set in `where`."""
    moves = np.array([move or (0, 0) for move in picture.layout.moves])
    rows, columns, actions = np.nonzero(where & moves.any(axis=1))
    along = moves[actions, ::-1] / np.hypot(*moves[actions].T)[:, None]
    across = along[:, ::-1] * [1, -1]
    centres = np.stack([columns, rows], axis=1) + 0.5
    offsets = shape[:, :1] * along[:, None] + shape[:, 1:] * across[:, None]
    unstretched = offsets * (min(1 / aspect, 1), min(aspect, 1))
    return centres[:, None] + unstretched, (rows, columns, actions)


def wedges(picture: Map) -> tuple[Array, Array]:
    """Polygons and their colours: a cell's share for each action, on that action's side."""
    if picture.wedges is None:
        return NOTHING
    if len(picture.layout.moves) > 4:  # a king's moves each get a ninth of the cell
        rows, columns, actions = np.nonzero(~np.isnan(picture.wedges))
        centres = np.stack([columns, rows], axis=1) + 0.5 + np.array(picture.layout.moves)[actions, ::-1] / 3
        corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) / 6
        return centres[:, None] + corners, colours.paint(picture, picture.wedges[rows, columns, actions])
    shape = [(0, 0), (0.5, 0.5), (0.5, -0.5)]
    if len(picture.layout.moves) == 2:
        shape = [(0, -0.5), (0, 0.5), (0.5, 0.5), (0.5, -0.5)]
    points, cells = _pointing(picture, ~np.isnan(picture.wedges), np.array(shape))
    return points, colours.paint(picture, picture.wedges[cells])


def arrows(picture: Map, cells: Array, roomy: bool, aspect: float) -> tuple[Array, Array]:
    """The greedy actions. They keep clear of numbers where cells are `roomy` enough to show any."""
    if picture.greedy is None or not picture.layout.moves:
        return NOTHING
    shape = [(0.26, 0), (-0.06, 0.19), (-0.06, -0.19)]
    if picture.wedges is not None or picture.greedy.sum(axis=-1).max() > 1:
        shape = [(0.36, 0), (0.1, 0.15), (0.1, -0.15)]
    if len(picture.layout.moves) > 4 and picture.greedy.sum(axis=-1).max() > 1:
        shape = [(0.44, 0), (0.24, 0.08), (0.24, -0.08)]
    if roomy and has_numbers(picture):
        tip = 0.47 if picture.wedges is None else 0.2
        shape = [(tip, 0), (tip - 0.12, 0.08), (tip - 0.12, -0.08)]
    points, (rows, columns, _) = _pointing(picture, picture.greedy, np.array(shape), aspect)
    under = cells[rows, columns]
    inks = np.where(colours.is_dark(under)[:, None], [255, 255, 255, 255], [20, 20, 20, 255]).astype("u1")
    # A blank cell is light or dark with the theme, and grey shows on both.
    inks[under[:, 3] == 0] = (*colours.rgb(colours.series_colour(colours.NEUTRAL)), 255)
    return points, inks


def has_numbers(picture: Map) -> bool:
    few = max(picture.values.shape) <= (20 if picture.wedges is None else 9)
    few &= picture.wedges is None or len(picture.layout.moves) <= 4
    return picture.numbers and few and (picture.layout.square or not picture.layout.glyphs)


def short(value: float) -> str:
    """At most about five characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e12:
            return number(value / (1e3 if suffix == "k" else size), 3 if suffix == "k" else 2) + suffix
    if 0 < abs(value) < 0.005:
        return "≈0"
    return number(value if abs(value) >= 1 else round(value, 2), 3)


def texts(picture: Map, cells: Array, roomy: bool = True) -> Iterator[tuple[float, float, str, bool, float]]:
    """(x, y, text, whether it stands on a dark colour, relative size)"""
    layout, dark = picture.layout, (colours.is_dark(cells) & (cells[..., 3] > 0)).tolist()
    if picture.wedges is not None and roomy and has_numbers(picture):
        points, where = _pointing(picture, ~np.isnan(picture.wedges), np.array([(0.33, 0)]))
        values = picture.wedges[where]
        shades = colours.is_dark(colours.paint(picture, values)).tolist()
        for (x, y), value, shade in zip(points[:, 0].tolist(), values.tolist(), shades, strict=True):
            yield x, y, re.sub(r"\b0\.", ".", short(value)).replace("−", "-"), shade, 0.85
    numbered = has_numbers(picture) and picture.wedges is None
    for row, column in np.argwhere(~np.isnan(picture.values)).tolist() if numbered else []:
        yield column + 0.5, row + 0.5, short(picture.values[row, column]), dark[row][column], 1.0
    if picture.greedy is not None and layout.glyphs:
        best = picture.greedy & layout.lettered
        for row, column in np.argwhere(best.any(axis=-1)).tolist():
            tied = [layout.glyphs[action] for action in np.flatnonzero(best[row, column])]
            text = ",".join(tied) if len(tied) == 1 or len(",".join(tied)) < 5 else f"{tied[0]}…"
            yield (
                column + 0.5,
                row + (0.22 if numbered else 0.5),
                text,
                dark[row][column],
                1.1 if len(tied) < 2 else 0.8,
            )
    for digit, reward in layout.prizes.items():
        for row, column in np.argwhere(layout.letters == digit).tolist():
            yield column + 0.24, row + 0.16, f"{reward:+g}".replace("-", "−"), dark[row][column], 0.8
    if layout.letters is not None:
        for row, column in np.argwhere(np.isin(layout.letters, list(NAMES))).tolist():
            letter = layout.letters[row, column]
            if letter in "GHC":
                yield column + 0.5, row + 0.5, NAMES[letter], dark[row][column], 1.0
            else:
                yield column + 0.16, row + 0.17, letter.upper(), dark[row][column], 0.85
