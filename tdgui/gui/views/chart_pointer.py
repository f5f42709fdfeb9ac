"""The pointer over a chart: it reads out the values under it, and lights up a seed."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor

from tdgui.charts.data import Chart
from tdgui.charts.pointing import Pointer, Readout, Seed, readout, seed_readout, seed_under
from tdgui.gui import theme
from tdgui.gui.views.chart_items import Viewport, pen_of
from tdgui.gui.widgets import label

GAP = 14  # pixels between the pointer and the readout


class PointerReadout:
    def __init__(self, plot: Any) -> None:
        self.plot = plot
        self.box = plot.getPlotItem().vb
        self.label = label(rich=True)
        self.label.setParent(plot)
        self.label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.rule = pg.InfiniteLine(angle=90)
        self.lit = pg.PlotDataItem()
        for item in (self.rule, self.lit):
            item.setZValue(20)
            self.box.addItem(item, ignoreBounds=True)
        self.hide()

    def restyle(self, look: theme.Theme) -> None:
        self.label.setStyleSheet(f"background: {look.card}; border: 1px solid {look.line}; padding: 3px")
        self.rule.setPen(pen_of(QColor(look.muted), 1, "dotted"))

    def hide(self) -> None:
        for part in (self.label, self.rule, self.lit):
            part.hide()
        self.plot.viewport().unsetCursor()

    def pointer_at(self, position: QPoint, view: Viewport) -> Pointer | None:
        """The pointer in the chart's coordinates, or None outside the axes."""
        in_scene = self.plot.mapToScene(position)
        if not self.box.sceneBoundingRect().contains(in_scene):
            return None
        place = self.box.mapSceneToView(in_scene)
        return Pointer(place.x(), place.y(), self.box.viewPixelSize(), view.y_range)

    def show(self, chart: Chart, position: QPoint, view: Viewport) -> None:
        pointer = self.pointer_at(position, view)
        if pointer is None:
            self.hide()
            return
        seed = seed_under(chart, pointer)
        found = seed_readout(chart, seed) if seed else readout(chart, pointer)
        if not found:
            self.hide()
            return
        self.rule.setVisible(not seed)
        self.rule.setValue(float(view.x.place(found.x)))
        self.lit.setVisible(bool(seed))
        if seed:
            self._light(seed, view)
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor if seed else Qt.CursorShape.ArrowCursor)
        self._write(found, position)

    def _light(self, seed: Seed, view: Viewport) -> None:
        group = seed.group
        colour = QColor(theme.current().text)
        x = view.x.place(group.x[seed.row])
        y = view.heights(group.y[seed.row], group.style == "crosses")
        sizes = np.where(np.arange(len(x)) == seed.point, 9 * view.zoom, 0)
        pen = pen_of(colour, 1)
        self.lit.setData(x, y, pen=pen, connect="finite", symbol="o", symbolSize=sizes, symbolPen=pen, symbolBrush=None)

    def _write(self, found: Readout, position: QPoint) -> None:
        """The text goes on whichever side of the pointer has more room."""
        lines = [
            f'<span style="color:{theme.line_colour(colour).name()}">●</span> {html.escape(text)}'
            for colour, text in found.lines
        ]
        self.label.setText("<br>".join([f"<b>{html.escape(found.heading)}</b>", *lines]))
        self.label.adjustSize()
        room = self.plot.size() - self.label.size()
        x = position.x() + GAP if position.x() < self.plot.width() / 2 else position.x() - GAP - self.label.width()
        self.label.move(max(min(x, room.width()), 0), max(min(position.y() + GAP, room.height()), 0))
        self.label.show()
