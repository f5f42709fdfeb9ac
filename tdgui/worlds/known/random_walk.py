"""Sutton and Barto's Example 6.2."""

from operator import attrgetter

from tdgui.settings.model import option
from tdgui.worlds.camera import drawn_board
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task


class RandomWalkOptions(Options):
    states: int = option(5, "States", "How many states lie between the two ends.", ge=1, le=999)


TASK = Task(
    "RandomWalk",
    ids={"tdgui/RandomWalk-v0": "The random walk of Example 6.2"},
    options=RandomWalkOptions,
    board=attrgetter("board"),
    picture=drawn_board,
)
