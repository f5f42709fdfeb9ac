"""Tilings, and the tiles that are active, as lines over a plane."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from tdgui.charts.colours import NEUTRAL, series_colour
from tdgui.charts.data import Stroke
from tdgui.charts.planes import Plane
from tdgui.compiled.jit import Array

MOST_GRIDS = 4  # more than these would merge into one fine mesh
MOST_EDGES = 4000  # of one tiling; more would hide the picture
LEAST_SHIFT = 4  # pixels from one tiling to the next, below which their lines would merge


@lru_cache(maxsize=4)
def tiling_strokes(plane: Plane) -> tuple[Stroke, ...]:
    """Each tiling's grid in a colour of its own. In a row of states, each has a band of the height."""
    if not (plane.features and plane.features.tilings):
        return ()
    strokes = []
    for tiling, tiles in enumerate(plane.tiles if plane.is_a_row else plane.tiles[:MOST_GRIDS]):
        edges = _in_band(plane, tiling, _edges(tiles))
        if len(edges) <= 2 * MOST_EDGES:
            grid = Stroke(edges, series_colour(tiling), 1.0, 0.45)
            strokes.append(
                grid if tiling == 0 or plane.is_a_row else replace(grid, opacity=0.3, least_cell=LEAST_SHIFT)
            )
    return tuple(strokes)


def active_strokes(plane: Plane, indices: Array, colour: str | None = None) -> list[Stroke]:
    """The outline of each of these features, in its tiling's colour unless one is given.

    Where those would hide the patch that they cover, only the outline of the whole patch is drawn.
    """
    assert plane.features
    tiles = [
        plane.tiles[tiling] == index if plane.features.tilings else (plane.tiles == index).any(axis=0)
        for tiling, index in enumerate(indices[: len(plane.tiles)].tolist())
    ]
    outlines = [
        Stroke(_in_band(plane, tiling, _edges(inside, outside=False)), colour or series_colour(tiling), 2.5)
        for tiling, inside in enumerate(tiles)
    ]
    if plane.is_a_row or len(tiles) < 2:
        return outlines
    patch = Stroke(_edges(np.logical_or.reduce(tiles), outside=False), colour or series_colour(NEUTRAL), 1.0)
    return [patch, *(replace(outline, width=1.0, least_cell=LEAST_SHIFT) for outline in outlines)]


def _in_band(plane: Plane, tiling: int, points: Array) -> Array:
    """In a row of states, squeezes the points into this tiling's share of the height."""
    return (points + np.array([0, tiling])) / (1, len(plane.tiles)) if plane.is_a_row else points


def _edges(regions: Array, outside: int = -1) -> Array:
    """The borders between cells of different regions, as pairs of (x, y)."""
    padded = np.pad(regions, 1, constant_values=outside)
    horizontal = _segments(padded[1:, 1:-1] != padded[:-1, 1:-1])
    vertical = _segments((padded[1:-1, 1:] != padded[1:-1, :-1]).T)
    return np.concatenate([horizontal, vertical[:, ::-1]]).astype(float)


def _segments(borders: Array) -> Array:
    """Where each unbroken stretch of border along a line begins and ends, as (place, line)."""
    lines = np.flatnonzero(borders.any(axis=1))
    line, place = np.nonzero(np.diff(borders[lines], axis=1, prepend=False, append=False))
    return np.stack([place, lines[line]], axis=1)
