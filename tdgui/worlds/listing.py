"""How a task is offered in menus and by `tdgui list`. Presets and algorithms are offered in the same way."""

from typing import NamedTuple

GRIDS = "Grids and mazes"
CONTINUOUS = "Continuous states"
GAMES = "Games of chance"
SMALL = "Small textbook examples"
OWN = "Your own"
TASK_GROUPS = (GRIDS, CONTINUOUS, GAMES, SMALL, OWN)


class Listing(NamedTuple):
    title: str
    summary: str  # one line, with no full stop
    group: str
