"""Eligibility traces. Only live ones are kept, as a list, so a step's cost ignores the table's size."""

import numpy as np

from tdgui.compiled.intrinsics import overwrite
from tdgui.compiled.jit import Record, inline
from tdgui.learning import rules
from tdgui.learning.exploration import highest
from tdgui.learning.methods import Transition
from tdgui.learning.state import CLEARING, DUTCH, Q_LEARNING, VISITS, Agent
from tdgui.learning.table import assign, note_move, offered, remember, step_size, td_error

FADED = 1e-20  # a trace below this is dropped. Tiny values still break ties: 1e-12 slows learning in a maze.
SWEEP = 16  # steps between looks for faded traces


@inline
def with_traces(agent: Agent, step: Transition) -> None:
    """SARSA(λ), Expected SARSA(λ), Watkins's Q(λ), TD(λ), and their true online form."""
    plan, now, s, a = agent.plan, agent.now, step.state, step.action
    value, alpha = agent.q[s, a], step_size(agent, step.earlier_visits)
    error = td_error(agent, rules.td_target(step.reward, plan.gamma, step.bootstrap, step.terminated), value, alpha)
    if plan.rule == Q_LEARNING and value < highest(offered(agent, agent.q, s)):
        now.used = 0  # what follows an exploring action says nothing about the greedy policy
    drift = value - now.q_old if plan.trace == DUTCH and now.used else 0.0
    entry = trace_of(agent, s, a)
    entry.value, entry.weight = rules.marked(plan.trace, entry.value, alpha), alpha
    spread(agent, alpha, error + drift)
    if plan.trace == DUTCH:
        assign(agent, s, a, agent.q[s, a] - alpha * drift)
        now.q_old = step.bootstrap
    if now.t % SWEEP == 0:
        drop_faded(agent)


@inline
def spread(agent: Agent, alpha: float, error: float) -> None:
    """Q ← Q + α·δ·e, then e ← γλ·e. Under a visits schedule each cell has its own α."""
    decay, own_alpha = agent.plan.gamma * agent.plan.lambda_, agent.plan.alpha.kind == VISITS
    for i in range(np.uint64(agent.now.used)):
        trace = agent.entries[i]
        after = agent.flat[trace.cell] + (trace.weight if own_alpha else alpha) * error * trace.value
        if agent.now.explain:
            note_move(agent, trace.state, trace.action, after, trace.value)
        agent.flat[trace.cell] = after
        trace.value *= decay


@inline
def key_of(agent: Agent, state: int, action: int) -> np.uint64:
    """Clearing traces keep one entry a state, so that marking an action clears the others."""
    return np.uint64(state * agent.q.shape[1] + (0 if agent.plan.trace == CLEARING else action))


@inline
def trace_of(agent: Agent, state: int, action: int) -> Record:
    key = key_of(agent, state, action)
    place = agent.lookup[key]  # never cleared, so it can be out of date
    if place < agent.now.used and agent.entries[place].link == key:
        entry = agent.entries[place]
        entry.action, entry.cell = action, state * agent.q.shape[1] + action
        return entry
    agent.lookup[key] = agent.now.used
    entry = remember(agent, state, action)
    entry.link, entry.value = key, 0.0
    return entry


@inline
def drop_faded(agent: Agent) -> None:
    now, entries = agent.now, agent.entries
    for i in range(now.used - 1, -1, -1):
        if entries[i].value < FADED:
            now.used -= 1
            overwrite(entries[i], entries[now.used])
            agent.lookup[entries[i].link] = i
