"""A run as a window holds it: measured as it goes, and copied into frames."""

import weakref
from concurrent.futures import Executor
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.exact.evaluation import Evaluation, player
from tdgui.learning.explaining.expecting import Expected, expected_update
from tdgui.learning.explaining.step import Step
from tdgui.learning.learners import Learners
from tdgui.learning.loop.state import NONE
from tdgui.run import Run
from tdgui.run.diagnoses import diagnose
from tdgui.workspace import readings
from tdgui.workspace.frame import Frame, Offer
from tdgui.workspace.measuring import Measurer, Remeasurer, Solver, lacks_curves
from tdgui.workspace.time_share import TimeShare
from tdgui.worlds.outcomes import possible_outcomes

FIRST_MEASURING_SECONDS = 0.25  # enough for a short run to open with its curves
MEASURING_SECONDS = 0.02
# A step's expected update needs a copy of the run. At speed, only a small one costs too little to notice.
COPY_BYTES = 2**25
COPY_BYTES_AT_SPEED = 2**20
FEW_WEIGHTS = 2**18  # up to this many are copied for every frame, even when their values by state take too long
SMALLEST_SHOWN_TRACE = 0.01
WATCHED_EPISODES = 1000
WATCHER_SEEDS = 2**61  # a watcher's seed is below this, so that it still fits in 64 bits once `player` has offset it


class Learned(NamedTuple):
    """The part of a frame that grows with the table."""

    table: Array
    weights: Array
    visits: Array
    memory: dict[str, Array]
    diagnoses: list[str]


class LiveRun:
    def __init__(self, number: int, run: Run, threads: Executor) -> None:
        self.number = number
        self.run = run
        self.title = ""  # its name, and what tells it from the others
        self.task_title = ""
        self.hand_made = False  # it holds work besides its steps, such as a drawn map
        self.given_budget: dict[str, int | None] = {}  # as the user set it, if Play has extended it since
        self.of_lesson = False  # on stage, its name and colour then owe nothing to the other runs in the list
        self.watcher: Learners | None = None  # plays the greedy policy
        self.shows_next_start = False  # in place of the last episode's end
        self.stale = True  # the window has not seen it as it is
        self.episodes_sent = 0
        self.solver = Solver(run, threads, partial(_make_stale, weakref.ref(self)))
        self.unmeasured = False  # its earlier episodes are still to be measured
        self.failed_at: int | None = None  # the step after which its algorithm raised an error
        self.moving = Lock()  # held while its steps are being taken
        self._measurer = Measurer(run, self.solver, share=0.03)
        self._remeasurer: Remeasurer | None = None
        self._offer: Offer | None = None
        self._cuts_sent = run.timeline.cuts
        self._copying = TimeShare(0.02, allowance=0.01)
        self._learned: Learned | None = None
        self._expected: tuple[Step, Expected | None] | None = None
        self._at_speed = False
        self._curves_checked_at = 0  # the record's steps when its curves were last searched for gaps
        run.learners.copy_bytes = COPY_BYTES
        self.plan_measuring()

    def plan_measuring(self) -> None:
        """Notes whether the curves need filling in. That replays the run, so it waits until its code may run."""
        self.unmeasured = self.run.algorithm.trusted and lacks_curves(self.run)
        self.stale = True

    @property
    def stuck(self) -> bool:
        """Whether its next step is known to fail."""
        return self.failed_at == self.run.steps

    @property
    def worth_keeping(self) -> bool:
        return self.hand_made or self.run.timeline.end.steps > 0

    def advance(
        self, steps: int, episodes: int, until: str = "", state: int = NONE, explain_at: tuple[int, int] | None = None
    ) -> bool:
        """Like `Run.advance`, with measuring. The last step is explained, unless `explain_at` names a later one."""
        self.stale = True
        self.shows_next_start = False
        self.failed_at = None
        self._at_speed = steps > self.run.steps + 1
        self.run.learners.copy_bytes = COPY_BYTES_AT_SPEED if self._at_speed else COPY_BYTES
        self.run.explain_at = explain_at or (steps, episodes)  # and not wherever it stops to be measured
        try:
            with self.moving:
                return self._measurer.advance(steps, episodes, until, state)
        except CodeError:
            self.failed_at = self.run.steps
            raise
        finally:
            self.run.learners.copy_bytes = COPY_BYTES
            self.run.explain_at = None

    @property
    def offer(self) -> Offer | None:
        """The action that waits for its outcome to be chosen. An offer lapses when the run moves or changes."""
        offer = self._offer
        return (
            offer if offer and (offer.steps, offer.revision) == (self.run.steps, self.run.timeline.revision) else None
        )

    def offer_outcomes(self, action: int) -> None:
        """Chooses the next action without taking it. SARSA's last update is redone with it at once."""
        run = self.run
        with self.moving:
            if run.timeline.undone or run.timeline.record.actions.get(run.steps) != action:
                run.choose(action)
            self._offer = Offer(
                action, possible_outcomes(run.world, run.state, action), run.steps, run.timeline.revision
            )
        self.stale = True

    def back(self) -> None:
        with self.moving:
            self.run.back()
        self.shows_next_start = False

    def go_to(self, episode: int | None = None, step: int | None = None) -> None:
        with self.moving:
            self.run.go_to(episode, step)
        self.shows_next_start = False

    def measure_earlier(self) -> bool:
        """Does a slice of filling in the curves. Returns whether there was anything that could be done."""
        seconds = MEASURING_SECONDS
        if self._remeasurer is None or self._remeasurer.cuts != self.run.timeline.cuts:
            self.unmeasured = False  # and stays so if the run cannot be copied
            self._remeasurer = Remeasurer(self.run, self.solver.threads)
            self.unmeasured = True
            seconds = FIRST_MEASURING_SECONDS
        worked = self._remeasurer.work(seconds)
        if self._remeasurer.done:
            self.unmeasured = False
            self.stale = True
            if not self._remeasurer.fault:
                self._remeasurer = None
        return worked

    def close(self) -> None:
        self.solver.stop()
        if self._remeasurer:
            self._remeasurer.solver.stop()

    def watch(self, on: bool) -> None:
        run = self.run
        self.watcher = None
        if on:
            seed = (run.settings.seed + run.steps) % WATCHER_SEEDS
            acting = run.learners.acting[0]
            features = run.learners.acting_features
            self.watcher = player(run.world.twin(), acting, seed, WATCHED_EPISODES, run.settings.policy, features)
        self.stale = True

    def new_episodes(self, hide_last_step: bool = False) -> tuple[int, Array]:
        """The episodes not yet sent, after the first one's index.

        They are a view of the log, since millions a second are slow to copy. A cut gives the run a new log, so the view
        never changes. After a cut, all are sent again.

        An episode's TD error can give away its last step's, so for the quiz one that has just ended is held back.
        """
        timeline = self.run.timeline
        first = self.episodes_sent if timeline.cuts == self._cuts_sent else 0
        self._cuts_sent = timeline.cuts
        held_back = hide_last_step and timeline.position == timeline.end and bool(self.run.learners.now.over)
        self.episodes_sent = max(timeline.end.episodes - held_back, first)
        return first, timeline.log[first : self.episodes_sent]

    def frame(self, busy: bool) -> Frame:
        run = self.run
        learners = run.learners
        start = run.timeline.start
        self.stale = False
        tests = run.recorded_evaluations()
        table, weights, visits, memory, diagnoses = self._copy_learned(tests, busy)
        traces = learners.traces[:0] if run.features else learners.traces
        step = run.last_step
        truth, unsolved = self.solver.truth()
        if run.features and truth and not busy:
            self._check_curves()
        return Frame(
            number=self.number,
            name=self.title,
            task_title=self.task_title,
            settings=run.settings,
            horizon=readings.horizon_of(run),
            world=run.world,
            algorithm=run.algorithm,
            steps=run.steps,
            episodes=run.episodes,
            recorded_episodes=run.timeline.end.episodes,
            recorded_steps=run.timeline.end.steps,
            finished=run.finished,
            alpha=readings.alpha_of(run, step),
            exploration=readings.exploration_of(run, step),
            table=table,
            features=run.features,
            weights=weights,
            visits=visits,
            own_tables=readings.tables_in(memory),
            own_numbers={name: float(part) for name, part in memory.items() if not np.ndim(part)},
            traces=traces[traces["value"] > SMALLEST_SHOWN_TRACE][["state", "action", "value"]],
            step=step,
            expected=None if step is None or (busy and self._at_speed) else self._expected_for(step),
            policy=start.policy,
            scene=readings.scene_of(self.watcher or learners, self.shows_next_start, bool(self.watcher)),
            tests=tests,
            errors={} if run.world.model is None else dict(run.timeline.record.errors),
            samples=dict(run.timeline.record.samples),
            rewards=readings.recorded_rewards(run),
            weighted_errors={} if run.world.model is None else dict(run.timeline.record.weighted_errors),
            truth=truth,
            unsolved=unsolved or self._why_no_errors(),
            truth_changed=run.world is not start.world.at(0) or run.present().aim != start.aim,
            diagnoses=diagnoses,
            offer=self.offer,
            of_lesson=self.of_lesson,
        )

    def _check_curves(self) -> None:
        """Looks for gaps each time that the record has doubled. Training flat out can outrun the solver."""
        run = self.run
        if run.timeline.end.steps > 2 * self._curves_checked_at:
            self._curves_checked_at = run.timeline.end.steps
            self.unmeasured = run.algorithm.trusted and lacks_curves(run)

    def _copy_learned(self, tests: dict[int, Evaluation], busy: bool) -> Learned:
        """While it trains, a large table is copied less often than frames are made."""
        run = self.run
        learners = run.learners
        if self._learned is None or self._copying.has_time or not busy:
            with self._copying:
                tested = max((episode for episode in tests if episode <= run.episodes), default=-1)
                diagnoses = [*_why_slow(learners), *diagnose(run.timeline, tests.get(tested))]
                weights = learners.q[0].copy()
                self._learned = Learned(readings.table_of(run, weights), weights, run.visits, run.memory, diagnoses)
        if run.features and self._learned.weights.size <= FEW_WEIGHTS:
            return self._learned._replace(weights=learners.q[0].copy())
        return self._learned

    def _expected_for(self, step: Step) -> Expected | None:
        if self._expected is None or self._expected[0] is not step:
            self._expected = step, expected_update(step, self.run.timeline.start.policy)
        return self._expected[1]

    def _why_no_errors(self) -> str:
        if not self.run.algorithm.trusted and lacks_curves(self.run):
            return "measuring its earlier episodes would run its code"
        if self.unmeasured:
            return "measuring its earlier episodes…"
        return self._remeasurer.fault if self._remeasurer else ""


def _make_stale(reference: weakref.ref[LiveRun]) -> None:
    """The reference is weak, so that a run that leaves the list is freed at once. Its task may take hundreds of MB."""
    if live := reference():
        live.stale = True


def _why_slow(learners: Learners) -> list[str]:
    obstacles = {"This": learners.program.why_in_python, "The task": learners.world.why_in_python}
    return [f"{what} runs as Python, which is far slower: {why}." for what, why in obstacles.items() if why]
