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
Order = Callable[[Plan], Command]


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


class Slice(NamedTuple):
    """What came of a turn on the helper thread."""

    problem: Problem
    plan: Plan | None
    frame: PlanFrame | None
    command: Command | None  # if it has more to do
    seen: bool
    fault: str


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
        self._orders: deque[tuple[Order, bool]] = deque()
        self._command: Command | None = None
        self._working = False
        self._measured_against: Solution | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._work)

    @property
    def frame(self) -> PlanFrame | None:
        return self.frames.get(self.problem) if self.problem else None

    @property
    def busy(self) -> bool:
        return bool(self._working or self._command or self._orders)

    @property
    def answer(self) -> Answer:
        """What the plan is heading for."""
        problem = self.problem
        assert problem
        policy = problem.policy if problem.evaluated else None
        return self.session.answers.get(problem.world, problem.gamma, policy)

    def pose(self, problem: Problem | None) -> None:
        if problem == self.problem:
            if problem and self.answer.truth is not self._measured_against and not self.busy:
                self.look()
            return
        old = self.problem
        self.problem = problem
        if not (old and problem and (old.world, old.gamma) == (problem.world, problem.gamma)):
            self._plans.clear()
            self.frames.clear()
            self.selected = None
        self._orders.clear()
        self._command = None
        self.running = False
        self.look()

    def do(self, order: Order, long: bool = False) -> None:
        self.stop()
        self.fault = ""
        self._orders.append((order, long))
        self._work()

    def stop(self) -> None:
        self._orders = deque(each for each in self._orders if not each[1])
        if self.running:
            self.running = False
            self._command = None
            self._rest.stop()
            self.changed.emit()

    def look(self) -> None:
        """Asks for a new frame."""
        if not self.running:
            self.do(lambda plan: iter(()))

    def select(self, state: int | None) -> None:
        self.selected = state
        self.look()

    def _work(self) -> None:
        problem = self.problem
        if problem is None:
            self._orders.clear()
            self.changed.emit()
        if self._working or problem is None or not (self._command or self._orders):
            return
        order = None
        if self._command is None:
            order, self.running = self._orders.popleft()
        plan = self._plans.get(problem)
        command = self._command
        selected = self.selected
        truth = self._measured_against = self.answer.truth

        def turn() -> Slice:
            try:
                mine = plan or problem.plan()
            except InputError as error:
                return Slice(problem, None, None, None, False, str(error))
            mine.measure_against(truth)
            doing = order(mine) if order else command
            assert doing
            try:
                seen = mine.work(doing)
            except InputError as error:
                return Slice(problem, mine, mine.frame(selected), None, False, str(error))
            return Slice(problem, mine, mine.frame(selected), None if seen is None else doing, bool(seen), "")

        self._working = True
        self._command = self._command or iter(())  # stands in until the turn is over, unless the command is ended
        self.session.in_background(turn, self._take)

    def _take(self, done: Slice) -> None:
        self._working = False
        problem = self.problem
        if done.plan and done.frame and done.problem == problem:
            self._plans[done.problem] = done.plan
            self.frames.pop(done.problem, None)
            self.frames[done.problem] = done.frame
            for oldest in list(self.frames)[:-MOST_PLANS]:
                del self.frames[oldest], self._plans[oldest]
        if self._command is not None:
            self._command = done.command
            self.running &= done.command is not None
            self.fault = done.fault or self.fault
        self.changed.emit()
        if self._command and done.seen and done.frame:
            self._rest.start(PLAY_MILLISECONDS if done.frame.moment.switched is None else POLICY_MILLISECONDS)
        elif self._command or self._orders:
            self._work()
        else:
            self.pose(problem)  # the truth may have come meanwhile
