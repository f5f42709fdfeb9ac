"""Sutton and Barto's Example 3.3. Its table is `resources/tables/recycling-robot.csv`."""

from dataclasses import replace

from tdgui.worlds.known import table
from tdgui.worlds.listing import SMALL, Listing


class RecyclingRobotEnv(table.TableEnv):
    """Searching pays most but drains the battery, and a flat battery costs 3."""


TASK = replace(
    table.TASK,
    name="RecyclingRobot",
    ids={"tdgui/RecyclingRobot-v0": Listing("Recycling robot", "Search, wait or recharge (Example 3.3)", SMALL)},
)
