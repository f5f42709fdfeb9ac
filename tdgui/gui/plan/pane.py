"""One picture of a plan, with a choice of what it shows."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tdgui.charts.data import Layout, Map
from tdgui.charts.exact_maps import OPTIMAL_LAYERS, ExactValues, exact_map, has_room_for_q, optimal_layers
from tdgui.charts.graph.of_world import exact_graph_values, has_graph, whole_outline, world_graph
from tdgui.charts.graph.picture import Graph, Highlights
from tdgui.charts.maps import GRAPH, cells_of
from tdgui.exact.planning import POLICY_ITERATION
from tdgui.gui.plan.driver import Driver
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.views.graph import GraphView
from tdgui.gui.views.map import MapView
from tdgui.gui.views.marks import Marks
from tdgui.gui.widgets import Choice, column, footnote, row
from tdgui.workspace.plan import PlanFrame

ERROR = "error"


class Pane(QWidget):
    """A map or a graph. It opens on the layer `first`, unless the whole task fits on a graph."""

    picked = Signal(int)  # a state

    def __init__(self, driver: Driver, export: Export, first: str) -> None:
        super().__init__()
        self.driver = driver
        self.first = first
        self.picture: Map | Graph | None = None
        self.layer = Choice("Layer", "What this picture shows.", letters=16)
        self.layer.setMinimumWidth(70)
        self.map = MapView("Planned values")
        self.graph = GraphView()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.map)
        self.pages.addWidget(self.graph)
        self.note = footnote()
        save = save_button("picture", export, lambda: self.picture)
        self.setLayout(column(row(self.layer, None, save), self.pages, self.note, spacing=2, grow=self.pages))
        self._task: object = None
        self.layer.chosen.connect(driver.changed)
        self.map.pressed.connect(self._pressed)
        self.graph.picked.connect(self.picked)

    def put(self, frame: PlanFrame, layout: Layout) -> None:
        planner = frame.planner
        world = planner.world
        is_graphed = whole_outline(world) is not None
        self.layer.offer(_layers(frame, layout))
        task = world.name, is_graphed
        if task != self._task:
            self._task = task
            self.layer.put(GRAPH if is_graphed else self.first)
        layer = self.layer.value()

        worked = ExactValues(frame.moment.values, frame.q, frame.policy, planner.states)
        why_missing = ""
        if layer in OPTIMAL_LAYERS:
            answer = self.driver.session.answers.get(world, planner.gamma)
            worked = ExactValues.optimum(world, answer.truth, planner.states)
            why_missing = answer.why_missing
        if layer == GRAPH or (is_graphed and layer in OPTIMAL_LAYERS):
            self.picture = self._graph(frame, worked)
            self.graph.put(self.picture, follow=not self.driver.running)
            self.pages.setCurrentWidget(self.graph)
        else:
            self.picture = self._map(frame, layout, layer, worked)
            backed_up = cells_of(self.picture.layout, frame.moment.state)
            selected = cells_of(self.picture.layout, self.driver.selected)
            self.map.put(self.picture, Marks(agent=backed_up, selected=selected))
            self.pages.setCurrentWidget(self.map)
        self.note.setText(_joined(self.picture.note, why_missing))

    def _graph(self, frame: PlanFrame, worked: ExactValues) -> Graph:
        world = frame.planner.world
        values = exact_graph_values(world, worked)
        if not worked.star:
            policy = "the policy" if frame.planner.method == POLICY_ITERATION else "greedy"
            values = replace(values, legend=f"numbers: V, and q for the next backup; blue: {policy}")
        return world_graph(world, values, Highlights(frame.moment.state, None, self.driver.selected))

    def _map(self, frame: PlanFrame, layout: Layout, layer: str, worked: ExactValues) -> Map:
        world = frame.planner.world
        if layer == ERROR:
            answer = self.driver.answer
            errors = np.abs(worked.v - (answer.truth.v - answer.truth.bonus if answer.truth else np.nan))
            picture = exact_map(world, layout, "V", replace(worked, v=errors))
            note = _joined(picture.note, f"against {answer.truth.v_name}" if answer.truth else answer.why_missing)
            return replace(picture, title="Error", scale="error", greedy=None, note=note)
        picture = exact_map(world, layout, layer[0], worked)
        if layer == "V":  # the policy has its own map
            return replace(picture, greedy=None)
        if layer != "π" or layout.actions is not None:
            return picture
        switched = frame.moment.switched
        if switched is not None and switched.any():
            flagged = switched[layout.states] & (layout.states >= 0)
            return replace(picture, wrong=flagged, note=_joined(picture.note, "flags: just changed"))
        if picture.greedy is None:
            return picture
        all_tie = ~picture.greedy.any(axis=-1) & frame.planner.states[layout.states] & (layout.states >= 0)
        if all_tie.any():
            return replace(picture, note=_joined(picture.note, "blank: all actions are equally good"))
        return picture

    def _pressed(self, row: int, column: int) -> None:
        state = self.map.state_at(row, column)
        if state is not None:
            self.picked.emit(state)


def _layers(frame: PlanFrame, layout: Layout) -> dict[str, str]:
    world = frame.planner.world
    layers = {GRAPH: "On the graph"} if has_graph(world) else {}
    layers["V"] = "V, the values"
    layers["π"] = "The policy" if frame.planner.method == POLICY_ITERATION else "Greedy policy"
    if has_room_for_q(world, layout):
        layers["Q"] = "Q, one step ahead"
    layers[ERROR] = "Error"
    return layers | optimal_layers(world, layout)


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))
