"""One state: its row, its visits, its values over time, and the trace of one of its pairs."""

import numpy as np
from PySide6.QtWidgets import QWidget

from tdgui.charts.state import history_chart, holds_values, trace_chart
from tdgui.compiled.jit import Array
from tdgui.gui.inspector.gauges import Bar, Bars
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.plots import Export
from tdgui.gui.widgets import Choice, button, column, label, row, scrolled
from tdgui.run.explanation import number
from tdgui.workspace.frame import Frame
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.outcomes import offered_actions

History = list[tuple[int, Array]]
POINTS, MOST_BARS = 150, 12


class StatePage(QWidget):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.session, self.bars = session, Bars("The state's values and visits")
        self.title, self.facts = label(style="title", wrap=True), label(style="muted", wrap=True)
        self.values, self.trace = ChartView("Values over time"), ChartView("Trace over the episode")
        self.action = Choice("Traced action", "Whose trace to plot.", letters=7)
        headings = []
        for text, view, more in (("VALUES OVER TIME", self.values, []), ("TRACE OF", self.trace, [self.action])):
            view.setMinimumHeight(190)
            save = button("Save…", "Save this plot.", lambda view=view: export(view.chart), "quiet")  # type: ignore[misc]
            headings.append(row(label(text, "heading"), *more, None, save))
        parts = self.title, self.facts, self.bars, headings[0], self.values, headings[1], self.trace
        self.setLayout(column(scrolled(page := column(*parts, margin=8, spacing=4))))
        for view in (self.values, self.trace):
            page.setStretchFactor(view, 1)
        self.history: History = []
        self._about: tuple[int, int] | None = None  # the run and the state
        self._fetched_at = -1
        self.action.chosen.connect(session.changed)

    def put(self, frame: Frame) -> None:
        session, world = self.session, frame.world
        state = session.selected
        if state is None:
            following = self._about and self._about[0] == frame.number and session.moving
            state = (
                self._about[1] if self._about and following else frame.step.state if frame.step else frame.scene.state
            )
        names = world.action_names if frame.settings.policy is None else ["V"]
        values, visits = frame.table[state], frame.visits[state]
        hint = " Click the map to hold a state here." if session.selected is None else ""
        self.title.setText(
            f"State {state}: {world.buckets.name(state).removeprefix('state ')}".removesuffix(f": {state}")
        )
        shown = "Each action's" if len(names) <= MOST_BARS else f"The first {MOST_BARS} of {len(names):,} actions'"
        quantity = "value" if holds_values(frame.algorithm) else "Q"
        self.facts.setText(f"Visited {visits.sum():,} times.{hint} {shown} {quantity} and visits:")
        offered = offered_actions(world, state) if len(names) > 1 else [0]
        best = (values == values[offered].max()) & (values[offered].min() < values[offered].max())
        bars = [
            Bar(n, number(v), k / max(visits.max(), 1), f"{k:,}" if k < 1e5 else f"{k:.1e}", b)
            for n, v, k, b in zip(names, values, visits, best.tolist(), strict=True)
        ]
        self.bars.put([bars[action] for action in offered[:MOST_BARS]])

        about = frame.number, state
        if about != self._about or (not session.moving and self._fetched_at != frame.steps):
            self.history = self.history if about == self._about else []
            self._about, self._fetched_at = about, frame.steps
            session.do(lambda workspace: _history(workspace, *about), lambda found: self._take(about, found), "history")
        earlier = [point for point in self.history if point[0] < frame.steps]
        self.history = [*earlier[:: 2 if len(earlier) > 3 * POINTS else 1], (frame.steps, values.copy())]
        steps, rows = (np.array(part) for part in zip(*self.history, strict=True))
        self.values.put(history_chart(steps, rows, names, state, frame.truth))

        self.action.offer(dict(enumerate(names)))
        path, t = (frame.step.path, frame.step.t) if frame.step else (np.zeros((0, 2), int), -1)
        if session.selected is None and frame.step and frame.step.state == state and not self.action.hasFocus():
            self.action.put(frame.step.action)
        action = self.action.value()
        self.trace.put(trace_chart(path, t, (state, action), frame.settings, frame.alpha or 1.0, names[action]))

    def _take(self, about: tuple[int, int], found: History) -> None:
        if about == self._about and (frame := self.session.frame) and frame.number == about[0]:
            self.history = found
            self.put(frame)


def _history(workspace: Workspace, number: int, state: int) -> History:
    if number not in workspace.runs or not workspace.runs[number].run.algorithm.trusted:  # it takes a replay
        return []
    run = workspace.runs[number].run
    return [(steps, table[state].copy()) for steps, _, table in run.history(POINTS)]
