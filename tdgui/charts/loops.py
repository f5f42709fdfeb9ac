"""Greedy policies that go round in circles until the step limit. Their returns are marked, and stretch no axis."""

import numpy as np

from tdgui.charts.data import limits_around
from tdgui.compiled.jit import Array
from tdgui.worlds.world import World

LOOPS = "the policy loops"
LOOPS_IN_SOME_SEEDS = f"{LOOPS} in some seeds"
# Shares of a policy's episodes that reach the step limit.
LOOPING_SHARE = 0.5  # above this, the policy counts as looping
NEGLIGIBLE_SHARE = 0.005  # above this, those episodes can swamp the policy's mean return


def looping(world: World | None, returns: Array, truncated: Array) -> Array:
    """Whether the policy looped in each test. `truncated` is the share of a test's episodes that hit the step limit.

    Without a model, lasting to the limit may be the aim, as on CartPole, so only a negative return counts.
    """
    if world and world.continuing:
        return np.zeros(returns.shape, bool)
    should_end = bool(world and world.model) | (returns < 0)
    return np.asarray(should_end & (truncated > LOOPING_SHARE))


def limits_without_loops(returns: Array, truncated: Array, best: float | None = None) -> tuple[float, float] | None:
    """Limits that suit the policies which end their episodes, if the others would flatten them."""
    known = np.isfinite(returns)
    ending = returns[known & (truncated < NEGLIGIBLE_SHARE)]
    if best is not None and not len(ending):
        ending = np.array([best])
    if not (len(ending) and (truncated[known] >= NEGLIGIBLE_SHARE).any()):
        return None
    top = max(returns[known].max(), -np.inf if best is None else best)
    lower_quartile = np.quantile(ending, 0.25, method="higher")
    return limits_around(float(lower_quartile), float(top), float(returns[known].min()))
