"""The answer that a learner is heading for, and how far a table is from it."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.exact.values import action_values, best_return
from tdgui.worlds.model import Model
from tdgui.worlds.world import World


@dataclass(frozen=True)
class Aim:
    """What a learner's values converge to."""

    gamma: float
    epsilon: float = 0.0  # the exploration that its values allow for
    predicts: bool = False  # they are a fixed policy's V
    unknown: str = ""  # why nobody can say. Its actions are then held against Q*, and its values against nothing.

    @property
    def name(self) -> str:
        if self.predicts:
            return "the policy's true V"
        return f"the ε-soft optimum (ε = {self.epsilon:g})" if self.epsilon else "Q*"


@dataclass(frozen=True, eq=False)
class Solution:
    q: Array  # discounted, with no step limit
    v: Array
    best_return: float  # undiscounted, within the step limit
    name: str  # what `q` is
    world: World
    predicted: bool = False  # whether learners estimate `v`, as one column
    unmeasured: str = ""  # why a learner's values cannot be held against these; its errors are then NaN

    @property
    def reachable(self) -> Array:
        return model_of(self.world).reachable

    def errors(self, tables: Array) -> Array:
        """Each state's mean squared error, for a table or a stack of them. NaN where it cannot be reached."""
        squares = (tables - (self.v[:, None] if self.predicted else self.q)) ** 2
        counted = True if self.world.allowed is None or self.predicted else self.world.allowed
        errors: Array = np.where(self.reachable & (not self.unmeasured), squares.mean(axis=-1, where=counted), np.nan)
        return errors

    def rms_error(self, tables: Array) -> Array:
        error: Array = np.sqrt(self.errors(tables)[..., self.reachable].mean(axis=-1))
        return error

    @property
    def optimal(self) -> Array:
        """Which actions are as good as their state's best, to within rounding."""
        q = self.world.offered(np.nan_to_num(self.q))
        best = q.max(axis=1, keepdims=True)
        optimal: Array = q >= best - 1e-9 * np.abs(best) - 1e-11
        return optimal

    def wrong(self, tables: Array) -> Array:
        """The reachable states in which the greedy policy may take an action that is not optimal."""
        wrong: Array = ((self.world.greedy(tables) > 0) & ~self.optimal).any(axis=-1) & self.reachable
        return wrong


def model_of(world: World) -> Model:
    if world.model is None:
        raise bad_setting("env", world.name, "this task has no complete model, so it cannot be solved exactly.")
    return world.model


def solution(
    world: World, aim: Aim, policy: Array | None = None, cancel: Event | None = None, everywhere: bool = False
) -> Solution:
    """Q* or the ε-soft optimum; with `policy`, the values of that table's policy."""
    model, uniform = model_of(world), world.greedy(np.zeros(world.shape))
    followed, share = (uniform, aim.epsilon) if policy is None else (world.chances(policy), 1.0)
    q = action_values(model, aim.gamma, followed, share, cancel, everywhere)
    v = (1 - share) * world.offered(q).max(axis=1) + share * (followed * q).sum(axis=1)
    best = best_return(model, world.limit, uniform, cancel)
    return Solution(q, v, best, aim.name, world, policy is not None, aim.unknown)
