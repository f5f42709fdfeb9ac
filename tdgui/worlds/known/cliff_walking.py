"""Gymnasium's CliffWalking."""

from typing import Any

import numpy as np

from tdgui.settings.model import option
from tdgui.worlds.camera import rendered_in_state
from tdgui.worlds.detours import board_detour
from tdgui.worlds.grids.boards import slippery_board
from tdgui.worlds.grids.grid_map import CLIFF, FLOOR, GOAL, START
from tdgui.worlds.listing import GRIDS, Listing
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task
from tdgui.worlds.world import Board

ACTIONS = ("up", "right", "down", "left")


class CliffWalkingOptions(Options):
    is_slippery: bool = option(False, "Slippery", "A move goes to either side two times in three.")


def board(env: Any) -> Board:
    cells = np.where(env._cliff, CLIFF, FLOOR)
    cells[-1, 0] = START
    cells[-1, -1] = GOAL
    rewards = {"step": -1.0, "goal": 0.0, "cliff": -99.0}  # a map adds `step`, so a fall costs 100
    return slippery_board(env, cells, ACTIONS, rewards)


TASK = Task(
    "CliffWalking",
    ids={
        "CliffWalking-v1": Listing("Cliff walking", "Walk along a cliff's edge at −1 a step", GRIDS),
        "CliffWalkingSlippery-v1": Listing("Slippery cliff", "Walk along the cliff, with moves that slip", GRIDS),
    },
    actions=ACTIONS,
    options=CliffWalkingOptions,
    detour=board_detour,
    board=board,
    picture=rendered_in_state,
)
