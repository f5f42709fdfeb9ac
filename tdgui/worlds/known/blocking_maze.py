"""Sutton and Barto's Figure 8.4. Its map is `resources/maps/blocking-maze.map`."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class BlockingMazeEnv(GridEnv):
    """After 1,000 steps the short way to the goal closes, and a long one opens."""

    default_map = "blocking-maze"


TASK = replace(
    grid.TASK,
    name="BlockingMaze",
    ids={"tdgui/BlockingMaze-v0": Listing("Blocking maze", "The short way closes (Figure 8.4)", GRIDS)},
)
