"""The cells on which features are drawn: the states, or a slice of a continuous space at the features' resolution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tdgui.charts.data import Layout, Ticks, join_notes
from tdgui.charts.layouts import free_dimensions, layout_of, upward, usual_axes
from tdgui.compiled.jit import Array
from tdgui.features.encoding import Active
from tdgui.features.features import Features, linear_values
from tdgui.run.formulas import number
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

MOST_CELLS_A_SIDE = 400
MOST_CELLS_IN_A_ROW = 2048
SMOOTH_CELLS = 96  # a side, for a basis or a function, whose values have no steps to match
FEWEST_CELLS = 16
MOST_TERMS = 2**21  # in the sums of all the cells, so that a picture takes milliseconds
FEW_STATES = 40  # up to which a corridor keeps its usual layout
MOST_TILINGS = 16  # that are drawn


@dataclass(frozen=True, eq=False)
class Plane:
    layout: Layout  # its `states` are the task's rows, so many cells of a continuous task share one
    features: Features | None  # None for a table
    is_a_row: bool = False  # the states have one dimension, which leaves the height for a curve
    # The next two are set only where the features are computed from each observation.
    through: Array | None = None  # the observation that the slice goes through
    sides: dict[int, Dimension] = field(default_factory=dict)  # the cells across and up, by their dimension

    @cached_property
    def observations(self) -> Array:
        """The middle of each cell: (rows, columns, dimensions)."""
        assert self.through is not None
        return _observations(self.through, self.sides)

    @cached_property
    def active(self) -> Active:
        """The active features of each cell, row by row."""
        assert self.features
        if self.features.listed:
            return Active(*(part[self.layout.states.ravel()] for part in self.features.listed))
        return self.features.encoded(self.observations.reshape(self.layout.states.size, -1))

    def by_cell(self, weights: Array) -> Array:
        """Values as (rows, columns, actions)."""
        if self.features is None:
            return weights.take(self.layout.states, axis=0)
        return linear_values(self.active, weights).reshape(*self.layout.states.shape, -1)

    @cached_property
    def tiles(self) -> Array:
        """Each cell's active features, as (features, rows, columns). Empty unless they have edges to draw."""
        features = self.features
        states = self.layout.states
        if not (features and features.binary and (features.tilings or features.width <= MOST_TILINGS)):
            return np.zeros((0, *states.shape), int)
        indices = self.active.indices[:, :MOST_TILINGS].astype("i4")
        used = (np.arange(indices.shape[1]) < self.active.counts[:, None]) & (states.reshape(-1, 1) >= 0)
        return np.ascontiguousarray(np.where(used, indices, -1).T).reshape(-1, *states.shape)

    def points(self, observations: Array) -> Array:
        """(x, y) in cells. An observation beyond the ranges is put at the edge, where its features are."""
        rows = self.layout.states.shape[0]
        places = [_place(side, observations[:, i]) for i, side in self.sides.items()]
        x = places[0]
        y = rows - places[1] if len(places) > 1 else np.full(len(x), 0.5)
        return np.stack([x, y], axis=1)

    def cell_at(self, observation: Array) -> tuple[int, int]:
        x, y = self.points(np.nan_to_num(observation)[None])[0].tolist()
        rows, columns = self.layout.states.shape
        return min(int(y), rows - 1), min(int(x), columns - 1)


def is_computed(features: Features | None) -> bool:
    """Whether the features are computed from each observation, and so can differ within a bucket."""
    return features is not None and not features.listed


def slice_dimensions(world: World, features: Features | None) -> list[int]:
    """Like `free_dimensions`. Features also tell apart the values of a dimension that has one bucket."""
    if not is_computed(features):
        return free_dimensions(world)
    found = _varying(world)
    return found if len(found) > 1 else []


def slice_axes(world: World, features: Features | None, wanted: tuple[int, int] | None) -> tuple[int, int] | None:
    """The dimensions across and up: those that are wanted, if this task has them."""
    free = slice_dimensions(world, features)
    if not free:
        return wanted if features is None and wanted and _lies_within(world, wanted) else None
    for axes in (wanted, usual_axes(world)):
        if axes and set(axes) <= set(free):
            return axes
    return free[0], free[1]


def _lies_within(world: World, axes: tuple[int, int]) -> bool:
    """Whether only these dimensions are cut. A run with one cut dimension can then share its neighbour's axes."""
    counts = world.buckets.counts
    cut = {i for i, count in enumerate(counts) if count > 1}
    return world.buckets.continuous and max(axes) < len(counts) and cut <= set(axes)


def plane_of(
    world: World,
    features: Features | None,
    state: int = 0,
    observation: Array | None = None,
    axes: tuple[int, int] | None = None,
    in_a_row: bool = False,
) -> Plane:
    """A slice goes through `observation`, or else `state`. With `in_a_row`, even a short corridor is laid in one."""
    axes = slice_axes(world, features, axes)
    if features and is_computed(features):
        through = world.buckets.centres(np.array([state]))[0] if observation is None else np.nan_to_num(observation)
        return _sliced(world, features, through, axes or _varying(world)[:1])
    is_a_corridor = max(world.buckets.counts) == world.shape[0] and world.task.fixed_map is None
    if is_a_corridor and (in_a_row or (features and world.shape[0] > FEW_STATES)):
        return Plane(_row_of_states(world), features, is_a_row=True)
    return Plane(layout_of(world, state, axes), features)


def _varying(world: World) -> list[int]:
    return [i for i, d in enumerate(world.buckets.dimensions) if d.high is not None or d.count > 1]


def _row_of_states(world: World) -> Layout:
    count = world.shape[0]
    states = np.arange(0, count, math.ceil(count / MOST_CELLS_IN_A_ROW))
    dimension = max(world.buckets.shown, key=lambda d: d.count)
    ticks = [(place + 0.5, dimension.label(state)) for place, state in enumerate(states.tolist())]
    name = "state" if world.board else dimension.name
    return Layout(states[None], name, "", ticks, square=False, ruled=False, coordinates={name: states[None]})


def _sliced(world: World, features: Features, through: Array, axes: Sequence[int]) -> Plane:
    dimensions = world.buckets.dimensions
    most = _most_cells_a_side(world, features, len(axes))
    wanted = {i: _resolution(dimensions[i], features, len(axes)) for i in axes}
    sides = {
        i: dimensions[i] if dimensions[i].high is None else _cut(dimensions[i], min(count, most))
        for i, count in wanted.items()
    }
    observations = _observations(through, sides)
    buckets = [np.searchsorted(d.edges, observations[..., i], "right") for i, d in enumerate(dimensions)]
    states = np.asarray(np.ravel_multi_index(buckets, [d.count for d in dimensions]))

    held = [f"{dimensions[i].name} {number(float(through[i]), 3)}" for i in _varying(world) if i not in axes]
    notes = [f"at {', '.join(held)}"] if held else []
    if features.tilings and any(sides[i].count < count for i, count in wanted.items()):
        notes.append("drawn more coarsely than the tilings can tell")
    names = [side.name for side in sides.values()]
    ticks = [_ticks(side, dimensions[i].count) for i, side in sides.items()]
    is_a_row = len(sides) == 1
    layout = Layout(
        states,
        x_label=names[0],
        y_label="" if is_a_row else names[1],
        x_ticks=ticks[0],
        y_ticks=[] if is_a_row else upward(ticks[1], len(states)),
        square=False,
        ruled=False,
        coordinates={side.name: observations[..., i] for i, side in sides.items()},
        note=join_notes(*notes),
    )
    return Plane(layout, features, is_a_row, through, sides)


def _most_cells_a_side(world: World, features: Features, sides: int) -> int:
    follows_the_agent = len(_varying(world)) > sides  # such a slice is made again at every step, so it must be cheaper
    terms = MOST_TERMS // 4 if follows_the_agent and not features.tilings else MOST_TERMS
    affordable = max(int((terms / features.width) ** (1 / sides)), FEWEST_CELLS)
    return min(affordable, MOST_CELLS_A_SIDE if sides > 1 else MOST_CELLS_IN_A_ROW)


def _resolution(dimension: Dimension, features: Features, sides: int) -> int:
    """The cells that it takes for every tile's edge to fall between two."""
    if dimension.high is None:
        return dimension.count
    if not features.tilings:
        return SMOOTH_CELLS if sides > 1 else 4 * SMOOTH_CELLS
    if dimension.rule == "nearest":  # its edges are half a tile along
        return max(dimension.count - 1, 1) * math.lcm(features.tilings, 2)
    return dimension.count * features.tilings


def _cut(dimension: Dimension, count: int) -> Dimension:
    return replace(dimension, count=count, rule="equal", labels=())


def _observations(through: Array, sides: dict[int, Dimension]) -> Array:
    (i, across), *others = sides.items()
    observations = np.tile(through, (others[0][1].count if others else 1, across.count, 1))
    observations[..., i] = across.centres
    for j, up in others:
        observations[..., j] = up.centres[::-1, None]
    return observations


def _place(side: Dimension, values: Array) -> Array:
    if side.high is None:
        return values - side.low + 0.5
    return np.asarray(np.clip((values - side.low) / (side.high - side.low), 0, 1) * side.count)


def _ticks(side: Dimension, buckets: int) -> Ticks:
    """At the buckets' edges, unless there are too few or too many of those to read the axis by."""
    if side.high is None:
        return [(i + 0.5, side.label(i)) for i in range(side.count)]
    parts = buckets if 3 <= buckets <= 30 else 4
    values = [side.low, *_cut(side, parts).edges.tolist(), side.high]
    return [(i * side.count / parts, number(value, 3)) for i, value in enumerate(values)]
