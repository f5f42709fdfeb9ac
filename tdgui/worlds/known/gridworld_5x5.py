"""Sutton and Barto's Example 3.5. Its map is `resources/maps/gridworld-5x5.map`."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class Gridworld5x5Env(GridEnv):
    """Two cells pay for a jump, leaving the grid costs 1, and it never ends."""

    default_map = "gridworld-5x5"


TASK = replace(
    grid.TASK,
    name="Gridworld5x5",
    ids={"tdgui/Gridworld5x5-v0": Listing("Gridworld 5x5", "Two cells jump and pay (Example 3.5)", GRIDS)},
)
