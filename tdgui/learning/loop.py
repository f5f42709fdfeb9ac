"""The one loop. Stepping is this loop told to stop after one step, and a study is this loop with more lanes."""

from collections.abc import Callable
from typing import Any

from tdgui.compiled.intrinsics import local_copy, overwrite
from tdgui.compiled.jit import Array, kernel
from tdgui.compiled.structs import by_reference
from tdgui.learning.agent import Arrays, agent_of
from tdgui.learning.passes import Recipe, passes_of
from tdgui.learning.state import RUNNING


def build_loop(name: str, recipe: Recipe, learn: Callable[..., None], calls_python: bool) -> Callable[..., None]:
    """The loop for one kind of task and one algorithm. It is compiled when first called, and cached under `name`."""
    begin_episode, act, move_on = passes_of(recipe)
    shape = recipe.shape

    def loop(world: Any, plans: Array, requests: Array, arrays: Arrays) -> None:
        plan = local_copy(plans[0])
        request = local_copy(requests[0])
        for lane in range(len(arrays.cursors)):  # runs that differ only in seed
            now = local_copy(arrays.cursors[lane])
            agent = by_reference(agent_of(arrays, lane, plan, now, request.watching != 0, shape))

            while now.status == RUNNING and now.episodes < request.episodes:
                if now.over:
                    begin_episode(agent, world)
                while now.status == RUNNING and now.steps < request.steps and not now.over:
                    if not now.taken:
                        act(agent, world, request)  # choose A, take it, and see R and S′
                    if now.status == RUNNING:
                        learn(agent)
                    if now.status == RUNNING:
                        move_on(agent, request)
                if now.steps >= request.steps:
                    break

            overwrite(arrays.cursors[lane], now)

    loop.__qualname__ = name
    return kernel(loop, nogil=not calls_python)
