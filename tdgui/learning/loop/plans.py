"""From settings to the record that the loop reads them from."""

from typing import NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import local_copy
from tdgui.compiled.jit import Array, Record, inline
from tdgui.features.features import Features
from tdgui.learning.loop import schedules, state
from tdgui.settings import Settings
from tdgui.worlds.world import World


class Constants(NamedTuple):
    """The fields of the plan that a loop is compiled for, so that it never tests them."""

    acts_by_table: int
    alpha_by_visits: int
    exploration_by_visits: int
    tilings: int

    @classmethod
    def of(cls, plan: Record) -> "Constants":
        return cls(*(int(plan[name]) for name in cls._fields))


@inline
def fixed_plan(plans: Array, constants: Constants) -> Record:
    """A loop's own copy of the plan, in which the compiler can see the constants."""
    plan = local_copy(plans[0])
    plan.acts_by_table = constants.acts_by_table
    plan.alpha_by_visits = constants.alpha_by_visits
    plan.exploration_by_visits = constants.exploration_by_visits
    plan.tilings = constants.tilings
    return plan


def plans_of(settings: Settings, world: World, features: Features | None, horizon: int) -> Array:
    """An array of one PLAN. `horizon` is the length of a linear schedule that does not state one."""
    by_exploration = {"softmax": settings.temperature, "ucb": settings.ucb_c}
    exploration = by_exploration.get(settings.exploration, settings.epsilon) if settings.policy is None else 0.0
    plans = np.zeros(1, state.PLAN)
    plan = plans[0]
    plan.gamma = settings.gamma
    plan.lambda_ = settings.lambda_
    plan.trace = state.TRACES.index(settings.trace)
    plan.n_step = settings.n_step
    plan.planning_steps = settings.planning_steps
    plan.first_visit = settings.visit == "first"
    plan.limit = world.limit
    plan.alpha = schedules.pack(settings.alpha, horizon)
    plan.exploration = schedules.pack(exploration, horizon)
    plan.alpha_by_visits = plan.alpha.kind == state.VISITS
    plan.exploration_by_visits = plan.exploration.kind == state.VISITS
    plan.tilings = features.tilings if features and not features.listed else 0
    return plans
