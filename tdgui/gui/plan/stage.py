"""The planner's values beside its policy, on the maps and the graph that a run uses."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from tdgui.charts.data import Layout, Map
from tdgui.charts.exact_maps import OPTIMAL_LAYERS, Worked, has_room_for_q, worked_map
from tdgui.charts.layouts import free_dimensions, layout_of
from tdgui.charts.maps import cells_of
from tdgui.exact.planning import POLICY_ITERATION
from tdgui.gui.plan.driver import Driver
from tdgui.gui.plan.method import MethodBar
from tdgui.gui.views.map import MapView, Marks
from tdgui.gui.views.plots import Export
from tdgui.gui.views.stage import WIDE
from tdgui.gui.widgets import Choice, button, column, label, row
from tdgui.workspace.plan import PlanFrame

NO_MODEL = (
    "Planning needs the task's model: every outcome of every action, with its chance. This task has none.\n\n"
    "Choose one that has, such as a grid, FrozenLake or Taxi, or type in your own with File > New MDP."
)
ERROR = "error"


class Pane(QWidget):
    """One picture, with a choice of what it shows."""

    picked = Signal(int)  # a state

    def __init__(self, driver: Driver, export: Export, first: str) -> None:
        super().__init__()
        self.driver = driver
        self.first = first
        self.layer = Choice("Layer", "What this map shows.", letters=16)
        self.layer.setMinimumWidth(70)
        self.map = MapView("Planned values")
        self.note = label(style="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        save = button("Save…", "Save this map as PDF, SVG, PNG or CSV.", lambda: export(self.map.picture), "quiet")
        self.setLayout(column(row(self.layer, None, save), self.map, self.note, spacing=2, grow=self.map))
        self._world: object = None
        self.layer.chosen.connect(driver.changed)
        self.map.pressed.connect(self._pressed)

    def put(self, frame: PlanFrame, layout: Layout) -> None:
        world = frame.planner.world
        policy = "The policy" if frame.planner.method == POLICY_ITERATION else "Greedy policy"
        layers = {"V": "V, the values", "π": policy, "Q": "Q, one step ahead", ERROR: "Error", **OPTIMAL_LAYERS}
        self.layer.offer({key: text for key, text in layers.items() if key[0] != "Q" or has_room_for_q(world, layout)})
        if world.name != self._world:
            self._world = world.name
            self.layer.put(self.first)
        picture, remark = self._picture(frame, layout, self.layer.value())
        moment = frame.moment
        self.map.put(
            picture, Marks(cells_of(picture.layout, moment.state), cells_of(picture.layout, self.driver.selected))
        )
        self.note.setText("; ".join(filter(None, [picture.note, remark])))

    def _picture(self, frame: PlanFrame, layout: Layout, layer: str) -> tuple[Map, str]:
        planner = frame.planner
        world = planner.world
        worked = Worked(frame.moment.values, frame.q, frame.policy, planner.states)
        if layer == ERROR:
            answer = self.driver.answer
            errors = np.abs(worked.v - (answer.truth.v if answer.truth else np.nan))
            picture = worked_map(world, layout, "V", replace(worked, v=errors))
            picture = replace(picture, title="Error", scale="error", greedy=None)
            return picture, f"against {answer.truth.v_name}" if answer.truth else answer.lack
        if layer in OPTIMAL_LAYERS:
            answer = self.driver.session.answers.get(world, planner.gamma)
            return worked_map(world, layout, layer[0], Worked.optimum(world, answer.truth, planner.states)), answer.lack
        picture = worked_map(world, layout, layer, worked)
        if layer == "V":
            return replace(picture, greedy=None), ""
        if layer == "π" and frame.moment.switched is not None and layout.actions is None:
            return replace(
                picture, wrong=frame.moment.switched[layout.states] & (layout.states >= 0)
            ), "flags: just changed"
        tied = frame.policy[planner.states] | np.isinf(frame.q[planner.states])
        return picture, "no mark: all actions tie" * bool(layer == "π" and layout.moves and tied.all(axis=1).any())

    def _pressed(self, row: int, column: int) -> None:
        if self.map.picture and (state := int(self.map.picture.layout.states[row, column])) >= 0:
            self.picked.emit(state)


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
        self._layout: tuple[object, Layout] | None = None
        self._stacked: bool | None = None
        for pane in self.panes:
            pane.picked.connect(self.picked)
        driver.changed.connect(self.refresh)

    def refresh(self) -> None:
        driver = self.driver
        frame = driver.frame
        self.bar.setVisible(driver.problem is not None)
        self.message.setText(NO_MODEL if driver.problem is None else "" if driver.fault else "Preparing…")
        self.message.setVisible(frame is None)
        for pane in self.panes:
            pane.setVisible(frame is not None)
        if frame is None:
            return
        layout = self._layout_for(frame)
        rows, columns = layout.states.shape
        if (stacked := layout.square and columns > WIDE * rows) != self._stacked:
            self._stacked = stacked
            for place, pane in enumerate(self.panes):
                self.grid.addWidget(pane, *((place, 0, 1, 2) if stacked else (0, place, 2, 1)))
                self.grid.setRowStretch(place, 1)
                self.grid.setColumnStretch(place, 1)
        for pane in self.panes:
            pane.put(frame, layout)

    def _layout_for(self, frame: PlanFrame) -> Layout:
        """A slice goes through the state being looked at. Between sweeps, it stays where it is."""
        world = frame.planner.world
        through = self.driver.selected
        if through is None and not frame.moment.between_sweeps:
            through = frame.moment.state
        if self._layout is None or self._layout[0] is not world:
            through = int(frame.planner.model.start.argmax()) if through is None else through
        elif through is None or not free_dimensions(world):
            return self._layout[1]
        self._layout = world, layout_of(world, through)
        return self._layout[1]
