"""How one state's value, the weights or an error change while runs train."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tdgui.charts.by_step import weight_name
from tdgui.charts.data import Chart, Series
from tdgui.charts.panels.lines import styled_in_turn
from tdgui.charts.panels.replay import Replayer
from tdgui.charts.panels.slices import slice_of
from tdgui.charts.study_notes import statistic
from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.exact.truth import Solution
from tdgui.features.projection import projected
from tdgui.run import Run
from tdgui.run.formulas import number
from tdgui.run.start import Start, start_from_settings
from tdgui.studies.bands import band_of
from tdgui.studies.by_step import MOST_WEIGHTS
from tdgui.studies.design import Configuration
from tdgui.studies.panel import Panel
from tdgui.studies.truths import truth_for

USUAL_POINTS = 200
Measure = Callable[[Run], float]


def history_chart(configurations: list[Configuration], panel: Panel, replayer: Replayer) -> Chart:
    series: list[Series] = []
    for configuration in configurations:
        measures = _measures(configuration.start, panel)
        moments = _moments(configuration, panel)
        seeds = range(configuration.seeds)
        runs = (replayer.begin(configuration, seed, panel.actions) for seed in seeds)
        values = np.array([_measured(run, moments, measures, panel, replayer) for run in runs])
        for name, by_seed in zip(measures, np.moveaxis(values, 2, 0), strict=True):
            parts = [configuration.name] if len(configurations) > 1 else []
            if len(measures) > 1:
                parts.append(name)
            if panel.each_seed:
                series += [Series("", moments, each) for each in by_seed]
            else:
                band = band_of(by_seed, panel.band)
                series.append(Series(", ".join(parts), moments, band.centre, low=band.low, high=band.high))

    seeds_run = [configuration.seeds for configuration in configurations]
    note = ""
    if panel.each_seed:
        note = "a line for each seed"
    elif max(seeds_run) > 1:
        note = statistic(panel.band, seeds_run)
    y_label = panel.shown[0]
    level = _true_value(configurations[0].start, panel) if y_label == "value" else None
    return Chart("", panel.by, y_label, styled_in_turn(series, panel), level, note)


def _moments(configuration: Configuration, panel: Panel) -> Array:
    settings = configuration.settings
    last = panel.until or (settings.steps if panel.by == "step" else settings.episode_budget)
    if last is None:
        raise bad_setting("by", panel.by, f"the budget is not in {panel.by}s. Change `by`, or give `until`.")
    points = panel.points or USUAL_POINTS
    spread = np.geomspace(1, last, points) if panel.log_x else np.linspace(0, last, points + 1)
    return np.unique(spread.round().astype(int))


def _measured(run: Run, moments: Array, measures: dict[str, Measure], panel: Panel, replayer: Replayer) -> Array:
    """Trains the run, and returns (moments, measures). The values are NaN from where the run diverges."""
    values = np.full((len(moments), len(measures)), np.nan)
    for place, moment in enumerate(moments.tolist()):
        if panel.by == "step":
            replayer.advance(run, steps=moment)
        else:
            replayer.advance(run, episodes=moment)
        if run.diverged:
            break
        values[place] = [measure(run) for measure in measures.values()]
    return values


def _measures(start: Start, panel: Panel) -> dict[str, Measure]:
    """What to read from a run for each line, by the line's name."""
    measures: dict[str, Measure] = {}
    for word in panel.shown:
        measures |= _weights(start) if word == "weights" else {word: _measure(word, start, panel)}
    return measures


def _measure(word: str, start: Start, panel: Panel) -> Measure:
    if word == "value":
        state = _state(start, panel)
        return lambda run: float(run.v[state])
    truth = _truth(start, panel)
    if word == "squared error":
        state = _state(start, panel)
        return lambda run: float((run.v[state] - truth.v[state]) ** 2)
    if word == "value error":
        return lambda run: float(truth.weighted_error(run.q))
    if not (start.features and truth.predicted):
        raise bad_setting("show", word, "it needs features, and an algorithm that learns V.")
    return lambda run: _projected_bellman_error(truth, run.v)


def _projected_bellman_error(truth: Solution, v: Array) -> float:
    """The book's √PBE: the size of the part of the expected TD errors that the features can represent."""
    model = truth.world.model
    assert model and truth.features
    q = model.total(model.chance * (model.reward + truth.gamma * v[model.next] * ~model.terminated))
    errors = (truth.followed * q).sum(axis=1) - v
    x = truth.features.matrix()
    represented = x @ projected(x, truth.visits, errors)
    return float(np.sqrt(truth.visits @ represented**2))


def _weights(start: Start) -> dict[str, Measure]:
    weights = Run(start.with_own_env()).weights
    if weights.size > MOST_WEIGHTS:
        raise bad_setting("show", "weights", f"this run has {weights.size:,}, and a panel shows up to {MOST_WEIGHTS}.")

    def reader(place: int) -> Measure:
        return lambda run: float(run.weights.flat[place])

    return {weight_name(start.world, weights.shape[1], place): reader(place) for place in range(weights.size)}


def _state(start: Start, panel: Panel) -> int:
    return int(slice_of(start.features.grid if start.features else start.world.buckets, panel, 0).rows)


def _truth(start: Start, panel: Panel) -> Solution:
    if not panel.truth_of:
        return start.truth()
    other = start_from_settings(start.settings.changed({"env": panel.truth_of, "env_options": {}}))
    if other.world.shape != start.world.shape:
        raise bad_setting("truth_of", panel.truth_of, "its states and actions are not those of the lesson's task.")
    return replace(other.truth(), features=start.features)


def _true_value(start: Start, panel: Panel) -> tuple[str, float] | None:
    truth = _truth(start, panel) if panel.truth_of else truth_for(start, None)
    if truth is None:
        return None
    value = float(truth.v[_state(start, panel)])
    return f"true value, {number(value, 4)}", value
