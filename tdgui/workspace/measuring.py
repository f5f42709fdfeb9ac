"""The curves that training alone does not give: the greedy policy's return, and the table's error."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from itertools import pairwise
from threading import Event

import numpy as np

from tdgui.charts.fits import has_weighted_error
from tdgui.errors import EnvError, InputError
from tdgui.exact.truth import Solution
from tdgui.learning.loop.state import NEVER, NONE
from tdgui.run import Run
from tdgui.run.pace import Pace
from tdgui.run.record import Sample
from tdgui.run.start import Start
from tdgui.studies.by_step import has_few_weights
from tdgui.workspace.time_share import TimeShare

SMALL_MODEL = 20_000  # transitions: solved in less time than a frame takes
PYTHON_TEST_EPISODES = 5
TEST_SECONDS = 0.1
TEST_FEATURES = 10**7  # that one test may compute, over all of its steps
SOLVING = "solving…"


class Solver:
    """Finds a run's exact answer on another thread, and again whenever a change calls for another."""

    def __init__(self, run: Run, threads: Executor, when_solved: Callable[[], None] = lambda: None) -> None:
        self.run = run
        self.threads = threads
        self.when_solved = when_solved
        self._question: object = None
        self._answer: Future[Solution] = Future()
        self._cancel = Event()

    def truth(self, wait: bool = False) -> tuple[Solution | None, str]:
        """The exact answer, or why there is none. With `wait`, a small model's is waited for."""
        model = self.run.world.model
        if model is None:
            return None, "this task has no complete model to solve"
        present = self.run.present()
        if (question := (model, present.aim)) != self._question:
            self.stop()
            self._question = question
            self._cancel = Event()
            self._answer = self.threads.submit(_solved, present, self._cancel)
            when_solved = self.when_solved  # referring to `self` would make a cycle, and delay freeing the task
            self._answer.add_done_callback(lambda _: when_solved())
        must_wait = wait and model.chance.size < SMALL_MODEL
        if not (self._answer.done() or must_wait):
            return None, SOLVING
        if self._answer.cancel():  # it had not begun, and may have been queued behind solves that take minutes
            self._answer = _solved_here(present)
        try:
            return self._answer.result(), ""
        except InputError as error:
            return None, str(error)

    def stop(self) -> None:
        self._cancel.set()


def _solved_here(start: Start) -> Future[Solution]:
    answer: Future[Solution] = Future()
    try:
        answer.set_result(_solved(start, Event()))
    except Exception as error:
        answer.set_exception(error)
    return answer


def _solved(start: Start, cancel: Event) -> Solution:
    truth = start.truth(cancel)
    # The rest is worked out now, so that drawing need not wait for it.
    if truth.goes_on and not cancel.is_set():
        truth.work_out_gain(cancel)
    if has_weighted_error(truth) and not cancel.is_set():
        _ = truth.visits, truth.best_fit, truth.td_fixed_point
    return truth


class Measurer:
    """Trains a run, and measures it now and then: often at first, when most changes."""

    def __init__(self, run: Run, solver: Solver, share: float) -> None:
        self.run = run
        self.solver = solver
        self._testing = TimeShare(share, allowance=0.15)
        self._time = TimeShare(share, allowance=0.15)  # for the rest, which slow tests must not crowd out
        self._step_seconds = 1.0  # the least that a step has taken

    def advance(self, steps: int, episodes: int, until: str = "", state: int = NONE) -> bool:
        """Takes the arguments of `Run.advance`."""
        run = self.run
        stopped = False
        if run.steps == 0 and _is_sampled(run):
            self.sample()
        while not stopped and run.steps < steps and run.episodes < episodes and not run.diverged:
            tests = self._testing.has_time
            due = self._next_due() if tests or (self._time.has_time and run.world.model) else NEVER
            due_step = self._next_sample() if self._time.has_time and _is_sampled(run) else NEVER
            began = time.perf_counter()
            before = run.steps
            stopped = run.advance(min(steps, due_step), min(episodes, due), until, state)
            self._step_seconds = min(self._step_seconds, (time.perf_counter() - began) / max(run.steps - before, 1))
            spent = run.steps == run.budget[0] or run.episodes == run.budget[1]
            if spent or (run.episodes == due and tests):
                with self._testing:
                    self._test()
            if spent or run.episodes == due:
                with self._time:
                    self._measure_errors()
            if _is_sampled(run) and (run.steps == due_step or run.finished):
                with self._time:
                    self.sample()
        return stopped

    def _next_sample(self) -> int:
        """32 times each time that the steps double."""
        done = self.run.steps
        gap = 1 << max(done.bit_length() - 6, 0)
        return done - done % gap + gap

    def sample(self) -> None:
        run = self.run
        error, weighted_error = self._errors()
        weights = run.learners.q[0]
        is_drawn = has_few_weights(run.features, weights) and np.isfinite(weights).all()
        drawn = weights.ravel().tolist() if is_drawn else []
        run.timeline.record.samples[run.steps] = Sample(error, drawn, weighted_error)

    def _errors(self) -> tuple[float | None, float | None]:
        """The RMS error, and that weighted by visits, where they are known."""
        if (truth := self.solver.truth(wait=True)[0]) is None:
            return None, None
        table = self.run.learners.tables[0]
        error = float(truth.rms_error(table))
        weighted_error = float(truth.weighted_error(table)) if has_weighted_error(truth) else math.nan
        return error if math.isfinite(error) else None, weighted_error if math.isfinite(weighted_error) else None

    def _next_due(self) -> int:
        """Eight times each time that the episodes double, and at least a hundred times in a budget."""
        done = self.run.episodes
        budget = self.run.settings.episode_budget or NEVER
        gap = max(min(2 ** max(done.bit_length() - 4, 0), max(budget, done) // 100), 1)
        if self.run.world.in_python:
            gap = max(gap, min(budget // 20, 10))
        return int(done - done % gap + gap)

    def measure(self) -> None:
        self._test()
        self._measure_errors()

    def _test(self) -> None:
        run = self.run
        record = run.timeline.record
        episodes = min(run.settings.eval_episodes, self._affordable_episodes())
        if episodes and run.settings.eval_every is None and run.episodes not in record.evaluations:
            record.evaluations[run.episodes] = run.evaluate_quickly(episodes)

    def _affordable_episodes(self) -> int:
        """How many episodes a test can play without keeping Pause waiting."""
        world = self.run.world
        if world.in_python and world.model is None:
            return min(PYTHON_TEST_EPISODES, int(TEST_SECONDS / self._step_seconds / world.limit))
        if features := self.run.learners.acting_features:
            return max(TEST_FEATURES // (features.width * world.limit), 1)
        return NEVER

    def _measure_errors(self) -> None:
        record = self.run.timeline.record
        for curve, error in zip((record.errors, record.weighted_errors), self._errors(), strict=True):
            if error is not None:
                curve.setdefault(self.run.episodes, error)


def _is_sampled(run: Run) -> bool:
    """Whether it has curves by step that need measuring."""
    return run.world.continuing or has_few_weights(run.features, run.learners.q[0])


def lacks_curves(run: Run) -> bool:
    """Whether a tenth of the record has no measured error, as when it was trained outside the window."""
    record = run.timeline.record
    if _is_sampled(run) and _has_a_gap(record.samples, record.end.steps):
        return True
    return run.world.model is not None and _has_a_gap(record.errors, record.end.episodes)


def _has_a_gap(measured: Iterable[int], end: int) -> bool:
    return max(later - earlier for earlier, later in pairwise([0, *sorted(measured), end])) > end // 10 + 1


class Remeasurer:
    """Fills in a run's curves by replaying a copy of it, a slice at a time."""

    def __init__(self, run: Run, threads: Executor) -> None:
        self.run = run
        self.cuts = run.timeline.cuts
        self.copy = Run(run.timeline.replica())
        self.copy.timeline.replaying = True
        self.solver = Solver(self.copy, threads)
        self.measurer = Measurer(self.copy, self.solver, share=1)
        self.done = False
        self.fault = ""  # why there will be no curves
        self._pace = Pace(0.03)

    def work(self, seconds: float) -> bool:
        """Returns whether there was anything that could be done."""
        deadline = time.perf_counter() + seconds
        if self.solver.truth(wait=True)[1] == SOLVING:
            return False
        end = self.copy.timeline.end
        try:
            while self.copy.steps < end.steps and not self.copy.diverged:
                if time.perf_counter() > deadline:
                    return True
                with self._pace as stride:
                    self.measurer.advance(min(self.copy.steps + stride, end.steps), NEVER)
            self.measurer.measure()
        except (InputError, EnvError):
            self.fault = "its earlier episodes cannot be replayed to measure them"
        else:  # only now is it known that these were the run's own steps
            measured = self.copy.timeline.record
            record = self.run.timeline.record
            record.errors = measured.errors | record.errors
            record.weighted_errors = measured.weighted_errors | record.weighted_errors
            record.samples = measured.samples | record.samples
            record.evaluations = measured.evaluations | record.evaluations
        self.done = True
        return True
