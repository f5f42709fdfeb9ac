"""The choice of method, of the policy that it starts from, and of how it sweeps."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.planning import EVALUATION, POLICY_ITERATION, VALUE_ITERATION
from tdgui.gui.controls.fields import Entry, Tick
from tdgui.gui.plan.driver import Problem
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import Choice, label, mark_invalid, row
from tdgui.run.solving import check_tolerance
from tdgui.workspace.frame import Frame

TITLES = {EVALUATION: "Policy evaluation", POLICY_ITERATION: "Policy iteration", VALUE_ITERATION: "Value iteration"}
RANDOM = "the random policy"
OF_THE_RUN = "the run's policy"
MOST_ACTIONS = 200  # that are offered as a policy each


class MethodBar(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.method = Choice("Method", "How to plan with the task's model.", TITLES, 13)
        self.method.put(VALUE_ITERATION)
        self.link = label(style="muted")
        tip = "The policy to evaluate, or to start from. A run's is its fixed policy, or else its greedy one."
        self.policy = Choice("Policy", tip, letters=14)
        tip = "Ticked, a backup uses each new value at once. Otherwise it uses the values of the sweep before."
        self.in_place = Tick("In place", tip, "In place")
        tip = "The book's θ: stop when a sweep changes no value by this much. Empty goes on to about twelve digits."
        self.theta = Entry("Tolerance", tip, "exact")
        self.theta.setMaximumWidth(70)
        parts = self.method, self.link, self.policy, self.in_place, label("θ", "muted"), self.theta
        self.setLayout(row(*parts, None, spacing=8))
        for choice in (self.method, self.policy):
            choice.setMinimumWidth(70)  # in large type they give way, so that the window still fits
        self._tolerance: float | None = None
        self._task: object = None
        self._predicts = False  # whether the last run did
        self._policy_table: Array | None = None
        self._policy_made_from: object = None
        for control in (self.method, self.policy, self.in_place):
            control.chosen.connect(self.changed)
        self.theta.chosen.connect(self._take_tolerance)

    def put(self, frame: Frame, method: str, in_place: bool, policy: object) -> None:
        """`policy` is a value of that setting. One that is not on offer by its name is taken to be the run's."""
        self._follow(frame)
        self.method.put(method)
        self.in_place.put(in_place)
        named = (choice for choice, title in self.policy.options.items() if title == str(policy))
        self.policy.put(RANDOM if policy in (None, "random") else next(named, OF_THE_RUN))

    def _follow(self, frame: Frame) -> None:
        """Offers this task's policies. Another task starts with the method and the policy that suit its run."""
        world = frame.world
        always = {action: f"always {name}" for action, name in enumerate(world.action_names[:MOST_ACTIONS])}
        self.policy.offer({RANDOM: RANDOM, OF_THE_RUN: OF_THE_RUN} | always)
        task = world.name, frame.settings.policy
        if task != self._task:
            self._task = task
            self.policy.put(RANDOM if frame.settings.policy in (None, "random") else OF_THE_RUN)
            if frame.algorithm.predicts != self._predicts:
                self._predicts = frame.algorithm.predicts
                self.method.put(EVALUATION if self._predicts else VALUE_ITERATION)

    def problem(self, frame: Frame) -> Problem:
        """What the controls ask of this run's task."""
        self._follow(frame)
        world = frame.world
        method = self.method.value()
        self.link.setText("of" if method == EVALUATION else "from")
        for part in (self.link, self.policy):
            part.setVisible(method != VALUE_ITERATION)
        name, policy = ("", None) if method == VALUE_ITERATION else self._policy_in(frame)
        return Problem(world, frame.settings.gamma, method, self.in_place.isChecked(), self._tolerance, name, policy)

    def _policy_in(self, frame: Frame) -> tuple[str, Array | None]:
        """The chosen policy's name and table. The table is made again only when the policy changes."""
        world = frame.world
        choice = self.policy.value()
        name = self.policy.currentText()
        if choice == OF_THE_RUN:
            name = f"the policy of {frame.name}" + f" at step {frame.steps:,}" * (frame.policy is None)
        if self._policy_made_from != (world, name):
            table = np.zeros(world.shape)
            if choice == OF_THE_RUN:
                table = world.greedy(frame.table) if frame.policy is None else frame.policy
            elif choice != RANDOM:
                table[:, choice] = 1
            self._policy_made_from = world, name
            self._policy_table = table
        return name, self._policy_table

    def _take_tolerance(self, typed: Any) -> None:
        try:
            check_tolerance(typed)
        except InputError as error:
            mark_invalid(self.theta, True)
            self.session.noticed.emit(str(error))
        else:
            mark_invalid(self.theta, False)
            self._tolerance = typed
            self.changed.emit()
