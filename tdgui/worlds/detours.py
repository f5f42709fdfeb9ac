"""Why a move on a board did not go the way that its action points: a slip, the wind, a jump or a fall."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tdgui.worlds.grids.grid_map import CLIFF, JUMPS, MOVES, NUMBERS, START, WALL
from tdgui.worlds.grids.model import landing
from tdgui.worlds.task import Transition, Way
from tdgui.worlds.world import Board, World

WAY_NAMES = {way: name for name, way in MOVES.items()}


class Move(NamedTuple):
    """One of the ways in which a step can turn out."""

    way: Way
    gust: int  # added to the column's wind
    falls: bool  # off a cliff


def board_detour(world: World, step: Transition, slipped: str = "The move slipped") -> str:
    """A slip that ends where the action would have led cannot be told from it, and is not reported."""
    board = world.board
    if board is None:
        return ""
    if board.cells.flat[step.state] in tuple(JUMPS):
        return "This cell is a jump: every action leads to the same place."
    moves = _moves_that_fit(board, step)
    if not moves:
        return ""

    meant = board.moves[step.action]
    likeliest = moves[0]
    sentences = []
    if likeliest.way != meant:
        ways = " or ".join(dict.fromkeys(WAY_NAMES[move.way] for move in moves))
        is_blocked = step.next_state == step.state and not likeliest.falls and not _wind_at(board, step.state)
        blocked = ", where the way is blocked" if is_blocked else ""
        sentences.append(f"{slipped}: the agent chose {WAY_NAMES[meant]}, but slid {ways}{blocked}.")
    sentences.append(_about_wind(board, step.state, likeliest))
    if likeliest.falls:
        sentences.append("The agent fell off the cliff, and is back at the start.")
    return " ".join(filter(None, sentences))


def _moves_that_fit(board: Board, step: Transition) -> list[Move]:
    """Those that end in the step's next state. The move that was meant comes first, and the usual wind."""
    numbers = NUMBERS | (board.grid.numbers if board.grid else board.numbers or {})
    meant = board.moves[step.action]
    ways = [meant, *(_sides(board, meant) if numbers["slip"] else [])]
    wind = _wind_at(board, step.state)
    gusts = [0, 1, -1] if wind and numbers["gusts"] else [0]
    start = int(np.argmax(board.cells == START))

    moves = []
    for way, gust in product(ways, gusts):
        cell = _end_of(board, step.state, way, wind + gust)
        falls = board.cells.flat[cell] == CLIFF
        if (start if falls else cell) == step.next_state:
            moves.append(Move(way, gust, falls))

    # Beside the start, only the reward tells a fall from a step.
    added = step.reward - numbers["step"]
    fell = abs(added - numbers["cliff"]) < abs(added)
    return [move for move in moves if move.falls == fell] or moves


def _sides(board: Board, meant: Way) -> list[Way]:
    """The two moves that point most nearly the same way."""
    if not any(meant):  # staying put does not slip
        return []
    others = [way for way in board.moves if way != meant and any(way)]
    return sorted(others, key=lambda way: -np.dot(way, meant))[:2]


def _wind_at(board: Board, state: int) -> int:
    winds = board.grid.wind if board.grid else ()
    return winds[state % len(winds)] if winds else 0


def _end_of(board: Board, state: int, way: Way, wind: int) -> int:
    row, column = divmod(state, board.cells.shape[1])
    return int(landing(board.cells != WALL, row, column, way, wind))


def _about_wind(board: Board, state: int, move: Move) -> str:
    usual = _wind_at(board, state)
    wind = usual + move.gust
    if not wind:
        return "The wind dropped for this step." if usual else ""
    if not move.gust and _end_of(board, state, move.way, wind) == _end_of(board, state, move.way, 0):
        return ""
    push = f"{'up' if wind > 0 else 'down'} by {abs(wind)}"
    return f"The wind pushed the agent {push}" + (f", not the usual {abs(usual)}." if move.gust else ".")
