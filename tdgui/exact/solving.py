"""Solving a task for the values that a learner is heading for."""

from dataclasses import dataclass, replace
from functools import partial
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact import paths
from tdgui.exact.bellman import SMALLEST
from tdgui.exact.gain import long_run
from tdgui.exact.openings import mean_bonus
from tdgui.exact.truth import Solution, model_of
from tdgui.exact.values import NotFinite, ValueIteration, best_return
from tdgui.worlds.model import Model
from tdgui.worlds.world import World

CROWDED = 1e-4  # how near to r / (1 − γ), as a share of it, a value has to be for rounding to matter
FADING = SMALLEST * 1e30  # a value this small may be followed, some steps further away, by one that a float loses


@dataclass(frozen=True)
class Aim:
    """What a learner's values converge to."""

    gamma: float
    epsilon: float = 0.0  # the exploration that its values allow for
    predicts: bool = False  # they are a fixed policy's V
    unknown: str = ""  # why its values have no known limit. Its actions are then compared with Q*.
    evaluates: bool = False  # they are a fixed policy's Q
    differential: bool = False  # they are relative to the gain, with no discount

    @property
    def name(self) -> str:
        return f"{self._values}, differential" if self.differential else self._values

    @property
    def _values(self) -> str:
        if self.predicts or self.evaluates:
            return f"the policy's true {'V' if self.predicts else 'Q'}"
        return f"the ε-soft optimum (ε = {self.epsilon:g})" if self.epsilon else "Q*"


def solution(
    world: World,
    aim: Aim,
    policy: Array | None = None,
    cancel: Event | None = None,
    everywhere: bool = False,
    behaviour: Array | None = None,
) -> Solution:
    """Q* or the ε-soft optimum; with `policy`, the values of that table's policy.

    States that cannot be reached are solved only if `everywhere`, and are NaN where they have no answer. A
    `behaviour` table's policy takes a learner to more states than `policy` would, and those count as reached.
    """
    model = model_of(world)
    uniform = world.uniform_policy
    followed = uniform if policy is None else world.chances(policy)
    share = aim.epsilon if policy is None else 1.0  # of the steps on which the agent has to follow that policy
    starts = world.training_starts(model)
    reachable = paths.reached_from(model, followed > 0, starts)
    if behaviour is None:
        tried = followed > 0
        visited = reachable
    else:
        tried = world.chances(behaviour) > 0
        visited = paths.reached_from(model, tried, starts)
    if world.exploring_starts is not None:
        tried |= (uniform > 0) & starts[:, None]
    make_solution = partial(
        Solution,
        name=aim.name,
        world=world,
        predicted=aim.predicts,
        epsilon=aim.epsilon,
        policy=None if policy is None else followed,
    )
    if aim.differential:
        found = long_run(model, followed, share, cancel)
        has_one_gain = np.allclose(found.gains[reachable], found.gain)
        return make_solution(
            q=_masked(model, found.q),
            v=found.v,
            reachable=visited,
            tried=tried if aim.evaluates else None,
            best_return=best_return(model, world.limit, uniform, cancel),
            gamma=1.0,
            optimal=found.optimal,
            too_far=np.zeros_like(reachable),
            unmeasured=aim.unknown or ("" if has_one_gain else "the gain differs from state to state"),
            differential=True,
        )

    solver = ValueIteration(model, aim.gamma, followed, share, cancel)
    try:
        solver.solve(reachable)
    except NotFinite as error:
        raise NotFinite(error.states, world.buckets.name(int(error.states.argmax()))) from None
    if everywhere or aim.evaluates or (visited & ~reachable).any():
        solver.solve_the_rest()
    values = solver.action_values()
    v = np.where(solver.solved, solver.values, np.nan) + 0.0  # adding 0 turns −0 into 0
    optimal = values.best_among(uniform > 0)
    q = _masked(model, values.q)
    v_bonus = 0.0
    if model.opening_bonus is not None and world.exploring_starts is None:
        acted = (1 - share) * world.greedy(np.nan_to_num(q)) + share * followed
        bonus = mean_bonus(model, acted)
        q = q + bonus
        v_bonus = (acted * bonus).sum(axis=1)
        v = v + v_bonus

    # Rank the actions again where the values are too close together to tell them apart.
    shifted = _without_step_reward(model, aim.gamma, v[reachable]) if policy is None else None
    if shifted is not None:
        solver = ValueIteration(shifted, aim.gamma, followed, share, cancel)
        solver.solve(reachable)
        optimal &= solver.action_values().best_among(uniform > 0)
    return make_solution(
        q=q,
        v=v,
        reachable=visited & solver.solved,
        tried=tried & np.isfinite(q) if aim.evaluates else None,
        best_return=best_return(model, world.limit, uniform, cancel),
        gamma=aim.gamma,
        optimal=optimal,
        too_far=_too_far(solver) & reachable,
        bonus=v_bonus,
        unmeasured=aim.unknown,
    )


def _masked(model: Model, q: Array) -> Array:
    """Q with −inf for the actions that a state lacks."""
    return q if model.allowed is None else np.where(model.allowed, q, -np.inf)


def _without_step_reward(model: Model, gamma: float, values: Array) -> Model | None:
    """The same task with every value lowered by r / (1 − γ), where r is what most steps pay. None if that is no help.

    Far from any ending all values are close to that number, and what tells the actions apart is lost in its rounding.
    """
    goes_on = ~model.terminated
    if not (0 < gamma < 1 and goes_on.any()):
        return None
    rewards, counts = np.unique(model.reward[goes_on], return_counts=True)
    usual = rewards[counts.argmax()]
    for_ever = usual / (1 - gamma)
    if not (np.abs(values - for_ever) < CROWDED * abs(for_ever)).any():
        return None
    return replace(model, reward=model.reward - np.where(model.terminated, for_ever, usual))


def _too_far(solver: ValueIteration) -> Array:
    """The states worth exactly 0 that lead to one whose value is nearly too small for a float."""
    sizes = np.abs(solver.values)
    fading = (sizes > 0) & (sizes < FADING)
    if not fading.any():
        return fading
    too_far: Array = (sizes == 0) & paths.leading_to(solver.model, solver.taken, fading)
    return too_far
