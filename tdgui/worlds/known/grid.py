"""A grid from a text map."""

from operator import attrgetter

from tdgui.worlds.camera import drawn_board
from tdgui.worlds.task import Task

TASK = Task(
    "Grid",
    ids={"tdgui/Grid-v0": "A grid of your own"},
    takes_map=True,
    board=attrgetter("board"),
    picture=drawn_board,
)
