"""The parts of a step. Each works on one lane, and hands over to the next through that lane's cursor."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import draw
from tdgui.learning.agent import NEXT_TARGET_ROW, TARGET_ROW, Agent, Shape
from tdgui.learning.exploration import EXPLORATIONS, follow
from tdgui.learning.journal import GREEDY_CHANGED
from tdgui.learning.off_policy import Policies, check_covered, looks_of
from tdgui.learning.rewards import count_reward
from tdgui.learning.schedules import value_at
from tdgui.learning.state import (
    AT_POLICY_CHANGE,
    AT_REWARD,
    AT_STATE,
    DIVERGED,
    FEATURES_FAILED,
    NO_ROOM,
    NONE,
    PATH_STEPS,
    PAUSED,
    POLICY_CHANGED,
    RUNNING,
    VISITS,
    WORLD_FAILED,
)
from tdgui.learning.traces import SWEEP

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


@cache
def passes_of(recipe: Recipe) -> tuple[Callable[..., Any], ...]:
    """Each `if` on one of the constants below is settled when the loop is compiled."""
    reset = recipe.reset
    step = recipe.step
    observe: Any = recipe.observe
    computes_features = bool(recipe.shape.computes_features)
    own_choose = recipe.choose
    explore = EXPLORATIONS[recipe.policies.behaviour].choose
    look_at_behaviour, look_at_target = looks_of(recipe.policies, observe)
    off_policy = bool(recipe.policies.target)
    asks_behaviour = recipe.policies.asks_behaviour
    actions = int(recipe.shape.actions)
    columns = int(recipe.shape.columns)
    can_fail = recipe.world_can_fail
    chooses_for_itself = own_choose is not None
    needs_next_action = "next_action" in recipe.needs
    needs_next_policy = "next_policy" in recipe.needs or off_policy or asks_behaviour
    needs_ratios = {"episode", "rho"} <= recipe.needs
    needs_traces = "e" in recipe.needs
    needs_episode = "episode" in recipe.needs
    needs_first_visits = "is_first_visit" in recipe.needs
    needs_outcome = "outcome" in recipe.needs  # one that is chosen by hand may override the task's answer
    needs_model = "model" in recipe.needs

    @inline
    def begin_episode(agent: Agent, world: Any) -> None:
        now = agent.now
        state = reset(world, now)
        if can_fail and state < 0:
            now.status = WORLD_FAILED
            return
        if columns == 1:  # V is the value of following the policy, even from an exploring start
            now.held = NONE
        now.state = state
        now.t = now.traces = now.episode_start = now.episode_length = 0
        if computes_features and not agent.features.observe(observe(world, now), state):
            now.status = FEATURES_FAILED
            return
        now.over = False
        now.total = now.error = 0.0
        now.alpha = value_at(agent.plan.alpha, now.episodes)
        now.exploration = value_at(agent.plan.exploration, now.episodes)
        if not off_policy and now.held != NONE:  # an exploring start skips the choice, whose values explain a step
            look_at_behaviour(agent, world, state, now.steps & 1)[1][0] = math.nan

    @inline
    def choose(agent: Agent, world: Any, state: int, step_number: int) -> Any:
        row = step_number & 1
        values, chances, exploration = look_at_behaviour(agent, world, state, row)
        if chooses_for_itself:
            return own_choose(agent, row)  # type: ignore[misc]
        u, v = draw(agent.now)
        return explore(values, agent.visits_in(state), exploration, chances, u, v)

    @inline
    def act(agent: Agent, world: Any, request: Record) -> None:
        plan, now = agent.plan, agent.now
        action = choose(agent, world, now.state, now.steps) if now.held == NONE else now.held
        if off_policy:
            if now.t == 0 and now.held != NONE:  # an exploring start chose it, and left no chances
                values, chances, _ = look_at_behaviour(agent, world, now.state, now.steps & 1)
                follow(values, agent.visits_in(now.state), 0.0, chances)
            look_at_target(agent, world, now.state, TARGET_ROW)
            check_covered(agent)
        if (chooses_for_itself or off_policy or asks_behaviour) and now.status != RUNNING:
            return
        if request.careful and request.action != NONE:
            action = request.action
            if needs_outcome and request.outcome_is_given:
                now.rng = request.seed

        next_state, reward, terminated, truncated = step(world, now, unsigned(now.state), unsigned(action))
        if can_fail and next_state < 0:
            now.held = action
            now.status = WORLD_FAILED
            return
        if needs_outcome and request.careful and request.outcome_is_given:
            next_state = request.next_state
            reward = request.reward
            terminated = request.terminated != 0
        now.taken = True
        now.action = action
        now.reward = reward
        now.next_state = next_state
        now.terminated = terminated
        now.truncated = truncated or now.t + 1 >= plan.limit
        if computes_features and not agent.features.observe(observe(world, now), next_state):
            now.status = FEATURES_FAILED
            return

        cell = now.state * actions + (action if columns > 1 else 0)
        now.visits = agent.visits.cells[cell] + 1
        agent.visits.cells[cell] = now.visits
        now.step_alpha = value_at(plan.alpha, now.visits - 1) if plan.alpha.kind == VISITS else now.alpha
        if needs_first_visits:
            is_first = computes_features or agent.last_visits[cell] <= now.steps - now.t
            agent.episode.remember(agent.state, is_first)
            agent.last_visits[cell] = now.steps + 1
        elif needs_episode:
            agent.episode.remember(agent.state, False)
        if needs_ratios:
            agent.episode.kept(-1).rho = agent.rho()
        if needs_model:
            agent.model.remember()

        if needs_next_policy:
            look_at_target(agent, world, now.next_state, NEXT_TARGET_ROW)
        if needs_next_action:
            now.next_action = 0 if terminated else choose(agent, world, now.next_state, now.steps + 1)
        if request.careful and now.status == RUNNING and pauses_here(now, request):
            now.status = PAUSED

    @inline
    def move_on(agent: Agent, request: Record) -> None:
        now = agent.now
        ended = now.terminated or now.truncated
        if needs_traces:
            if now.t % SWEEP == 0:
                agent.traces.drop_faded()
            if 2 * now.traces > agent.traces.room and agent.traces.room < agent.traces.states * columns:
                now.status = NO_ROOM
        if (needs_episode and 2 * now.episode_length > agent.episode.room) or (
            needs_model and now.outcomes == agent.model.room
        ):
            now.status = NO_ROOM
        if needs_episode and computes_features and now.episode_length + 2 >= agent.features.room:
            now.status = NO_ROOM
        agent.path[unsigned(now.steps % PATH_STEPS)] = now.state * actions + now.action
        if now.t == 0:
            now.first = now.state * actions + now.action
        now.steps += 1
        now.t += 1
        now.total += now.reward
        count_reward(now, agent.reward_totals)
        if ended:
            end_episode(agent)
        now.state = now.next_state
        now.held = now.next_action if needs_next_action and not ended else NONE
        now.taken = False
        if request.careful and request.until == AT_POLICY_CHANGE and agent.learned.journal.tally[GREEDY_CHANGED]:
            now.status = POLICY_CHANGED
        if not now.error < TOO_LARGE:
            now.status = DIVERGED

    return begin_episode, act, move_on


@inline
def pauses_here(now: Record, request: Record) -> Any:
    """Whether the caller wants a look at this step before it is learned from."""
    ends_the_episode = now.terminated or now.truncated
    return (
        now.steps + 1 == request.pause_at_step
        or (ends_the_episode and now.episodes + 1 == request.pause_at_episode)
        or (request.until == AT_REWARD and now.reward != 0)
        or (request.until == AT_STATE and now.next_state == request.until_state)
    )


@inline
def end_episode(agent: Agent) -> None:
    now = agent.now
    episode = agent.log[now.episodes]
    episode.total = now.total
    episode.length = now.t
    episode.first = now.first
    episode.error = now.error / now.t
    episode.alpha = now.step_alpha
    episode.exploration = agent.exploration_in(now.state)
    now.episodes += 1
    now.over = True
    if now.episodes == agent.log_room:
        now.status = NO_ROOM
