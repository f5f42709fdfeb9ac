"""Sutton and Barto's Example 4.1. Its map is `resources/maps/gridworld-4x4.map`."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class Gridworld4x4Env(GridEnv):
    """Each step costs 1 until the agent is in either of two corners."""

    default_map = "gridworld-4x4"


TASK = replace(
    grid.TASK,
    name="Gridworld4x4",
    ids={"tdgui/Gridworld4x4-v0": Listing("Gridworld 4x4", "Reach either corner quickly (Example 4.1)", GRIDS)},
)
