"""Sutton and Barto's Figure 8.5. Its map is `resources/maps/shortcut-maze.map`."""

from dataclasses import replace

from tdgui.worlds.envs import GridEnv
from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing


class ShortcutMazeEnv(GridEnv):
    """After 3,000 steps a short way to the goal opens beside the long one."""

    default_map = "shortcut-maze"


TASK = replace(
    grid.TASK,
    name="ShortcutMaze",
    ids={"tdgui/ShortcutMaze-v0": Listing("Shortcut maze", "A shorter way opens (Figure 8.5)", GRIDS)},
)
