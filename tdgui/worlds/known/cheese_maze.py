"""A small first maze. Its map is `resources/maps/cheese-maze.map`."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class CheeseMazeEnv(GridEnv):
    """A 4x4 maze with the cheese (+1) behind two traps (−1)."""

    default_map = "cheese-maze"


TASK = replace(
    grid.TASK,
    name="CheeseMaze",
    ids={"tdgui/CheeseMaze-v0": Listing("Cheese maze", "Find the cheese between two traps", GRIDS)},
)
