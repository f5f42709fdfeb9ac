"""Maps of what features have learned, and of the patch of states that one update moved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdgui.charts.colours import INK, PAPER, TRAIL
from tdgui.charts.data import Map, Stroke, join_notes
from tdgui.charts.map_drawing import CURVE_MARGIN
from tdgui.charts.maps import layers_of, learned_map, scale_limits
from tdgui.charts.planes import Plane
from tdgui.charts.study_notes import counted
from tdgui.charts.tilings import MOST_GRIDS, active_strokes, tiling_strokes
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.learning.explaining.step import Step
from tdgui.run.formulas import number
from tdgui.worlds.world import World

TRAIL_STEPS = 300
ROUNDING = 1e-12  # of the largest change: a smaller one is not a move


def surface_map(
    world: World,
    plane: Plane,
    layer: str,
    weights: Array,
    visits: Array,
    truth: Solution | None = None,
    mark_wrong: bool = False,
    trace_path: bool = False,
) -> Map:
    """Like `learned_map`. Features give a value to states that were never visited, so those are drawn too."""
    features = plane.features
    shown = None if world.model or features is None else np.ones(world.shape[0], bool)
    if plane.sides:
        picture = learned_map(world, plane.layout, layer, weights, visits, shown=shown, by_cell=plane.by_cell(weights))
    else:
        table = features.by_row(weights) if features else weights
        trace_path &= not plane.is_a_row
        picture = learned_map(world, plane.layout, layer, table, visits, truth, mark_wrong, trace_path, shown)
    picture = replace(picture, numbers=picture.numbers and plane.layout.ruled)
    if plane.is_a_row and world.board:  # its only blanks are its two ends, which are too thin to see
        picture = replace(picture, note="")
    return with_curve(picture) if plane.is_a_row else picture


def own_table_map(world: World, plane: Plane, name: str, table: Array, visits: Array) -> Map:
    """One of an algorithm's own tables. It has no arrows, since no action need be chosen from it."""
    by_action = "q" in layers_of(world, plane.layout, table.shape[1] < world.shape[1], solved=False)
    if plane.layout.glyphs:
        plane = replace(plane, layout=replace(plane.layout, glyphs=()))
    picture = surface_map(world, plane, "q" if by_action else "values", table, visits)
    scale = name if by_action or table.shape[1] == 1 else f"max {name}"
    layout = replace(picture.layout, y_label=scale) if plane.is_a_row else picture.layout
    return replace(picture, title=f"The table {name}", layout=layout, scale=scale, greedy=None)


def with_step(picture: Map, plane: Plane, step: Step | None, tiles: bool, trail: bool) -> Map:
    """With the outlines of a step's active tiles, and the trajectory that led to it."""
    strokes = []
    if step and step.terms and tiles:
        strokes += active_strokes(plane, step.terms.indices, PAPER)
    if step and step.trail is not None and trail and plane.sides and not plane.is_a_row:
        points = plane.points(step.trail[-TRAIL_STEPS:])
        colour = PAPER if picture.categories else TRAIL  # an action may have the trail's colour
        strokes += [Stroke(points, INK, 3.0, 0.6, joined=True), Stroke(points, colour, 1.5, joined=True)]
    return replace(picture, strokes=(*strokes, *picture.strokes))


def update_map(world: World, plane: Plane, weights: Array, step: Step | None) -> Map:
    """How far the last step moved each state's value, for the action that it updated. A blank did not move."""
    layout = plane.layout
    features = plane.features
    predicting = weights.shape[1] < world.shape[1]
    action = 0
    if step and not predicting:
        action = step.cell[-1] if step.cell else step.action
    change = np.zeros((len(weights), 1))
    if step:
        moves = step.moves[step.moves["action"] == action]
        np.add.at(change[:, 0], moves["state"], moves["after"] - moves["before"])
    changes = np.nan_to_num(plane.by_cell(change)[..., 0], posinf=0, neginf=0)
    largest = float(np.abs(changes).max())
    moved = (np.abs(changes) > ROUNDING * largest) & (layout.states >= 0)

    quantity = "V"
    if not predicting:
        quantity = f"Q(·, {world.action_names[action]})" if step else "Q"
    strokes = list(tiling_strokes(plane))
    if step and step.terms:
        strokes += active_strokes(plane, step.terms.indices)
    notes = [_what_moved(world, plane, step, moved), layout.note]
    drawn = len(plane.tiles) if plane.is_a_row else MOST_GRIDS
    if features and features.tilings > drawn:
        notes.append(f"grids: {'' if plane.is_a_row else 'up to '}{drawn} of {features.tilings} tilings")
    picture = Map(
        f"What the last update did to {quantity}",
        replace(layout, ruled=False, prizes={}),
        np.where(moved, changes, np.nan),
        f"Δ{quantity}",
        (-largest, largest) if largest else (-1, 1),
        signed=True,
        strokes=tuple(strokes),
        note=join_notes(*notes),
    )
    return with_curve(picture, changes) if plane.is_a_row else picture


def _what_moved(world: World, plane: Plane, step: Step | None, moved: Array) -> str:
    if step is None:
        return "nothing has moved yet"
    if not moved.any():
        return "the last step moved nothing here"
    if plane.sides:
        share = moved.mean()
        where = "space" if len(plane.sides) == len(world.buckets.dimensions) else "slice"
        return f"moved {number(100 * share, 3 if share > 0.1 else 2)}% of the {where}"
    if world.model:
        moved = moved & world.model.reachable.take(plane.layout.states)
    count = len(np.unique(plane.layout.states[moved]))
    in_view = " of those shown" if plane.layout.states.size < world.shape[0] else ""
    return f"moved {counted(count, 'state')}{in_view}"


def with_curve(picture: Map, values: Array | None = None) -> Map:
    """A row of states also shows its values as heights."""
    heights = picture.values if values is None else values
    if picture.categories or not np.isfinite(heights).any():
        return replace(picture, layout=replace(picture.layout, y_ticks=[(0.5, "")]))
    low, high = picture.limits
    ticks = [(CURVE_MARGIN, number(high, 2)), (1 - CURVE_MARGIN, number(low, 2))]
    return replace(picture, layout=replace(picture.layout, y_ticks=ticks, y_label=picture.scale), heights=heights)


def on_one_scale(pictures: Sequence[Map]) -> list[Map]:
    """The maps, rescaled so that a colour means the same value on all that show the same quantity."""
    return [_rescaled(picture, [each for each in pictures if each.scale == picture.scale]) for picture in pictures]


def _rescaled(picture: Map, alike: list[Map]) -> Map:
    alike = [each for each in alike if np.isfinite(each.limits).all() and not np.isnan(each.values).all()]
    if len(alike) < 2 or picture.categories:
        return picture
    limits = scale_limits(min(map(_lowest, alike)), max(map(_highest, alike)))
    picture = replace(picture, limits=limits, clipped=any(each.clipped for each in alike))
    return picture if picture.heights is None else with_curve(picture, picture.heights)


def _lowest(picture: Map) -> float:
    """The low end of a map's scale. If all its values are equal, that end is arbitrary, so the value is used."""
    coloured = picture.values if picture.wedges is None else picture.wedges
    low = float(np.nanmin(coloured))
    is_flat = low == np.nanmax(coloured) and picture.limits == scale_limits(low, low)
    return low if is_flat else picture.limits[0]


def _highest(picture: Map) -> float:
    """The high end of a map's scale, but no higher than its values: if they are all equal, that end is arbitrary."""
    return picture.limits[1] if picture.signed else min(float(np.nanmax(picture.values)), picture.limits[1])
