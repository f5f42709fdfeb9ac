"""A run's progress along its steps. These charts need no episode to end."""

from typing import TYPE_CHECKING

import numpy as np

from tdgui.charts.data import Chart, Series
from tdgui.compiled.jit import Array
from tdgui.learning.rewards import RewardCurve, spacing_after

if TYPE_CHECKING:
    from tdgui.charts.progress import Progress

STEP_PLOTS = {"reward": "Reward per step", "total": "Total reward", "weights": "Weights"}
SMOOTHED_SHARE = 20  # unless asked otherwise, each mean is of about a twentieth of the longest run
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def reward_chart(runs: list["Progress"], smoothing: int | None) -> Chart:
    longest = max(int(each.rewards.steps.max(initial=0)) for each in runs)
    spacing = spacing_after(longest)
    window = max(round((smoothing or longest / SMOOTHED_SHARE) / spacing), 1) * spacing
    series = [Series(each.name * (len(runs) > 1), *_means(each.rewards, window), each.colour) for each in runs]
    level = None
    if (truth := runs[-1].truth) and truth.goes_on:
        whose = "the policy's" if truth.policy is not None else "ε-soft best" if truth.epsilon else "best"
        level = f"{whose} gain", truth.gain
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
    return Chart(STEP_PLOTS["total"], "step", "total reward", series, note=_gaps(runs))


def _gaps(runs: list["Progress"]) -> str:
    unknown = any(np.isnan(each.rewards.total).any() for each in runs)
    return "an older run file does not hold its reward by step" if unknown else ""


def weights_chart(run: "Progress", alone: bool) -> Chart:
    """Each weight of one run, counted from 1 as in the book."""
    samples = {step: sample.weights for step, sample in sorted(run.samples.items()) if sample.weights}
    steps = np.array(list(samples))
    series = [
        Series(f"w{place + 1}".translate(SUBSCRIPTS), steps, np.array(weights), place)
        for place, weights in enumerate(zip(*samples.values(), strict=False))
    ]
    note = "only a few weights can be drawn" if run.steps and not samples else "" if alone else f"of {run.name}"
    return Chart(STEP_PLOTS["weights"], "step", "weight", series, note=note)
