"""A picture of a world in any state, drawn by the task's own pygame renderer."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds import blackjack
from tdgui.worlds.bridge import Bridge
from tdgui.worlds.envs import TableEnv
from tdgui.worlds.generators import Generators
from tdgui.worlds.objects import close
from tdgui.worlds.world import World

LARGE_LAKE = 16  # cells a side, past which Gymnasium's sprites are too small and too slow


class Camera:
    """For a compiled world. It poses an environment that is only ever drawn."""

    def __init__(self, world: World) -> None:
        self.world = world

    @cached_property
    def _env(self) -> Any:
        assert self.world.make_env
        env = self.world.make_env().unwrapped
        weakref.finalize(self, close, env)
        env.reset(seed=0)
        return env

    def frame(self, state: int, pose: Array, action: int | None, size: int = 720) -> Array:
        """`size` is a wish, in pixels along the longer side, that only our own drawings can meet."""
        from tdgui.worlds import drawing

        family, board = self.world.family, self.world.board
        if family == "FrozenLake" and board and max(board.cells.shape) > LARGE_LAKE:
            return drawing.draw_board(tuple(map("".join, board.cells)), state, size)
        env = self._env
        if family == "Blackjack":
            soft = blackjack.observe(pose)[2]
            points, showing = int(pose[blackjack.POINTS]), max(int(pose[blackjack.SHOWING]), 1)
            env.player, env.dealer = [1, points - 1] if soft else [points, 0], [showing, 0]
            env.dealer_top_card_value_str = {1: "A", 10: "K"}.get(showing, str(showing))
        elif self.world.buckets.continuous:
            env.state = np.array(pose[: len(env.state)])
        else:
            env.s, env.lastaction = state, action
        if isinstance(env, TableEnv):
            return drawing.draw(env, size)
        frame: Array = env.render()
        if family == "FrozenLake":  # less the margin that whole-pixel cells leave
            frame = frame[: env.cell_size[1] * env.nrow, : env.cell_size[0] * env.ncol]
        return frame


def photograph(world: World) -> Array | None:
    """A Python environment as it stands, if it can draw itself."""
    if not isinstance(world, Bridge):
        return None
    env = world.env
    try:
        old_style = "rgb_array" in getattr(env, "metadata", {}).get("render.modes", ())
        if not old_style and getattr(env, "render_mode", None) != "rgb_array":
            return None
        with Generators().borrowed():  # a picture's draws are neither the run's nor the caller's
            frame = np.array(env.render(mode="rgb_array") if old_style else env.render(), np.uint8)
    except Exception:  # one that cannot render still trains
        return None
    return frame if frame.ndim == 3 and frame.shape[2] == 3 and frame.size else None
