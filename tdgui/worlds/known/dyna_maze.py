"""The grid of Sutton and Barto's Example 8.1."""

from dataclasses import replace

from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing

TASK = replace(
    grid.TASK,
    name="DynaMaze",
    ids={"tdgui/DynaMaze-v0": Listing("Dyna maze", "Find the way round the walls (Example 8.1)", GRIDS)},
)
