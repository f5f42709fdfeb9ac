"""The one loop: choose, step, learn, record. Stepping is this loop told to stop after one step."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tdgui.compiled.intrinsics import local_copy, overwrite, reshaped
from tdgui.compiled.jit import Array, Record, inline, kernel
from tdgui.compiled.random import draw, peek
from tdgui.learning import notes, rules
from tdgui.learning.exploration import Exploration, total_of
from tdgui.learning.methods import Method, Transition
from tdgui.learning.schedules import value_at
from tdgui.learning.state import (
    CHANCES,
    DIVERGED,
    EXPECTED_SARSA,
    NEXT_POLICY,
    NO_ROOM,
    NONE,
    Q_LEARNING,
    RUNNING,
    SARSA,
    STATE_VALUE,
    VISITS,
    WORLD_FAILED,
    Agent,
)
from tdgui.learning.table import offered, step_size
from tdgui.worlds.bridge import FAILED
from tdgui.worlds.bridge import step as python_step

unsigned: Any = np.uint32  # an index that cannot be negative needs no check
TOO_LARGE = 1e50  # an episode's errors, when the run stops as diverged


@cache
def build_loop(reset: Any, step: Any, actions: int, exploration: Exploration, method: Method) -> Callable[..., None]:
    """The loop, compiled for one kind of world, number of actions, exploration and method."""
    probabilities, choose, learn, lasting = *exploration, method.learn, method.lasting
    can_fail = step is python_step

    def advance(world: Any, plans: Array, orders: Array, arrays: Any) -> None:
        plan, order = local_copy(plans[0]), local_copy(orders[0])
        cursors, tables, policies, allowed, visits, entries, lookup, extra, logs, note, rows, moves, trail = arrays
        for i in range(len(cursors)):  # a batch of runs that differ only in seed
            now, log, shape = local_copy(cursors[i]), logs[i], (tables.shape[1], actions)
            q, acting = reshaped(tables[i], shape), reshaped(policies[min(i, len(policies) - 1)], shape)
            agent = Agent(
                plan, now, q, reshaped(q, (q.size,)), acting, allowed, reshaped(visits[i], shape),
                entries[i], lookup[i], extra[i], note[0], reshaped(rows, (len(rows), actions)), moves,
            )  # fmt: skip
            chances, explain_from = agent.rows[CHANCES], order.explain_from

            while now.status == RUNNING and now.episodes < order.episodes:
                if now.over:
                    start = reset(world, now)
                    if can_fail and start == FAILED:
                        now.status = WORLD_FAILED
                        break
                    begin_episode(agent, start, lasting)
                if order.explain_last_episode and now.episodes + 1 == order.episodes:
                    explain_from = 0

                while now.status == RUNNING and now.steps < order.steps and not now.over:
                    now.explain = now.steps >= explain_from

                    # Choose A, unless SARSA has already.
                    s, a = now.state, now.held
                    if a == NONE:
                        values, level = offered(agent, acting, s), level_at(agent, s)
                        u, v = draw(now)
                        a = choose(values, agent.visits[s], level, chances, u, v)
                        if now.explain:
                            probabilities(values, agent.visits[s], level, agent.rows[NEXT_POLICY])
                            notes.chosen(agent, s)
                    if now.explain:
                        a = a if order.action == NONE else order.action
                        notes.acting(agent, a, trail)

                    # Take it, and see R and S′.
                    a = unsigned(a)
                    s2, reward, terminated, truncated = step(world, now, s, a)
                    if can_fail and s2 == FAILED:
                        now.held, now.status = a, WORLD_FAILED
                        break
                    s2 = unsigned(s2)
                    truncated = truncated or now.t + 1 >= plan.limit
                    ended = terminated or truncated
                    column = unsigned(0) if plan.rule == STATE_VALUE else a
                    earlier_visits = agent.visits[s, column]
                    if plan.learning:
                        agent.visits[s, column] += 1

                    # Value S′. An explained step looks at what the other rules would have needed, too.
                    next_q, a2 = offered(agent, acting, s2), NONE
                    if now.explain or plan.rule == EXPECTED_SARSA:
                        probabilities(next_q, agent.visits[s2], level_at(agent, s2), agent.rows[NEXT_POLICY])
                    if now.explain or (plan.rule == SARSA and not terminated):
                        u, v = draw(now) if plan.rule == SARSA and not terminated else peek(now)
                        a2 = choose(next_q, agent.visits[s2], level_at(agent, s2), chances, u, v)
                        if now.explain:
                            a2 = a2 if order.next_action == NONE else order.next_action
                            notes.outcome(agent, reward, s2, a2, next_q, terminated, truncated)
                    bootstrap = worth_of(agent, s2, a2, next_q, terminated)

                    # Learn, and move on.
                    if plan.learning:
                        learn(agent, Transition(s, column, reward, s2, bootstrap, terminated, ended, earlier_visits))
                    if now.t == 0:
                        now.first = s * actions + a
                    now.state, now.held = s2, a2 if plan.rule == SARSA and not ended else NONE
                    now.steps, now.t, now.total = now.steps + 1, now.t + 1, now.total + reward
                    if ended:
                        end_episode(agent, log, s, earlier_visits)
                    if now.explain:
                        notes.stop_if_asked(agent, order)
                    if not now.error < TOO_LARGE:
                        now.status = DIVERGED

                if now.steps >= order.steps:
                    break
            overwrite(cursors[i], now)

    # A name of its own gives each loop its own cache index, which processes would otherwise race to write.
    parts = step.__module__.rpartition(".")[2], str(actions), probabilities.__name__, learn.__name__
    advance.__qualname__ = "_".join(parts)
    return kernel(advance, nogil=not can_fail)


@inline
def worth_of(agent: Agent, next_state: int, next_action: int, next_q: Array, terminated: bool) -> Any:
    """The bootstrap of the run's rule."""
    if agent.plan.rule == Q_LEARNING:
        worth = rules.q_learning(next_q)
    elif agent.plan.rule == SARSA:
        worth = 0.0 if terminated else rules.sarsa(next_q, next_action)  # a terminal state has no A′
    elif agent.plan.rule == EXPECTED_SARSA:
        worth = rules.expected_sarsa(next_q, agent.rows[NEXT_POLICY])
    else:
        worth = agent.q[next_state, 0]
    if agent.now.explain:
        agent.note.bootstrap = worth
    return worth


@inline
def level_at(agent: Agent, state: int) -> Any:
    """ε, the temperature or UCB's c."""
    if agent.plan.level.kind == VISITS:
        return value_at(agent.plan.level, total_of(agent.visits[state]))
    return agent.now.level


@inline
def begin_episode(agent: Agent, state: int, lasting: bool) -> None:
    plan, now = agent.plan, agent.now
    now.state, now.t, now.total, now.error, now.over = state, 0, 0.0, 0.0, False
    now.alpha, now.level = value_at(plan.alpha, now.episodes), value_at(plan.level, now.episodes)
    if not lasting:
        now.used = 0


@inline
def end_episode(agent: Agent, log: Array, state: int, earlier_visits: int) -> None:
    now = agent.now
    episode: Record = log[now.episodes]
    episode.total, episode.length, episode.first = now.total, now.t, now.first
    episode.error = now.error / now.t
    episode.alpha, episode.level = step_size(agent, earlier_visits), level_at(agent, state)
    now.episodes, now.over = now.episodes + 1, True
    if now.episodes == len(log):
        now.status = NO_ROOM
