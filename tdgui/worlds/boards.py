"""The tasks whose states are the cells of a grid, and their maps."""

from typing import Any

import numpy as np

from tdgui.worlds.grid import MOVES, NUMBERS, GridMap
from tdgui.worlds.known import KNOWN
from tdgui.worlds.world import Board, World


def board_of(env: Any, family: str) -> Board | None:
    """`env` is the unwrapped environment of a task that Gymnasium or tdgui ships."""
    if family == "FrozenLake":
        cells = env.desc.astype("U1")
        cells = np.where(np.isin(cells, list("SGH")), cells, ".")
        numbers = _lake_rewards(env, cells)
    elif family == "CliffWalking":
        cells = np.where(env._cliff, "C", ".")
        cells[-1, 0] = "S"
        cells[-1, -1] = "G"
        numbers = {"step": -1.0, "goal": 0.0, "cliff": -99.0}
    else:
        return getattr(env, "board", None) if family else None
    outcomes = env.P[int((cells == "S").argmax())][0]
    if len(outcomes) == 3:  # to one side, ahead, and to the other
        numbers["slip"] = 1 - float(outcomes[1][0])
    return Board(cells, tuple(MOVES[name] for name in KNOWN[family].actions), numbers=numbers)


def _lake_rewards(env: Any, cells: Any) -> dict[str, float]:
    """A lake does not keep its `reward_schedule`, so this reads it from P. A map adds `step` to a cell's reward."""
    letters = cells.ravel()
    pays: dict[str, float] = {}
    wanted = {letter.replace("S", ".") for letter in np.unique(letters).tolist()}
    for state in np.flatnonzero(np.isin(letters, ["S", "."])).tolist():
        for outcomes in env.P[state].values():
            for _, after, reward, _ in outcomes:
                pays.setdefault(str(letters[after]).replace("S", "."), float(reward))
        if wanted <= pays.keys():
            break
    ice = pays.get(".", 0.0)
    return {"step": ice, "goal": pays.get("G", 1.0) - ice, "trap": pays.get("H", 0.0) - ice}


def map_of(world: World) -> GridMap:
    """A board as a map of ours. A lake and the cliff keep their rewards and their slip."""
    board = world.board
    assert board
    return board.grid or GridMap((), NUMBERS | (board.numbers or {})).with_cells(board.cells)
