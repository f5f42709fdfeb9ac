"""A run as the worker keeps it: tested as it goes, solved in the background, and photographed."""

import time
from concurrent.futures import Executor, Future
from contextlib import suppress
from threading import Event
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.errors import EnvError, InputError
from tdgui.exact.evaluation import player
from tdgui.exact.truth import Solution
from tdgui.gui.training.frame import Frame, Scene
from tdgui.learning.learners import Learners
from tdgui.learning.state import NEVER, NONE
from tdgui.run import Run
from tdgui.run.diagnoses import diagnose
from tdgui.run.explanation import number
from tdgui.run.step import Step, last_step
from tdgui.worlds.bridge import Bridge
from tdgui.worlds.camera import photograph

SMALL_MODEL = 20_000  # transitions: solved in less time than a frame takes
PYTHON_TEST_EPISODES, TEST_SECONDS = 5, 0.1


class Thrift:
    """Holds a chore to a share of the time, after an allowance that short runs never use up."""

    def __init__(self, share: float, allowance: float) -> None:
        self.share, self.allowance = share, allowance
        self.credit, self.since = allowance, time.perf_counter()
        self._warm = False

    def __bool__(self) -> bool:
        return self.credit + self.share * (time.perf_counter() - self.since) > 0

    def __enter__(self) -> None:
        now = time.perf_counter()
        self.credit, self.since = min(self.credit + self.share * (now - self.since), self.allowance), now
        self._began = time.thread_time()

    def __exit__(self, *_: object) -> None:
        self.credit -= (time.thread_time() - self._began) * self._warm
        self._warm = True  # the first time may have had to compile


class Trainee:
    def __init__(self, number: int, name: str, run: Run) -> None:
        self.number, self.name, self.run = number, name, run
        run.name = name
        self.errors: dict[int, float] = {}
        self.watcher: Learners | None = None  # plays the greedy policy
        self.peeking = False  # showing the next episode's start, not the last one's end
        self.precious = run.steps > 0  # holds something that the user would miss
        self.stale = True  # the window has not seen it as it is
        self.episodes_sent, self._revision = 0, run.timeline.cuts
        self._solving: tuple[Any, Future[Solution], Event] | None = None
        self._testing, self._copying = Thrift(0.03, 0.15), Thrift(0.02, 0.01)
        self._step_seconds = 1.0
        self._tables: tuple[Array, Array, list[str]] | None = None

    def solve(self, helpers: Executor) -> None:
        """Starts on the exact answer, unless it is known already."""
        question = self.run.world, self.run.present().aim
        if self._solving is None or self._solving[0] != question:
            self.stop_solving()
            cancel = Event()
            self._solving = question, helpers.submit(self.run.present().truth, cancel), cancel
            self._solving[1].add_done_callback(lambda _: setattr(self, "stale", True))

    def stop_solving(self) -> None:
        if self._solving:
            self._solving[2].set()

    def truth(self, wait: bool = False) -> tuple[Solution | None, str]:
        """The exact answer, or why there is none."""
        if self.run.world.model is None:
            return None, "this task has no complete model to solve"
        if self._solving is None or not (wait or self._solving[1].done()):
            return None, "solving…"
        try:
            return self._solving[1].result(), ""
        except InputError as error:
            return None, str(error)

    def advance(self, steps: int, episodes: int, until: str = "", state: int = NONE, lead: int = 2) -> bool:
        """Like `Run.advance`, with a test now and then: often at first, when most changes."""
        run, stopped = self.run, False
        self.stale, self.precious, self.peeking = True, True, False
        while not stopped and run.steps < steps and run.episodes < episodes and not run.diverged:
            budget = run.settings.episode_budget or NEVER
            gap = max(min(2 ** (run.episodes.bit_length() - 4), max(budget, run.episodes) // 100), 1)
            gap = max(gap, min(budget // 20, 10)) if isinstance(run.world, Bridge) else gap
            test = int(run.episodes // gap * gap + gap) if self._testing else NEVER
            began, before = time.perf_counter(), run.steps
            stopped = run.advance(steps, min(episodes, test), until, state, lead)
            self._step_seconds = min(self._step_seconds, (time.perf_counter() - began) / max(run.steps - before, 1))
            if run.episodes == test or run.finished:
                with self._testing:
                    self._test()
        return stopped

    def _test(self) -> None:
        run, model = self.run, self.run.world.model
        episodes = run.settings.eval_episodes
        if isinstance(run.world, Bridge) and model is None:  # only as many as cannot keep Pause waiting
            episodes = min(episodes, PYTHON_TEST_EPISODES, int(TEST_SECONDS / self._step_seconds / run.world.limit))
        if episodes and run.settings.eval_every is None and run.episodes not in run.timeline.record.evaluations:
            run.timeline.record.evaluations[run.episodes] = run.evaluate_quickly(episodes)
        if truth := self.truth(wait=model is not None and model.chance.size < SMALL_MODEL)[0]:
            self.errors[run.episodes] = float(truth.rms_error(run.learners.tables[0]))

    def watch(self, on: bool) -> None:
        run = self.run
        seed = run.settings.seed + run.steps
        self.watcher = player(run.world.twin(), run.learners.acting[0], seed % 2**61, 1000) if on else None
        self.stale = True

    def new_episodes(self) -> tuple[int, Array]:
        """The index of the first, and copies of those not yet sent. From 0 again if the record was rewritten."""
        timeline = self.run.timeline
        if timeline.cuts != self._revision:
            self.episodes_sent, self._revision = 0, timeline.cuts
            self.errors = {k: error for k, error in self.errors.items() if k <= timeline.end[1]}
        first, self.episodes_sent = self.episodes_sent, timeline.end[1]
        fresh = self.run.learners.log[0, first : self.episodes_sent]
        return first, fresh.view("u1").copy().view(fresh.dtype)  # as bytes: far quicker than by field

    def frame(self, busy: bool) -> Frame:
        run, learners, now = self.run, self.run.learners, self.run.learners.now
        self.stale = False
        if self._tables is None or self._copying or not busy:  # a large table is copied less often
            with self._copying:
                tested = max((k for k in run.timeline.record.evaluations if k <= run.episodes), default=None)
                diagnoses = diagnose(run.timeline, None if tested is None else run.timeline.record.evaluations[tested])
                self._tables = learners.tables[0].copy(), run.visits, diagnoses
        table, visits, diagnoses = self._tables
        traced = learners.entries[0, : now.used if run.settings.lambda_ else 0]
        step, (truth, unsolved) = run.last_step, self.truth()
        return Frame(
            self.number, self.name, run.settings, run.world, run.steps, run.episodes, run.timeline.end[1],
            run.finished, float(now.alpha), float(now.level), table, visits,
            traced[traced["value"] > 0.01][["state", "action", "value"]], step, self._scene(step),
            dict(run.timeline.record.evaluations), dict(self.errors), truth, unsolved, diagnoses,
        )  # fmt: skip

    def _scene(self, step: Step | None) -> Scene:
        agent = self.watcher or self.run.learners
        world, now = agent.world, agent.cursors.copy()[0]
        step = last_step(agent) if self.watcher else step
        if now.steps == 0 or self.peeking:
            now, step = _start_of(agent), None
        observation = None
        if isinstance(world, Bridge):
            observation = world.observation()
        elif world.observe:
            observation = np.array(world.observe(now.pose), float)
        caption = f"step {now.t:,}, return {number(now.total)}" + (", ended" if now.over and now.t else "")
        caption = f"greedy policy, not learning: {caption}" if self.watcher else caption
        return Scene(int(now.state), now.pose, observation, photograph(world), step, caption)


def _start_of(agent: Learners) -> Record:
    """Before the loop is compiled, or if the environment cannot be reset, a likely start will do."""
    if agent.compiled:
        with suppress(EnvError, InputError):  # the first step will say so
            return agent.upcoming()
    now = agent.cursors.copy()[0]
    now.state = 0 if agent.world.model is None else agent.world.model.start.argmax()
    return now
