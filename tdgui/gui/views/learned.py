"""What the agent has learned: a map with layers, a slice of it, or the whole table."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tdgui.charts.data import Layout
from tdgui.charts.exact_maps import OPTIMAL_LAYERS, Worked, optimal_layers, worked_map
from tdgui.charts.graph.of_world import whole_outline
from tdgui.charts.layouts import free_dimensions, layout_of, usual_axes
from tdgui.charts.maps import LAYERS, cells_of, layers_of, learned_map, own_table_map, places
from tdgui.charts.state import NOT_VALUES, holds_values
from tdgui.gui.controls.fields import Tick
from tdgui.gui.training.answers import Answers
from tdgui.gui.views.map import MapView, Marks
from tdgui.gui.views.table import QTable
from tdgui.gui.widgets import Choice, column, framed, label, row
from tdgui.workspace.frame import Frame

TABLE = "table"
GRAPH = "graph"
OWN = "own "  # before the name of one of the algorithm's tables


class LayerBar(QWidget):
    """The choice of layer and overlays. Runs side by side share one."""

    changed = Signal()

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self.answers = answers
        self.layer = Choice("Layer", "What the colours show.", letters=11)
        self.path = Tick(
            "Greedy path", "Draw where the greedy policy leads if each move has its likeliest effect.", "Path"
        )
        self.wrong = Tick("Wrong actions", "Flag the states whose greedy action is not optimal.", "Wrong")
        self.across = Choice("Slice across", "The dimension along the map's width.", letters=9)
        self.up = Choice("Slice up", "The dimension along the map's height.", letters=9)
        self.slice = framed(row(label("over", "muted"), self.across, label("×", "muted"), self.up, spacing=3))
        self.top = row(label("LEARNED", "heading"), self.layer, self.slice, self.path, self.wrong)
        self.setLayout(self.top)
        self._task: object = None
        self._offered: object = None
        for control in (self.layer, self.path, self.wrong, self.across, self.up):
            control.chosen.connect(self.changed)
        for choice in (self.layer, self.across, self.up):
            choice.setMinimumWidth(70)  # in large type they give way, so that the window still fits

    def fit_to(self, frame: Frame) -> None:
        world, predicting = frame.world, frame.settings.policy is not None
        graphed = whole_outline(world) is not None and frame.scene.photo is None
        task = world.name, world.buckets.counts, predicting, world.model is None, graphed
        valued = holds_values(frame.algorithm)
        if (offered := (task, valued, list(frame.own_tables))) != self._offered:
            self._offered = offered
            layers = layers_of(world, layout_of(world), predicting, world.model is not None and valued)
            titles = {name: LAYERS[name] if valued or name != "values" else "Largest Q" for name in layers}
            own = {OWN + name: f"Its table {name}" for name in frame.own_tables}
            optimal = optimal_layers(world, layout_of(world))
            graph = {GRAPH: "On the graph"} if graphed else {}
            self.layer.offer(graph | titles | own | optimal | {TABLE: "Whole table"})
        if task != self._task:
            self._task = task
            free = free_dimensions(world)
            self.layer.setCurrentIndex(0)
            for choice, usual in zip((self.across, self.up), usual_axes(world) if free else (0, 0), strict=True):
                choice.offer({i: world.buckets.shown[i].name for i in free})
                choice.put(usual)
        if self.across.value() == self.up.value() and self.up.options:
            self.up.put(next(i for i in self.up.options if i != self.across.value()))
        mapped = self.layer.value() != TABLE
        of_q = mapped and not self.layer.value().startswith(OWN) and self.layer.value() not in OPTIMAL_LAYERS
        self.slice.setVisible(mapped and bool(self.up.options))
        for tick in (self.path, self.wrong):
            tick.setVisible(of_q and world.model is not None and not predicting)
        if self.layer.value() == GRAPH:
            self.path.hide()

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

    def __init__(self, bar: LayerBar) -> None:
        super().__init__()
        self.bar, self.map, self.table = bar, MapView("What it has learned"), QTable()
        self.pages, self.note = QStackedWidget(), label(style="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.pages.addWidget(self.map)
        self.pages.addWidget(self.table)
        self.setLayout(column(self.pages, self.note, spacing=0, grow=self.pages))
        self._layout: tuple[object, Layout] | None = None
        self._through = 0  # the state that the slice goes through
        self.map.pressed.connect(self._pressed)
        self.table.picked.connect(self.picked)

    def put(self, frame: Frame, selected: int | None, blurred: bool) -> None:
        """When the agent moves too fast to follow (`blurred`), the slice stays where it is."""
        bar, world = self.bar, frame.world
        if bar.layer.value() == TABLE:
            self.pages.setCurrentWidget(self.table)
            self.table.show_frame(frame)
            self.note.hide()
            return
        self.pages.setCurrentWidget(self.map)
        selected = selected if selected is not None and selected < world.shape[0] else None
        axes = bar.axes if bar.axes and set(bar.axes) <= set(free_dimensions(world)) else None
        if not blurred or self._through >= world.shape[0]:
            self._through = frame.scene.state if selected is None else selected
        key = world, axes, self._through if free_dimensions(world) else None
        if self._layout is None or self._layout[0] != key:
            self._layout = key, layout_of(world, self._through, axes)
        layout, layer = self._layout[1], bar.layer.value()
        if layer not in layers_of(world, layout, frame.settings.policy is not None, frame.truth is not None):
            layer = "values"  # a run beside this one has that layer, or the truth is not known yet
        overlays = bar.wrong.isChecked(), bar.path.isChecked()
        own = bar.layer.value().removeprefix(OWN) if bar.layer.value().startswith(OWN) else ""
        remark = ""
        if own in frame.own_tables:
            picture = own_table_map(world, layout, own, frame.own_tables[own], frame.visits)
        elif optimum := bar.optimum(frame):
            picture = worked_map(world, layout, bar.layer.value()[0], optimum[0])
            remark = optimum[1]
            overlays = False, False
        else:
            picture = learned_map(world, layout, layer, frame.table, frame.visits, frame.truth, *overlays)
            if layer in ("q", "values") and not holds_values(frame.algorithm):
                picture = replace(picture, title=picture.scale)
                remark = NOT_VALUES

        cells = partial(cells_of, picture.layout)
        traced = frame.traces[-200:] if world.board is None else frame.traces[:0]  # a board's glow in the world view
        traced = traced[np.isin(traced["state"], layout.states)] if len(traced) else traced
        glows = zip(places(layout, traced["state"]).tolist(), traced["value"].tolist(), strict=True)
        self.map.put(picture, Marks(cells(frame.scene.state), cells(selected), [(r, c, e) for (r, c), e in glows]))
        no_errors = frame.truth.unmeasured if frame.truth else frame.unsolved
        notes = [picture.note, remark, no_errors if bar.layer.value() == "error" else ""]
        notes += [f"against {frame.truth.name}"] if frame.truth and (layer == "error" or overlays[0]) else []
        self.note.setText("; ".join(filter(None, notes)))
        self.note.setVisible(bool(self.note.text()))

    def _pressed(self, row: int, column: int) -> None:
        if self.map.picture and (state := int(self.map.picture.layout.states[row, column])) >= 0:
            self.picked.emit(state)
