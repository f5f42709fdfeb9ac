"""A snapshot as a map or as a surface."""

from dataclasses import replace

import numpy as np

from tdgui.charts.colours import INK, SERIES
from tdgui.charts.data import Layout, Map, Stroke, Ticks
from tdgui.charts.layouts import action_numbers, layout_of, upward
from tdgui.charts.map_drawing import grid_lines
from tdgui.charts.maps import places
from tdgui.charts.panels.data import Surface
from tdgui.charts.panels.slices import slice_of
from tdgui.charts.panels.snapshots import Snapshot
from tdgui.compiled.jit import Array
from tdgui.studies.panel import Panel
from tdgui.worlds.buckets import Dimension

RULE = "#999999"
MOST_RULED = 30  # cells a side
PATH_COLOURS = {"greedy path": SERIES[0], "optimal path": SERIES[5], "last episode": SERIES[2]}
AGENT = 0.3 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])  # a square, from its cell's centre


def snapshot_map(snapshot: Snapshot, panel: Panel) -> Map:
    layout = _layout(snapshot, panel)
    values = snapshot.v[layout.states]
    greedy = snapshot.policy[layout.states] if "policy" in panel.shown else None
    strokes = (*_rules(layout), *_paths(snapshot, layout))
    # Where colours mean nothing, every cell has the pale middle of the signed scale.
    plain = Map("", layout, 0 * values, "", (-1, 1), greedy=greedy, signed=True, strokes=strokes, note=layout.note)
    if "values" in panel.shown:
        values = 0 - values if panel.negate else values  # plain negation would turn 0 into −0
        largest = float(np.fmax.reduce(np.abs(values), axis=None, initial=0)) or 1
        limits = panel.limits or (-largest, largest)
        return replace(plain, values=values, scale=snapshot.symbol, limits=limits, numbers=greedy is None)
    return plain if greedy is None or layout.moves else _coloured_by_action(plain, snapshot, greedy)


def snapshot_surface(snapshot: Snapshot, panel: Panel) -> Surface:
    rows, (back, across) = slice_of(snapshot.grid, panel, 2)
    across = replace(across, name=panel.x_label or across.name)
    back = replace(back, name=panel.y_label or back.name)
    if panel.negate:
        return Surface("", across, back, 0 - snapshot.v[rows], f"−{snapshot.symbol}", panel.limits)
    return Surface("", across, back, snapshot.v[rows], snapshot.symbol, panel.limits)


def _layout(snapshot: Snapshot, panel: Panel) -> Layout:
    if snapshot.world.board is not None and not panel.states:
        return replace(layout_of(snapshot.world), x_label="", y_label="", x_ticks=[], y_ticks=[])
    rows, (up, across) = slice_of(snapshot.grid, panel, 2)
    y_ticks = upward(_ticks(up), up.count)
    square = up.high is None and across.high is None
    return Layout(rows[::-1], across.name, up.name, _ticks(across), y_ticks, square=square, ruled=False)


def _ticks(dimension: Dimension) -> Ticks:
    if dimension.high is None:
        return [(place + 0.5, dimension.label(place)) for place in range(dimension.count)]
    return [(place + 0.5, f"{centre:.3g}") for place, centre in enumerate(dimension.centres)]


def _coloured_by_action(picture: Map, snapshot: Snapshot, greedy: Array) -> Map:
    """The policy as colours, for actions that have no arrows. Where several tie, a cell shows the first."""
    world = snapshot.world
    first = greedy.argmax(axis=-1)
    acts = greedy.any(axis=-1)
    if world.shape[1] <= len(SERIES):
        names = tuple(world.action_names)
        return replace(picture, values=np.where(acts, first, np.nan), scale="action", categories=names, greedy=None)
    numbers = action_numbers(world)
    largest = float(np.abs(numbers).max())
    values = np.where(acts, numbers[first], np.nan)
    return replace(picture, values=values, scale="action", limits=(-largest, largest), greedy=None)


def _rules(layout: Layout) -> list[Stroke]:
    """Grey lines between a board's cells, which show on paper where the usual white ones would not."""
    rows, columns = layout.states.shape
    if not layout.ruled or max(rows, columns) > MOST_RULED:
        return []
    return [Stroke(grid_lines(rows, columns), RULE, 0.7)]


def _paths(snapshot: Snapshot, layout: Layout) -> list[Stroke]:
    strokes = []
    for name, states in snapshot.paths.items():
        centres = places(layout, states)[:, ::-1] + 0.5
        if name == "agent":
            strokes += [Stroke(centre + AGENT, INK, 3, joined=True) for centre in centres]
        else:
            strokes.append(Stroke(centres, PATH_COLOURS[name], 3.5, 0.8, joined=True))
    return strokes
