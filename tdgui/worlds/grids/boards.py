"""The tasks whose states are the cells of a grid, and their maps."""

from typing import Any

from tdgui.compiled.jit import Array
from tdgui.worlds.grids.grid_map import MOVES, START, GridMap
from tdgui.worlds.world import Board, World


def slippery_board(env: Any, cells: Array, actions: tuple[str, ...], rewards: dict[str, float]) -> Board:
    """The board of one of Gymnasium's tasks, with the slip that its P shows."""
    start = int((cells == START).argmax())
    chances = [chance for chance, *_ in env.P[start][0]]
    numbers = rewards
    if len(chances) == 3:  # to one side, ahead, and to the other
        numbers = rewards | {"slip": 1 - float(chances[1])}
    return Board(cells, tuple(MOVES[name] for name in actions), numbers=numbers)


def map_of(world: World) -> GridMap:
    """A board as a map of ours. A lake and the cliff keep their rewards and their slip."""
    board = world.board
    assert board
    return board.grid or GridMap((), board.map_numbers).with_cells(board.cells)
