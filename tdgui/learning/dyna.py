"""Dyna-Q. Its model counts the outcomes that it has seen, so planning is right on slippery tasks too.

Each pair has a chain of entries: `lookup` holds the first one's place and `link` the next one's, plus 1.
The states that have been seen are listed down the entries' `seen` field.
"""

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import SPAN, below, draw
from tdgui.learning import rules
from tdgui.learning.exploration import pick, total_of
from tdgui.learning.methods import Transition, one_step
from tdgui.learning.state import Agent
from tdgui.learning.table import assign, offered, remember, step_size

DISTINCT = 16  # past this many outcomes of a pair, those that differ only in reward are averaged


@inline
def dyna(agent: Agent, step: Transition) -> None:
    one_step(agent, step)
    count_outcome(agent, step)
    for _ in range(agent.plan.planning_steps):
        u, v = draw(agent.now)
        s = agent.entries[below(u, agent.now.states_seen)].seen
        a = pick(agent.visits[s], 1, v)
        outcome = recall(agent, s, a, draw(agent.now)[0])
        bootstrap = rules.q_learning(offered(agent, agent.q, outcome.next))
        target = rules.td_target(outcome.value, agent.plan.gamma, bootstrap, outcome.terminated)
        assign(agent, s, a, agent.q[s, a] + step_size(agent, agent.visits[s, a] - 1) * (target - agent.q[s, a]))


@inline
def count_outcome(agent: Agent, step: Transition) -> None:
    now, cell = agent.now, step.state * agent.q.shape[1] + step.action
    link, passed = agent.lookup[cell], 0
    while link:
        outcome = agent.entries[link - 1]
        alike = outcome.next == step.next_state and outcome.terminated == step.terminated
        if alike and (outcome.value == step.reward or passed >= DISTINCT):
            outcome.weight += 1
            outcome.value += (step.reward - outcome.value) / outcome.weight
            return
        link, passed = outcome.link, passed + 1
    outcome = remember(agent, step.state, step.action)
    outcome.next, outcome.value, outcome.terminated = step.next_state, step.reward, step.terminated
    outcome.weight, outcome.link, agent.lookup[cell] = 1, agent.lookup[cell], now.used
    if total_of(agent.visits[step.state]) == 1:
        agent.entries[now.states_seen].seen = step.state
        now.states_seen += 1


@inline
def recall(agent: Agent, state: int, action: int, u: int) -> Record:
    """One of a pair's outcomes, as often as it has happened."""
    outcome = agent.entries[agent.lookup[state * agent.q.shape[1] + action] - 1]
    left = u / SPAN * agent.visits[state, action]
    while outcome.link and left >= outcome.weight:
        left -= outcome.weight
        outcome = agent.entries[outcome.link - 1]
    return outcome
