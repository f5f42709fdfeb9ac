"""The ways to learn from a step. Each is one function of the agent and the step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import inline
from tdgui.compiled.random import below, draw
from tdgui.learning import rules
from tdgui.learning.exploration import count_from, highest
from tdgui.learning.state import Q_LEARNING, Agent
from tdgui.learning.table import assign, offered, remember, step_size, td_error, update


class Transition(NamedTuple):
    state: int
    action: int  # the column that learns: 0 in prediction
    reward: float
    next_state: int
    bootstrap: float  # what the run's rule says that S′ is worth
    terminated: bool
    ended: bool  # terminated or cut off
    earlier_visits: int


class Method(NamedTuple):
    learn: Callable[[Agent, Transition], None]
    indexed: bool = False  # needs `Agent.lookup`
    extra_tables: int = 0
    lasting: bool = False  # its entries outlive the episode


@inline
def one_step(agent: Agent, step: Transition) -> None:
    """SARSA, Expected SARSA, Q-learning and TD(0)."""
    target = rules.td_target(step.reward, agent.plan.gamma, step.bootstrap, step.terminated)
    update(agent, step.state, step.action, target, step_size(agent, step.earlier_visits))


@inline
def double(agent: Agent, step: Transition) -> None:
    """Double Q-learning: a coin picks the table that learns, and the other one values its best action."""
    coin, u = draw(agent.now)
    which = below(coin, 2)
    mine, other = agent.extra[which], agent.extra[1 - which]
    bootstrap = rules.double_q(offered(agent, mine, step.next_state), other[step.next_state], u)
    target = rules.td_target(step.reward, agent.plan.gamma, bootstrap, step.terminated)
    s, a, alpha = step.state, step.action, step_size(agent, step.earlier_visits)
    mine[s, a] += alpha * td_error(agent, target, mine[s, a], alpha)
    assign(agent, s, a, (mine[s, a] + other[s, a]) / 2)
    if agent.now.explain:
        agent.note.bootstrap, agent.note.learner = bootstrap, which


@inline
def n_step(agent: Agent, step: Transition) -> None:
    """n-step SARSA, Expected SARSA and TD, and Tree Backup. An episode's end finishes what is pending."""
    entry = remember(agent, step.state, step.action)
    entry.value, entry.weight = step.reward, step.earlier_visits
    steps, gamma = agent.now.used, agent.plan.gamma
    oldest = steps - agent.plan.n_step
    for first in range(max(oldest, 0), steps if step.ended else oldest + 1):
        target = rules.td_target(step.reward, gamma, step.bootstrap, step.terminated)
        for t in range(steps - 1, first, -1):
            if agent.plan.rule == Q_LEARNING:
                q = offered(agent, agent.q, agent.entries[t].state)
                target = rules.tree_backup(q, agent.entries[t].action, target, count_from(q, highest(q)))
            target = agent.entries[t - 1].value + gamma * target
        entry = agent.entries[first]
        update(agent, entry.state, entry.action, target, step_size(agent, int(entry.weight)))


@inline
def monte_carlo(agent: Agent, step: Transition) -> None:
    """Waits for the episode's end, then moves each visit towards the return that followed it."""
    t, entry = agent.now.used, remember(agent, step.state, step.action)
    entry.value = step.reward
    if not is_listed(agent, agent.lookup[entry.cell], entry.cell, t):
        agent.lookup[entry.cell] = t
    if not step.ended:
        return
    updates, target = agent.extra[0], 0.0 if step.terminated else step.bootstrap
    for t in range(agent.now.used - 1, -1, -1):
        entry = agent.entries[t]
        target = entry.value + agent.plan.gamma * target
        if agent.lookup[entry.cell] == t or not agent.plan.first_visit:
            s, a = entry.state, entry.action
            update(agent, s, a, target, step_size(agent, int(updates[s, a])))
            updates[s, a] += 1


@inline
def is_listed(agent: Agent, place: int, cell: int, used: int) -> Any:
    """Whether `lookup` was right about a cell. It is never cleared, so it can be out of date."""
    return place < used and agent.entries[np.uint64(place)].cell == cell
