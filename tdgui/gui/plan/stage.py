"""The planner's values beside its policy, on the maps and the graph that a run uses."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from tdgui.charts.data import Layout
from tdgui.charts.graph.of_world import whole_outline
from tdgui.charts.layouts import free_dimensions, layout_of
from tdgui.gui import theme
from tdgui.gui.plan.driver import Driver
from tdgui.gui.plan.method import MethodBar
from tdgui.gui.plan.pane import Pane
from tdgui.gui.views.export import Export
from tdgui.gui.widgets import column, label
from tdgui.workspace.plan import PlanFrame

MOST_SQUARE_ASPECT = 40  # a board this much wider than tall would be a hairline if its cells were square
NO_MODEL = (
    "Planning needs the task's model: every outcome of every action, with its chance. This task has none.\n\n"
    "Choose one that has, such as a grid, FrozenLake or Taxi, or type in your own with File > New MDP."
)


class PlanStage(QFrame):
    picked = Signal(int)

    def __init__(self, driver: Driver, bar: MethodBar, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.driver = driver
        self.bar = bar
        self.panes = [Pane(driver, export, "V"), Pane(driver, export, "π")]
        self.message = label(style="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grid = QGridLayout()
        self.grid.setSpacing(10)
        self.grid.addWidget(self.message, 0, 0, 2, 2)
        self.setLayout(column(bar, self.grid, margin=8, spacing=8, grow=self.grid))
        self._layout: Layout | None = None
        self._laid_out_world: object = None
        self._arranged: object = None
        for pane in self.panes:
            pane.picked.connect(self.picked)
        driver.changed.connect(self.refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        driver = self.driver
        frame = driver.frame
        self.bar.setVisible(driver.problem is not None)
        if driver.problem is None:
            self.message.setText(NO_MODEL)
        else:
            self.message.setText("" if driver.fault else "Preparing…")
        self.message.setVisible(frame is None)
        if frame is None:
            for pane in self.panes:
                pane.hide()
            return
        layout = self._layout_for(frame)
        rows, columns = layout.states.shape
        alone = whole_outline(frame.planner.world) is not None  # a graph holds the values and the policy at once
        # One above the other, or side by side: whichever leaves the cells more room beside their axes and notes.
        margin = 150 * theme.zoom(self)
        stacked = layout.square and (self.height() / 2 - margin) / rows > (self.width() - margin) / 2 / columns
        if (alone, stacked) != self._arranged:
            self._arranged = alone, stacked
            for place, pane in enumerate(self.panes):
                if alone:
                    self.grid.addWidget(pane, 0, 0, 2, 2)
                elif stacked:
                    self.grid.addWidget(pane, place, 0, 1, 2)
                else:
                    self.grid.addWidget(pane, 0, place, 2, 1)
                self.grid.setRowStretch(place, 1)
                self.grid.setColumnStretch(place, 1)
        self.panes[0].show()
        self.panes[1].setVisible(not alone)
        for pane in self.panes[: 1 if alone else 2]:
            pane.put(frame, layout)

    def _layout_for(self, frame: PlanFrame) -> Layout:
        """A slice goes through the state being looked at. Between sweeps, it stays where it is."""
        world = frame.planner.world
        through = self.driver.selected
        if through is None and not frame.moment.between_sweeps:
            through = frame.moment.state
        if self._layout is None or self._laid_out_world is not world:
            through = int(frame.planner.model.start.argmax()) if through is None else through
        elif through is None or not free_dimensions(world):
            return self._layout
        layout = layout_of(world, through)
        rows, columns = layout.states.shape
        self._laid_out_world = world
        self._layout = replace(layout, square=layout.square and columns < MOST_SQUARE_ASPECT * rows)
        return self._layout
