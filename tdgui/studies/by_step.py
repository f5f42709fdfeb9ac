"""What is measured at evenly spaced steps, when the budget is in steps. It needs no episode to end."""

from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.features.features import Features
from tdgui.learning.learners import Learners
from tdgui.learning.loop.rewards import RewardCurve, marked_steps
from tdgui.learning.loop.state import NEVER
from tdgui.studies.curves import bin_ends
from tdgui.studies.measuring import Arrays, stop_if_set
from tdgui.studies.statistics import bin_width, row_means

STEP_TESTS = 125  # at most
MOST_WEIGHTS = 32  # that are each followed


def has_few_weights(features: Features | None, weights: Array) -> bool:
    return features is not None and weights.size <= MOST_WEIGHTS


def steps_of(curve: str, budget: int) -> Array:
    """The steps at which a curve has its values."""
    steps = marked_steps(budget)
    if curve in ("step_error", "weights"):
        return np.asarray(steps[bin_ends(len(steps), bin_width(len(steps), STEP_TESTS)) - 1])
    return steps


def reward_curves(learners: Learners, budget: int) -> Arrays:
    """A row for each seed. One that diverged has NaN from there on."""
    steps = marked_steps(budget)
    cursors = learners.cursors
    noted = learners.arrays.reward_totals
    totals = np.column_stack([noted[:, 1 : len(steps)], cursors["earned"]])
    for run in np.flatnonzero(cursors["steps"] < budget):  # it diverged. If alone, its totals are more closely spaced.
        now = cursors[run]
        passed = steps < now.steps
        totals[run, passed] = noted[run, steps[passed] // now.spacing]
        totals[run, ~passed] = np.where(steps[~passed] == now.steps, now.earned, np.nan)
    return {"total_reward": totals, "reward": RewardCurve(steps, totals).per_step}


def reward_metrics(learners: Learners) -> Arrays:
    cursors = learners.cursors
    return {"total_reward": cursors["earned"].copy(), "reward": cursors["earned"] / cursors["steps"]}


def greedy_gains(learners: Learners, truth: Solution, cancel: Event | None) -> Array:
    """Seeds often end with the same greedy policy, which is then solved once."""
    policies, which = np.unique(learners.world.greedy(learners.tables), axis=0, return_inverse=True)
    gains = np.zeros(len(policies))
    last = [truth, *(each for each in truth.later if each.world.since <= learners.cursors["steps"].max())][-1]
    for i, policy in enumerate(policies):
        stop_if_set(cancel)
        gains[i] = last.gain_of(policy)
    return gains[which]


class StepTests:
    """The error, and a few weights, at evenly spaced steps of a task that never ends. There all seeds keep step."""

    def __init__(self, learners: Learners, truth: Solution | None) -> None:
        self.learners = learners
        self.truth = truth
        shapes: dict[str, tuple[int, ...]] = {}
        if truth and not truth.unmeasured:
            shapes["step_error"] = ()
        if has_few_weights(learners.features, learners.q[0]):
            shapes["weights"] = learners.q.shape[1:]
        budget = learners.settings.steps
        self.steps = steps_of("step_error", budget).tolist() if shapes and budget and learners.world.continuing else []
        size = len(learners.seeds), len(self.steps)
        self.curves = {name: np.full((*size, *shape), np.nan) for name, shape in shapes.items() if self.steps}
        self._done = 0

    @property
    def due(self) -> int:
        """The step of the next test."""
        return self.steps[self._done] if self._done < len(self.steps) else NEVER

    def take_if_due(self) -> None:
        learners = self.learners
        there = learners.cursors["steps"] == self.due
        if not there.any():
            return
        if self.truth and "step_error" in self.curves:
            errors = self.truth.in_force(np.array(self.due), lambda each: each.rms_error(learners.tables))
            self.curves["step_error"][there, self._done] = errors[there]
        if "weights" in self.curves:
            self.curves["weights"][there, self._done] = learners.q[there]
        self._done += 1

    def metrics(self) -> Arrays:
        return {"step_error": row_means(self.curves["step_error"])} if "step_error" in self.curves else {}


def thinned(curve: str, steps: Array, rows: Array, width: int) -> tuple[Array, Array]:
    """Every `width`th step, and each seed's value there. The reward per step is that since the point before."""
    kept = bin_ends(len(steps), width) - 1
    if curve != "reward":
        return steps[kept], rows[:, kept]
    totals = np.cumsum(rows * np.diff(steps, prepend=0), axis=1)
    return steps[kept], RewardCurve(steps[kept], totals[:, kept]).per_step
