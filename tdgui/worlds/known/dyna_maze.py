"""The grid of Sutton and Barto's Example 8.1."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class DynaMazeEnv(GridEnv):
    """The goal pays 1, and is 14 steps away."""

    default_map = "dyna-maze"


TASK = replace(
    grid.TASK,
    name="DynaMaze",
    ids={"tdgui/DynaMaze-v0": Listing("Dyna maze", "Find the way round the walls (Example 8.1)", GRIDS)},
)
