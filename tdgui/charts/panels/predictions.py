"""What each state of an episode predicts for the whole of it, before and after learning from it."""

import numpy as np

from tdgui.charts.colours import NEUTRAL
from tdgui.charts.data import Chart, Series
from tdgui.charts.panels.replay import Replayer
from tdgui.errors import InputError
from tdgui.learning.explaining.step import Step
from tdgui.studies.design import Configuration
from tdgui.studies.panel import Panel
from tdgui.worlds.outcomes import state_name

RED = 5  # among the series' colours
MOST_STEPS = 40
MOST_NAMED = 10  # states along the axis


def predictions_chart(configuration: Configuration, panel: Panel, replayer: Replayer) -> Chart:
    """The first episode's predictions. Each is the reward so far plus the state's value, both discounted."""
    run = replayer.begin(configuration)
    if run.features and not run.features.listed:
        raise InputError("a predictions panel needs a task whose states can be listed.")
    before = run.v
    by_hand = iter(panel.actions)
    steps: list[Step] = []
    while not run.episodes:
        if len(steps) == MOST_STEPS:
            raise InputError(f"a predictions panel needs a first episode of at most {MOST_STEPS} steps.")
        steps.append(run.step(next(by_hand, None)))

    states = np.array([*(step.state for step in steps), steps[-1].next_state])
    times = np.arange(len(states))
    discounts = run.settings.gamma**times
    earned = np.cumsum([0, *(discounts[:-1] * [step.reward for step in steps])])
    has_value = np.append(np.ones(len(steps)), not steps[-1].terminated)  # a terminal state is worth nothing
    old = earned + discounts * has_value * before[states]
    new = (earned + discounts * has_value * run.v[states])[:-1]
    low, high = np.sort([old[:-1], new], axis=0)
    series = [
        Series("before learning", times, old, NEUTRAL, "points"),
        Series("after", times[:-1], new, RED, "dots", low, high),
    ]
    names = [(float(t), state_name(run.world, state)) for t, state in enumerate(states.tolist())]
    ticks = names if len(names) <= MOST_NAMED else None
    outcome = ("actual return", float(earned[-1]))
    return Chart("", "state" if ticks else "step", "predicted return", series, outcome, x_ticks=ticks)
