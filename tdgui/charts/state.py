"""Charts about one state or one pair."""

import numpy as np

from tdgui.charts.data import Chart, Series
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.learning import rules
from tdgui.learning.state import CLEARING, TRACES
from tdgui.settings import Settings

SHOWN_LAMBDA = 0.9  # for a run without traces
SHOWN_ACTIONS, SHOWN_STEPS = 9, 300


def history_chart(steps: Array, rows: Array, names: list[str], state: int, truth: Solution | None) -> Chart:
    """A state's values over the run."""
    series = [Series(name, steps, rows[:, a], a) for a, name in enumerate(names[:SHOWN_ACTIONS])]
    level = ("true V", float(truth.v[state])) if truth and truth.reachable[state] else None
    return Chart("Values over time", "step", "Q" if len(names) > 1 else "V", series, level)


def trace_chart(path: Array, t: int, pair: tuple[int, int], settings: Settings, alpha: float, name: str) -> Chart:
    """One pair's trace along the episode's path, which ends at step `t`, as each kind would have it."""
    lambda_ = settings.lambda_ or SHOWN_LAMBDA
    decay, series, path = settings.gamma * lambda_, [], path[-SHOWN_STEPS:]
    for kind, title in enumerate(TRACES):
        trace, values = 0.0, []
        for state, action in path.tolist():
            if state == pair[0] and (action == pair[1] or settings.policy is not None):
                trace = rules.marked(kind, trace, alpha)
            elif state == pair[0] and kind == CLEARING:
                trace = 0.0
            values.append(trace)
            trace *= decay
        x = np.arange(t + 2 - len(path), t + 2)
        series.append(Series(title, x, np.array(values), kind, "dashed" if kind >= CLEARING else "line"))
    top = float(series[0].y.max(initial=1))
    note = f"{name}, λ = {lambda_:g}"
    return Chart("Trace", "step of the episode", "e", series, note=note, y_limits=(-0.04 * top, 1.04 * top))
