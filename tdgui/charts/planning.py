"""Charts of dynamic programming: its values sweep by sweep, its policy, and its error beside that of learning."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import Chart, Series, SeriesStyle, join_notes, limits_from_zero
from tdgui.charts.episodes import BINS
from tdgui.charts.layouts import action_numbers
from tdgui.charts.state import MARKED_STATES
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.worlds.world import World

AN_UPDATE = "an update is one backup, or one of a run's steps or planning steps"
MOST_NAMED = 8  # states along an axis
MOST_LETTERS = 32  # in all of their names


class Errors(NamedTuple):
    name: str
    points: Array  # rows of updates and RMS error
    colour: int


def updates_chart(plans: list[Errors], runs: list[Errors], at: int | None, against: str, remark: str) -> Chart:
    """Planning is solid and learning dashed. `at` marks where the planner stands, if it has gone back."""
    series = [_line(curve, "line") for curve in plans] + [_line(curve, "dashed") for curve in runs]
    note = join_notes(f"against {against}" if against else "", AN_UPDATE, remark)
    top = max((float(each.y.max(initial=0)) for each in series), default=0) or 1
    chart = Chart("Error by updates", "updates", "RMS error", series, note=note, log_x=True)
    return replace(chart, cursor=at or None, y_limits=limits_from_zero(top))


def _line(curve: Errors, style: SeriesStyle) -> Series:
    updates, errors = curve.points[curve.points[:, 0] > 0].T  # a log axis has no place for 0
    return Series(curve.name, updates, errors, curve.colour, style)


def sweeps_chart(world: World, states: Array, values: dict[str, Array], truth: Solution | None) -> Chart:
    """`values` are named, and the last are the present ones."""
    states, x_label = _thinned(states)
    style: SeriesStyle = "points" if len(states) < MARKED_STATES else "line"
    if len(world.buckets.shown) > 1 and len(states) >= MARKED_STATES:  # such lines zigzag, and hide each other
        values = dict(list(values.items())[-1:])
    series = []
    for place, (name, each) in enumerate(values.items(), 1):
        colour = place % len(values)  # so that the present values always have the first colour
        series.append(Series(name, states, each[states], colour, style))
    if truth:
        series.append(Series(truth.v_name, states, truth.v[states], NEUTRAL, "dashed"))
    return Chart("Values by state", x_label, "V", series, x_ticks=_named(world, states))


def policy_chart(world: World, states: Array, taken: Array) -> Chart:
    """A dot for each action that the policy takes."""
    states, x_label = _thinned(states)
    rows, actions = np.nonzero(taken[states])
    series = [Series("", states[rows], action_numbers(world)[actions], 0, "dots")]
    key = ", ".join(f"{number} {name}" for number, name in zip(action_numbers(world), world.action_names, strict=True))
    note = key if world.shape[1] <= MOST_NAMED else "a dot for each action that it takes"
    return Chart("Policy by state", x_label, "action", series, note=note, x_ticks=_named(world, states))


def _thinned(states: Array) -> tuple[Array, str]:
    stride = max(math.ceil(len(states) / BINS), 1)
    return states[::stride], "state" if stride == 1 else f"state, one in {stride:,}"


def _named(world: World, states: Array) -> list[tuple[float, str]] | None:
    shown = world.buckets.shown
    if len(shown) != 1 or len(states) > MOST_NAMED:
        return None
    ticks = [(float(state), shown[0].label(state)) for state in states.tolist()]
    return ticks if sum(len(name) for _, name in ticks) <= MOST_LETTERS else None
