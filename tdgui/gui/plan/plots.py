"""The planner's plots under its timeline, and the runs that it is compared with."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFrame

from tdgui.charts.colours import spare_colour
from tdgui.charts.data import Chart
from tdgui.charts.planning import Errors, policy_chart, sweeps_chart, updates_chart
from tdgui.charts.state import holds_values
from tdgui.compiled.jit import Array
from tdgui.exact.planning import POLICY_ITERATION
from tdgui.exact.truth import Solution
from tdgui.gui.plan.driver import Driver, Problem
from tdgui.gui.plan.method import TITLES
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.widgets import Choice, column, label, row, slider
from tdgui.workspace.comparing import errors_by_updates, has_same_truth
from tdgui.workspace.plan import PlanFrame
from tdgui.workspace.workspace import Workspace

KINDS = {"updates": "Error by updates", "values": "Values by state", "policy": "Policy by state"}
MOST_RUNS = 3
NO_RUNS = "train a run to compare"


class PlanPlots(QFrame):
    def __init__(self, driver: Driver, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.driver = driver
        self.timeline = slider("Sweeps", "Drag to go to the end of any sweep so far.", 0)
        self.position = label(style="muted")
        self.views = [ChartView("Plot"), ChartView("Plot")]
        self.kinds = [Choice("Plot shows", "What this plot shows.", KINDS, 13) for _ in self.views]
        plots = row(spacing=8)
        for view, choice, kind in zip(self.views, self.kinds, KINDS, strict=False):
            choice.put(kind)
            choice.chosen.connect(self.refresh)
            view.clicked.connect(partial(self._clicked, choice))
            save = save_button("plot", export, partial(getattr, view, "chart"))
            plots.addLayout(column(row(choice, None, view.axes_button(), save), view, spacing=0, grow=view), 1)
        strip = row(label("TIMELINE", "heading"), self.timeline, self.position, grow=self.timeline)
        self.setLayout(column(strip, plots, margin=8, grow=plots))
        self.setMinimumSize(300, 190)
        self._runs: dict[int, Array] = {}  # each one's errors, by its number
        self._asked: object = None
        self.timeline.valueChanged.connect(self._scrubbed)
        driver.changed.connect(self.refresh)

    def refresh(self) -> None:
        frame = self.driver.frame
        if frame is None:
            return
        moment = frame.moment
        if not self.timeline.isSliderDown():
            with QSignalBlocker(self.timeline):
                self.timeline.setMaximum(frame.furthest)
                self.timeline.setValue(moment.sweeps)
        facts = [f"sweeps: {moment.sweeps:,} of {frame.furthest:,}", f"backups: {moment.backups:,}"]
        if frame.planner.method == POLICY_ITERATION:
            facts.insert(0, f"policy {moment.improvements:,}")
        self.position.setText("    ".join(facts))
        for view, choice in zip(self.views, self.kinds, strict=True):
            view.put(self._chart(choice.value(), frame))

    def _chart(self, kind: str, frame: PlanFrame) -> Chart:
        planner = frame.planner
        if kind == "updates":
            return self._comparison(frame)
        if kind == "policy":
            return policy_chart(planner.world, planner.order, frame.policy)
        early = {f"sweep {sweeps}": values for sweeps, values in frame.early.items()}
        return sweeps_chart(
            planner.world, planner.order, early | {"now": frame.moment.values}, self.driver.answer.truth
        )

    def _comparison(self, frame: PlanFrame) -> Chart:
        driver = self.driver
        session = driver.session
        problem = driver.problem
        assert problem
        answer = driver.answer
        if answer.truth is None:
            return updates_chart([], [], None, "", answer.why_missing)
        self._ask_about_runs(answer.truth, problem)
        known = [number for number in self._runs if number in session.frames]
        runs = [Errors(session.frames[n].name, self._runs[n], session.colours[n]) for n in known]
        alike = [each for each in driver.frames if each.evaluated == problem.evaluated]
        plans: list[Errors] = []
        for each in sorted(alike, key=lambda each: _name(each, alike)):
            if each == problem or len(driver.frames[each].errors) > 1:
                colour = spare_colour([curve.colour for curve in (*runs, *plans)])
                plans.append(Errors(_name(each, alike), driver.frames[each].errors, colour))
        went_back = len(frame.errors) and frame.moment.backups < frame.errors[-1, 0]
        at = frame.moment.backups if went_back else None
        return updates_chart(plans, runs, at, answer.truth.v_name, "" if runs else NO_RUNS)

    def _ask_about_runs(self, truth: Solution, problem: Problem) -> None:
        """Measuring a run may replay it, so that is done again only when the runs or the truth change."""
        session = self.driver.session
        trained = {
            number: frame.steps
            for number, frame in session.frames.items()
            if frame.steps and number not in session.hidden and holds_values(frame.algorithm)
        }
        asked = truth, trained
        if asked != self._asked:
            self._asked = asked
            self._runs = {}
            policy = problem.policy if problem.evaluated else None
            session.do(partial(_measure, list(trained), truth, policy), partial(self._take, asked), "compare")

    def _take(self, asked: object, found: dict[int, Array]) -> None:
        if asked == self._asked:
            self._runs = found
            self.refresh()

    def _clicked(self, kind: Choice, x: float) -> None:
        """Along an axis of states, a click selects the nearest."""
        frame = self.driver.frame
        if frame and kind.value() != "updates" and len(frame.planner.order):
            states = frame.planner.order
            self.driver.select(int(states[np.abs(states - x).argmin()]))

    def _scrubbed(self, sweeps: int) -> None:
        self.driver.do(lambda plan: plan.go_to(sweeps), long=True)


def _measure(numbers: list[int], truth: Solution, policy: Array | None, workspace: Workspace) -> dict[int, Array]:
    runs = {number: workspace.runs[number].run for number in numbers if number in workspace.runs}
    alike = [number for number, run in runs.items() if has_same_truth(run, truth, policy)]
    return {number: np.array(errors_by_updates(runs[number], truth)) for number in alike[-MOST_RUNS:]}


def _name(problem: Problem, among: list[Problem]) -> str:
    """A plan's name in the legend, with whatever tells it from the others."""
    name = TITLES[problem.method]
    first_policies = {each.policy_name for each in among if each.method == problem.method}
    if len(first_policies) > 1:
        name += f" from {problem.policy_name}"
    if problem.in_place:
        name += ", in place"
    if problem.tolerance:
        name += f", θ {problem.tolerance:g}"
    return name
