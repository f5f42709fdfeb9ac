"""Doing one batch: training its seeds together, and measuring them."""

import zlib
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning.learners import Learners
from tdgui.learning.loop.state import DIVERGED, NEVER
from tdgui.run.pace import Pace
from tdgui.run.start import Start
from tdgui.studies.batches import Batch
from tdgui.studies.by_step import StepTests, greedy_gains, reward_curves, reward_metrics
from tdgui.studies.measuring import (
    Arrays,
    Tests,
    averaged_metrics,
    episode_curves,
    spacing,
    steps_to_mark,
    stop_if_set,
)
from tdgui.studies.metrics import CURVES
from tdgui.studies.statistics import CURVE_POINTS, Moments, bin_width, binned
from tdgui.studies.truths import truth_for
from tdgui.studies.watching import Watch

# Training goes in slices of about equal time, between which it can be cancelled.
SLICE_SECONDS = 0.1
FIRST_SLICE = 2**17  # steps of all seeds together
WARY_FIRST_SLICE = 2**14
SHORTEST_SLICE = 16  # steps of each seed
SLICE_UPDATES = 2**27  # the most that a slice could update, however fast the last one was: about 0.3 s
# What other work costs, counted in such updates.
STEP_COST = 16
ACTION_COST = 4
FEATURE_COST = 8
PLANNING_STEP_COST = 8


def run_batch(batch: Batch, cancel: Event | None = None) -> Arrays:
    """Keys: "curve/…" for each seed's curves, "summary/…" for their moments, "metric/…", and sums of maps."""
    training = Training(batch, cancel)
    training.train()
    return training.arrays()


class Training:
    def __init__(self, batch: Batch, cancel: Event | None) -> None:
        self.batch = batch
        self.cancel = cancel
        self.start = start = batch.start.with_own_env()
        self.settings = settings = start.settings
        seeds = range(settings.seed + batch.part.first, settings.seed + batch.part.end)
        self.learners = learners = start.learners(seeds)
        learners.program.may_use_lanes &= batch.in_lanes

        self.had_model = start.world.model is not None  # a Python task loses its model if a step contradicts it
        asked = batch.options.evaluate
        self.is_tested = bool(self.had_model or settings.eval_every) if asked is None else asked
        self.truth = truth_for(batch.start, cancel) if self.is_tested else None
        stop_if_set(cancel)
        self.tests = Tests(learners, self.truth, cancel, batch.weighted)
        self.step_tests = StepTests(learners, self.truth)
        self.watch = Watch(start, learners, batch.options) if batch.options.watches else None

        self._pace = Pace(SLICE_SECONDS)
        self._pace.steps = _first_slice(learners)
        self._longest_slice = SLICE_UPDATES // _highest_cost_of_a_step(learners)

    def train(self) -> None:
        """Goes to the end of the budget, and tests the greedy policies when they are due."""
        _, budget = self.learners.budget
        every = self.settings.eval_every
        if self.is_tested and every:
            for episodes in range(every, budget + 1, every):
                self._train_until(episodes)
                got_there = self.learners.cursors["episodes"] == episodes
                if not got_there.any():
                    break
                self.tests.take(got_there)
        self._train_until(budget)
        if self.is_tested:
            self.tests.take(np.ones(self.batch.part.count, bool))

    def _train_until(self, episodes: int) -> None:
        cursors = self.learners.cursors
        step_budget, _ = self.learners.budget
        while True:
            last_step, last_episode = self.watch.next_stop(episodes) if self.watch else (NEVER, episodes)
            has_budget = (cursors["episodes"] < last_episode) & (cursors["steps"] < step_budget)
            steps_of_those_going = cursors["steps"][has_budget & (cursors["status"] != DIVERGED)].tolist()
            if not steps_of_those_going:
                return
            stop_if_set(self.cancel)
            with self._pace as steps:
                steps_each = max(min(steps, self._longest_slice) // len(steps_of_those_going), SHORTEST_SLICE)
                slice_end = min(steps_of_those_going) + steps_each
                self.learners.advance(min(slice_end, step_budget, self.step_tests.due, last_step), last_episode)
            self.step_tests.take_if_due()
            if self.watch:
                self.watch.read_if_due()

    def arrays(self) -> Arrays:
        """All that is stored of the batch."""
        curves, metrics = self._curves_and_metrics()
        arrays = {f"metric/{name}": values for name, values in metrics.items()}
        arrays |= self._sums(~metrics["diverged"])
        arrays["given_tables"] = _checksum(self.start)
        if self.watch:
            arrays |= self.watch.arrays(self.truth, self.batch.keep_curves)
        if self.batch.keep_curves:
            arrays |= {f"curve/{name}": curve for name, curve in curves.items()}
        _, budget = self.learners.budget
        if self.batch.summarise and budget != NEVER:
            for name in CURVES.keys() & curves.keys():
                arrays[f"summary/{name}"] = _summary(curves[name], budget // spacing(name, self.settings.eval_every))
        return arrays

    def _curves_and_metrics(self) -> tuple[Arrays, Arrays]:
        learners = self.learners
        options = self.batch.options
        truth = self.truth
        tested = self.tests.results() if self.is_tested else {}  # the last column is the final test

        curves = episode_curves(learners, truth)
        curves |= {name: values[:, :-1].copy() for name, values in tested.items() if values.shape[1] > 1}
        metrics = averaged_metrics(curves, options.span, self.settings.eval_every)
        metrics |= {name: values[:, -1].copy() for name, values in tested.items()}
        if self.settings.steps:
            curves |= reward_curves(learners, self.settings.steps) | self.step_tests.curves
            metrics |= reward_metrics(learners) | self.step_tests.metrics()
        if truth and learners.policy is None and truth.goes_on:
            metrics["gain"] = greedy_gains(learners, truth, self.cancel)
        if self.had_model and self.start.world.model is None:
            metrics["model_withdrawn"] = np.ones(self.batch.part.count, bool)
        if options.mark is not None:
            metrics["steps_to_mark"], metrics["missed_mark"] = steps_to_mark(curves, options.mark)
        metrics["diverged"] = learners.cursors["status"] == DIVERGED
        return curves, metrics

    def _sums(self, undiverged: Array) -> Arrays:
        """The steps of all seeds, and the tables of those that did not diverge."""
        learners = self.learners
        learned = learners.q[undiverged].sum(axis=0)
        sums = {"steps": learners.cursors["steps"].sum(), "visits": learners.visits[undiverged].sum(axis=0)}
        if learners.features:
            return sums | {"table": learners.features.by_row(learned), "weights": learned}
        return sums | {"table": learned}


def _first_slice(learners: Learners) -> int:
    """The less that is known of a step's cost, the fewer are tried at first."""
    world = learners.world
    features = learners.features
    if world.in_python or not learners.algorithm.built_in or (features and features.function):
        return 1
    return WARY_FIRST_SLICE if world.own_functions or features or learners.algorithm.asks("model") else FIRST_SLICE


def _highest_cost_of_a_step(learners: Learners) -> int:
    """Steps can turn slow all at once, when a long episode fills the traces. The pace alone would not foresee that."""
    settings = learners.settings
    traces = min(learners.q[0].size, learners.world.limit) if settings.lambda_ else 0
    active_features = learners.features.width if learners.features else 1
    for_each_feature = traces + settings.n_step + PLANNING_STEP_COST * settings.planning_steps + FEATURE_COST
    return STEP_COST + ACTION_COST * learners.world.shape[1] + active_features * for_each_feature


def _summary(curve: Array, length: int) -> Array:
    """The moments over the seeds, at as many points as are drawn."""
    moments = Moments.of(binned(curve, length, bin_width(length, CURVE_POINTS)))
    return np.array([moments.count, moments.mean, moments.squares])


def _checksum(start: Start) -> Array:
    """Of the given tables and the task's code. A changed cell or line need not show in the runs that are repeated."""
    given = (table for table in (start.initial, start.policy, start.behaviour) if table is not None)
    tables = [np.asarray(table, "<f8").tobytes() for table in given]
    features = start.features.digest if start.features else ""
    task = start.world.own_functions.code.meaning if start.world.own_functions else ""
    return np.array(zlib.crc32(b"".join([*tables, features.encode(), task.encode()])))
