"""A layout that suits each kind of world."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.charts.data import Layout, Ticks
from tdgui.charts.graph.outline import shortened
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

MOST_CELLS_A_SIDE = 500
THINNEST = 40  # columns for each row, beyond which a board's square cells would be too small to see
MOST_WIND_COLUMNS = 30  # that a note lists
MOST_TABULATED = 40  # states, and likewise actions, in a map that has a cell for each pair


def free_dimensions(world: World) -> list[int]:
    """The dimensions that a slice can be laid over. Empty where the layout is fixed."""
    found = [i for i, count in enumerate(world.buckets.counts) if count > 1]
    return found if len(found) > 1 and world.board is None and world.task.fixed_map is None else []


def usual_axes(world: World) -> tuple[int, int]:
    """The dimensions across and up: the two that are cut most finely."""
    if world.task.axes:
        return world.task.axes
    counts = world.buckets.counts
    finest_first = sorted(range(len(counts)), key=lambda i: -counts[i])
    across, up = sorted(finest_first[:2])
    return across, up


def layout_of(world: World, state: int = 0, axes: tuple[int, int] | None = None) -> Layout:
    """A slice goes through `state`."""
    if world.board is not None:
        return _of_board(world)
    glyphs = world.task.glyphs or action_glyphs(world)
    if fixed := world.task.fixed_map:
        ticks = _named(fixed.column_names), _named(fixed.row_names)
        return Layout(fixed.states, fixed.x_label, fixed.y_label, *ticks, glyphs=glyphs, square=False)
    if axes or free_dimensions(world):
        sliced = _slice(world, state, *(axes or usual_axes(world)))
        return replace(sliced, moves=world.task.arrows, glyphs=glyphs)
    if max(world.shape) <= MOST_TABULATED and world.buckets.shown:
        return _states_by_actions(world)
    return replace(_wrapped_into_a_square(world), glyphs=glyphs)


def _of_board(world: World) -> Layout:
    board = world.board
    assert board is not None
    states, actions = world.shape
    rows, columns = board.cells.shape
    layout = Layout(
        np.arange(states).reshape(rows, columns),
        x_ticks=_numbered(columns),
        y_ticks=_numbered(rows),
        letters=board.cells,
        moves=board.moves,
        square=columns <= THINNEST * rows,
    )
    grid = board.grid
    if not grid:
        return layout
    wind = f"wind by column: {' '.join(map(str, grid.wind))}" if 0 < len(grid.wind) <= MOST_WIND_COLUMNS else ""
    prizes = {letter: reward for letter, reward in grid.numbers.items() if len(letter) == 1}
    glyphs = ("•",) * actions if "stay" in grid.moves else ()
    return replace(layout, prizes=prizes, note=wind, glyphs=glyphs)


def _states_by_actions(world: World) -> Layout:
    """A row for each state, and a column for each action."""
    dimension = max(world.buckets.shown, key=lambda d: d.count)
    states, actions = np.indices(world.shape)
    x_ticks = [(action + 0.5, name.removeprefix("action ")) for action, name in enumerate(world.action_names)]
    y_ticks = [(state + 0.5, dimension.label(state)) for state in range(world.shape[0])]
    return Layout(states, "action", dimension.name, x_ticks, y_ticks, actions, square=False)


def _wrapped_into_a_square(world: World) -> Layout:
    """The states in their order, row after row. Each row is labelled with its first state."""
    count = world.shape[0]
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    cells = np.arange(rows * columns).reshape(rows, columns)
    shown = world.buckets.shown
    names = shown[0].labels if len(shown) == 1 else ()
    y_label = shown[0].name if len(shown) == 1 else "state"
    x_label = "states after it in the table" if names else f"add this to the {y_label} on the left"
    firsts = [shortened(names[state]) if names else str(state) for state in range(0, count, columns)]
    y_ticks = [(row + 0.5, first) for row, first in enumerate(firsts)]
    return Layout(np.where(cells < count, cells, -1), x_label, y_label, _numbered(columns), y_ticks, names=names)


def action_glyphs(world: World) -> tuple[str, ...]:
    """The actions' initials if those tell them apart, and otherwise their numbers."""
    initials = tuple(name[:1].upper() for name in world.action_names)
    if len(set(initials)) == len(initials) > 1 and all(map(str.isalpha, initials)):
        return initials
    return tuple(f"{each:g}" for each in action_numbers(world))


def action_numbers(world: World) -> Array:
    """The whole number that ends each action's name, as in "stake 25", if all have different ones. Else 0, 1, 2..."""
    endings = [re.search(r"(?<!\S)-?\d{1,5}$", name) for name in world.action_names]
    numbers = [int(ending[0]) for ending in endings if ending]
    return np.array(numbers) if len(set(numbers)) == len(endings) else np.arange(len(endings))


def upward(ticks: Ticks, rows: int) -> Ticks:
    """Ticks that were measured from the bottom edge of a map, measured from its top."""
    return [(rows - at, text) for at, text in ticks]


def _numbered(count: int) -> Ticks:
    return [(i + 0.5, str(i)) for i in range(count)]


def _named(names: list[str]) -> Ticks:
    return [(i + 0.5, name) for i, name in enumerate(names) if name]


def _ticks(dimension: Dimension, buckets: range) -> Ticks:
    if dimension.high is None:
        return [(i + 0.5, dimension.label(bucket)) for i, bucket in enumerate(buckets)]
    edges = [dimension.low, *dimension.edges, dimension.high]
    return [(i, number(edges[bucket], 3)) for i, bucket in enumerate([*buckets, dimension.count])]


def _drawn_buckets(dimension: Dimension) -> range:
    return range(0, dimension.count, math.ceil(dimension.count / MOST_CELLS_A_SIDE))


def _slice(world: World, state: int, across: int, up: int) -> Layout:
    shown = world.buckets.shown
    place = world.buckets.coordinates(state)
    x = _drawn_buckets(shown[across])
    y = _drawn_buckets(shown[up])
    index: list[Any] = list(place)
    index[up], index[across] = np.ix_(y, x)
    states = np.asarray(np.ravel_multi_index(index, world.buckets.counts))
    held = [f"{d.name} {d.label(place[i])}" for i, d in enumerate(shown) if i not in (across, up) and d.count > 1]
    layout = Layout(states, shown[across].name, shown[up].name, _ticks(shown[across], x), _ticks(shown[up], y))
    layout = replace(layout, note=f"at {', '.join(held)}" if held else "")
    scenery = world.task.scenery
    if scenery is None or (across, up) != world.task.axes:
        return replace(layout, states=states[::-1], y_ticks=upward(layout.y_ticks, len(y)), square=False)
    return replace(layout, letters=scenery.letters, fences=scenery.fences)
