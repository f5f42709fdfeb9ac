"""Drives a `Plan` on a helper thread, a slice at a time, so that the window never waits for it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.planning import EVALUATION, Planner
from tdgui.exact.truth import Solution
from tdgui.gui.training.answers import Answer
from tdgui.gui.training.session import Session
from tdgui.workspace.plan import Command, Plan, PlanFrame, states_to_plan
from tdgui.worlds.world import World

PLAY_MILLISECONDS = 150  # for which Play shows a sweep
POLICY_MILLISECONDS = 700  # and a new policy
MOST_PLANS = 4  # kept for comparison
MakeCommand = Callable[[Plan], Command]  # such as `Plan.sweep`


@dataclass(frozen=True)
class Problem:
    """What is planned, and how."""

    world: World
    gamma: float
    method: str
    in_place: bool
    tolerance: float | None
    policy_name: str
    policy: Array | None = field(compare=False)

    @property
    def evaluated(self) -> str | None:
        return self.policy_name if self.method == EVALUATION else None

    def plan(self) -> Plan:
        states = states_to_plan(self.world)
        return Plan(Planner(self.world, self.gamma, self.method, states, self.policy, self.in_place, self.tolerance))


class Queued(NamedTuple):
    make_command: MakeCommand
    is_long: bool  # any later command ends it


class SliceResult(NamedTuple):
    """What came of one slice of work on the helper thread."""

    problem: Problem
    plan: Plan | None = None
    frame: PlanFrame | None = None
    command: Command | None = None  # if it has more to do
    wants_pause: bool = False  # so that this frame can be seen
    fault: str = ""


class Driver(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.problem: Problem | None = None
        self.frames: dict[Problem, PlanFrame] = {}  # the latest of each plan on this task, the present one's last
        self.selected: int | None = None
        self.fault = ""
        self.running = False  # a long command, which any other one ends
        self._plans: dict[Problem, Plan] = {}
        self._queue: deque[Queued] = deque()
        self._command: Command | None = None
        self._working = False
        self._measured_against: Solution | None = None
        self._play_timer = QTimer(self, singleShot=True)
        self._play_timer.timeout.connect(self._work)

    @property
    def frame(self) -> PlanFrame | None:
        return self.frames.get(self.problem) if self.problem else None

    @property
    def busy(self) -> bool:
        return bool(self._working or self._command or self._queue)

    @property
    def answer(self) -> Answer:
        """What the plan is heading for."""
        problem = self.problem
        assert problem
        policy = problem.policy if problem.evaluated else None
        return self.session.answers.get(problem.world, problem.gamma, policy)

    def set_problem(self, problem: Problem | None) -> None:
        if problem == self.problem:
            if problem and self.answer.truth is not self._measured_against and not self.busy:
                self._request_frame()
            return
        old = self.problem
        self.problem = problem
        if not (old and problem and (old.world, old.gamma) == (problem.world, problem.gamma)):
            self._plans.clear()
            self.frames.clear()
            self.selected = None
        self._queue.clear()
        self._command = None
        self.running = False
        self._request_frame()

    def do(self, make_command: MakeCommand, long: bool = False) -> None:
        self.stop()
        self.fault = ""
        self._queue.append(Queued(make_command, long))
        self._work()

    def stop(self) -> None:
        self._queue = deque(each for each in self._queue if not each.is_long)
        if self.running:
            self.running = False
            self._command = None
            self._play_timer.stop()
            self.changed.emit()

    def _request_frame(self) -> None:
        if not self.running:
            self.do(lambda plan: iter(()))

    def select(self, state: int | None) -> None:
        self.selected = state
        self._request_frame()

    def _work(self) -> None:
        problem = self.problem
        if problem is None:
            self._queue.clear()
            self.changed.emit()
        if self._working or problem is None or not (self._command or self._queue):
            return
        make_command = None
        if self._command is None:
            make_command, self.running = self._queue.popleft()
        kept_plan = self._plans.get(problem)
        unfinished = self._command
        selected = self.selected
        truth = self.answer.truth
        self._measured_against = truth

        def work_a_slice() -> SliceResult:
            try:
                plan = kept_plan or problem.plan()
            except InputError as error:
                return SliceResult(problem, fault=str(error))
            plan.measure_against(truth)
            command = make_command(plan) if make_command else unfinished
            assert command
            try:
                wants_pause = plan.work(command)
            except InputError as error:
                return SliceResult(problem, plan, plan.frame(selected), fault=str(error))
            if wants_pause is None:  # the command is done
                return SliceResult(problem, plan, plan.frame(selected))
            return SliceResult(problem, plan, plan.frame(selected), command, wants_pause)

        self._working = True
        # An empty command holds the place, so that `_take` can tell whether `stop` has cleared it meanwhile.
        self._command = self._command or iter(())
        self.session.in_background(work_a_slice, self._take)

    def _take(self, done: SliceResult) -> None:
        self._working = False
        problem = self.problem
        if done.plan and done.frame and done.problem == problem:
            self._plans[done.problem] = done.plan
            self.frames.pop(done.problem, None)
            self.frames[done.problem] = done.frame
            for oldest in list(self.frames)[:-MOST_PLANS]:
                del self.frames[oldest]
                del self._plans[oldest]
        if self._command is not None:
            self._command = done.command
            self.running &= done.command is not None
            self.fault = done.fault or self.fault
        self.changed.emit()
        if self._command and done.wants_pause and done.frame:
            self._play_timer.start(PLAY_MILLISECONDS if done.frame.moment.switched is None else POLICY_MILLISECONDS)
        elif self._command or self._queue:
            self._work()
        else:
            self.set_problem(problem)  # the truth may have come meanwhile
