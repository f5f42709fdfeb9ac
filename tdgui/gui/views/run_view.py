"""One run on the stage: its world, and what it has learned."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from tdgui.charts.data import Map
from tdgui.charts.graph.picture import Graph
from tdgui.charts.maps import GRAPH, UPDATE
from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.gui import theme
from tdgui.gui.training.session import Session
from tdgui.gui.views.caption import Caption
from tdgui.gui.views.features import Place, UpdateView
from tdgui.gui.views.layer_bar import LayerBar, is_drawn_as_graph
from tdgui.gui.views.learned import LearnedView
from tdgui.gui.views.run_graph import RunGraph
from tdgui.gui.views.world import WorldView
from tdgui.gui.widgets import column, label, row
from tdgui.workspace.frame import Frame


class Parts(NamedTuple):
    """Which views are on show."""

    world: bool
    graph: bool
    learned: bool
    update: bool


class RunView(QWidget):
    def __init__(self, session: Session, bar: LayerBar) -> None:
        super().__init__()
        self.session = session
        self.bar = bar
        self.number = 0  # the run's
        self.world = WorldView()
        self.graph = RunGraph(bar)  # takes the world's place for a task that is only a table
        self.learned = LearnedView(bar)
        self.update_view = UpdateView()
        self.swatch = label()
        self.title = label(style="title")
        self.title.setMinimumWidth(1)
        self.caption = Caption()
        self.grid = QGridLayout()
        self.grid.setHorizontalSpacing(12)
        self.grid.setVerticalSpacing(6)
        heading = row(self.swatch, self.title, self.caption, grow=self.caption)
        self.setLayout(column(heading, self.grid, spacing=2, grow=self.grid))
        for view in self._views:
            self.grid.addWidget(view, 0, 0)  # shown without a parent, each would be a window and take the keyboard
        self._arranged: object = None
        self.learned.picked.connect(self._picked)
        self.learned.pointed.connect(self._pointed)
        self.graph.view.picked.connect(self._picked)
        self.world.pressed.connect(self._pressed)

    @property
    def _views(self) -> tuple[QWidget, ...]:
        """In the order of `Parts`."""
        return self.world, self.graph, self.learned, self.update_view

    @property
    def picture(self) -> Map | Graph | None:
        """The picture of what has been learned."""
        return self.learned.map.picture if self.learned.isVisibleTo(self) else self.graph.view.picture

    def take_focus(self) -> None:
        views = self.graph.view, self.world, self.learned.map, self.learned.table
        next((view for view in views if view.isVisibleTo(self)), self.world).setFocus()

    def put(self, frame: Frame, with_world: bool, stacked: bool, too_fast: bool) -> None:
        """The world goes above the map if `stacked`. `too_fast` is whether the eye cannot follow the agent."""
        session = self.session
        self.number = frame.number
        alone = len(session.latest.on_stage) == 1
        graphed = is_drawn_as_graph(frame)
        with_map = not (graphed and self.graph.is_enough(frame))
        with_update = frame.features is not None and self.bar.tiles.isChecked() and self.bar.layer.value() != UPDATE
        with_update &= with_map and alone  # a whole graph, or a second run, leaves it no room
        is_crowded = with_map and not alone and GRAPH in self.bar.layer.options  # its own layer has room for it
        with_graph = graphed and not is_crowded
        parts = Parts(with_world and not graphed, with_graph, with_map, with_update)
        colour = theme.line_colour(session.colours[frame.number])
        if (parts, stacked, colour) != self._arranged:
            self._arranged = parts, stacked, colour
            self.swatch.setPixmap(theme.icon("swatch", colour).pixmap(14))
            self._arrange(parts, stacked)
        self.title.setText(frame.name)
        self.caption.put(_captions(frame, alone))

        selected = session.selected
        if with_graph:
            self.graph.put(frame, selected, too_fast)
        elif not graphed:
            self.world.put(frame, too_fast)
        place = None
        if selected is not None and selected < len(frame.table):
            place = Place(selected, session.selected_observation)
        self.learned.slicer.follow(frame, place, self.bar.axes, too_fast)
        try:
            if with_map:
                self.learned.put(frame, place, too_fast, with_agent=not (parts.world or graphed))
            if with_update:
                self.update_view.put(frame, self.learned.slicer.plane(in_a_row=True))
        except CodeError as error:  # a user's features may fail at a point that the agent has not come to
            self.learned.say([f"This cannot be drawn. {error}"])

    def _arrange(self, parts: Parts, stacked: bool) -> None:
        """The world comes first, and the map beside or beneath it. The last update takes what room is left."""
        grid = self.grid
        for view, shown in zip(self._views, parts, strict=True):
            view.setVisible(shown)
        task = self.graph if parts.graph else self.world
        share = 5 if parts.graph else 3  # of the room, against the map's 5
        grid.addWidget(task, 0, 0)
        rows = [1, 0]
        columns = [1, 0]
        if not (parts.world or parts.graph):
            grid.addWidget(self.learned, 0, 0)
            grid.addWidget(self.update_view, 0, 1)
            columns = [1, int(parts.update)]
        elif stacked and parts.update:
            grid.addWidget(task, 0, 0, 1, 2)
            grid.addWidget(self.learned, 1, 0)
            grid.addWidget(self.update_view, 1, 1)
            rows = [share - 1, 5]
            columns = [1, 1]
        elif stacked and parts.learned:
            grid.addWidget(self.learned, 1, 0)
            rows = [share, 5]
        elif parts.learned:
            grid.addWidget(self.learned, 0, 1, 1 + parts.update, 1)
            grid.addWidget(self.update_view, 1, 0)
            rows = [share, 7 * parts.update]
            columns = [share + 4, 9]
        for place in range(2):
            grid.setRowStretch(place, rows[place])
            grid.setColumnStretch(place, columns[place])

    def _picked(self, state: int) -> None:
        self._pointed(state, None)

    def _pointed(self, state: int, observation: Array | None) -> None:
        """A second click on the same place lets go of it."""
        session = self.session
        number = self.number
        if number != session.latest.current:
            session.do(lambda workspace: workspace.select(number))
        again = state == session.selected and np.array_equal(observation, session.selected_observation)  # type: ignore[arg-type]
        if again:
            session.select(None)
        else:
            session.select(state, observation)

    def _pressed(self, row: int, column: int) -> None:
        if self.world.draft is None:
            self._picked(row * self.world.shape[1] + column)


def _captions(frame: Frame, alone: bool) -> list[str]:
    """The caption's wordings, longest first. Runs side by side may be in different episodes."""
    caption = frame.scene.caption
    shorter = frame.scene.short_caption
    if alone or frame.world.continuing:
        return [caption, shorter]
    episode = f"episode {frame.episodes:,}"
    return [f"{episode} · {caption}", caption, shorter, episode]
