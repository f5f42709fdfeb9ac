"""The parts of a step. Each works on one run, and hands over to the next through that run's cursor.

`single.py` calls them in turn for one run. `lanes.py` calls each for many runs before the next.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import either, rarely
from tdgui.compiled.jit import Record, inline, inline_once
from tdgui.compiled.random import GOLDEN, peek
from tdgui.learning.loop.agent import NEXT_TARGET_ROW, TARGET_ROW, Agent, Shape
from tdgui.learning.loop.rewards import is_marked, mark_reward
from tdgui.learning.loop.schedules import value_at
from tdgui.learning.loop.state import (
    DIVERGED,
    FEATURES_FAILED,
    NO_ROOM,
    NONE,
    WORLD_FAILED,
)
from tdgui.learning.policies.exploration import EXPLORATIONS, choose_without_branches, follow
from tdgui.learning.policies.off_policy import Policies, check_covered, looks_of
from tdgui.learning.structures.traces import SWEEP

TOO_LARGE = 1e50  # an episode's errors, when the run stops as diverged
unsigned: Any = np.uint32  # an index that cannot be negative needs no check


class Recipe(NamedTuple):
    """All that the passes are compiled for. Algorithms that need the same things share them."""

    reset: Callable[..., Any]
    step: Callable[..., Any]
    shape: Shape
    policies: Policies
    choose: Callable[..., Any] | None  # the algorithm's own
    needs: frozenset[str]  # the parameters that take work to supply
    world_can_fail: bool
    observe: Callable[..., Any] | None = None
    aim: Callable[..., None] | None = None

    @property
    def choice_can_fail(self) -> bool:
        return bool(self.choose or self.policies.target or self.policies.asks_behaviour)


class Passes(NamedTuple):
    begin_episode: Callable[..., None]
    look: Callable[..., None]
    pick: Callable[..., Any]
    choose: Callable[..., None]
    get_ready: Callable[..., None]
    take: Callable[..., None]
    note: Callable[..., None]
    tidy: Callable[..., None]
    count: Callable[..., Any]


@cache
def passes_of(recipe: Recipe) -> Passes:
    """Each `if` on one of the constants below is settled when the loop is compiled."""
    reset = recipe.reset
    aim: Any = recipe.aim
    step = recipe.step
    observe: Any = recipe.observe
    computes_features = bool(recipe.shape.computes_features)
    asks = recipe.policies.asks_behaviour or recipe.policies.asks_target
    is_epsilon_greedy = recipe.policies.behaviour == "epsilon-greedy"
    own_choose = recipe.choose
    explore = EXPLORATIONS[recipe.policies.behaviour].choose
    look_at_behaviour, look_at_target = looks_of(recipe.policies, observe if asks else None)
    off_policy = bool(recipe.policies.target)
    aims = recipe.aim is not None
    can_fail = recipe.world_can_fail
    chooses_for_itself = own_choose is not None
    needs_next_action = "next_action" in recipe.needs
    needs_next_policy = "next_policy" in recipe.needs or off_policy or recipe.policies.asks_behaviour
    needs_ratios = {"episode", "rho"} <= recipe.needs
    needs_traces = "e" in recipe.needs
    needs_episode = "episode" in recipe.needs
    needs_first_visits = "is_first_visit" in recipe.needs
    needs_model = "model" in recipe.needs

    @inline_once
    def begin_episode(agent: Agent, world: Any) -> None:
        now = agent.now
        state = reset(world, now)
        if can_fail and state < 0:
            now.status = WORLD_FAILED
            return
        if agent.learned.actions == 1:  # V is the value of following the policy, even from an exploring start
            now.held = NONE
        now.state = state
        now.t = now.traces = now.episode_start = now.episode_length = 0
        if computes_features and not agent.features.observe(observe(world, now), state, agent.alone):
            now.status = FEATURES_FAILED
            return
        now.over = False
        now.total = now.error = 0.0
        now.alpha = value_at(agent.plan.alpha, now.episodes)
        now.exploration = value_at(agent.plan.exploration, now.episodes)
        if not off_policy and now.held != NONE:  # an exploring start skips the choice, whose values explain a step
            look_at_behaviour(agent, world, state, now.steps & 1)[1][0] = math.nan

    @inline_once
    def look(agent: Agent, world: Any, state: int, step_number: int) -> None:
        """Gathers what the next choice depends on."""
        exploration = look_at_behaviour(agent, world, state, step_number & 1)[2]
        if agent.plan.exploration_by_visits:
            agent.now.exploring = exploration

    @inline_once
    def pick(agent: Agent, state: int, step_number: int, wanted: bool) -> Any:
        """Chooses after a `look`. Unless it is `wanted`, the choice uses up no draw and means nothing."""
        now = agent.now
        if chooses_for_itself:
            return own_choose(agent, step_number & 1)  # type: ignore[misc]
        values, chances = agent.choice(step_number & 1)
        exploration = now.exploring if agent.plan.exploration_by_visits else now.exploration
        u, v = peek(now)
        now.rng += either(wanted, GOLDEN, np.uint64(0))
        if is_epsilon_greedy and not agent.alone:
            return choose_without_branches(values, exploration, u, v)
        return explore(values, agent.visits_in(state), exploration, chances, u, v)

    @inline_once
    def choose(agent: Agent, world: Any) -> None:
        """A, unless it was chosen already."""
        now = agent.now
        now.action = now.held
        if now.held == NONE:
            look(agent, world, now.state, now.steps)
            now.action = pick(agent, now.state, now.steps, True)
        if off_policy:
            if now.t == 0 and now.held != NONE:  # an exploring start chose it, and left no chances
                values, chances, _ = look_at_behaviour(agent, world, now.state, now.steps & 1)
                follow(values, agent.visits_in(now.state), 0.0, chances)
            look_at_target(agent, world, now.state, TARGET_ROW)
            check_covered(agent)

    @inline_once
    def get_ready(agent: Agent, world: Any) -> None:
        """What a step needs that reads no table, so that lanes can do it together."""
        now = agent.now
        if aims:
            aim(world, now, unsigned(now.state))
        now.taken = True
        now.truncated = now.t + 1 >= agent.plan.limit
        now.step_alpha = now.alpha

    @inline_once
    def take(agent: Agent, world: Any) -> None:
        """Takes A, and sees R and S′."""
        now = agent.now
        state = unsigned(now.state)
        next_state, reward, terminated, truncated = step(world, now, state, unsigned(now.action), agent.alone)
        now.next_state = next_state
        now.reward = reward
        now.terminated = terminated
        if truncated:
            now.truncated = True

    @inline_once
    def note(agent: Agent, world: Any) -> None:
        """Brings all that the algorithm can ask for up to date, except A′."""
        plan = agent.plan
        now = agent.now
        if can_fail and now.next_state < 0:
            now.held = now.action
            now.taken = False
            now.status = WORLD_FAILED
            return
        if computes_features and not agent.features.observe(observe(world, now), now.next_state, agent.alone):
            now.status = FEATURES_FAILED
            return

        cell = now.state * agent.visits.actions + (now.action if agent.learned.actions > 1 else 0)
        visits = agent.visits.cells[cell] + 1
        agent.visits.cells[cell] = visits
        if rarely(plan.alpha_by_visits):
            now.step_alpha = value_at(plan.alpha, visits - 1)
        if needs_episode:
            is_first = needs_first_visits and (computes_features or agent.last_visits[cell] <= now.steps - now.t)
            agent.episode.remember(agent.state, visits, is_first)
        if needs_first_visits:
            agent.last_visits[cell] = now.steps + 1
        if needs_ratios:
            agent.episode.kept(-1).rho = agent.rho()
        if needs_model:
            agent.model.remember()
        if needs_next_policy:
            look_at_target(agent, world, now.next_state, NEXT_TARGET_ROW)

    @inline_once
    def tidy(agent: Agent) -> None:
        """After learning: drops faded traces, and asks for more room before any runs out."""
        now = agent.now
        if needs_traces:
            if now.t % SWEEP == 0:
                agent.traces.drop_faded()
            if 2 * now.traces > agent.traces.room and agent.traces.room < agent.traces.states * agent.traces.actions:
                now.status = NO_ROOM
        if (needs_episode and 2 * now.episode_length > agent.episode.room) or (
            needs_model and now.outcomes == agent.model.room
        ):
            now.status = NO_ROOM
        if needs_episode and computes_features and now.episode_length + 2 >= agent.features.room:
            now.status = NO_ROOM

    @inline_once
    def count(now: Record, actions: int) -> Any:
        """Moves on to S′. Returns whether `finish` has more to do."""
        ended = now.terminated | now.truncated
        now.first = either(now.t == 0, now.state * actions + now.action, now.first)
        now.steps += 1
        now.t += 1
        now.total += now.reward
        now.earned += now.reward
        now.left = now.state
        now.state = now.next_state
        now.held = either(needs_next_action & (not ended), now.next_action, NONE)
        now.taken = False
        return ended | is_marked(now) | (not now.error < TOO_LARGE)

    return Passes(begin_episode, look, pick, choose, get_ready, take, note, tidy, count)


@inline
def finish(agent: Agent) -> None:
    """What only some steps end with."""
    now = agent.now
    if is_marked(now):
        mark_reward(now, agent.reward_totals)
    if now.terminated or now.truncated:
        end_episode(agent)
    if not now.error < TOO_LARGE:
        now.status = DIVERGED


@inline
def end_episode(agent: Agent) -> None:
    now = agent.now
    episode = agent.log[now.episodes]
    episode.total = now.total
    episode.length = now.t
    episode.first = now.first
    episode.error = now.error / now.t
    episode.alpha = now.step_alpha
    episode.exploration = agent.exploration_in(now.left)
    now.episodes += 1
    now.over = True
    if now.episodes == agent.log_room:
        now.status = NO_ROOM
