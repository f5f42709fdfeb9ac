"""Gymnasium's FrozenLake."""

from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import field_validator

from tdgui.compiled.jit import Array
from tdgui.errors import brief
from tdgui.settings.limits import MAP_SIDE
from tdgui.settings.model import option
from tdgui.worlds.camera import drawn_board, rendered_in_state
from tdgui.worlds.detours import board_detour
from tdgui.worlds.grids.boards import slippery_board
from tdgui.worlds.grids.grid_map import FLOOR, GOAL, START, TRAP
from tdgui.worlds.listing import GRIDS, Listing
from tdgui.worlds.options import Options, Reward
from tdgui.worlds.task import Shot, Task
from tdgui.worlds.world import Board

ACTIONS = ("left", "down", "right", "up")
LARGE = 16  # cells a side, past which Gymnasium's sprites are too small and too slow


class FrozenLakeOptions(Options):
    needs: ClassVar = {"success_rate": "is_slippery"}
    replaces: ClassVar = {"desc": "map_name"}

    map_name: Literal["4x4", "8x8"] | None = option("4x4", "Lake", "One of Gymnasium's two lakes.")
    desc: list[str] | None = option(None, "Your own lake", "Rows of S, F, H and G, such as SFFF FHFH FFFH HFFG.")
    is_slippery: bool = option(True, "Slippery", "A move may slip to either side.")
    success_rate: float = option(1 / 3, "Success rate", "The chance that a move does not slip.", ge=0, le=1)
    reward_schedule: tuple[Reward, Reward, Reward] = option(
        (1, 0, 0), "Rewards", "The rewards for the goal, a hole and the ice."
    )

    @field_validator("desc", mode="before")
    @classmethod
    def _lake(cls, desc: Any) -> list[str] | None:
        if desc is None:
            return None
        lines = desc.replace(",", " ").split() if isinstance(desc, str) else desc
        if not isinstance(lines, list) or not all(isinstance(line, str | list) for line in lines):
            raise ValueError("a lake is a list of rows of letters")
        rows = ["".join(map(str, line)).upper() for line in lines]
        for number, row in enumerate(rows, 1):
            if unknown := sorted(set(row) - set("SFHG")):
                raise ValueError(f"row {number} has {brief(unknown[0])}. Use S, F, H and G")
            if len(row) != len(rows[0]):
                raise ValueError(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}")
        if "S" not in "".join(rows):
            raise ValueError("the lake has no start. Mark a cell with S")
        if max(len(rows), len(rows[0])) > MAP_SIDE or len(rows[0]) < 2:
            raise ValueError(f"a lake is at least 2 cells wide and at most {MAP_SIDE}x{MAP_SIDE}")
        return rows

    @classmethod
    def ignored(cls, given: dict[str, Any]) -> dict[str, str]:
        is_random = given.get("map_name", "") is None and given.get("desc") is None
        return {"map_name": "give a random lake's rows as desc"} if is_random else {}

    @classmethod
    def in_course_pickle(cls, options: dict[str, Any]) -> dict[str, Any]:
        keys = {} if options.get("desc") else {"map_name": options["map_name"]}
        return keys if options["is_slippery"] else keys | {"slippery": False}


def board(env: Any) -> Board:
    cells = env.desc.astype("U1")
    cells = np.where(np.isin(cells, [START, GOAL, TRAP]), cells, FLOOR)
    return slippery_board(env, cells, ACTIONS, _rewards(env, cells))


def _rewards(env: Any, cells: Array) -> dict[str, float]:
    """A lake does not keep its `reward_schedule`, so this reads it from P. A map adds `step` to a cell's reward."""
    letters = np.where(cells == START, FLOOR, cells).ravel().tolist()  # the start pays as ice does
    kinds_of_cell = set(letters)
    pays: dict[str, float] = {}
    for state, letter in enumerate(letters):
        if letter != FLOOR:
            continue
        for outcomes in env.P[state].values():
            for _, next_state, reward, _ in outcomes:
                pays.setdefault(letters[next_state], float(reward))
        if pays.keys() == kinds_of_cell:
            break
    ice = pays.get(FLOOR, 0.0)
    return {"step": ice, "goal": pays.get(GOAL, 1.0) - ice, "trap": pays.get(TRAP, 0.0) - ice}


def picture(shot: Shot) -> Array:
    assert shot.board
    if max(shot.board.cells.shape) > LARGE:
        return drawn_board(shot)
    frame = rendered_in_state(shot)
    env = shot.env()
    return frame[: env.cell_size[1] * env.nrow, : env.cell_size[0] * env.ncol]  # whole-pixel cells leave a margin


TASK = Task(
    "FrozenLake",
    ids={
        "FrozenLake-v1": Listing("FrozenLake", "Cross a slippery 4x4 lake without falling in", GRIDS),
        "FrozenLake8x8-v1": Listing("FrozenLake 8x8", "Cross a larger slippery lake", GRIDS),
    },
    actions=ACTIONS,
    options=FrozenLakeOptions,
    detour=partial(board_detour, slipped="The ice slipped"),
    board=board,
    picture=picture,
)
