"""Baird's counterexample, from Sutton and Barto's Figure 11.1."""

import numpy as np

from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.listing import SMALL, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task

STATES = 7


class BairdEnv(ModelEnv):
    """`dashed` leads to any of the six upper states, and `solid` to the lower one. Nothing pays, and nothing ends."""

    def __init__(self, render_mode: str | None = None) -> None:
        state, next_state = np.indices((STATES, STATES))
        is_solid = next_state == STATES - 1
        model = Model.from_outcomes(
            np.full(STATES, 1 / STATES),
            2,
            state=state,
            action=is_solid,
            next_state=next_state,
            chance=np.where(is_solid, 1, 1 / (STATES - 1)),
        )
        names = [*(f"upper {number}" for number in range(1, STATES)), "lower"]
        super().__init__(model, ["dashed", "solid"], render_mode, names)


TASK = Task(
    "Baird",
    ids={"tdgui/Baird-v0": Listing("Baird's counterexample", "Off-policy TD diverges here (Figure 11.1)", SMALL)},
    options=Options,
)
