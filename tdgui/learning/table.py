"""How methods read and change the table. Every change passes through here, where it can be explained."""

import math
from typing import Any

from tdgui.compiled.jit import Array, Record, inline, inline_view
from tdgui.learning.schedules import value_at
from tdgui.learning.state import NO_ROOM, OFFERED, VISITS, Agent


@inline_view
def offered(agent: Agent, table: Array, state: int) -> Any:
    """A state's row, with −inf for the actions that a mask rules out. Valid until the next call."""
    return masked(agent, table[state], state, agent.rows[OFFERED])


@inline
def masked(agent: Agent, values: Array, state: int, scratch: Array) -> Array:
    if not agent.plan.masked:
        return values
    for a in range(len(values)):
        scratch[a] = values[a] if agent.allowed[state, a] else -math.inf
    return scratch


@inline
def step_size(agent: Agent, earlier_visits: int) -> Any:
    return value_at(agent.plan.alpha, earlier_visits) if agent.plan.alpha.kind == VISITS else agent.now.alpha


@inline
def td_error(agent: Agent, target: float, value: float, alpha: float) -> float:
    """δ = target − value, counted towards the episode's error."""
    error, note = target - value, agent.note
    agent.now.error += abs(error)
    if agent.now.explain:
        if note.errors == 0:
            note.target, note.before, note.error, note.alpha = target, value, error, alpha
        note.errors += 1
    return error


@inline
def note_move(agent: Agent, state: int, action: int, after: float, trace: float) -> None:
    """Records that a cell is about to change, and whether that changes its state's greedy actions."""
    before, rival = agent.q[state, action], -math.inf
    for a in range(agent.q.shape[1]):
        if a != action and (not agent.plan.masked or agent.allowed[state, a]):
            rival = max(rival, agent.q[state, a])
    if (before > rival) != (after > rival) or (before < rival) != (after < rival):
        agent.note.policy_changed = True
    move = agent.moves[agent.note.moves]
    move.state, move.action, move.before, move.after, move.trace = state, action, before, after, trace
    agent.note.moves += 1


@inline
def assign(agent: Agent, state: int, action: int, value: float) -> None:
    if agent.now.explain:
        note_move(agent, state, action, value, math.nan)
    agent.q[state, action] = value


@inline
def update(agent: Agent, state: int, action: int, target: float, alpha: float) -> None:
    """Q(S,A) ← Q(S,A) + α·(target − Q(S,A))"""
    value = agent.q[state, action]
    assign(agent, state, action, value + alpha * td_error(agent, target, value, alpha))


@inline
def remember(agent: Agent, state: int, action: int) -> Record:
    """A new entry. When it is the last one free, the loop leaves after this step to get more."""
    now = agent.now
    entry = agent.entries[now.used]
    entry.state, entry.action, entry.cell = state, action, state * agent.q.shape[1] + action
    now.used += 1
    if now.used == len(agent.entries):
        now.status = NO_ROOM
    return entry
