"""The loop for a study: many runs take each step together, one pass at a time.

A run's step is a chain in which each part waits for the one before. Here the processor always has another run's to
work on, and the passes without branches use vector instructions. Every run keeps the bits that it has alone.
"""

from collections.abc import Callable
from typing import Any

from tdgui.compiled.intrinsics import either, known_below, local_copy, lowest_bit
from tdgui.compiled.jit import Array, Record, inline, kernel
from tdgui.compiled.lanes import LANES, copy_fields, lane_at, new_lanes, new_numbers
from tdgui.compiled.structs import Pointer, by_reference
from tdgui.learning.loop.agent import Agent, Arrays, Shape, agent_of
from tdgui.learning.loop.passes import Recipe, finish, passes_of
from tdgui.learning.loop.plans import Constants, fixed_plan
from tdgui.learning.loop.state import NONE, RUNNING


@inline
def agent_in(place: int, lanes: Record, looked: Pointer, arrays: Arrays, plan: Record, shape: Shape) -> Agent:
    now = lane_at(lanes, place)
    return agent_of(arrays, now.run, plan, now, False, shape, lane_at(looked, place), False)


@inline
def goes_on(now: Record, request: Record) -> Any:
    return now.status == RUNNING and now.episodes < request.episodes and now.steps < request.steps


@inline
def put_back(now: Record, cursors: Array) -> None:
    copy_fields(cursors[now.run], now)


def build_lanes(name: str, recipe: Recipe, learn: Callable[..., None], constants: Constants) -> Callable[..., None]:
    """The loop leaves at the first failure, and then only the failed run's cursor is up to date."""
    begin_episode, look, pick, choose, get_ready, take, note, tidy, count = passes_of(recipe)
    has_tiles = constants.tilings > 0
    shape = recipe.shape
    most_lanes = LANES // 2 if has_tiles else LANES  # a step reads a weight of each tiling, which crowds the cache
    picks_ahead = "next_action" in recipe.needs  # A′, before learning
    picks_together = recipe.policies.behaviour == "epsilon-greedy" and not recipe.choice_can_fail
    picks_a_together = picks_together and not picks_ahead
    # Looking an outcome up gains nothing from a pass of its own.
    takes_together = picks_ahead or not recipe.aim

    def loop(world: Any, plans: Array, requests: Array, arrays: Arrays) -> None:
        plan = fixed_plan(plans, constants)
        request = local_copy(requests[0])
        cursors = arrays.cursors
        lanes = new_lanes(cursors)
        looked = new_numbers()
        busy = 0  # the lanes before this one have a run
        waiting = 0  # the runs from this one on have not had a lane yet

        while True:
            while busy < most_lanes and waiting < len(cursors):
                now = lane_at(lanes, busy)
                copy_fields(now, cursors[waiting])
                now.run = waiting
                waiting += 1
                busy += goes_on(now, request)
            if busy == 0:
                return None

            unfinished = (1 << busy) - 1  # a bit for each lane whose episode may be over
            stepped = False
            while True:
                leaving = False
                while unfinished:
                    agent = by_reference(agent_in(lowest_bit(unfinished), lanes, looked, arrays, plan, shape))
                    unfinished &= unfinished - 1
                    if stepped:
                        finish(agent)
                    if not goes_on(agent.now, request):
                        leaving = True
                    elif agent.now.over:
                        begin_episode(agent, world)
                        if agent.now.status != RUNNING:
                            return put_back(agent.now, cursors)
                    if picks_a_together and not leaving:
                        look(agent, world, agent.now.state, agent.now.steps)
                if leaving:
                    break
                stepped = True

                # Choose A. Lanes that pick together have looked at S already, on arriving there.
                for place in range(0 if picks_a_together else busy):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    choose(agent, world)
                    if not picks_together and now.status != RUNNING:
                        return put_back(now, cursors)
                for place in range(busy if picks_a_together else 0):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    is_free = now.held == NONE
                    now.action = either(is_free, pick(agent, now.state, now.steps, is_free), now.held)

                # Take it.
                for place in range(busy):
                    get_ready(by_reference(agent_in(place, lanes, looked, arrays, plan, shape)), world)
                for place in range(busy if takes_together else 0):
                    take(by_reference(agent_in(place, lanes, looked, arrays, plan, shape)), world)

                # Choose A′.
                for place in range(busy if picks_ahead else 0):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    note(agent, world)
                    if now.status != RUNNING:
                        return put_back(now, cursors)
                for place in range(busy if picks_ahead else 0):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    now.status = RUNNING
                    now.taken = True
                    if not now.terminated:
                        look(agent, world, now.next_state, now.steps + 1)
                    if not picks_together and now.status == RUNNING:
                        now.next_action = 0 if now.terminated else pick(agent, now.next_state, now.steps + 1, True)
                    if now.status != RUNNING:
                        return put_back(now, cursors)
                for place in range(busy if picks_ahead and picks_together else 0):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    goes_further = not now.terminated
                    now.next_action = either(goes_further, pick(agent, now.next_state, now.steps + 1, goes_further), 0)

                # Learn.
                for place in range(busy):
                    agent = by_reference(agent_in(place, lanes, looked, arrays, plan, shape))
                    now = agent.now
                    known_below(now.status, RUNNING + 1)  # it is RUNNING. Saying so lets the compiler drop tests.
                    if not takes_together:
                        take(agent, world)
                    if not picks_ahead:
                        note(agent, world)
                    if now.status == RUNNING:
                        learn(agent)
                    if now.status != RUNNING:
                        return put_back(now, cursors)
                    tidy(agent)
                    if picks_a_together:  # while the row of S′ is at hand
                        look(agent, world, now.next_state, now.steps + 1)

                # Move on.
                for place in range(busy):
                    now = lane_at(lanes, place)
                    has_more = count(now, shape.actions) | (now.status != RUNNING) | (now.steps >= request.steps)
                    unfinished |= int(has_more) << place

            for place in range(busy - 1, -1, -1):  # the last lane fills each gap
                now = lane_at(lanes, place)
                if not goes_on(now, request):
                    put_back(now, cursors)
                    busy -= 1
                    copy_fields(now, lane_at(lanes, busy))

    loop.__qualname__ = name
    return kernel(loop, packs_vectors=has_tiles)
