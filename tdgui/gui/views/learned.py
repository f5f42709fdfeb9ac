"""What the agent has learned: a map with layers, a slice of it, or the whole table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tdgui.charts.data import Map
from tdgui.charts.exact_maps import OPTIMAL_LAYERS, Worked, optimal_layers, worked_map
from tdgui.charts.graph.of_world import whole_outline
from tdgui.charts.maps import LAYERS, layers_of, places
from tdgui.charts.planes import Plane, is_computed, plane_of, slice_axes, slice_dimensions
from tdgui.charts.state import NOT_VALUES, holds_values
from tdgui.charts.surfaces import own_table_map, surface_map, update_map, with_curve, with_step
from tdgui.gui.controls.fields import Tick
from tdgui.gui.training.answers import Answers
from tdgui.gui.views.features import Place, Slicer, marks_on
from tdgui.gui.views.map import MapView
from tdgui.gui.views.table import QTable
from tdgui.gui.widgets import Choice, column, framed, label, row
from tdgui.workspace.frame import Frame

TABLE = "table"
GRAPH = "graph"
UPDATE = "update"
OWN = "own "  # before the name of one of the algorithm's tables


class LayerBar(QWidget):
    """The choice of layer and overlays. Runs side by side share one."""

    changed = Signal()

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self.answers = answers
        self.layer = Choice("Layer", "What the colours show.", letters=11)
        tip = "Draw where the greedy policy leads if each move has its likeliest effect. With features of a continuous"
        self.path = Tick("Path", f"{tip} task, draw the episode so far.", "Path")
        self.tiles = Tick("Update", "Show the active tiles, and the states that the last update moved.", "Update")
        self.tiles.setChecked(True)
        self.wrong = Tick("Wrong actions", "Flag the states whose greedy action is not optimal.", "Wrong")
        self.across = Choice("Slice across", "The dimension along the map's width.", letters=9)
        self.up = Choice("Slice up", "The dimension along the map's height.", letters=9)
        self.slice = framed(row(label("over", "muted"), self.across, label("×", "muted"), self.up, spacing=3))
        self.top = row(label("LEARNED", "heading"), self.layer, self.slice, self.tiles, self.path, self.wrong)
        self.setLayout(self.top)
        self._task: object = None
        self._offered: object = None
        for control in (self.layer, self.tiles, self.path, self.wrong, self.across, self.up):
            control.chosen.connect(self.changed)
        for choice in (self.layer, self.across, self.up):
            choice.setMinimumWidth(70)  # in large type they give way, so that the window still fits

    def fit_to(self, frame: Frame) -> None:
        world, predicting = frame.world, frame.algorithm.predicts
        graphed = whole_outline(world) is not None and frame.scene.photo is None
        computed = is_computed(frame.features)
        task = world.name, world.buckets.counts, predicting, world.model is None, graphed, computed
        valued = holds_values(frame.algorithm)
        if (offered := (task, valued, list(frame.own_tables), frame.features is None)) != self._offered:
            self._offered = offered
            layout = plane_of(world, frame.features).layout
            layers = layers_of(world, layout, predicting, world.model is not None and valued)
            titles = {name: LAYERS[name] if valued or name != "values" else "Largest Q" for name in layers}
            own = {OWN + name: f"Its table {name}" for name in frame.own_tables}
            optimal = optimal_layers(world, layout)
            graph = {GRAPH: "On the graph"} if graphed else {}
            update = {UPDATE: "Last update"} if frame.features else {}
            self.layer.offer(graph | titles | update | own | optimal | {TABLE: "Whole table"})
        if task != self._task:
            self._task = task
            free = slice_dimensions(world, frame.features)
            self.layer.setCurrentIndex(0)
            if computed:
                self.path.setChecked(len(free) == 2)  # most of a path through more dimensions is off the slice
            axes = slice_axes(world, frame.features, None) or (0, 0)
            for choice, usual in zip((self.across, self.up), axes, strict=True):
                choice.offer({i: world.buckets.shown[i].name for i in free})
                choice.put(usual)
        if self.across.value() == self.up.value() and self.up.options:
            self.up.put(next(i for i in self.up.options if i != self.across.value()))
        mapped = self.layer.value() != TABLE
        of_q = mapped and not self.layer.value().startswith(OWN) and self.layer.value() not in (*OPTIMAL_LAYERS, UPDATE)
        self.slice.setVisible(mapped and bool(self.up.options))
        judged = of_q and world.model is not None and not predicting
        self.wrong.setVisible(judged)
        self.path.setVisible((judged and self.layer.value() != GRAPH) or (of_q and computed and bool(self.up.options)))
        self.tiles.setVisible(frame.features is not None and self.layer.value() not in (UPDATE, GRAPH))

    def choose(self, layer: str | None, shown: Collection[str] | None) -> None:
        self.layer.put(layer)
        if shown is not None:
            self.path.setChecked("path" in shown)
            self.wrong.setChecked("wrong" in shown)
            self.tiles.setChecked("update" in shown)
        self.changed.emit()

    def optimum(self, frame: Frame) -> tuple[Worked, str] | None:
        """If the layer is one of the optimum's: that, and why it is blank if it is."""
        world = frame.world
        if self.layer.value() not in OPTIMAL_LAYERS or world.model is None:
            return None
        answer = self.answers.get(world, frame.settings.gamma)
        return Worked.optimum(world, answer.truth, world.model.reachable), answer.lack

    @property
    def axes(self) -> tuple[int, int] | None:
        return (self.across.value(), self.up.value()) if self.up.options else None


class LearnedView(QWidget):
    picked = Signal(int)  # a state
    pointed = Signal(int, object)  # a state, and an observation within it

    def __init__(self, bar: LayerBar) -> None:
        super().__init__()
        self.bar, self.map, self.table = bar, MapView("What it has learned"), QTable()
        self.pages, self.note = QStackedWidget(), label(style="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.pages.addWidget(self.map)
        self.pages.addWidget(self.table)
        self.setLayout(column(self.pages, self.note, spacing=0, grow=self.pages))
        self.slicer = Slicer()
        self._plane: Plane | None = None  # the one on show
        self.map.pressed.connect(self._pressed)
        self.table.picked.connect(self.picked)

    def put(self, frame: Frame, selected: Place | None) -> None:
        """The slicer must have followed this frame."""
        if self.bar.layer.value() == TABLE:
            self.pages.setCurrentWidget(self.table)
            self.table.show_frame(frame)
            self.note.hide()
            return
        self.pages.setCurrentWidget(self.map)
        self._plane = plane = self.slicer.plane(in_a_row=self.bar.layer.value() == UPDATE)
        picture, notes = self._picture(frame, plane)

        layout = plane.layout
        traced = frame.traces[-200:] if frame.world.board is None else frame.traces[:0]  # a board's glow in its world
        traced = traced[np.isin(traced["state"], layout.states)] if len(traced) else traced
        glows = zip(places(layout, traced["state"]).tolist(), traced["value"].tolist(), strict=True)
        marks = marks_on(plane if plane.sides else replace(plane, layout=picture.layout), frame, selected)
        self.map.put(picture, replace(marks, traces=[(r, c, e) for (r, c), e in glows]))
        self.say([picture.note, *notes])

    def say(self, notes: list[str]) -> None:
        self.note.setText("; ".join(filter(None, notes)))
        self.note.setVisible(bool(self.note.text()))

    def _picture(self, frame: Frame, plane: Plane) -> tuple[Map, list[str]]:
        """The chosen layer, and remarks on it."""
        bar, world, layer = self.bar, frame.world, self.bar.layer.value()
        if layer == UPDATE:
            return update_map(world, plane, frame.weights, frame.step), []
        if layer.startswith(OWN) and (name := layer.removeprefix(OWN)) in frame.own_tables:
            return own_table_map(world, plane, name, frame.own_tables[name], frame.visits), []
        if optimum := bar.optimum(frame):
            picture = worked_map(world, plane.layout, layer[0], optimum[0])
            return with_curve(picture) if plane.is_a_row else picture, [optimum[1]]

        notes = [frame.truth.unmeasured if frame.truth else frame.unsolved] if layer == "error" else []
        if layer not in layers_of(world, plane.layout, frame.weights.shape[1] < world.shape[1], bool(frame.truth)):
            layer = "values"  # a run beside this one has that layer, or the truth is not known yet
        wrong, path = bar.wrong.isChecked(), bar.path.isChecked()
        picture = surface_map(world, plane, layer, frame.weights, frame.visits, frame.truth, wrong, path)
        if frame.features:
            picture = with_step(picture, plane, frame.scene.step, bar.tiles.isChecked(), path)
        if layer in ("q", "values") and not holds_values(frame.algorithm):
            picture = replace(picture, title=picture.scale)
            notes.append(NOT_VALUES)
        if frame.truth and (layer == "error" or wrong):
            notes.append(f"against {frame.truth.name}")
        return picture, notes

    def _pressed(self, row: int, column: int) -> None:
        if self._plane and self._plane.sides:
            self.pointed.emit(int(self._plane.layout.states[row, column]), self._plane.observations[row, column])
        elif self.map.picture and (state := int(self.map.picture.layout.states[row, column])) >= 0:
            self.picked.emit(state)
