"""The loop for one run at a time. Stepping is this loop told to stop after one step."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tdgui.compiled.intrinsics import local_copy, rarely
from tdgui.compiled.jit import Array, Record, inline, inline_once, kernel
from tdgui.compiled.lanes import copy_fields, new_lanes
from tdgui.compiled.structs import by_reference, pointer
from tdgui.learning.loop.agent import Agent, Arrays, agent_of
from tdgui.learning.loop.passes import Recipe, finish, passes_of, unsigned
from tdgui.learning.loop.plans import Constants, fixed_plan
from tdgui.learning.loop.state import (
    AT_POLICY_CHANGE,
    AT_REWARD,
    AT_STATE,
    DIVERGED,
    NONE,
    PATH_STEPS,
    PAUSED,
    POLICY_CHANGED,
    RUNNING,
)
from tdgui.learning.structures.journal import GREEDY_CHANGED


@cache
def halves_of(recipe: Recipe) -> tuple[Callable[..., None], Callable[..., None]]:
    """The passes before and after learning, joined. A `careful` request can interfere with them."""
    _, look, pick, choose, get_ready, take, note, tidy, count = passes_of(recipe)
    choice_can_fail = recipe.choice_can_fail
    needs_outcome = "outcome" in recipe.needs  # one that is chosen by hand may override the task's answer
    needs_next_action = "next_action" in recipe.needs

    @inline_once
    def choose_next(agent: Agent, world: Any) -> None:
        """A′. Nothing comes between the look and the pick, so the values stay in registers."""
        now = agent.now
        if now.terminated:
            now.next_action = 0
            return
        look(agent, world, now.next_state, now.steps + 1)
        if not choice_can_fail or now.status == RUNNING:
            now.next_action = pick(agent, now.next_state, now.steps + 1, True)

    @inline_once
    def act(agent: Agent, world: Any, request: Record) -> None:
        """All that comes before learning: choose A, take it, and see R and S′."""
        now = agent.now
        choose(agent, world)
        if choice_can_fail and now.status != RUNNING:
            return
        if rarely(request.careful) and request.action != NONE:
            now.action = request.action
            if needs_outcome and request.outcome_is_given:
                now.rng = request.seed
        get_ready(agent, world)
        take(agent, world)
        if needs_outcome and rarely(request.careful) and request.outcome_is_given and now.next_state >= 0:
            now.next_state = request.next_state
            now.reward = request.reward
            now.terminated = request.terminated != 0
        note(agent, world)
        if needs_next_action and now.status == RUNNING:
            choose_next(agent, world)
        if rarely(request.careful) and now.status == RUNNING and pauses_here(now, request):
            now.status = PAUSED

    @inline_once
    def move_on(agent: Agent, request: Record) -> None:
        """All that comes after."""
        now = agent.now
        actions = agent.visits.actions
        tidy(agent)
        agent.path[unsigned(now.steps % PATH_STEPS)] = now.state * actions + now.action
        if rarely(count(now, actions)):
            finish(agent)
        awaits_a_change = rarely(request.careful) and request.until == AT_POLICY_CHANGE
        if awaits_a_change and agent.learned.journal.tally[GREEDY_CHANGED] and now.status != DIVERGED:
            now.status = POLICY_CHANGED

    return act, move_on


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


def build_loop(
    name: str, recipe: Recipe, learn: Callable[..., None], constants: Constants, calls_python: bool
) -> Callable[..., None]:
    """The loop for one kind of task and one algorithm. It is compiled when first called, and cached under `name`."""
    begin_episode = passes_of(recipe).begin_episode
    act, move_on = halves_of(recipe)
    shape = recipe.shape
    has_tiles = constants.tilings > 0

    def loop(world: Any, plans: Array, requests: Array, arrays: Arrays) -> None:
        plan = fixed_plan(plans, constants)
        request = local_copy(requests[0])
        now = new_lanes(arrays.cursors)
        for run in range(len(arrays.cursors)):  # runs that differ only in seed
            copy_fields(now, arrays.cursors[run])
            looked = pointer(arrays.choices[run])
            agent = by_reference(agent_of(arrays, run, plan, now, request.watching != 0, shape, looked, True))

            while now.status == RUNNING and now.episodes < request.episodes:
                if now.over:
                    begin_episode(agent, world)
                while now.status == RUNNING and now.steps < request.steps and not now.over:
                    if not rarely(now.taken):
                        act(agent, world, request)
                    if now.status == RUNNING:
                        learn(agent)
                    if now.status == RUNNING:
                        move_on(agent, request)
                if now.steps >= request.steps:
                    break

            copy_fields(arrays.cursors[run], now)

    loop.__qualname__ = name
    return kernel(loop, nogil=not calls_python, packs_vectors=has_tiles)  # packing slows a table's loop
