"""One state: its row, its visits, its values over time, and the trace of one of its pairs."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from tdgui.charts.planes import is_computed
from tdgui.charts.state import history_chart, holds_values, trace_chart
from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.features.features import Features
from tdgui.gui.inspector.gauges import Bar, Bars
from tdgui.gui.status import count_text
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.widgets import Choice, column, framed, label, row, scrolled
from tdgui.run.explanation import observation_name
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.outcomes import offered_actions
from tdgui.worlds.world import World

History = list[tuple[int, Array]]
POINTS = 150  # in the plot of values over time
MOST_BARS = 12
LEAST_PLOT_HEIGHT = 190  # pixels
PLOT_STRETCH = 100  # so that the space beneath the plots takes only what they cannot


class Subject(NamedTuple):
    number: int  # the run's
    state: int
    point: tuple[float, ...]  # an observation, where features tell apart those of one state


class StatePage(QWidget):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.session = session
        self.bars = Bars("The state's values and visits")
        self.title = label(style="title", wrap=True)
        self.facts = label(style="muted", wrap=True)
        self.values = ChartView("Values over time")
        self.trace = ChartView("Trace over the episode")
        self.action = Choice("Traced action", "Whose trace to plot.", letters=7)
        save_values = save_button("plot", export, lambda: self.values.chart)
        save_trace = save_button("plot", export, lambda: self.trace.chart)
        self.values_heading = framed(row(label("VALUES OVER TIME", "heading"), None, save_values))
        self.trace_heading = framed(row(label("TRACE OF", "heading"), self.action, None, save_trace))
        plots = self.values_heading, self.values, self.trace_heading, self.trace
        self._page = column(self.title, self.facts, self.bars, *plots, None, margin=8, spacing=4)
        self.setLayout(column(scrolled(self._page)))
        for view in (self.values, self.trace):
            view.setMinimumHeight(LEAST_PLOT_HEIGHT)
            self._page.setStretchFactor(view, PLOT_STRETCH)
        self.history: History = []
        self._about: Subject | None = None
        self._fetched_at = -1
        self.action.chosen.connect(session.changed)

    def put(self, frame: Frame) -> None:
        about = self._subject(frame)
        names = ["V"] if frame.algorithm.predicts else frame.world.action_names
        offered = offered_actions(frame.world, about.state) if len(names) > 1 else [0]
        offered_names = {int(action): names[action] for action in offered}
        values = _values(frame.features, frame.weights, about.state, about.point)
        self._show_facts(frame, about, len(offered))
        self.bars.put(_bars(offered_names, values, frame.visits[about.state]))
        self._extend_history(frame, about, values)
        steps, rows = (np.array(part) for part in zip(*self.history, strict=True))
        self.values.put(history_chart(steps, rows, offered_names, about.state, frame.truth))
        self._show_trace(frame, about.state, names)

    def _show_facts(self, frame: Frame, about: Subject, actions: int) -> None:
        _, state, point = about
        self.title.setText(observation_name(frame.world, np.array(point)) if point else _title(frame.world, state))
        hint = " Click the map to choose another." if self.session.selected is None else ""
        shown = "Each action's" if actions <= MOST_BARS else f"The first {MOST_BARS} of {actions:,} actions'"
        quantity = "value" if holds_values(frame.algorithm) else "Q"
        visited = "Its bucket was visited" if point else "Visited"
        self.facts.setText(f"{visited} {frame.visits[state].sum():,} times.{hint} {shown} {quantity} and visits:")

    def _extend_history(self, frame: Frame, about: Subject, values: Array) -> None:
        """Adds this frame's values. For another state, or once the run has stopped, the worker replays the rest."""
        session = self.session
        if about != self._about:
            self.history = []
        if about != self._about or (not session.moving and self._fetched_at != frame.steps):
            self._about = about
            self._fetched_at = frame.steps
            session.do(lambda workspace: _history(workspace, *about), lambda found: self._take(about, found), "history")
        earlier = [(steps, row) for steps, row in self.history if steps < frame.steps]
        if len(earlier) > 3 * POINTS:
            earlier = earlier[::2]
        self.history = [*earlier, (frame.steps, values.copy())]

    def _show_trace(self, frame: Frame, state: int, names: list[str]) -> None:
        session = self.session
        for part in (self.trace_heading, self.trace):  # with features, traces belong to weights and not to states
            part.setVisible(frame.features is None)
        height_alone = max(self.width() * 3 // 2, LEAST_PLOT_HEIGHT)
        self.values.setMaximumHeight(height_alone if frame.features else self.trace.maximumHeight())
        self.action.offer(dict(enumerate(names)))
        path, t = (frame.step.path, frame.step.t) if frame.step else (np.zeros((0, 2), int), -1)
        if session.selected is None and frame.step and frame.step.state == state and not self.action.hasFocus():
            self.action.put(frame.step.action)
        action = self.action.value()
        alpha = frame.alpha or 1.0
        self.trace.put(trace_chart(path, t, (state, action), frame.settings, alpha, names[action], self._compared()))
        self._order_plots(trace_first=bool(frame.settings.lambda_))

    def _compared(self) -> dict[str, int] | None:
        """Where the runs side by side have different kinds of trace: each kind, with its run's colour."""
        session = self.session
        settings = {number: session.frames[number].settings for number in session.latest.on_stage}
        kinds: dict[str, int] = {each.trace: session.colours[n] for n, each in settings.items() if each.lambda_}
        return kinds if len(kinds) > 1 else None

    def _order_plots(self, trace_first: bool) -> None:
        """A short window has room for one, and a run with traces shows its trace there."""
        if trace_first != (self._page.indexOf(self.trace) < self._page.indexOf(self.values)):
            lower = (self.trace_heading, self.trace) if trace_first else (self.values_heading, self.values)
            for place, (part, stretch) in enumerate(zip(lower, (0, PLOT_STRETCH), strict=True), 1):
                self._page.insertWidget(self._page.indexOf(self.bars) + place, part, stretch)

    def _subject(self, frame: Frame) -> Subject:
        """The state that was clicked, or else the last step's. That is held while the run moves."""
        session = self.session
        step = frame.step
        if session.selected is not None:
            state = session.selected
            observation = session.selected_observation
        elif self._about and self._about.number == frame.number and session.moving:
            return self._about
        elif step:
            state = step.state
            observation = None if step.trail is None else step.trail[-2]
        else:
            state = frame.scene.state
            observation = frame.scene.observation
        if not is_computed(frame.features):
            return Subject(frame.number, state, ())
        if observation is None:
            observation = frame.world.buckets.centres(np.array([state]))[0]
        return Subject(frame.number, state, tuple(np.nan_to_num(observation).tolist()))

    def _take(self, about: Subject, found: History) -> None:
        if about == self._about and (frame := self.session.frame) and frame.number == about.number:
            self.history = found
            self.put(frame)


def _bars(names: dict[int, str], values: Array, visits: Array) -> list[Bar]:
    """A bar for each of the first actions in `names`. The greedy ones are picked out, unless all of them tie."""
    best = values[list(names)].max()
    worst = values[list(names)].min()
    most_visits = max(visits.max(), 1)
    bars = []
    for action in list(names)[:MOST_BARS]:
        count = visits[action]
        is_greedy = bool(values[action] == best and best > worst)
        bars.append(Bar(names[action], number(values[action]), count / most_visits, count_text(count), is_greedy))
    return bars


def _title(world: World, state: int) -> str:
    name = world.buckets.name(state).removeprefix("state ")
    return f"State {state}" if name == str(state) else f"State {state}: {name}"


def _history(workspace: Workspace, number: int, state: int, point: tuple[float, ...]) -> History:
    if number not in workspace.runs or not workspace.runs[number].run.algorithm.trusted:  # it takes a replay
        return []
    run = workspace.runs[number].run
    return [(steps, _values(run.features, weights, state, point)) for steps, _, weights in run.weight_history(POINTS)]


def _values(features: Features | None, weights: Array, state: int, point: tuple[float, ...]) -> Array:
    if features is None:
        return np.array(weights[state])
    try:
        return features.at(weights, point or features.buckets.centres(np.array([state]))[0].tolist())
    except CodeError:  # a user's function may fail at a point that the agent has not come to
        return np.full(weights.shape[1], np.nan)
