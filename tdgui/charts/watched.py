"""A chosen state's value, and a chosen action's share of the choices in it, along a run."""

from typing import TYPE_CHECKING

import numpy as np

from tdgui.charts.by_step import WINDOWS_IN_A_RUN, window_starts
from tdgui.charts.data import Chart, Series, SeriesStyle, join_notes, limits_from_zero
from tdgui.charts.state import NOT_VALUES, holds_values
from tdgui.compiled.jit import Array
from tdgui.learning.registry import algorithm_for, predicts
from tdgui.run.watching import History, shares

if TYPE_CHECKING:
    from tdgui.charts.progress import Progress

WATCHED_PLOTS = {"state_value": "A state's value", "action_share": "An action's share"}
MOST_MARKED = 20  # up to this many measurements are each marked, so that the line between them is not taken for data


def _histories(runs: list["Progress"]) -> list[tuple["Progress", History]]:
    return [(run, run.history) for run in runs if run.history]


def _times(history: History, by_step: bool) -> Array:
    return np.array([reading.steps if by_step else reading.episodes for reading in history.readings])


def value_chart(runs: list["Progress"]) -> Chart:
    run = runs[-1]
    quantity = "max Q" if run.settings.policy is None else "V"
    if run.history is None:
        return Chart(WATCHED_PLOTS["state_value"], "episode", quantity, [])
    watched = run.history.watched
    by_step = run.history.by_step
    series = []
    for each, history in _histories(runs):
        values = np.array([reading.value for reading in history.readings])
        style: SeriesStyle = "line" if len(values) > MOST_MARKED else "points"
        series.append(Series(each.label_among(runs), _times(history, by_step), values, each.colour, style))
    true = watched.true_value(run.truth) if run.truth else np.nan
    level = None if np.isnan(true) else (f"true {quantity}", true)
    note = join_notes(f"state {watched.name}", "" if holds_values(algorithm_for(run.settings)) else NOT_VALUES)
    return Chart(WATCHED_PLOTS["state_value"], "step" if by_step else "episode", quantity, series, level, note)


def share_chart(runs: list["Progress"], action: int, smoothing: int | None) -> Chart:
    run = runs[-1]
    title = WATCHED_PLOTS["action_share"]
    if predicts(run.settings):
        return Chart(title, "episode", "share", [], note="actions are not counted where only V is learned")
    if run.history is None:
        return Chart(title, "episode", "share", [])
    by_step = run.history.by_step
    histories = [(each, history) for each, history in _histories(runs) if not predicts(each.settings)]
    longest = max(int(_times(history, by_step)[-1]) for _, history in histories)
    window = smoothing or max(longest // WINDOWS_IN_A_RUN, 1)
    series = []
    spans = [window]
    for each, history in histories:
        times = _times(history, by_step)
        visits = np.array([reading.visits for reading in history.readings])
        earlier = window_starts(times, times, window)
        recent = visits - visits[earlier]
        share = shares(recent[:, action], recent.sum(axis=1))
        visited = ~np.isnan(share)
        series.append(Series(each.label_among(runs), times[visited], share[visited], each.colour))
        spans.append(int((times - times[earlier]).max()))
    along = "step" if by_step else "episode"
    span = f"{window:,}" if max(spans) == window else f"{window:,} to {max(spans):,}"
    x_label = along if max(spans) == 1 else f"{along} (share of the last {span})"
    note = f"{run.world.action_names[action]} in state {run.history.watched.name}"
    if not len(series[-1].x):
        note += ", which has not been visited"
    return Chart(title, x_label, "share", series, note=note, y_limits=limits_from_zero(1))
