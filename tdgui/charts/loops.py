"""Greedy policies that go round in circles until the step limit. Their returns are marked, and stretch no axis."""

import numpy as np

from tdgui.charts.data import limits_around
from tdgui.compiled.jit import Array
from tdgui.worlds.world import World

LOOPS = "the policy loops"
MOSTLY = 0.5  # of a looping policy's episodes reach the step limit
RARELY = 0.005  # more than this, and those episodes can swamp a policy's return


def looping(world: World | None, returns: Array, truncated: Array) -> Array:
    """Which of some tests met a loop. Without a model, lasting to the step limit may be the aim, as on CartPole."""
    if world and world.continuing:
        return np.zeros(returns.shape, bool)
    should_end = bool(world and world.model) | (returns < 0)
    return np.asarray(should_end & (truncated > MOSTLY))


def limits_without_loops(returns: Array, truncated: Array, best: float | None = None) -> tuple[float, float] | None:
    """Limits that suit the policies which end their episodes, if the others would flatten them."""
    known = np.isfinite(returns)
    ending = returns[known & (truncated < RARELY)]
    if best is not None and not len(ending):
        ending = np.array([best])
    if not (len(ending) and (truncated[known] >= RARELY).any()):
        return None
    top = max(returns[known].max(), -np.inf if best is None else best)
    return limits_around(float(np.quantile(ending, 0.25, method="higher")), float(top), float(returns[known].min()))
