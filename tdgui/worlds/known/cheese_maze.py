"""A grid with the cheese behind two traps."""

from dataclasses import replace

from tdgui.worlds.known import grid
from tdgui.worlds.listing import GRIDS, Listing

TASK = replace(
    grid.TASK,
    name="CheeseMaze",
    ids={"tdgui/CheeseMaze-v0": Listing("Cheese maze", "Find the cheese between two traps", GRIDS)},
)
