"""What is measured at evenly spaced steps, when the budget is in steps. It needs no episode to end."""

from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.learning.learners import Learners
from tdgui.learning.rewards import RewardCurve, marked_steps
from tdgui.learning.state import NEVER
from tdgui.studies.curves import bin_ends
from tdgui.studies.measuring import Arrays, stop_if_set
from tdgui.studies.statistics import bin_width

STEP_TESTS = 125  # at most


def steps_of(curve: str, budget: int) -> Array:
    """The steps at which a curve has its values."""
    steps = marked_steps(budget)
    if curve == "step_error":
        return np.asarray(steps[bin_ends(len(steps), bin_width(len(steps), STEP_TESTS)) - 1])
    return steps


def reward_curves(learners: Learners, budget: int) -> Arrays:
    """A row for each seed. One that diverged has NaN from there on."""
    steps = marked_steps(budget)
    done, spacing, earned = (learners.cursors[name][:, None] for name in ("steps", "spacing", "earned"))
    noted = np.take_along_axis(learners.arrays.reward_totals, np.minimum(steps, done) // spacing, axis=1)
    totals = np.where(steps < done, noted, np.where(steps == done, earned, np.nan))
    return {"total_reward": totals, "reward": RewardCurve(steps, totals).per_step}


def reward_metrics(learners: Learners) -> Arrays:
    cursors = learners.cursors
    return {"total_reward": cursors["earned"].copy(), "reward": cursors["earned"] / cursors["steps"]}


def greedy_gains(learners: Learners, truth: Solution, cancel: Event | None) -> Array:
    """Seeds often end with the same greedy policy, which is then solved once."""
    policies, which = np.unique(learners.world.greedy(learners.q), axis=0, return_inverse=True)
    gains = np.zeros(len(policies))
    last = [truth, *(each for each in truth.later if each.world.since <= learners.cursors["steps"].max())][-1]
    for i, policy in enumerate(policies):
        stop_if_set(cancel)
        gains[i] = last.gain_of(policy)
    return gains[which]


class StepTests:
    """The error at evenly spaced steps. It is for a task that never ends, where all seeds keep step with each other."""

    def __init__(self, learners: Learners, truth: Solution | None) -> None:
        budget = learners.settings.steps
        self.learners = learners
        self.truth = truth if truth and not truth.unmeasured and learners.world.continuing else None
        self.steps = steps_of("step_error", budget).tolist() if budget and self.truth else []
        self.errors = np.full((len(learners.seeds), len(self.steps)), np.nan)
        self._done = 0

    @property
    def due(self) -> int:
        """The step of the next test."""
        return self.steps[self._done] if self._done < len(self.steps) else NEVER

    def take_if_due(self) -> None:
        there = self.learners.cursors["steps"] == self.due
        if self.truth and there.any():
            errors = self.truth.in_force(np.array(self.due), lambda each: each.rms_error(self.learners.q))
            self.errors[there, self._done] = errors[there]
            self._done += 1

    def curves(self) -> Arrays:
        return {"step_error": self.errors} if self.steps else {}


def thinned(curve: str, steps: Array, rows: Array, width: int) -> tuple[Array, Array]:
    """Every `width`th step, and each seed's value there. The reward per step is that since the point before."""
    kept = bin_ends(len(steps), width) - 1
    if curve != "reward":
        return steps[kept], rows[:, kept]
    totals = np.cumsum(rows * np.diff(steps, prepend=0), axis=1)
    return steps[kept], RewardCurve(steps[kept], totals[:, kept]).per_step
