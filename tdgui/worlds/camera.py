"""A picture of a world in any state, and the usual ways in which a task's description draws one."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds.python_envs.objects import close
from tdgui.worlds.task import Shot
from tdgui.worlds.world import World


class Camera:
    """Draws a compiled world, by putting a spare environment in the wanted state and rendering it.

    A Python environment cannot be put in a state, so its pictures come from `World.photograph`.
    """

    def __init__(self, world: World) -> None:
        self.world = world

    @cached_property
    def _env(self) -> Any:
        assert self.world.make_env
        env = self.world.make_env().unwrapped
        weakref.finalize(self, close, env)
        env.reset(seed=0)
        return env

    def frame(self, state: int, pose: Array, action: int | None, size: int = 720) -> Array | None:
        """`size` is in pixels along the longer side. Gymnasium's own pictures ignore it."""
        picture = self.world.task.picture
        if picture is None or self.world.make_env is None:
            return None
        taken = None if action is None else self.world.env_actions[action]
        return picture(Shot(state, pose, taken, size, self.world.board, lambda: self._env))


def rendered_in_state(shot: Shot) -> Array:
    """Gymnasium's own picture of one of its toy-text tasks."""
    env = shot.env()
    env.s = shot.state
    env.lastaction = shot.action
    frame: Array = env.render()
    return frame


def rendered_in_pose(shot: Shot) -> Array:
    """Gymnasium's own picture of one of its classic-control tasks."""
    env = shot.env()
    env.state = np.array(shot.pose[: len(env.state)])
    frame: Array = env.render()
    return frame


def drawn_board(shot: Shot) -> Array:
    """Our picture of a task whose states are the cells of a board."""
    from tdgui.worlds import drawing

    assert shot.board
    return drawing.draw(shot.board, shot.state, shot.size)
