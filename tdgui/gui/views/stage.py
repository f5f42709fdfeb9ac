"""The middle of the window: one run's world and map, or several runs side by side."""

from collections.abc import Collection

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from tdgui.charts.data import Map
from tdgui.charts.graph.of_world import has_graph
from tdgui.charts.graph.outline import Outline
from tdgui.charts.graph.picture import Graph
from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.gui import theme
from tdgui.gui.training.session import Session
from tdgui.gui.views.features import Place, UpdateView
from tdgui.gui.views.learned import UPDATE, LayerBar, LearnedView
from tdgui.gui.views.pad import Pad
from tdgui.gui.views.plots import Export
from tdgui.gui.views.run_graph import RunGraph
from tdgui.gui.views.world import WorldView
from tdgui.gui.widgets import button, column, label, row
from tdgui.workspace.frame import Frame

FOLLOWABLE = 60  # steps a second
WIDE = 2.2  # a board this much wider than tall goes two to a row when there are many


class Pair(QWidget):
    """One run's world and what it has learned."""

    def __init__(self, session: Session, bar: LayerBar) -> None:
        super().__init__()
        self.session, self.number = session, 0
        self.world, self.learned = WorldView(), LearnedView(bar)
        self.graph = RunGraph(bar)  # takes the world's place for a task that is only a table
        self.patch = UpdateView()
        self.swatch, self.title, self.caption = label(), label(style="title"), label(style="muted")
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.title.setMinimumWidth(1)
        self.grid = QGridLayout()
        self.grid.setHorizontalSpacing(12)
        self.heading = row(self.swatch, self.title, self.caption, grow=self.caption)
        self.setLayout(column(self.heading, self.grid, spacing=2, grow=self.grid))
        for view in (self.world, self.graph, self.learned, self.patch):
            self.grid.addWidget(view, 0, 0)  # shown without a parent, each would be a window and take the keyboard
        self._arranged: object = None
        self.learned.picked.connect(self._picked)
        self.learned.pointed.connect(self._pointed)
        self.graph.view.picked.connect(self._picked)
        self.world.pressed.connect(self._pressed)

    @property
    def picture(self) -> Map | Graph | None:
        """Of what has been learned."""
        return self.learned.map.picture if self.learned.isVisibleTo(self) else self.graph.view.picture

    def put(self, frame: Frame, stacked: bool) -> None:
        session, self.number = self.session, frame.number
        graphed = has_graph(frame.world) and frame.scene.photo is None
        mapped = not (graphed and self.graph.is_enough(frame))
        bar = self.learned.bar
        patched = frame.features is not None and bar.tiles.isChecked() and bar.layer.value() != UPDATE
        patched &= mapped and len(session.latest.group) == 1  # a whole graph, or a second run, leaves it no room
        arranged = stacked, session.colours[frame.number], theme.current(), graphed, mapped, patched
        if arranged != self._arranged:
            self._arranged = arranged
            self.swatch.setPixmap(theme.icon("swatch", theme.line_colour(arranged[1])).pixmap(14))
            self.world.setVisible(not graphed)
            self.graph.setVisible(graphed)
            self.learned.setVisible(mapped)
            self.patch.setVisible(patched)
            self._arrange(stacked, graphed, mapped, patched)
        self.title.setText(frame.name)
        self.caption.setText(frame.scene.caption)
        blurred = session.moving and session.latest.steps_per_second > FOLLOWABLE
        if graphed:
            self.graph.put(frame, session.selected, blurred)
        else:
            self.world.put(frame)
        selected = session.selected
        place = (
            None if selected is None or selected >= len(frame.table) else Place(selected, session.selected_observation)
        )
        self.learned.slicer.follow(frame, place, bar.axes, blurred)
        try:
            if mapped:
                self.learned.put(frame, place)
            if patched:
                self.patch.put(frame, self.learned.slicer.plane(in_a_row=True))
        except CodeError as error:  # a user's features may fail at a point that the agent has not come to
            self.learned.say([f"This cannot be drawn. {error}"])

    def _arrange(self, stacked: bool, graphed: bool, mapped: bool, patched: bool) -> None:
        """The world comes first, and the map beside or beneath it. The last update takes what room is left."""
        grid = self.grid
        grid.addWidget(self.world, 0, 0)
        grid.addWidget(self.graph, 0, 0)
        first = 5 if graphed else 3
        rows, columns = [1], [1]
        if stacked and patched:
            grid.addWidget(self.world, 0, 0, 1, 2)
            grid.addWidget(self.graph, 0, 0, 1, 2)
            grid.addWidget(self.learned, 1, 0)
            grid.addWidget(self.patch, 1, 1)
            rows, columns = [first - 1, 5], [1, 1]
        elif stacked and mapped:
            grid.addWidget(self.learned, 1, 0)
            rows = [first, 5]
        elif mapped:
            grid.addWidget(self.learned, 0, 1, 1 + patched, 1)
            grid.addWidget(self.patch, 1, 0)
            rows, columns = [first, 7] if patched else [1], [first + 4, 9]
        for place in range(2):
            grid.setRowStretch(place, [*rows, 0][place])
            grid.setColumnStretch(place, [*columns, 0][place])

    def _picked(self, state: int) -> None:
        self._pointed(state, None)

    def _pointed(self, state: int, observation: Array | None) -> None:
        """A second click on the same place lets go of it."""
        session = self.session
        if (number := self.number) != session.latest.current:
            session.do(lambda workspace: workspace.select(number))
        again = state == session.selected and np.array_equal(observation, session.selected_observation)  # type: ignore[arg-type]
        session.select(*(None, None) if again else (state, observation))

    def _pressed(self, row: int, column: int) -> None:
        if self.world.draft is None:
            self._picked(row * self.world.shape[1] + column)


class Stage(QFrame):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session, self.bar, self.grid = session, LayerBar(session.answers), QGridLayout()
        self.pairs = [Pair(session, self.bar)]
        tip = "Save the map as PDF, SVG, PNG or CSV."
        self.bar.top.addWidget(button("Save…", tip, lambda: export(self.current.picture), "quiet"))
        self.pad = Pad(session)
        self.driving = False
        self.grid.setSpacing(10)
        heading = row(label("WORLD", "heading"), None, self.bar)
        self.setLayout(column(heading, self.grid, self.pad, margin=8, spacing=4, grow=self.grid))
        self._shape: object = None
        self._turn = 0
        self.bar.changed.connect(self.refresh)
        session.changed.connect(self.refresh)

    @property
    def current(self) -> Pair:
        return next((pair for pair in self.pairs if pair.number == self.session.latest.current), self.pairs[0])

    @property
    def is_wide(self) -> bool:
        """Whether the task's picture is far wider than tall, as the cliff's is."""
        board = self.session.frame.world.board if self.session.frame else None
        return board is not None and board.cells.shape[1] > WIDE * board.cells.shape[0]

    def show_view(self, layer: str | None = None, shown: Collection[str] | None = None) -> None:
        """Chooses a layer, and what is `shown` with it, by name. A layer that this task lacks is passed over."""
        if frame := self.session.frame:
            self.bar.fit_to(frame)
        self.bar.choose(layer, shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def show_draft(self, draft: Outline | None) -> None:
        """A table that is being typed, in place of the runs' own."""
        if any(pair.graph.draft != draft for pair in self.pairs):
            for pair in self.pairs:
                pair.graph.draft = draft
            self.refresh()

    def set_driving(self, driving: bool) -> None:
        self.driving = driving
        self.refresh()
        (self.current.graph.view if self.current.graph.isVisible() else self.current.world).setFocus()

    def refresh(self) -> None:
        session = self.session
        if (frame := session.frame) is None:
            return
        self.bar.fit_to(frame)
        group, board = session.latest.group, frame.world.board
        across = 2 if self.is_wide and len(group) > 2 else len(group)
        if (len(group), across) != self._shape:
            self._shape = len(group), across
            self.pairs += [Pair(session, self.bar) for _ in range(len(group) - len(self.pairs))]
            for place, pair in enumerate(self.pairs):
                self.grid.addWidget(pair, *divmod(place, across))
                pair.setVisible(place < len(group))
            for place in range(4):
                self.grid.setColumnStretch(place, place < across)
        # Each world goes above its map, or beside it: whichever leaves the map more room.
        shape = board.cells.shape[1] / board.cells.shape[0] if board else 1.3
        width, height = self.width() / across, (self.height() - 60) / -(-len(group) // across)
        stacked = min((width - 40) / shape, 0.62 * height - 45) > min((0.56 * width - 40) / shape, height - 45)
        self._turn += 1
        for place, (pair, number) in enumerate(zip(self.pairs, group, strict=False)):
            # Of three or four runs at speed, half are drawn in each frame.
            if (
                len(group) < 3
                or not session.moving
                or (place + self._turn) % 2
                or pair.number != number
                or session.latest.steps_per_second < FOLLOWABLE
            ):
                pair.put(session.frames[number], stacked)
        for pair in self.pairs[len(group) :]:
            pair.number = 0
        self.pad.setVisible(self.driving)
        if self.driving:
            self.pad.put(frame)
