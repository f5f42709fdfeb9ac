"""The tasks whose states are the cells of a grid, and their maps."""

from typing import Any

from tdgui.compiled.jit import Array
from tdgui.worlds.grids.grid_map import MOVES, NUMBERS, GridMap
from tdgui.worlds.world import Board, World


def slippery_board(env: Any, cells: Array, actions: tuple[str, ...], rewards: dict[str, float]) -> Board:
    """The board of one of Gymnasium's tasks, with the slip that its P shows."""
    outcomes = env.P[int((cells == "S").argmax())][0]
    slips = len(outcomes) == 3  # to one side, ahead, and to the other
    numbers = rewards | {"slip": 1 - float(outcomes[1][0])} if slips else rewards
    return Board(cells, tuple(MOVES[name] for name in actions), numbers=numbers)


def map_of(world: World) -> GridMap:
    """A board as a map of ours. A lake and the cliff keep their rewards and their slip."""
    board = world.board
    assert board
    return board.grid or GridMap((), NUMBERS | (board.numbers or {})).with_cells(board.cells)
