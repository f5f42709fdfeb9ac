"""Reading a study's chosen state as a batch trains. A study that chooses none takes no readings."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.truth import Solution
from tdgui.learning.learners import Learners
from tdgui.learning.loop.state import DIVERGED, NEVER
from tdgui.learning.registry import predicts
from tdgui.run.by_hand import column_of
from tdgui.run.start import Start
from tdgui.run.watching import Watched, reading_points, shares
from tdgui.studies.measuring import Arrays
from tdgui.studies.options import Options

START = "start"  # as a study's `state`


def watched_in(start: Start, options: Options) -> Watched:
    return Watched.of(start, None if options.state == START else options.state)


def check_watched(start: Start, options: Options) -> None:
    """Refuses a state or an action that the task lacks."""
    if options.state not in (None, START):
        watched_in(start, options)
    if options.action is not None:
        column_of(start.world, options.action)
    elif any(figure.metric == "action_share" for figure in options.study_figures):
        raise InputError("A figure shows action_share, so the study needs an `action`.", "action")


class Watch:
    """Each seed's readings, at the `reading_points` of its budget."""

    def __init__(self, start: Start, learners: Learners, options: Options) -> None:
        self.learners = learners
        self.watched = watched_in(start, options)
        counts_actions = options.action is not None and not predicts(start.settings)
        self.action = column_of(start.world, options.action or 0) if counts_actions else None
        steps, episodes = learners.budget
        self.unit = "episodes" if steps == NEVER else "steps"
        points = reading_points(max(min(steps, episodes), 1))
        self._points = np.append(points, NEVER)
        seeds = len(learners.seeds)
        self._done = np.zeros(seeds, int)  # readings
        self._values, self._taken, self._visits, self._steps = np.full((4, seeds, len(points)), np.nan)

    def next_stop(self, episodes: int) -> tuple[int, int]:
        """The steps and episodes that no seed may pass before the next reading, on the way to `episodes`."""
        cursors = self.learners.cursors
        going = (cursors["status"] != DIVERGED) & (cursors["episodes"] < episodes)
        due = int(self._points[self._done[going]].min(initial=NEVER))
        return (due, episodes) if self.unit == "steps" else (NEVER, min(due, episodes))

    def read_if_due(self) -> None:
        learners = self.learners
        due = learners.cursors[self.unit] == self._points[self._done]
        if not due.any():
            return
        cells = due, self._done[due]
        visits = learners.visits[due, self.watched.row]
        self._values[cells] = self.watched.values(learners.q)[due]
        self._visits[cells] = visits.sum(axis=1)
        self._taken[cells] = visits[:, self.action or 0]
        self._steps[cells] = learners.cursors["steps"][due]
        self._done[due] += 1

    def arrays(self, truth: Solution | None, keep_curves: bool) -> Arrays:
        """Named as a batch's are."""
        values = np.where(np.isfinite(self._values), self._values, np.nan)
        curves = {"state_value": values}
        metrics = {"state_value": values[:, -1].copy()}
        if truth:
            true = truth.in_force(self._steps, lambda each: np.full(values.shape, self.watched.true_value(each)))
            if not np.isnan(true).all():
                curves["state_error"] = _squared(values - true)
                metrics |= {"state_error": curves["state_error"][:, -1].copy(), "true_value": true[:, -1].copy()}
        if self.action is not None:
            curves["action_share"] = shares(np.diff(self._taken, prepend=0), np.diff(self._visits, prepend=0))
            metrics["action_share"] = shares(self._taken[:, -1], self._visits[:, -1])
        arrays = {f"metric/{name}": each for name, each in metrics.items()}
        return arrays | {f"curve/{name}": each for name, each in curves.items() if keep_curves}


def _squared(gaps: Array) -> Array:
    with np.errstate(over="ignore"):  # of a run that is diverging
        return np.asarray(gaps**2)
