"""The live plots: as many as fit, each with a choice of what it shows, under a timeline."""

import time
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from tdgui.charts.data import Chart, Map
from tdgui.charts.graph.picture import Graph
from tdgui.charts.progress import PLOTS, run_chart, usual_plots
from tdgui.gui import theme
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.widgets import Choice, button, column, label, row, slider
from tdgui.studies.by_step import has_few_weights

Export = Callable[[Chart | Map | Graph | None], None]
SLIDER_STEPS = 2**30
SMOOTHINGS = {None: "Auto smoothing", 1: "No smoothing"} | {n: f"Mean of {n:,}" for n in (5, 10, 25, 100, 1000, 10_000)}


class Plot(QFrame):
    def __init__(self, session: Session, kind: str, export: Export) -> None:
        super().__init__()
        self.session, self.view = session, ChartView("Plot")
        self.kind = Choice("Plot shows", "What this plot shows. Click a curve to go back to that moment.", PLOTS, 13)
        self.kind.put(kind)
        save = button("Save…", "Save this plot as PDF, SVG, PNG or CSV.", lambda: export(self.view.chart), "quiet")
        self.setLayout(column(row(self.kind, None, save), self.view, spacing=0, grow=self.view))
        self.kind.chosen.connect(self.refresh)
        self.view.clicked.connect(self._clicked)

    def refresh(self) -> None:
        session = self.session
        if (frame := session.frame) is None:
            return
        run = session.progress(frame.number)
        others = [session.progress(number) for number in session.overlaid()]
        self.view.put(run_chart(self.kind.value(), run, others, frame.episodes, session.smoothing))

    def _clicked(self, x: float) -> None:
        if self.view.chart and self.view.chart.along in ("episode", "step"):
            _go_to(self.session, round(x), by_step=self.view.chart.along == "step")


def _go_to(session: Session, place: int, by_step: bool) -> None:
    session.do(lambda workspace: workspace.go_to_step(place) if by_step else workspace.go_to(place), key="go to")


class Plots(QFrame):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session, self.export, self.grid = session, export, QGridLayout()
        self.plots: list[Plot] = []
        self.timeline, self.position = (
            slider("Timeline", "Drag to go to any moment of the run so far.", 0),
            label(style="muted"),
        )
        self.grid.setSpacing(8)
        tip = "How many episodes, or steps, each point of a curve averages. It is the same for every run."
        self.smoothing = Choice("Smoothing", tip, SMOOTHINGS, 11)
        self.smoothing.setMinimumWidth(70)  # in large type it gives way, so that the window still fits
        self.smoothing.chosen.connect(self._smooth)
        strip = row(label("TIMELINE", "heading"), self.timeline, self.position, self.smoothing, grow=self.timeline)
        self.setLayout(column(strip, self.grid, margin=8, grow=self.grid))
        self.setMinimumSize(300, 190)
        self._behind: list[Plot] = []  # the plots that have not drawn the latest frame
        self._kinds, self._shape, self._rested = list(PLOTS), (0, 0), 0.0
        self._task: object = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._draw_one)
        self.timeline.valueChanged.connect(self._scrubbed)
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        if (frame := self.session.frame) is None:
            return
        self._arrange()
        few_weights = has_few_weights(frame.features, frame.weights)
        task = frame.world.name, frame.settings.policy is None, frame.algorithm.declared.differential, few_weights
        if task != self._task:
            self._task = task
            self._kinds = usual_plots(frame.world, frame.settings, few_weights)
            for plot, kind in zip(self.plots, self._kinds, strict=False):
                plot.kind.put(kind)
        if frame.world.continuing:
            unit, done, recorded = "step", frame.steps, frame.recorded_steps
        else:
            unit, done, recorded = "episode", frame.episodes, frame.recorded_episodes
        if not self.timeline.isSliderDown():
            self.timeline.blockSignals(True)
            self.timeline.setMaximum(min(recorded, SLIDER_STEPS))
            self.timeline.setPageStep(max(self.timeline.maximum() // 20, 1))
            self.timeline.setValue(min(done, SLIDER_STEPS))
            self.timeline.blockSignals(False)
        self.position.setText(f"{unit} {done:,} of {recorded:,}")
        self._behind += [plot for plot in self.plots if plot.isVisibleTo(self) and plot not in self._behind]
        if not self._timer.isActive():
            self._timer.start(12)

    def _draw_one(self) -> None:
        """One at a time, with rests while training, so that no frame has to paint them all."""
        if self._behind and not (self.session.moving and time.perf_counter() < self._rested):
            self._behind.pop(0).refresh()
            self._rested = time.perf_counter() + 0.06
        if self._behind:
            self._timer.start(33 if self.session.moving else 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def _arrange(self) -> None:
        zoom = theme.zoom(self)
        shape = 1 + (self.height() > 380 * zoom), min(max(int(self.width() / 320 / zoom), 1), 3)
        if shape != self._shape:
            self._shape = rows, columns = shape
            while len(self.plots) < rows * columns:
                self.plots.append(Plot(self.session, self._kinds[len(self.plots)], self.export))
            for place, plot in enumerate(self.plots):
                self.grid.addWidget(plot, *divmod(place, columns))
                plot.setVisible(place < rows * columns)
            for place in range(3):
                self.grid.setColumnStretch(place, place < columns)
                self.grid.setRowStretch(place, place < rows)

    def _smooth(self, episodes: int | None) -> None:
        self.session.smoothing = episodes
        self.refresh()

    def _scrubbed(self, place: int) -> None:
        if self.session.frame:
            _go_to(self.session, place, by_step=self.session.frame.world.continuing)
