"""A run's progress along its steps. These charts need no episode to end."""

from typing import TYPE_CHECKING

import numpy as np

from tdgui.charts.colours import SERIES
from tdgui.charts.data import Chart, Series
from tdgui.compiled.jit import Array
from tdgui.learning.loop.rewards import RewardCurve, spacing_after
from tdgui.studies.by_step import MOST_WEIGHTS
from tdgui.worlds.world import World

if TYPE_CHECKING:
    from tdgui.charts.progress import Progress

STEP_PLOTS = {"reward": "Reward per step", "total": "Cumulative reward by step", "weights": "Weights"}
SMOOTHED_SHARE = 20  # unless asked otherwise, each mean is of about a twentieth of the longest run
MOST_NAMED = 12  # in the legend


def reward_chart(runs: list["Progress"], smoothing: int | None) -> Chart:
    longest = max(int(each.rewards.steps.max(initial=0)) for each in runs)
    spacing = spacing_after(longest)
    window = max(round((smoothing or longest / SMOOTHED_SHARE) / spacing), 1) * spacing
    series = [Series(each.name * (len(runs) > 1), *_means(each.rewards, window), each.colour) for each in runs]
    level = None
    if (truth := runs[-1].truth) and truth.goes_on and runs[-1].settings.behaviour is None:
        whose = "the policy's" if truth.policy is not None else "ε-soft best" if truth.epsilon else "best"
        level = f"{whose} reward per step", truth.gain
    axis = "step" if window == 1 else f"step (mean of the last {window:,})"
    return Chart(STEP_PLOTS["reward"], axis, "reward", series, level, _gaps(runs))


def _means(curve: RewardCurve, window: int) -> tuple[Array, Array]:
    """At each point, the mean reward since the latest point that is at least `window` steps earlier."""
    steps = np.append(0, curve.steps)
    totals = np.append(0, curve.total)
    earlier = (np.searchsorted(steps, curve.steps - window, "right") - 1).clip(0)
    return curve.steps, (curve.total - totals[earlier]) / (curve.steps - steps[earlier])


def total_chart(runs: list["Progress"]) -> Chart:
    series = [Series(each.name * (len(runs) > 1), *each.rewards, each.colour) for each in runs]
    return Chart(STEP_PLOTS["total"], "step", "reward so far", series, note=_gaps(runs))


def _gaps(runs: list["Progress"]) -> str:
    unknown = any(np.isnan(each.rewards.total).any() for each in runs)
    return "an older run file does not hold its reward by step" if unknown else ""


def weights_chart(runs: list["Progress"]) -> Chart:
    """One run's weights each have a colour. Those of several runs have their run's."""
    curves = [(run, *found) for run in runs if (found := _weights_by_step(run))]
    series = []
    for run, steps, weights in curves:
        for place, curve in enumerate(weights.T):
            if len(curves) > 1:
                series.append(Series("" if place else run.name, steps, curve, run.colour))
            else:
                label = weight_name(run.world, run.table.shape[1], place) if weights.shape[1] <= MOST_NAMED else ""
                series.append(Series(label, steps, curve, place, "line" if place < len(SERIES) else "dashed"))
    note = f"of {curves[0][0].name}" if len(curves) == 1 < len(runs) else ""
    if runs[-1].steps and not curves:
        note = f"only for features with up to {MOST_WEIGHTS} weights"
    return Chart(STEP_PLOTS["weights"], "step", "weight", series, note=note)


def _weights_by_step(run: "Progress") -> tuple[Array, Array] | None:
    samples = {step: sample.weights for step, sample in sorted(run.samples.items()) if sample.weights}
    if len({len(weights) for weights in samples.values()}) != 1:
        return None
    return np.array(list(samples)), np.array(list(samples.values()))


def weight_name(world: World, columns: int, place: int) -> str:
    """By its row in `run.weights`, as in the inspector."""
    feature, action = divmod(place, columns)
    return f"w[{feature}]" + (f" {world.action_names[action]}" if columns > 1 else "")
