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
    """It poses an environment that is only ever drawn. A Python environment takes a `photograph` of itself instead."""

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
        """`size` is a wish, in pixels along the longer side, that only our own drawings can meet."""
        picture = self.world.task.picture
        if picture is None or self.world.make_env is None:
            return None
        taken = None if action is None else self.world.env_actions[action]
        return picture(Shot(state, pose, taken, size, self.world.board, lambda: self._env))


def rendered_in_state(shot: Shot) -> Array:
    """For Gymnasium's tasks with a table."""
    env = shot.env()
    env.s = shot.state
    env.lastaction = shot.action
    frame: Array = env.render()
    return frame


def rendered_in_pose(shot: Shot) -> Array:
    """For Gymnasium's tasks with physics."""
    env = shot.env()
    env.state = np.array(shot.pose[: len(env.state)])
    frame: Array = env.render()
    return frame


def drawn_board(shot: Shot) -> Array:
    """For our own tasks on a board."""
    from tdgui.worlds import drawing

    assert shot.board
    return drawing.draw(shot.board, shot.state, shot.size)
