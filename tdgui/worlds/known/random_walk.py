"""Sutton and Barto's Examples 6.2, 7.1 and 9.1."""

from operator import attrgetter

import numpy as np

from tdgui.settings.model import option
from tdgui.worlds.camera import drawn_board
from tdgui.worlds.envs import BoardEnv
from tdgui.worlds.grids.grid_map import FLOOR, GOAL, START, TRAP
from tdgui.worlds.listing import SMALL, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options, Reward
from tdgui.worlds.task import LEFT, RIGHT, Task
from tdgui.worlds.world import Board


class RandomWalkOptions(Options):
    states: int = option(5, "States", "How many states lie between the two ends.", ge=1, le=2000)
    left_reward: Reward = option(0.0, "Left reward", "The reward at the left end. The right end pays 1.")
    jump: int = option(1, "Longest jump", "A move goes from 1 to this many states, all equally likely.", ge=1, le=1000)


class RandomWalkEnv(BoardEnv):
    """A row of states between two ends, starting in the middle. A jump past an end stops there."""

    def __init__(
        self, states: int = 5, left_reward: float = 0.0, jump: int = 1, render_mode: str | None = None
    ) -> None:
        RandomWalkOptions.check(states=states, left_reward=left_reward, jump=jump)
        cells = np.array([[TRAP, *FLOOR * states, GOAL]])
        cells[0, (states + 1) // 2] = START
        self.board = Board(cells, (LEFT, RIGHT))

        state, action, length = np.ix_(np.arange(1, states + 1), np.arange(2), np.arange(1, jump + 1))
        to_the_end = np.where(action == 0, state, states + 1 - state)
        direction = np.where(action == 0, -1, 1)
        next_state = state + direction * np.minimum(length, to_the_end)
        # How many of the lengths land on each next state: one, or at an end all that would reach or pass it.
        jumps = (length < to_the_end) + (length == to_the_end) * (jump + 1 - length)
        model = Model.from_outcomes(
            cells[0] == START,
            2,
            state=state,
            action=action,
            next_state=next_state,
            chance=jumps / jump,
            reward=np.select([next_state == 0, next_state > states], [left_reward, 1.0]),
        )
        super().__init__(model, ["left", "right"], render_mode)


TASK = Task(
    "RandomWalk",
    ids={"tdgui/RandomWalk-v0": Listing("Random walk", "Predict which end is reached (Example 6.2)", SMALL)},
    options=RandomWalkOptions,
    board=attrgetter("board"),
    picture=drawn_board,
)
