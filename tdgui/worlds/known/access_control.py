"""Sutton and Barto's Example 10.2."""

import numpy as np
from scipy.special import comb

from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.listing import SMALL, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task

PAYMENTS = np.array([1, 2, 4, 8])  # by priority


class AccessControlOptions(Options):
    servers: int = option(10, "Servers", "How many customers can be served at once.", ge=1, le=100)
    freeing: float = option(0.06, "Finish chance", "The chance that a busy server becomes free in a step.", ge=0, le=1)


class AccessControlEnv(ModelEnv):
    """Accepting the next customer pays their priority and takes a server, if one is free. It never ends."""

    def __init__(self, servers: int = 10, freeing: float = 0.06, render_mode: str | None = None) -> None:
        AccessControlOptions.check(servers=servers, freeing=freeing)
        priorities = len(PAYMENTS)
        self.state_parts = (
            Dimension("free servers", servers + 1),
            Dimension("priority", priorities, labels=tuple(map(str, PAYMENTS))),
        )
        free, priority, accepts, freed, next_priority = np.indices(
            (servers + 1, priorities, 2, servers + 1, priorities)
        )
        busy = servers - free + accepts
        freeing_chance = comb(busy, freed) * freeing**freed * (1 - freeing) ** np.maximum(busy - freed, 0)
        start = np.zeros((servers + 1, priorities))
        start[servers] = 1 / priorities
        model = Model.from_outcomes(
            start.ravel(),
            2,
            state=free * priorities + priority,
            action=accepts,
            next_state=(free - accepts + freed) * priorities + next_priority,
            chance=(accepts <= free) * freeing_chance / priorities,
            reward=accepts * PAYMENTS[priority],
        )
        super().__init__(model, ["reject", "accept"], render_mode)


TASK = Task(
    "AccessControl",
    ids={"tdgui/AccessControl-v0": Listing("Access control", "Choose whom to serve (Example 10.2)", SMALL)},
    options=AccessControlOptions,
    glyphs=("R", "A"),
    axes=(0, 1),
)
