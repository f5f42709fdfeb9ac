"""The grid of Sutton and Barto's Example 6.5."""

from dataclasses import replace

from tdgui.worlds.known import grid

TASK = replace(grid.TASK, name="Windy", ids={"tdgui/Windy-v0": "The windy gridworld of Example 6.5"})
