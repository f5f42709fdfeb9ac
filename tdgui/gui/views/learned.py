"""What the agent has learned: a map with layers, a slice of it, or the whole table."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tdgui.charts.data import Map
from tdgui.charts.exact_maps import exact_map
from tdgui.charts.maps import OWN, TABLE, UPDATE, cells_of, layers_of, places
from tdgui.charts.planes import Plane
from tdgui.charts.state import NOT_VALUES, holds_values
from tdgui.charts.surfaces import own_table_map, surface_map, update_map, with_curve, with_step
from tdgui.gui.views.features import Place, Slicer, cells_at
from tdgui.gui.views.layer_bar import LayerBar
from tdgui.gui.views.map import MapView
from tdgui.gui.views.marks import MOST_TRACES, Marks, TraceDot, traces_on_board, trail_on_board
from tdgui.gui.views.table import QTable
from tdgui.gui.widgets import column, footnote, show_text
from tdgui.workspace.frame import Frame


class LearnedView(QWidget):
    picked = Signal(int)  # a state
    pointed = Signal(int, object)  # a state, and an observation within it

    def __init__(self, bar: LayerBar) -> None:
        super().__init__()
        self.bar = bar
        self.map = MapView("What it has learned")
        self.table = QTable()
        self.pages = QStackedWidget()
        self.note = footnote()
        self.pages.addWidget(self.map)
        self.pages.addWidget(self.table)
        self.setLayout(column(self.pages, self.note, spacing=0, grow=self.pages))
        self.slicer = Slicer()
        self._plane: Plane | None = None  # the one on show
        self.comparable: Map | None = None  # the map on its own scale, if another run's can share that
        self.map.pressed.connect(self._pressed)
        self.table.picked.connect(self.picked)

    def put(self, frame: Frame, selected: Place | None, too_fast: bool, with_agent: bool) -> None:
        """The slicer must have followed this frame. `with_agent`, a grid's map stands for its world too."""
        self.comparable = None
        if self.bar.layer.value() == TABLE:
            self.pages.setCurrentWidget(self.table)
            self.table.show_frame(frame)
            self.note.hide()
            return
        self.pages.setCurrentWidget(self.map)
        plane = self.slicer.plane(in_a_row=self.bar.layer.value() == UPDATE)
        self._plane = plane
        picture, notes = self._picture(frame, plane)
        if NOT_VALUES not in notes:
            self.comparable = picture
        shown = plane if plane.sides else replace(plane, layout=picture.layout)
        marks = Marks(
            agent=cells_at(shown, frame, Place(frame.scene.state, frame.scene.observation)),
            selected=cells_at(shown, frame, selected),
        )
        if not too_fast:
            marks = self._with_update(marks, shown, frame)
        if frame.world.board is None:
            marks = replace(marks, traces=_trace_dots(shown, frame))
        elif with_agent and picture.values.shape == frame.world.board.cells.shape:
            marks = replace(marks, traces=traces_on_board(frame), trail=trail_on_board(frame))
        self.map.put(picture, marks)
        self.say([picture.note, *notes])

    def _with_update(self, marks: Marks, plane: Plane, frame: Frame) -> Marks:
        """Marks the step's first update. For a method that waits for rewards, that is of a state some steps back."""
        step = frame.step
        if step is None or step is not frame.scene.step or step.cell is None:
            return marks
        state, *action = step.cell
        cells = cells_at(plane, frame, Place(state, step.observation))
        actions = plane.layout.actions
        if actions is not None and action:
            cells = [cell for cell in cells if actions[cell] == action[0]]
        if cells:
            return replace(marks, updated=cells)
        return replace(marks, updated=cells_of(plane.layout, self.slicer.in_this_slice(state)), updated_elsewhere=True)

    def say(self, notes: list[str]) -> None:
        show_text(self.note, "; ".join(filter(None, notes)))

    def _picture(self, frame: Frame, plane: Plane) -> tuple[Map, list[str]]:
        """The chosen layer, and remarks on it."""
        bar = self.bar
        world = frame.world
        layer = bar.layer.value()
        if layer == UPDATE:
            return update_map(world, plane, frame.weights, frame.step), []
        name = layer.removeprefix(OWN)
        if layer.startswith(OWN) and name in frame.own_tables:
            return own_table_map(world, plane, name, frame.own_tables[name], frame.visits), []
        if optimum := bar.optimum(frame):
            worked, why_missing = optimum
            picture = exact_map(world, plane.layout, layer[0], worked)
            return with_curve(picture) if plane.is_a_row else picture, [why_missing]

        notes = []
        if layer == "error":
            notes.append(frame.truth.unmeasured if frame.truth else frame.unsolved)
        if layer not in layers_of(world, plane.layout, frame.weights.shape[1] < world.shape[1], bool(frame.truth)):
            layer = "values"  # a run beside this one has that layer, or the truth is not known yet
        wrong = bar.wrong.isChecked()
        path = bar.path.isChecked()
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
        elif (state := self.map.state_at(row, column)) is not None:
            self.picked.emit(state)


def _trace_dots(plane: Plane, frame: Frame) -> list[TraceDot]:
    """The traces, each in the corner of its state's cell."""
    traces = frame.traces[-MOST_TRACES:]
    if not len(traces):
        return []
    traces = traces[np.isin(traces["state"], plane.layout.states)]
    cells = places(plane.layout, traces["state"]).tolist()
    strengths = traces["value"].tolist()
    return [
        TraceDot(row + 0.28, column - 0.28, strength) for (row, column), strength in zip(cells, strengths, strict=True)
    ]
