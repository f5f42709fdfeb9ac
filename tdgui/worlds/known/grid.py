"""A grid from a text map."""

from operator import attrgetter
from typing import Any, ClassVar

from pydantic import create_model

from tdgui.settings.model import option
from tdgui.worlds.camera import drawn_board
from tdgui.worlds.grid import JUMPS, PRIZES
from tdgui.worlds.options import Options, Reward
from tdgui.worlds.task import Task


class MapOptions(Options):
    """Each takes the place of the map's own setting of that name."""

    hidden: ClassVar[tuple[str, ...]] = ("map", "wind", *PRIZES, *JUMPS)

    map: Any = option(None, "Map", "The text of a map, or its lines.")
    step: Reward | None = option(None, "Each step", "The reward for every step. Make it negative for a cost.")
    goal: Reward | None = option(None, "Goal pays", "Added on reaching a goal.")
    trap: Reward | None = option(None, "Trap pays", "Added on falling into a trap.")
    cliff: Reward | None = option(None, "Cliff pays", "Added on falling off a cliff.")
    bump: Reward | None = option(None, "Bump pays", "Added on moving into a wall or the edge.")
    noise: Reward | None = option(None, "Noise", "The standard deviation of normal noise on every reward.", ge=0)
    slip: float | None = option(None, "Slip", "The chance that a move goes to one side or the other.", ge=0, le=1)
    wind: list[int] | None = option(None, "Wind", "The upward push in each column, such as 0 0 1 1 2.")
    gusts: float | None = option(None, "Gusts", "The chance that a wind is 1 stronger or 1 weaker.", ge=0, le=1)
    moves: int | None = option(None, "Moves", "4; 8 for a king's moves; or 9, which adds staying put.")
    change: int | list[int] | None = option(None, "Changes at", "The step of the run at which the map changes.")


_REWARDS: dict[str, Any] = dict.fromkeys(PRIZES + JUMPS, (Reward | None, None))  # digits cannot name attributes
GridOptions = create_model("GridOptions", __base__=MapOptions, **_REWARDS)

TASK = Task(
    "Grid",
    ids={"tdgui/Grid-v0": "A grid of your own"},
    options=GridOptions,
    takes_map=True,
    board=attrgetter("board"),
    picture=drawn_board,
)
