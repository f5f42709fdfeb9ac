"""What is measured of a batch's learners: their episodes, and tests of their greedy policies."""

from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact import evaluation
from tdgui.exact.testing import Tester, no_numbers
from tdgui.exact.truth import Solution
from tdgui.learning.learners import Learners
from tdgui.studies.metrics import MARK_WINDOW, METRICS, TEST_CURVES, TRUNCATED
from tdgui.studies.statistics import row_means

Arrays = dict[str, Array]
COMPARED_CELLS = 50_000  # small tables are held against the truth many at a time


class Cancelled(Exception):
    pass


def stop_if_set(cancel: Event | None) -> None:
    if cancel and cancel.is_set():
        raise Cancelled


class Tests:
    """How good each table of a batch is, each time that it is asked. `weighted` adds the error weighted by visits."""

    def __init__(self, learners: Learners, truth: Solution | None, cancel: Event | None, weighted: bool) -> None:
        self.learners = learners
        self.truth = truth
        self.cancel = cancel
        self.weighted = weighted
        self._tester = Tester(learners.seeds, learners.settings.eval_episodes, learners.acting_features, cancel)
        self._tested: list[Array] = []
        self._returns: list[Array] = []
        self._waiting: list[tuple[Array, Array]] = []  # steps and tables, not yet held against the truth
        self._compared: list[Arrays] = []

    def take(self, which: Array) -> None:
        """Tests the seeds that `which` marks."""
        learners = self.learners
        self._tested.append(which)
        if learners.policy is None:
            self._returns.append(self._greedy_returns(np.flatnonzero(which)))
        if self.truth:
            self._waiting.append((learners.cursors["steps"].copy(), learners.tables.copy()))
            if len(self._waiting) * learners.visits.size >= COMPARED_CELLS:
                self._compare(self.truth)
        stop_if_set(self.cancel)

    def _compare(self, truth: Solution) -> None:
        steps, tables = (np.concatenate(parts) for parts in zip(*self._waiting, strict=True))
        self._waiting = []
        found = {}
        if not truth.unmeasured:
            found["error"] = truth.in_force(steps, lambda each: each.rms_error(tables))
        if not truth.unmeasured and self.weighted:
            found["weighted_error"] = truth.in_force(steps, lambda each: each.weighted_error(tables))
        if self.learners.policy is None:
            wrong = truth.in_force(steps, lambda each: each.wrong(tables).sum(axis=1) / each.reachable.sum())
            found["optimal_actions"] = 1 - wrong
        self._compared.append(found)

    def _greedy_returns(self, runs: Array) -> Array:
        """The numbers of each seed's `Evaluation`. The tester may put some of them in later."""
        learners = self.learners
        numbers = no_numbers(len(learners.seeds))
        acting = learners.acting
        if not learners.world.phases:
            self._tester.test(learners.world, acting, runs, numbers)
            return numbers
        in_force = [learners.world.at(steps) for steps in learners.cursors["steps"][runs].tolist()]
        for phase in dict.fromkeys(in_force):
            self._tester.test(phase, acting, runs[[world is phase for world in in_force]], numbers)
        return numbers

    def results(self) -> Arrays:
        """Each measure by seed and test. It is NaN where a seed was not tested."""
        self._tester.finish()
        stop_if_set(self.cancel)
        if self.truth and self._waiting:
            self._compare(self.truth)
        found = {}
        if self._returns:
            found["greedy_return"] = [numbers[:, evaluation.MEAN] for numbers in self._returns]
            found[TRUNCATED] = [numbers[:, evaluation.TRUNCATED] for numbers in self._returns]
        if self._compared:
            found |= {name: [part[name] for part in self._compared] for name in self._compared[0]}
        tested = np.array(self._tested)
        return {
            name: np.where(tested, np.concatenate(parts).reshape(tested.shape), np.nan).T
            for name, parts in found.items()
        }


def spacing(curve: str, eval_every: int | None) -> int:
    """Episodes from one of a curve's values to the next."""
    return (eval_every or 1) if curve in (*TEST_CURVES, TRUNCATED) else 1


def averaged_metrics(curves: Arrays, span: tuple[int, int] | None, eval_every: int | None) -> Arrays:
    return {
        name: span_means(curves[metric.curve], span, spacing(metric.curve, eval_every))
        for name, metric in METRICS.items()
        if metric.curve in curves
    }


def episode_curves(learners: Learners, truth: Solution | None) -> Arrays:
    done = learners.cursors["episodes"]
    log = learners.log[:, : done.max()]
    curves = {
        "return": log["total"].copy(),
        "length": log["length"].astype("f4" if learners.world.limit < 2**24 else "f8"),
    }
    if truth and learners.policy is None:
        began = log["length"].cumsum(axis=1, dtype="i8") - log["length"] if truth.later else np.zeros(0)
        curves["optimal_start"] = truth.in_force(began, lambda each: each.optimal.astype("f4").take(log["first"]))
    for i in np.flatnonzero(done < done.max()):
        for curve in curves.values():
            curve[i, done[i] :] = np.nan
    return curves


def span_means(curve: Array, span: tuple[int, int] | None, every: int = 1) -> Array:
    """Each seed's mean over the episodes of a span. The curve has a point `every` so many episodes."""
    return row_means(curve if span is None else curve[:, (span[0] - 1) // every : span[1] // every])


def steps_to_mark(curves: Arrays, mark: float) -> tuple[Array, Array]:
    """A run that never gets there counts all of its steps, and is flagged."""
    pad = ((0, 0), (1, MARK_WINDOW))  # a 0 before the first episode, and room for a window after the last
    totals = np.cumsum(np.pad(curves["return"], pad, constant_values=((0, 0), (0, np.nan))), axis=1)
    steps = np.nancumsum(np.pad(curves["length"], pad), axis=1, dtype=float)
    moving_means = (totals[:, MARK_WINDOW:] - totals[:, :-MARK_WINDOW]) / MARK_WINDOW
    reached = moving_means >= mark - 1e-9
    missed = ~reached.any(axis=1)
    episodes = reached.argmax(axis=1) + MARK_WINDOW
    return np.where(missed, steps[:, -1], steps[np.arange(len(steps)), episodes]), missed
