"""A run as a window holds it: measured as it goes, and copied into frames."""

from concurrent.futures import Executor
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.errors import CodeError, EnvError, InputError
from tdgui.exact.evaluation import player
from tdgui.learning.expecting import Expected, expected_update
from tdgui.learning.learners import Learners
from tdgui.learning.rewards import RewardCurve, marked_steps
from tdgui.learning.state import NONE
from tdgui.learning.step import Step
from tdgui.run import Run
from tdgui.run.diagnoses import diagnose
from tdgui.run.explanation import number
from tdgui.run.snapshots import copy_of_log
from tdgui.settings.model import DEFAULT_EPISODES
from tdgui.settings.schedules import Visits
from tdgui.workspace.frame import Frame, Offer, Scene
from tdgui.workspace.measuring import Measurer, Remeasurer, Solver, lacks_curves
from tdgui.workspace.time_share import TimeShare
from tdgui.worlds.outcomes import possible_outcomes

FIRST_MEASURING_SECONDS = 0.25  # enough for a short run to open with its curves
MEASURING_SECONDS = 0.02
# A step's expected update needs a copy of the run. At speed, only a small one costs too little to notice.
COPY_BYTES = 2**25
COPY_BYTES_AT_SPEED = 2**20
FEW_WEIGHTS = 2**18  # are copied for every frame, even when their values by state take too long
MOST_OF_A_LIST = 8  # tables that can be drawn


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
        self.watcher: Learners | None = None  # plays the greedy policy
        self.peeking = False  # showing the next episode's start, not the last one's end
        self.stale = True  # the window has not seen it as it is
        self.episodes_sent = 0
        self.solver = Solver(run, threads, lambda: setattr(self, "stale", True))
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
        self._gaps_sought_at = 0  # steps
        run.learners.copy_bytes = COPY_BYTES
        self.plan_measuring()

    def plan_measuring(self) -> None:
        """Measuring replays the run, so it waits until its code may run."""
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
        """The last step is explained, unless `explain_at` names a later one."""
        self.stale = True
        self.peeking = False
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
        """It lapses when the run moves or changes."""
        offer = self._offer
        return offer if offer and (offer.steps, offer.edits) == (self.run.steps, self.run.timeline.edits) else None

    def offer_outcomes(self, action: int) -> None:
        """Chooses the next action without taking it. SARSA's last update is redone with it at once."""
        run = self.run
        with self.moving:
            if run.timeline.undone or run.timeline.record.actions.get(run.steps) != action:
                run.choose(action)
            self._offer = Offer(action, possible_outcomes(run.world, run.state, action), run.steps, run.timeline.edits)
        self.stale = True

    def back(self) -> None:
        with self.moving:
            self.run.back()
        self.peeking = False

    def go_to(self, episode: int | None = None, step: int | None = None) -> None:
        with self.moving:
            self.run.go_to(episode, step)
        self.peeking = False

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
        seed = run.settings.seed + run.steps
        self.watcher = None
        if on:
            acting, features = run.learners.acting[0], run.learners.acting_features
            self.watcher = player(run.world.twin(), acting, seed % 2**61, 1000, run.settings.policy, features)
        self.stale = True

    def new_episodes(self, hide_last_step: bool = False) -> tuple[int, Array]:
        """The index of the first, and copies of those not yet sent. From 0 again if the record was cut.

        An episode's TD error can give away its last step's, so for the quiz one that has just ended is held back.
        """
        timeline = self.run.timeline
        first = self.episodes_sent if timeline.cuts == self._cuts_sent else 0
        self._cuts_sent = timeline.cuts
        held_back = hide_last_step and timeline.position == timeline.end and bool(self.run.learners.now.over)
        self.episodes_sent = max(timeline.end.episodes - held_back, first)
        return first, copy_of_log(timeline.log[first : self.episodes_sent])

    def frame(self, busy: bool) -> Frame:
        run = self.run
        learners = run.learners
        start = run.timeline.start
        self.stale = False
        tests = run.recorded_evaluations()
        if self._learned is None or self._copying.has_time or not busy:  # a large table is copied less often
            with self._copying:
                tested = max((episode for episode in tests if episode <= run.episodes), default=-1)
                diagnoses = diagnose(run.timeline, tests.get(tested))
                weights = learners.q[0].copy()
                self._learned = Learned(table_of(run, weights), weights, run.visits, run.memory, diagnoses)
        table, weights, visits, memory, diagnoses = self._learned
        if run.features and weights.size <= FEW_WEIGHTS:
            weights = learners.q[0].copy()
        if obstacle := learners.world.obstacle:
            diagnoses = [f"The task runs as Python, which is far slower: {obstacle}.", *diagnoses]
        if obstacle := learners.program.obstacle:
            diagnoses = [f"This runs as Python, which is far slower: {obstacle}.", *diagnoses]
        traced = learners.traces[: 0 if run.features else None]
        step = run.last_step
        truth, unsolved = self.solver.truth()
        if run.features and truth and not busy and run.timeline.end.steps > 2 * self._gaps_sought_at:
            self._gaps_sought_at = run.timeline.end.steps  # training flat out can outrun the solver
            self.unmeasured = run.algorithm.trusted and lacks_curves(run)
        return Frame(
            number=self.number,
            name=self.title,
            task_title=self.task_title,
            settings=run.settings,
            horizon=start.settings.episode_budget or DEFAULT_EPISODES,
            world=run.world,
            algorithm=run.algorithm,
            steps=run.steps,
            episodes=run.episodes,
            recorded_episodes=run.timeline.end.episodes,
            recorded_steps=run.timeline.end.steps,
            finished=run.finished,
            alpha=self._alpha(step),
            exploration=self._exploration(step),
            table=table,
            features=run.features,
            weights=weights,
            visits=visits,
            own_tables=tables_in(memory),
            own_numbers={name: float(part) for name, part in memory.items() if not np.ndim(part)},
            traces=traced[traced["value"] > 0.01][["state", "action", "value"]],
            step=step,
            expected=None if step is None or (busy and self._at_speed) else self._expected_for(step),
            policy=start.policy,
            scene=self._scene(),
            tests=tests,
            errors={} if run.world.model is None else dict(run.timeline.record.errors),
            samples=dict(run.timeline.record.samples),
            rewards=_recorded_rewards(run),
            weighted_errors={} if run.world.model is None else dict(run.timeline.record.weighted_errors),
            truth=truth,
            unsolved=unsolved or self._missing_errors(),
            truth_changed=run.world is not start.world.at(0) or run.present().aim != start.aim,
            diagnoses=diagnoses,
            offer=self.offer,
        )

    def _expected_for(self, step: Step) -> Expected | None:
        if self._expected is None or self._expected[0] is not step:
            self._expected = step, expected_update(step, self.run.timeline.start.policy)
        return self._expected[1]

    def _missing_errors(self) -> str:
        if not self.run.algorithm.trusted and lacks_curves(self.run):
            return "measuring its earlier episodes would run its code"
        if self.unmeasured:
            return "measuring its earlier episodes…"
        return self._remeasurer.fault if self._remeasurer else ""

    def _alpha(self, step: Step | None) -> float | None:
        if not isinstance(self.run.settings.alpha, Visits):
            return float(self.run.learners.now.alpha)
        return step.alpha if step else None

    def _exploration(self, step: Step | None) -> float | None:
        settings = self.run.settings
        schedule = {"epsilon-greedy": settings.epsilon, "softmax": settings.temperature}.get(settings.exploration)
        if not isinstance(schedule, Visits):
            return float(self.run.learners.now.exploration)
        return step.exploration if step else None

    def _scene(self) -> Scene:
        agent = self.watcher or self.run.learners
        world, now = agent.world, agent.cursors.copy()[0]
        step = agent.last_step
        if now.steps == 0 or self.peeking:
            now, step = _start_of(agent), None
        caption = f"step {now.t:,}, return {number(now.total)}" + (", ended" if now.over and now.t else "")
        caption = f"greedy policy, not learning: {caption}" if self.watcher else caption
        return Scene(int(now.state), now.pose, world.observation(now), world.photograph(), step, caption)


def _recorded_rewards(run: Run) -> RewardCurve:
    """A run that has gone back has the rest of its curve in the checkpoint at its record's end."""
    end = run.timeline.checkpoints.end
    if end and end.steps > run.steps:
        steps = marked_steps(end.steps)
        if np.shape(totals := end.arrays.get("reward_totals", ())) == steps.shape:
            return RewardCurve(steps, np.asarray(totals))
    return run.reward_curve


def table_of(run: Run, weights: Array) -> Array:
    if run.features is None:
        return weights
    try:
        return run.features.by_row(weights)
    except CodeError:  # a user's function may fail in the middle of a bucket that the agent never comes to
        return np.full((run.world.shape[0], weights.shape[1]), np.nan)


def tables_in(memory: dict[str, Array]) -> dict[str, Array]:
    tables = {}
    for name, part in memory.items():
        if np.ndim(part) == 2:
            tables[name] = part
        elif np.ndim(part) == 3:
            tables |= {f"{name}[{place}]": table for place, table in enumerate(part[:MOST_OF_A_LIST])}
    return tables


def _start_of(agent: Learners) -> Record:
    """Before the loop is compiled, or if the environment cannot be reset, a likely start will do."""
    if agent.compiled:
        with suppress(EnvError, InputError):  # the first step will say so
            return agent.upcoming()
    now = agent.cursors.copy()[0]
    agent.world.guess_start(now)
    return now
