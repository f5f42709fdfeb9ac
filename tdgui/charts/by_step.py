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
WINDOWS_IN_A_RUN = 20  # unless asked otherwise, the smoothing window is about a twentieth of the longest run
MOST_NAMED = 12  # weights in the legend


def reward_chart(runs: list["Progress"], smoothing: int | None) -> Chart:
    longest = max(int(run.rewards.steps.max(initial=0)) for run in runs)
    spacing = spacing_after(longest)
    wanted = smoothing or longest / WINDOWS_IN_A_RUN
    window = max(round(wanted / spacing), 1) * spacing
    series = [Series(run.label_among(runs), *_means(run.rewards, window), run.colour) for run in runs]
    axis = "step" if window == 1 else f"step (mean of the last {window:,})"
    return Chart(STEP_PLOTS["reward"], axis, "reward", series, _true_gain(runs[-1]), _missing_rewards_note(runs))


def _true_gain(run: "Progress") -> tuple[str, float] | None:
    """The reward per step that the run should approach, as a named level."""
    truth = run.truth
    if not (truth and truth.goes_on and run.settings.behaviour is None):
        return None
    if truth.policy is not None:
        return "the policy's reward per step", truth.gain
    return "ε-soft best reward per step" if truth.epsilon else "best reward per step", truth.gain


def window_starts(points: Array, ends: Array, window: int) -> Array:
    """For each of `ends`, the index of the latest of `points` that is at least `window` earlier, or else 0."""
    return (np.searchsorted(points, ends - window, "right") - 1).clip(0)


def _means(curve: RewardCurve, window: int) -> tuple[Array, Array]:
    """At each point, the mean reward since the latest point that is at least `window` steps earlier."""
    steps = np.append(0, curve.steps)
    totals = np.append(0, curve.total)
    earlier = window_starts(steps, curve.steps, window)
    return curve.steps, (curve.total - totals[earlier]) / (curve.steps - steps[earlier])


def total_chart(runs: list["Progress"]) -> Chart:
    series = [Series(run.label_among(runs), *run.rewards, run.colour) for run in runs]
    return Chart(STEP_PLOTS["total"], "step", "reward so far", series, note=_missing_rewards_note(runs))


def _missing_rewards_note(runs: list["Progress"]) -> str:
    unknown = any(np.isnan(each.rewards.total).any() for each in runs)
    return "an older run file does not hold its reward by step" if unknown else ""


def weights_chart(runs: list["Progress"]) -> Chart:
    """With one run, each weight has its own colour. With several, each weight has its run's colour."""
    drawn = [run for run in runs if _has_weights(run)]
    series = []
    for run in drawn:
        series += _weight_lines(run, alone=len(drawn) == 1)
    note = ""
    if len(drawn) == 1 and len(runs) > 1:
        note = f"of {drawn[0].name}"
    elif runs[-1].steps and not drawn:
        note = f"only for features with up to {MOST_WEIGHTS} weights"
    return Chart(STEP_PLOTS["weights"], "step", "weight", series, note=note)


def _has_weights(run: "Progress") -> bool:
    """Whether some of its samples hold weights, and all of those hold equally many."""
    return len({len(sample.weights) for sample in run.samples.values() if sample.weights}) == 1


def _weight_lines(run: "Progress", alone: bool) -> list[Series]:
    samples = {step: sample.weights for step, sample in sorted(run.samples.items()) if sample.weights}
    steps = np.array(list(samples))
    curves = np.array(list(samples.values())).T
    lines = []
    for index, curve in enumerate(curves):
        if alone:
            label = weight_name(run.world, run.table.shape[1], index) if len(curves) <= MOST_NAMED else ""
            lines.append(Series(label, steps, curve, index, "line" if index < len(SERIES) else "dashed"))
        else:
            lines.append(Series(run.name if index == 0 else "", steps, curve, run.colour))
    return lines


def weight_name(world: World, columns: int, index: int) -> str:
    """Such as "w[3] left", as in the inspector. `index` counts through the flattened `run.weights`."""
    feature, action = divmod(index, columns)
    return f"w[{feature}]" + (f" {world.action_names[action]}" if columns > 1 else "")
