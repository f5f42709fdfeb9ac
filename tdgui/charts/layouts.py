"""A layout that suits each kind of world."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.charts.data import Layout, Ticks
from tdgui.charts.graph.outline import shortened
from tdgui.compiled.jit import Array
from tdgui.run.explanation import number
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

MOST_CELLS_A_SIDE = 500
THINNEST = 40  # columns for each row


def free_dimensions(world: World) -> list[int]:
    """The dimensions that a slice can be laid over. Empty where the layout is fixed."""
    found = [i for i, count in enumerate(world.buckets.counts) if count > 1]
    return found if len(found) > 1 and world.board is None and world.task.fixed_map is None else []


def usual_axes(world: World) -> tuple[int, int]:
    """The dimensions across and up: the two that are cut most finely."""
    if world.task.axes:
        return world.task.axes
    counts = world.buckets.counts
    across, up = sorted(sorted(range(len(counts)), key=lambda i: -counts[i])[:2])
    return across, up


def layout_of(world: World, state: int = 0, axes: tuple[int, int] | None = None) -> Layout:
    """A slice goes through `state`."""
    states, actions = world.shape
    if world.board is not None:
        rows, columns = world.board.cells.shape
        grid = np.arange(states).reshape(rows, columns)
        layout = Layout(
            grid, x_ticks=_counted(columns), y_ticks=_counted(rows), letters=world.board.cells, moves=world.board.moves
        )
        if columns > THINNEST * rows:  # square cells would be too small to see
            layout = replace(layout, square=False)
        if drawn := world.board.grid:
            wind = f"wind by column: {' '.join(map(str, drawn.wind))}" if 0 < len(drawn.wind) <= 30 else ""
            prizes = {letter: reward for letter, reward in drawn.numbers.items() if len(letter) == 1}
            glyphs = ("•",) * actions if "stay" in drawn.moves else ()
            return replace(layout, prizes=prizes, note=wind, glyphs=glyphs)
        return layout
    glyphs = world.task.glyphs or action_glyphs(world)
    if fixed := world.task.fixed_map:
        ticks = _named(fixed.column_names), _named(fixed.row_names)
        return Layout(fixed.states, fixed.x_label, fixed.y_label, *ticks, glyphs=glyphs, square=False)
    if axes or free_dimensions(world):
        sliced = _slice(world, state, *(axes or usual_axes(world)))
        return replace(sliced, moves=world.task.arrows, glyphs=glyphs)
    if states <= 40 and actions <= 40 and world.buckets.shown:
        dimension = max(world.buckets.shown, key=lambda d: d.count)
        down, across = np.indices((states, actions))
        headings = [(a + 0.5, name.removeprefix("action ")) for a, name in enumerate(world.action_names)]
        labels = [(s + 0.5, dimension.label(s)) for s in range(states)]
        return Layout(down, "action", dimension.name, headings, labels, across, square=False)
    side = math.ceil(math.sqrt(states))
    grid = np.arange(-(-states // side) * side).reshape(-1, side)
    names = world.buckets.shown[0].labels if len(world.buckets.shown) == 1 else ()
    starts = [(row + 0.5, shortened(names[row * side]) if names else str(row * side)) for row in range(len(grid))]
    y_label = world.buckets.shown[0].name if len(world.buckets.shown) == 1 else "state"
    x_label = "states after it in the table" if names else f"add this to the {y_label} on the left"
    cells = np.where(grid < states, grid, -1)
    return Layout(cells, x_label, y_label, _counted(side), starts, glyphs=glyphs, names=names)


def action_glyphs(world: World) -> tuple[str, ...]:
    """Their initials if those tell them apart, and otherwise their numbers."""
    initials = tuple(name[:1].upper() for name in world.action_names)
    if len(set(initials)) == len(initials) > 1 and all(map(str.isalpha, initials)):
        return initials
    return tuple(f"{each:g}" for each in action_numbers(world))


def action_numbers(world: World) -> Array:
    """The number that ends each action's name, as a stake's does. Unless each has a whole one, their places."""
    endings = [re.search(r"(?<!\S)-?\d{1,5}$", name) for name in world.action_names]
    numbers = [int(ending[0]) for ending in endings if ending]
    return np.array(numbers) if len(set(numbers)) == len(endings) else np.arange(len(endings))


def _counted(count: int) -> Ticks:
    return [(i + 0.5, str(i)) for i in range(count)]


def _named(names: list[str]) -> Ticks:
    return [(i + 0.5, name) for i, name in enumerate(names) if name]


def _ticks(dimension: Dimension, buckets: range) -> Ticks:
    if dimension.high is None:
        return [(i + 0.5, dimension.label(bucket)) for i, bucket in enumerate(buckets)]
    edges = [dimension.low, *dimension.edges, dimension.high]
    return [(i, number(edges[bucket], 3)) for i, bucket in enumerate([*buckets, dimension.count])]


def _slice(world: World, state: int, across: int, up: int) -> Layout:
    shown = world.buckets.shown
    place = world.buckets.coordinates(state)
    x, y = (range(0, shown[i].count, -(-shown[i].count // MOST_CELLS_A_SIDE)) for i in (across, up))
    index: list[Any] = list(place)
    index[up], index[across] = np.ix_(y, x)
    states = np.asarray(np.ravel_multi_index(index, world.buckets.counts))
    held = [f"{d.name} {d.label(place[i])}" for i, d in enumerate(shown) if i not in (across, up) and d.count > 1]
    layout = Layout(states, shown[across].name, shown[up].name, _ticks(shown[across], x), _ticks(shown[up], y))
    layout = replace(layout, note=f"at {', '.join(held)}" if held else "")
    scenery = world.task.scenery
    if scenery is None or (across, up) != world.task.axes:
        upward = [(len(y) - at, text) for at, text in layout.y_ticks]
        return replace(layout, states=states[::-1], y_ticks=upward, square=False)
    return replace(layout, letters=scenery.letters, fences=scenery.fences)
