"""The middle of the window: one run's world and map, or several runs side by side."""

import math
from collections.abc import Collection

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from tdgui.charts.graph.outline import Outline
from tdgui.charts.maps import TABLE
from tdgui.charts.surfaces import on_one_scale
from tdgui.gui import theme
from tdgui.gui.training.session import Session
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.views.layer_bar import LayerBar
from tdgui.gui.views.pad import Pad
from tdgui.gui.views.run_view import RunView
from tdgui.gui.widgets import column
from tdgui.workspace.frame import Frame
from tdgui.workspace.run_list import MOST_SIDE_BY_SIDE

WIDE = 2.2  # times as wide as tall
USUAL_ASPECT = 1.3  # of a map whose cells need not be square
# Pixels around a map for its run's name, its axes and its key, in ordinary type.
MARGIN_ACROSS = 40
MARGIN_DOWN = 65
# The map's share of a run's room, where the world has the rest.
SHARE_ACROSS = 0.56
SHARE_DOWN = 0.62


class Stage(QFrame):
    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        save = save_button("map", export, lambda: self.current.picture)
        self.bar = LayerBar(session.answers, save)
        self.run_views = [RunView(session, self.bar)]
        self.pad = Pad(session)
        self.grid = QGridLayout()
        self.grid.setSpacing(10)
        self.setLayout(column(self.bar, self.grid, self.pad, margin=8, spacing=4, grow=self.grid))
        self.driving = False
        self.presenting = False
        self._editing = False
        self._shape: object = None
        self._refreshes = 0
        self.bar.changed.connect(self.refresh)
        self.bar.by_episode.toggled.connect(lambda on: session.do(lambda workspace: workspace.set_by_episode(on)))
        session.changed.connect(self.refresh)

    @property
    def current(self) -> RunView:
        return next(
            (run_view for run_view in self.run_views if run_view.number == self.session.latest.current),
            self.run_views[0],
        )

    @property
    def is_wide(self) -> bool:
        """Whether the runs' pictures, one above another, are far wider than tall. One cliff is, but two are not."""
        return self._aspect > WIDE * len(self.session.latest.on_stage)

    @property
    def _aspect(self) -> float:
        board = self.session.frame.world.board if self.session.frame else None
        return board.cells.shape[1] / board.cells.shape[0] if board else USUAL_ASPECT

    def show_view(self, layer: str | None = None, shown: Collection[str] | None = None) -> None:
        """Chooses a layer, and what is `shown` with it: "path", "wrong", "update" or "world".

        A layer that this task lacks is passed over.
        """
        if frame := self.session.frame:
            self.bar.fit_to(frame, len(self.session.latest.on_stage))
        self.bar.choose(layer, shown)

    def show_draft(self, draft: Outline | None) -> None:
        """Draws a table that is being typed, in place of the runs' own."""
        if any(run_view.graph.draft != draft for run_view in self.run_views):
            for run_view in self.run_views:
                run_view.graph.draft = draft
            self.refresh()

    def set_driving(self, driving: bool) -> None:
        self.driving = driving
        self.refresh()
        self.current.take_focus()

    def set_editing(self, editing: bool) -> None:
        """A grid is painted on its world, so that has to be on show."""
        if editing != self._editing:
            self._editing = editing
            self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        session = self.session
        if (frame := session.frame) is None:
            return
        group = session.latest.on_stage
        self.bar.fit_to(frame, len(group))
        with_world = self._shows_world(frame)
        self.bar.world.setChecked(with_world)
        self.bar.world.setEnabled(not self._editing)
        stacked = self._arrange(len(group), with_world)
        too_fast = session.is_too_fast
        self._refreshes += 1
        for place, (run_view, number) in enumerate(zip(self.run_views, group, strict=False)):
            # With three or four runs at speed, each is drawn in every other frame.
            is_skipped = too_fast and len(group) > 2 and (place + self._refreshes) % 2
            if run_view.number != number or not is_skipped:
                run_view.put(session.frames[number], with_world, stacked, too_fast)
        for run_view in self.run_views[len(group) :]:
            run_view.number = 0
        self._share_scale(self.run_views[: len(group)])
        self.pad.setVisible(self.driving)
        if self.driving:
            self.pad.put(frame)

    def _shows_world(self, frame: Frame) -> bool:
        """Unless the user has chosen, a grid's map does without its world where room is short."""
        if self._editing:
            return True
        if self.bar.world_chosen is not None:
            return self.bar.world_chosen
        runs = len(self.session.latest.on_stage)
        if frame.world.board is None or self.bar.layer.value() == TABLE:
            return runs <= 2
        return runs == 1 and not self.presenting

    def _arrange(self, runs: int, with_world: bool) -> bool:
        """Lays the runs out so that their maps are largest. Returns whether each world goes above its map."""
        ways = [(across, stacked) for across in range(runs, 0, -1) for stacked in (False, True)]
        across, stacked = max(ways, key=lambda way: self._map_height(runs, with_world, *way))
        if (runs, across) != self._shape:
            self._shape = runs, across
            self.run_views += [RunView(self.session, self.bar) for _ in range(runs - len(self.run_views))]
            for place, run_view in enumerate(self.run_views):
                self.grid.addWidget(run_view, *divmod(place, across))
                run_view.setVisible(place < runs)
            for place in range(MOST_SIDE_BY_SIDE):
                self.grid.setColumnStretch(place, place < across)
                self.grid.setRowStretch(place, place < math.ceil(runs / across))
        return stacked

    def _map_height(self, runs: int, with_world: bool, across: int, stacked: bool) -> float:
        zoom = theme.zoom(self)
        width = self.width() / across
        height = (self.height() - self.bar.height()) / math.ceil(runs / across)
        if with_world and stacked:
            height *= SHARE_DOWN
        elif with_world:
            width *= SHARE_ACROSS
        return min((width - MARGIN_ACROSS * zoom) / self._aspect, height - MARGIN_DOWN * zoom)

    def _share_scale(self, run_views: list[RunView]) -> None:
        shown = {
            run_view.learned.map: run_view.learned.comparable for run_view in run_views if run_view.learned.comparable
        }
        if len(shown) > 1:
            for view, picture in zip(shown, on_one_scale(list(shown.values())), strict=True):
                view.picture = picture  # without `put`, which would repaint a run that this frame skips
