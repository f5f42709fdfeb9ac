"""A grid with the cheese behind two traps."""

from dataclasses import replace

from tdgui.worlds.known import grid

TASK = replace(grid.TASK, name="CheeseMaze", ids={"tdgui/CheeseMaze-v0": "Find the cheese between two traps"})
