"""A grid from a text map."""

from operator import attrgetter
from typing import Any, ClassVar

from pydantic import create_model

from tdgui.settings.model import option
from tdgui.worlds.camera import drawn_board
from tdgui.worlds.detours import board_detour
from tdgui.worlds.grids.grid_map import JUMPS, PRIZES
from tdgui.worlds.listing import OWN, Listing
from tdgui.worlds.options import Options, Reward
from tdgui.worlds.task import Task


class MapOptions(Options):
    """Each takes the place of the map's own setting of that name."""

    hidden: ClassVar[tuple[str, ...]] = ("map", "wind", *PRIZES, *JUMPS)

    map: Any = option(None, "Map", "The text of a map, or its lines.")
    step: Reward | None = option(None, "Step reward", "The reward for every step. Make it negative for a cost.")
    goal: Reward | None = option(None, "Goal reward", "Added on reaching a goal.")
    trap: Reward | None = option(None, "Trap reward", "Added on falling into a trap.")
    cliff: Reward | None = option(None, "Cliff reward", "Added on falling off a cliff.")
    bump: Reward | None = option(None, "Wall reward", "Added on moving into a wall or the edge.")
    noise: Reward | None = option(None, "Reward noise", "The standard deviation of normal noise on every reward.", ge=0)
    slip: float | None = option(
        None, "Slip chance", "The chance that a move goes to one side or the other.", ge=0, le=1
    )
    wind: list[int] | None = option(None, "Wind", "The upward push in each column, such as 0 0 1 1 2.")
    gusts: float | None = option(None, "Gust chance", "The chance that a wind is 1 stronger or 1 weaker.", ge=0, le=1)
    moves: int | None = option(None, "Moves", "4; 8 for a king's moves; or 9, which adds staying put.")
    change: int | list[int] | None = option(None, "Changes at", "The step of the run at which the map changes.")


_REWARDS: dict[str, Any] = dict.fromkeys(PRIZES + JUMPS, (Reward | None, None))  # digits cannot name attributes
GridOptions = create_model("GridOptions", __base__=MapOptions, **_REWARDS)

TASK = Task(
    "Grid",
    ids={"tdgui/Grid-v0": Listing("Your own grid", "Paint walls, goals, traps and wind", OWN)},
    options=GridOptions,
    takes_map=True,
    detour=board_detour,
    board=attrgetter("board"),
    picture=drawn_board,
)
