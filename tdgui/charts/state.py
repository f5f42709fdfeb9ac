"""Charts about one state or one pair."""

from typing import Any

import numpy as np

from tdgui.charts.data import Chart, Series, join_notes, limits_from_zero
from tdgui.compiled.jit import Array
from tdgui.exact.truth import Solution
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop.state import CLEARING, TRACES
from tdgui.learning.registry import predicts
from tdgui.learning.structures.traces import marked
from tdgui.settings import Settings
from tdgui.worlds.world import World

SHOWN_LAMBDA = 0.9  # for a run without traces
SHOWN_ACTIONS = 9
SHOWN_STEPS = 300
MARKED_STATES = 70  # a line over fewer states than this has a mark at each
NOT_VALUES = "Q may hold preferences here, not values"


def holds_values(algorithm: Algorithm) -> bool:
    """Whether its table is known to estimate returns. An actor's holds preferences."""
    return algorithm.predicts or algorithm.declared.converges_to is not None


def state_values(world: World, table: Array, states: Any) -> Array:
    """The estimate in prediction, and otherwise the best value among the actions on offer."""
    predicting = table.shape[1] < world.shape[1]
    values: Array = (table[states] if predicting else world.offered(table, states)).max(axis=-1)
    return values


def true_values(truth: Solution, states: Any) -> Array:
    """What `state_values` gives once a learner has converged."""
    return state_values(truth.world, truth.v[:, None] if truth.predicted else truth.q, states)


def history_chart(steps: Array, rows: Array, names: dict[int, str], state: int, truth: Solution | None) -> Chart:
    """A state's values over the run. `names` are those of the actions that it offers, by their columns in `rows`."""
    shown = list(names)[:SHOWN_ACTIONS]
    series = [Series(names[action], steps, rows[:, action], colour) for colour, action in enumerate(shown)]
    level = None
    if truth and truth.reachable[state] and not truth.unmeasured:
        level = "true V" if truth.predicted else "true max Q", float(true_values(truth, state))
    notes = [f"{len(steps):,} of the steps are shown"] if len(steps) <= steps[-1] else []
    notes += [f"the first {SHOWN_ACTIONS} of {len(names):,} actions"] if len(names) > SHOWN_ACTIONS else []
    return Chart("Values over time", "step", "Q" if rows.shape[1] > 1 else "V", series, level, join_notes(*notes))


def trace_chart(
    path: Array,
    t: int,
    pair: tuple[int, int],
    settings: Settings,
    alpha: float,
    name: str,
    colours: dict[str, int] | None = None,
) -> Chart:
    """One pair's trace along the episode's path, which ends at step `t`, for each kind of trace.

    With `colours`, only the kinds that it names are drawn.
    """
    colours = colours or {title: kind for kind, title in enumerate(TRACES)}
    lambda_ = settings.lambda_ or SHOWN_LAMBDA
    decay = settings.gamma * lambda_
    path = path[-SHOWN_STEPS:]
    last_step = t + 1  # the axis counts steps from 1
    x = np.arange(last_step - len(path), last_step) + 1
    series = []
    for title, colour in colours.items():
        kind = TRACES.index(title)
        trace = 0.0
        values = []
        for state, action in path.tolist():
            if state == pair[0] and (action == pair[1] or predicts(settings)):
                trace = marked(kind, trace, alpha)
            elif state == pair[0] and kind == CLEARING:
                trace = 0.0
            values.append(trace)
            trace *= decay
        series.append(Series(title, x, np.array(values), colour, "dashed" if kind >= CLEARING else "line"))
    top = max(float(each.y.max(initial=1)) for each in series)
    note = f"{name}, λ = {lambda_:g}" if settings.lambda_ else f"{name}, if λ were {lambda_:g}"
    if len(path) <= t:
        note += f"; from the last {len(path):,} steps only"
    return Chart("Trace", "step of the episode", "trace", series, note=note, y_limits=limits_from_zero(top))
