"""The grid of Sutton and Barto's Example 8.1."""

from dataclasses import replace

from tdgui.worlds.known import grid

TASK = replace(grid.TASK, name="DynaMaze", ids={"tdgui/DynaMaze-v0": "The maze of Sutton and Barto's Example 8.1"})
