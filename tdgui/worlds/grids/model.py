"""The transition table that a grid map means."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds.grids.grid_map import CLIFF, GOAL, JUMPS, PRIZES, START, TRAP, WALL, GridMap
from tdgui.worlds.model import Model

REWARD_SETTINGS = {GOAL: "goal", TRAP: "trap", CLIFF: "cliff"} | {digit: digit for digit in PRIZES}  # by letter
CLOCKWISE = ("up", "up-right", "right", "down-right", "down", "down-left", "left", "up-left")


def grid_model(grid: GridMap) -> Model:
    """The model of the layout in `grid.rows`. The arrays below are indexed by state, action, slip and gust."""
    cells = grid.cells.ravel()
    numbers = grid.numbers
    actual_moves, slip_chance = _slips(grid)
    winds, gust_chance = _winds(grid)
    is_open = grid.cells != WALL
    row, column = np.indices(is_open.shape)
    moves = grid.moves.values()
    landings = np.array([[landing(is_open, row, column, move, wind).ravel() for wind in winds] for move in moves])
    by_state_move_gust = landings.transpose(2, 0, 1)
    next_state = by_state_move_gust[:, actual_moves]
    chance = slip_chance[:, :, None] * gust_chance[:, None, None, :]

    arrival_reward = np.full(len(cells), numbers["step"])
    for letter, key in REWARD_SETTINGS.items():
        arrival_reward[cells == letter] += numbers.get(key, 0.0)
    reward = arrival_reward[next_state]
    if numbers["bump"]:
        is_blocked = np.stack([_is_blocked(grid, *move) for move in moves], axis=1)
        reward += numbers["bump"] * is_blocked[:, actual_moves, None]

    starts = np.flatnonzero(cells == START)
    next_state[cells[next_state] == CLIFF] = starts[0]
    for letter in set(JUMPS) & set("".join(grid.rows)):
        next_state[cells == letter] = np.argmax(cells == letter.lower())
        reward[cells == letter] = numbers["step"] + numbers[letter]
    chance[np.isin(cells, [GOAL, TRAP])] = 0.0  # with no outcomes, they are terminal

    state, action = np.ix_(np.arange(len(cells)), np.arange(len(moves)))
    return Model.from_outcomes(
        (cells == START) / len(starts),
        len(moves),
        state=state[..., None, None],
        action=action[..., None, None],
        next_state=next_state,
        chance=chance,
        reward=reward,
        noise=numbers["noise"],
    )


def _slips(grid: GridMap) -> tuple[Array, Array]:
    """For each action, the moves that it may turn out as, and their chances. It slips to either neighbour."""
    names = list(grid.moves)
    slip = grid.numbers["slip"]
    if not slip:
        return np.arange(len(names))[:, None], np.ones((len(names), 1))
    clockwise = [names.index(name) for name in CLOCKWISE if name in names]
    actual_moves = np.full((len(names), 3), len(names) - 1)  # staying put, which is last, does not slip
    actual_moves[clockwise] = np.stack([np.roll(clockwise, 1), clockwise, np.roll(clockwise, -1)], axis=1)
    chance = np.tile([0.0, 1.0, 0.0], (len(names), 1))
    chance[clockwise] = slip / 2, 1 - slip, slip / 2
    return actual_moves, chance


def _winds(grid: GridMap) -> tuple[list[Array], Array]:
    """The winds that may blow, by column, and their chances in each state. A calm column has no gusts."""
    wind = np.array(grid.wind or [0] * len(grid.rows[0]))
    is_windy = np.tile(wind != 0, len(grid.rows))[:, None]
    gusts = grid.numbers["gusts"]
    if not (gusts and wind.any()):
        return [wind], np.ones(is_windy.shape)
    return [wind - 1, wind, wind + 1], np.where(is_windy, [gusts / 2, 1 - gusts, gusts / 2], [0.0, 1.0, 0.0])


def _is_blocked(grid: GridMap, down: int, right: int) -> Array:
    """For each cell, whether this move runs into a wall or the edge."""
    free = np.pad(grid.cells != WALL, 1)
    row, column = np.indices(grid.cells.shape) + 1
    return np.asarray(~free[row + down, column + right].ravel())


def landing(is_open: Array, row: Any, column: Any, move: tuple[int, int], wind: Any) -> Array:
    """The state in which a move ends: sideways first, then up or down with the wind, short of any wall.

    `row`, `column` and `wind` are numbers, or arrays that broadcast together.
    """
    down, right = move
    free = np.pad(is_open, 1)
    row = row + 1  # in the padded grid
    column = column + 1
    drop = down - wind  # rows downwards
    cuts_corner = (np.sign(drop) == down) & free[row + down, column + right]  # as a king passes a wall beside it
    column = column + right * (free[row, column + right] | cuts_corner)
    for distance in range(np.abs(drop).max()):
        row_change = np.sign(drop) * (np.abs(drop) > distance)
        row = row + row_change * free[row + row_change, column]
    return np.asarray((row - 1) * is_open.shape[1] + column - 1)
