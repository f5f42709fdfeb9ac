"""Comparing a run with a planner: both are measured against one truth, by the number of updates made."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution, model_of
from tdgui.run import Run

POINTS = 120


def has_same_truth(run: Run, truth: Solution, policy: Array | None) -> bool:
    """Whether a run has the task and the γ of this truth, and predicts this policy if there is one."""
    world = run.world
    predicted = run.timeline.start.policy
    if world.model is None or run.settings.gamma != truth.gamma or (predicted is None) != (policy is None):
        return False
    same_model = world.model.same_as(model_of(truth.world))
    if not (same_model and np.array_equal(world.allowed, truth.world.allowed)):  # type: ignore[arg-type]
        return False
    return policy is None or predicted is None or np.allclose(world.chances(predicted), world.chances(policy))


def errors_by_updates(run: Run, truth: Solution) -> list[tuple[int, float]]:
    """The error of the run's state values. Each step counts as an update, and so does each of its planning steps."""
    planning_steps = run.settings.planning_steps if run.algorithm.asks("planning_steps") else 0
    updates_a_step = 1 + planning_steps
    points = []
    for steps, _, table in run.history(POINTS, geometric=True):
        if run.algorithm.predicts:
            values = table[:, 0]
        elif truth.policy is None:
            values = run.world.offered(table).max(axis=1)
        else:  # it learns a fixed policy's Q
            values = (truth.policy * table).sum(axis=1)
        points.append((steps * updates_a_step, truth.value_error(values)))
    return points
