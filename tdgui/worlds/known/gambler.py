"""Sutton and Barto's Example 4.3."""

import numpy as np

from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.listing import GAMES, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task


class GamblerOptions(Options):
    heads: float = option(0.4, "Heads chance", "The chance of winning a bet.", ge=0, le=1)
    goal: int = option(100, "Goal", "The capital at which the gambler has won.", ge=2, le=1000)


class GamblerEnv(ModelEnv):
    """The state is the capital, which starts anywhere short of the goal. Reaching the goal pays 1."""

    def __init__(self, heads: float = 0.4, goal: int = 100, render_mode: str | None = None) -> None:
        GamblerOptions.check(heads=heads, goal=goal)
        self.state_parts = (Dimension("capital", goal + 1),)
        stakes = np.arange(1, goal // 2 + 1)
        capital, stake, wins = np.ix_(np.arange(goal + 1), stakes, np.arange(2))
        can_bet = stake <= np.minimum(capital, goal - capital)
        next_capital = capital + np.where(wins, stake, -stake)
        start = np.zeros(goal + 1)
        start[1:goal] = 1 / (goal - 1)
        model = Model.from_outcomes(
            start,
            len(stakes),
            state=capital,
            action=stake - 1,
            next_state=next_capital,
            chance=can_bet * np.where(wins, heads, 1 - heads),
            reward=next_capital == goal,
        )
        super().__init__(model, [f"stake {each}" for each in stakes], render_mode)


TASK = Task(
    "Gambler",
    ids={"tdgui/Gambler-v0": Listing("Gambler's problem", "Bet on a coin to reach 100 (Example 4.3)", GAMES)},
    options=GamblerOptions,
)
