"""Why a move on a board did not go where its action points: a slip, the wind, a jump or a fall."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tdgui.worlds.grids.grid_map import CLIFF, JUMPS, MOVES, START, WALL
from tdgui.worlds.grids.model import landing
from tdgui.worlds.task import Direction, Transition
from tdgui.worlds.world import Board, World

DIRECTION_NAMES = {direction: name for name, direction in MOVES.items()}


class Move(NamedTuple):
    """One outcome of a step on a board."""

    direction: Direction
    gust: int  # added to the column's wind
    falls: bool  # off a cliff


def board_detour(world: World, step: Transition, slipped: str = "The move slipped") -> str:
    """Says why a step did not go as meant, or gives "". A slip that ends in the intended cell is not reported."""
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
    if likeliest.direction != meant:
        directions = " or ".join(dict.fromkeys(DIRECTION_NAMES[move.direction] for move in moves))
        is_blocked = step.next_state == step.state and not likeliest.falls and not _wind_at(board, step.state)
        blocked = ", where the way is blocked" if is_blocked else ""
        sentences.append(f"{slipped}: the agent chose {DIRECTION_NAMES[meant]}, but slid {directions}{blocked}.")
    sentences.append(_about_wind(board, step.state, likeliest))
    if likeliest.falls:
        sentences.append("The agent fell off the cliff, and is back at the start.")
    return " ".join(filter(None, sentences))


def _moves_that_fit(board: Board, step: Transition) -> list[Move]:
    """The moves that end in the step's next state. The intended direction and the usual wind come first."""
    numbers = board.map_numbers
    meant = board.moves[step.action]
    directions = [meant, *_sides(board, meant)] if numbers["slip"] else [meant]
    wind = _wind_at(board, step.state)
    gusts = [0, 1, -1] if wind and numbers["gusts"] else [0]
    start = int(np.argmax(board.cells == START))

    moves = []
    for direction, gust in product(directions, gusts):
        cell = _end_of(board, step.state, direction, wind + gust)
        falls = board.cells.flat[cell] == CLIFF
        next_state = start if falls else cell
        if next_state == step.next_state:
            moves.append(Move(direction, gust, falls))

    # Beside the start, only the reward tells a fall from a step.
    cell_reward = step.reward - numbers["step"]
    fell = abs(cell_reward - numbers["cliff"]) < abs(cell_reward)
    return [move for move in moves if move.falls == fell] or moves


def _sides(board: Board, meant: Direction) -> list[Direction]:
    """The two moves that point most nearly the same way."""
    if not any(meant):  # staying put does not slip
        return []
    others = [direction for direction in board.moves if direction != meant and any(direction)]
    return sorted(others, key=lambda direction: -np.dot(direction, meant))[:2]


def _wind_at(board: Board, state: int) -> int:
    winds = board.grid.wind if board.grid else ()
    return winds[state % len(winds)] if winds else 0


def _end_of(board: Board, state: int, direction: Direction, wind: int) -> int:
    row, column = divmod(state, board.cells.shape[1])
    return int(landing(board.cells != WALL, row, column, direction, wind))


def _about_wind(board: Board, state: int, move: Move) -> str:
    usual = _wind_at(board, state)
    wind = usual + move.gust
    if not wind:
        return "The wind dropped for this step." if usual else ""
    if not move.gust and _end_of(board, state, move.direction, wind) == _end_of(board, state, move.direction, 0):
        return ""
    push = f"{'up' if wind > 0 else 'down'} by {abs(wind)}"
    return f"The wind pushed the agent {push}" + (f", not the usual {abs(usual)}." if move.gust else ".")
