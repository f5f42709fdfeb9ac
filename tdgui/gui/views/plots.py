"""The live plots: as many as fit, each with a choice of what it shows, under a timeline."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from tdgui.charts.progress import PLOTS, run_chart, usual_plots
from tdgui.charts.watched import WATCHED_PLOTS
from tdgui.errors import bad_setting, suggest
from tdgui.gui import theme
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.views.histories import Histories
from tdgui.gui.widgets import Choice, column, label, row, slider
from tdgui.studies.by_step import has_few_weights

HEIGHT_FOR_TWO_ROWS = 380  # pixels
WIDTHS_FOR_MORE = (640, 1300)  # pixels, from which there is room for a second plot and a third
WIDTH_FOR_POSITION = 480  # below which its words would leave the timeline no room
REST = 0.06  # seconds between one plot and the next, while training
HURRIED_REST = 0.2
HURRIED = 1_000_000  # steps a second, from which drawing takes its time from training
SLIDER_STEPS = 2**30  # safely within a Qt slider's 32 bits
SMOOTHINGS = {None: "Auto smoothing", 1: "No smoothing"} | {n: f"Mean of {n:,}" for n in (5, 10, 25, 100, 1000, 10_000)}


class Plot(QFrame):
    def __init__(self, session: Session, histories: Histories, kind: str, export: Export) -> None:
        super().__init__()
        self.session = session
        self.histories = histories
        self.view = ChartView("Plot")
        self.kind = Choice("Plot shows", "What this plot shows. Click a curve to go back to that moment.", PLOTS, 19)
        self.kind.put(kind)
        self.action = Choice("Action", "Whose share of the choices to plot. Click the map to choose the state.")
        self.action.hide()
        for choice in (self.kind, self.action):
            choice.setMinimumWidth(60)
            choice.chosen.connect(self.refresh)
        save = save_button("plot", export, lambda: self.view.chart)
        heading = row(self.kind, self.action, None, self.view.axes_button(), save, spacing=2)
        self.setLayout(column(heading, self.view, spacing=0, grow=self.view))
        self.view.clicked.connect(self._clicked)

    def refresh(self) -> None:
        session = self.session
        if (frame := session.frame) is None:
            return
        kind = self.kind.value()
        self.action.offer(dict(enumerate(frame.world.action_names)))
        self.action.setVisible(kind == "action_share")
        runs = {number: session.progress(number) for number in (*session.overlaid(), frame.number)}
        if kind in WATCHED_PLOTS:
            for number, run in runs.items():
                if (run.world.buckets.counts, run.world.shape) == (frame.world.buckets.counts, frame.world.shape):
                    run.history = self.histories.of(number)
        *others, run = runs.values()
        at_the_end = frame.episodes == frame.recorded_episodes  # episodes can arrive before their frame
        episode = max(frame.episodes, run.episodes.count) if at_the_end else frame.episodes
        chart = run_chart(kind, run, others, episode, session.smoothing, self.action.value())
        if kind in WATCHED_PLOTS and session.selected is None and chart.series:
            chart = replace(chart, note=f"{chart.note}; click the map for another")
        self.view.put(chart)

    def _clicked(self, x: float) -> None:
        if self.view.chart and self.view.chart.along in ("episode", "step"):
            _go_to(self.session, round(x), by_step=self.view.chart.along == "step")


def _go_to(session: Session, place: int, by_step: bool) -> None:
    session.do(lambda workspace: workspace.go_to_step(place) if by_step else workspace.go_to(place), key="go to")


class Plots(QFrame):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.export = export
        self.grid = QGridLayout()
        self.plots: list[Plot] = []
        self.histories = Histories(session, self.refresh)
        self.timeline = slider("Timeline", "Drag to go to any moment of the run so far.", 0)
        self.position = label(style="muted")
        self.grid.setSpacing(8)
        tip = "How many episodes, or steps, each point of a curve averages. It is the same for every run."
        self.smoothing = Choice("Smoothing", tip, SMOOTHINGS, 11)
        self.smoothing.setMinimumWidth(70)  # in large type it gives way, so that the window still fits
        self.smoothing.chosen.connect(self._smooth)
        strip = row(label("TIMELINE", "heading"), self.timeline, self.position, self.smoothing, grow=self.timeline)
        self.setLayout(column(strip, self.grid, margin=8, grow=self.grid))
        self.setMinimumSize(300, 190)
        self._behind: list[Plot] = []  # the plots that have not drawn the latest frame
        self._kinds = list(PLOTS)  # what the plots show at first, in order
        self._most: int | None = None  # plots on show, however many would fit
        self._shape = (0, 0)
        self._rested = 0.0  # when the next plot may be drawn, while training
        self._task: object = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._draw_one)
        self.timeline.valueChanged.connect(self._scrubbed)
        session.changed.connect(self.refresh)

    def show_kinds(self, kinds: Sequence[str], action: int | None = None) -> None:
        """Makes the first plots show these `PLOTS`, until the task changes. `action` is for an action's share."""
        for kind in kinds:
            if kind not in PLOTS:
                raise bad_setting("plot", kind, f"there is no such plot. {suggest(kind, PLOTS)}")
        self.refresh()  # a new task's usual plots come first, so that they do not replace these
        self._show(list(dict.fromkeys([*kinds, *self._kinds])))
        for plot in self.plots:
            plot.refresh()
            if action is not None:
                plot.action.put(action)
        self.refresh()

    def show_at_most(self, count: int | None) -> None:
        """With None, there are as many plots as fit."""
        self._most = count
        self.refresh()

    def _show(self, kinds: list[str]) -> None:
        self._kinds = kinds
        for plot, kind in zip(self.plots, kinds, strict=False):
            plot.kind.put(kind)
        self.reset_zoom()

    def reset_zoom(self) -> None:
        """A zoom that was for other curves could leave the new ones out of sight."""
        for plot in self.plots:
            plot.view.reset_zoom()

    def refresh(self) -> None:
        if (frame := self.session.frame) is None:
            return
        self._arrange()
        few_weights = has_few_weights(frame.features, frame.weights)
        task = frame.world.name, frame.settings.policy is None, frame.algorithm.declared.differential, few_weights
        if task != self._task:
            self._task = task
            self._show(usual_plots(frame.world, frame.settings, few_weights))
        by_step = frame.world.continuing
        done = frame.steps if by_step else frame.episodes
        recorded = frame.recorded_steps if by_step else frame.recorded_episodes
        if not self.timeline.isSliderDown():
            with QSignalBlocker(self.timeline):
                self.timeline.setMaximum(min(recorded, SLIDER_STEPS))
                self.timeline.setPageStep(max(self.timeline.maximum() // 20, 1))
                self.timeline.setValue(min(done, SLIDER_STEPS))
        self.position.setText(f"{'step' if by_step else 'episode'} {done:,} of {recorded:,}")
        self._behind += [plot for plot in self.plots if plot.isVisibleTo(self) and plot not in self._behind]
        if not self._timer.isActive():
            self._timer.start(12)

    def _draw_one(self) -> None:
        """Draws one plot, with rests while training, so that no frame has to paint them all."""
        if self._behind and not (self.session.moving and time.perf_counter() < self._rested):
            self._behind.pop(0).refresh()
            rest = HURRIED_REST if self.session.latest.steps_per_second > HURRIED else REST
            self._rested = time.perf_counter() + rest
        if self._behind:
            self._timer.start(33 if self.session.moving else 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def _arrange(self) -> None:
        zoom = theme.zoom(self)
        self.position.setVisible(self.width() > WIDTH_FOR_POSITION * zoom)
        rows = 2 if self.height() > HEIGHT_FOR_TWO_ROWS * zoom else 1
        columns = 1 + sum(self.width() >= width * zoom for width in WIDTHS_FOR_MORE)
        if self._most:
            columns = min(columns, self._most)
            rows = min(rows, math.ceil(self._most / columns))
        count = min(rows * columns, self._most or len(PLOTS))
        if (count, columns) != self._shape:
            self._shape = count, columns
            while len(self.plots) < count:
                self.plots.append(Plot(self.session, self.histories, self._kinds[len(self.plots)], self.export))
            for place, plot in enumerate(self.plots):
                self.grid.addWidget(plot, *divmod(place, columns))
                plot.setVisible(place < count)
            for place in range(3):
                self.grid.setColumnStretch(place, place < columns)
                self.grid.setRowStretch(place, place < rows)

    def _smooth(self, episodes: int | None) -> None:
        self.session.smoothing = episodes
        self.refresh()

    def _scrubbed(self, place: int) -> None:
        if self.session.frame:
            _go_to(self.session, place, by_step=self.session.frame.world.continuing)
