"""The grid of Sutton and Barto's Example 6.5."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class WindyEnv(GridEnv):
    """Each step costs 1, and a wind blows upwards."""

    default_map = "windy"


TASK = replace(
    grid.TASK,
    name="Windy",
    ids={"tdgui/Windy-v0": Listing("Windy gridworld", "Cross against an upward wind (Example 6.5)", GRIDS)},
)
