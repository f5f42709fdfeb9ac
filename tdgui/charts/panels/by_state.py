"""Snapshots as lines over the states, beside the exact answers."""

import numpy as np

from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import Chart, Series
from tdgui.charts.layouts import action_numbers
from tdgui.charts.panels.lines import styled_in_turn
from tdgui.charts.panels.slices import Slice, slice_of
from tdgui.charts.panels.snapshots import Snapshot
from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.exact.truth import Solution
from tdgui.run.formulas import number
from tdgui.run.start import Start
from tdgui.studies.panel import Panel

MOST_MARKED = 12  # states whose points are marked on a line
NEED_TRUTH = {"true values", "best fit", "TD fixed point", "visits"}


def by_state_chart(snapshots: list[tuple[str, Snapshot]], start: Start, panel: Panel) -> Chart:
    """A line for each named snapshot, and for each value of a second dimension. `start` gives the exact answers."""
    last = snapshots[-1][1]
    states = slice_of(last.grid, panel, 1, 2)
    across = states.dimensions[-1]
    sign = -1 if panel.negate else 1
    truth = start.truth() if NEED_TRUTH & set(panel.shown) else None

    lines: list[tuple[str, Array]] = []
    y_label = "value"
    if "values" in panel.shown:
        lines += [(name, sign * snapshot.v) for name, snapshot in snapshots]
    if "policy" in panel.shown:
        lines += [(name, _first_actions(snapshot)) for name, snapshot in snapshots]
        y_label = "action"
    if truth and "visits" in panel.shown:
        lines.append(("", np.where(truth.reachable, truth.visits, np.nan)))
        y_label = "share of the visits"
    if truth:
        lines += [(name, sign * values) for name, values in _fits(truth, panel)]
    series = styled_in_turn([each for name, values in lines for each in _series(name, values, states)], panel)

    if truth and "true values" in panel.shown:
        true = np.where(truth.reachable, sign * truth.v, np.nan)
        series += _series("true values", true, states, NEUTRAL)
    if "policy" in panel.shown:
        series = [*_ties(last, states), *series]
    ticks = None
    if across.high is None and across.count <= MOST_MARKED:
        has_a_value = ~np.isnan(np.atleast_2d(last.v[states.rows])).all(axis=0)
        ticks = [(float(across.centres[place]), across.label(place)) for place in np.flatnonzero(has_a_value).tolist()]
    return Chart("", across.name, y_label, series, note=last.note, x_ticks=ticks)


def _series(name: str, values: Array, states: Slice, colour: int = 0) -> list[Series]:
    *others, across = states.dimensions
    parts = [f"{other.name} {other.label(place)}" for other in others for place in range(other.count)] or [""]
    series = []
    for part, rows in zip(parts, np.atleast_2d(states.rows), strict=True):
        known = ~np.isnan(values[rows])
        label = ", ".join(filter(None, [name, part]))
        marked = across.count <= MOST_MARKED
        series.append(Series(label, across.centres[known], values[rows][known], colour, "points" if marked else "line"))
    return series


def _fits(truth: Solution, panel: Panel) -> list[tuple[str, Array]]:
    lines = []
    for name in ("best fit", "TD fixed point"):
        if name not in panel.shown:
            continue
        fit = truth.best_fit if name == "best fit" else truth.td_fixed_point
        if fit is None:
            raise bad_setting("show", name, "a table has none. Give the lesson buckets, tilings or features.")
        label = f"{name} (error {number(fit.error, 3)}, weighted by visits)"
        lines.append((label, np.where(truth.reachable, fit.v, np.nan)))
    return lines


def _first_actions(snapshot: Snapshot) -> Array:
    numbers = action_numbers(snapshot.world)[snapshot.policy.argmax(axis=1)]
    return np.where(snapshot.policy.any(axis=1), numbers, np.nan)


def _ties(snapshot: Snapshot, states: Slice) -> list[Series]:
    """A dot for each action that is as good as its state's first."""
    greedy = snapshot.policy[states.rows]
    *_, places, actions = np.nonzero(greedy & (greedy.cumsum(axis=-1) > 1))
    x = states.dimensions[-1].centres[places]
    return [Series("just as good", x, action_numbers(snapshot.world)[actions], NEUTRAL, "dots")] if len(x) else []
