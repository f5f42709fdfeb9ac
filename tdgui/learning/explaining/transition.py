"""The facts of a step that hold whatever the algorithm makes of it."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.compiled.random import peek
from tdgui.learning.helpers import expected
from tdgui.learning.loop.agent import NEXT_TARGET_ROW, TARGET_ROW, Agent
from tdgui.learning.loop.program import Program
from tdgui.learning.loop.state import NONE
from tdgui.learning.policies.exploration import EXPLORATIONS
from tdgui.learning.policies.off_policy import looks_of
from tdgui.learning.structures.checks import MASKED
from tdgui.learning.structures.linear import seen
from tdgui.learning.structures.row import Row


def facts_of(program: Program, agent: Agent, given_next_action: int) -> dict[str, Any]:
    """What happened and why, and what each of the three one-step rules would make of it."""
    now = agent.now
    algorithm = program.algorithm
    actions = agent.acting.actions
    probabilities, explore = EXPLORATIONS[program.policies.behaviour]
    chosen = agent.choices.reshape(-1, 2 * actions + 1)[now.steps & 1].copy()
    values = chosen[:actions]
    chances = chosen[actions:-1]
    exploration = float(chosen[-1])
    visits = agent.visits.cells.reshape(-1, actions)
    if not algorithm.declared.chooses:
        earlier_visits = visits[now.state] - (np.arange(actions) == now.action)
        probabilities(values, earlier_visits, exploration, chances)
    elif math.isnan(chances[0]):
        chances[:] = math.nan

    next_values = _offered(agent.acting, agent.next_state)
    next_chances = np.zeros(actions)
    choosing = next_values, visits[now.next_state], agent.exploration_in(now.next_state), next_chances
    holds_next_action = algorithm.asks("next_action") and not now.terminated
    sampled = now.next_action if holds_next_action else given_next_action
    sampled = explore(*choosing, *peek(now)) if sampled == NONE else sampled
    probabilities(*choosing)
    policies = program.policies
    if policies.target and not policies.asks_target:  # afresh, since an expected update tries other next states
        looks_of(policies, None).at_target(agent, None, now.next_state, NEXT_TARGET_ROW)
    if policies.target or policies.asks_behaviour:
        next_chances = _chances_in(agent, NEXT_TARGET_ROW)
    if agent.plan.acts_by_table and not algorithm.predicts:
        next_values = _offered(seen(agent.learned, agent.features, False, False), agent.next_state)
    worths = {
        "sarsa": next_values[sampled],
        "expected-sarsa": expected(next_chances, next_values),
        "q-learning": next_values.max(),
    }
    gamma = agent.plan.gamma
    return {
        **{
            name: getattr(now, name)
            for name in ("state", "action", "reward", "next_state", "terminated", "truncated", "t")
        },
        "next_action": now.next_action if holds_next_action else None,
        "targets": {
            name: now.reward if now.terminated else float(now.reward + gamma * x) for name, x in worths.items()
        },
        "sampled_action": int(sampled),
        "exploring_start": program.world.exploring_starts is not None and now.t == 0 and now.held != NONE,
        "exploration": exploration,
        "values": values,
        "probabilities": chances,
        "rho": float(agent.rho()),
        "target_probabilities": _chances_in(agent, TARGET_ROW) if policies.target else None,
        "next_values": next_values,
        "next_probabilities": next_chances,
    }


def _offered(table: Any, state: int) -> Array:
    values = Row(table, state).contents()
    return np.where(values == MASKED, -math.inf, values)


def _chances_in(agent: Agent, row: int) -> Array:
    chances = agent.choice(row)[1]
    return np.array([chances[action] for action in range(len(chances))])
