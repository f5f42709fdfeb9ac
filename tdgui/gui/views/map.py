"""A `Map` on the screen: cells, wedges, arrows, axes and a colour scale."""

import html
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from tdgui.charts import colours, shapes
from tdgui.charts.data import Map, Stroke, Ticks
from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.gui.views.canvas import Canvas, fitted, image_of
from tdgui.gui.widgets import describe
from tdgui.run.explanation import number

Align = Qt.AlignmentFlag
Cell = tuple[int, int]


@dataclass(frozen=True)
class Marks:
    """What is live on a map, and so not part of its export."""

    agent: list[Cell] = field(default_factory=list)
    selected: list[Cell] = field(default_factory=list)
    traces: list[tuple[int, int, float]] = field(default_factory=list)


class MapView(Canvas):
    def __init__(self, name: str) -> None:
        super().__init__()
        describe(self, name, "Click a cell to inspect it. On a large map, the wheel zooms and the right button pans.")
        self.picture: Map | None = None
        self.marks, self._titled = Marks(), True

    def put(self, picture: Map, marks: Marks | None = None) -> None:
        self.picture, self.marks = picture, marks or Marks()
        self.set_shape(picture.values.shape)
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.picture and (cell := self.cell_at(QPointF(event.pos()))):
            value = self.picture.values[cell]
            layout = self.picture.layout
            parts = [layout.names[layout.states[cell]]] if layout.names and layout.states[cell] >= 0 else []
            if not (np.isnan(value) or self.picture.categories):
                parts.append(f"{self.picture.scale}: {number(value, 6)}")
            if parts:
                QToolTip.showText(event.globalPos(), f"<qt>{'<br>'.join(map(html.escape, parts))}</qt>", self)
                return True
        return super().event(event)

    def draw(self, painter: QPainter) -> None:
        if (picture := self.picture) is None:
            return
        font = QFont(self.font())
        font.setPixelSize(round(11 * theme.zoom(self)))
        painter.setFont(font)
        metrics, layout = QFontMetricsF(font), picture.layout
        line = metrics.height()
        left = (
            line
            + 8
            + max(metrics.horizontalAdvance(text) for _, text in layout.y_ticks[:: -(-len(layout.y_ticks) // 30)])
        )
        # A small board does without "row" and "column", to leave its cells the room.
        self._titled = layout.letters is None or self.height() > 22 * line
        left -= line * (not self._titled)
        box = QRectF(self.rect()).adjusted(left, line / 2 * self._titled, -10, -(2.3 + 1.3 * self._titled) * line)
        self.window_box = fitted(box, self.shape[1], self.shape[0]) if layout.square else box
        self._draw_axes(painter, picture, metrics, left)
        self._draw_scale(painter, picture, metrics)
        painter.setClipRect(self.window_box)
        self._draw_cells(painter, picture, font)
        for stroke in picture.strokes:
            self._draw_stroke(painter, stroke)
        self._draw_marks(painter, picture)

    def _draw_cells(self, painter: QPainter, picture: Map, font: QFont) -> None:
        cells, look, (width, height) = colours.cell_colours(picture), theme.current(), self.cell_size
        painter.fillRect(self.window_box, look.inset)
        painter.drawImage(self.whole, image_of(cells))
        painter.setPen(QPen(QColor(0, 0, 0, 45), 0))
        self._fill(painter, *shapes.wedges(picture))
        if min(width, height) >= 9 and picture.layout.ruled:
            painter.setPen(QPen(QColor(look.card), 2 if picture.wedges is not None and width > 40 else 1))
            whole = self.whole
            for x in np.linspace(whole.left(), whole.right(), self.shape[1] + 1)[1:-1].tolist():
                painter.drawLine(QPointF(x, whole.top()), QPointF(x, whole.bottom()))
            for y in np.linspace(whole.top(), whole.bottom(), self.shape[0] + 1)[1:-1].tolist():
                painter.drawLine(QPointF(whole.left(), y), QPointF(whole.right(), y))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        size = min(13 * theme.zoom(self), width / (3.1 if picture.greedy is None else 4), height / 1.5)
        roomy = width >= 48 if picture.wedges is not None else size >= 7.5  # for numbers
        self._fill(painter, *shapes.arrows(picture, cells, roomy, width / height))
        if picture.wedges is not None and roomy:
            size = min(size, max(width / 6.3, 10))
        if not shapes.has_numbers(picture):
            size = max(size, min(11, width / 1.2, height / 1.2))
        if size < 7.5:
            return
        corner, blank = self.whole.topLeft(), cells[..., 3] == 0
        for x, y, text, dark, weight in shapes.texts(picture, cells, roomy):
            font.setPixelSize(round(size * weight))
            painter.setFont(font)
            if text.isalpha() and QFontMetricsF(font).horizontalAdvance(text) > width - 2:
                text = text[0].upper()  # "goal" in a small cell
            painter.setPen(look.muted if blank[int(y), int(x)] else "#ffffff" if dark else "#141414")
            painter.drawText(
                QRectF(corner.x() + x * width - 50, corner.y() + y * height - 20, 100, 40), Align.AlignCenter, text
            )

    def _fill(self, painter: QPainter, polygons: Array, fills: Array) -> None:
        for points, fill in zip(self.to_pixels(polygons).tolist(), fills.tolist(), strict=True):
            painter.setBrush(QColor(*fill))
            painter.drawConvexPolygon(theme.polygon(points))

    def _draw_stroke(self, painter: QPainter, stroke: Stroke) -> None:
        """As separate lines, which Qt draws far faster than one wide line that crosses itself."""
        points = self.to_pixels(stroke.points)
        ends = np.hstack([points[:-1], points[1:]]) if stroke.joined else points.reshape(-1, 4)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, stroke.joined)
        painter.setPen(QPen(theme.faded(stroke.colour, stroke.opacity), stroke.width * theme.zoom(self)))
        painter.drawLines([QLineF(*line) for line in ends.tolist()])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _draw_marks(self, painter: QPainter, picture: Map) -> None:
        painter.setPen(QPen(QColor(theme.current().text), 4))
        for row, column in picture.layout.fences:
            box = self.cell_box(row, column)
            painter.drawLine(box.topRight(), box.bottomRight())
        if picture.wrong is not None and min(self.cell_size) < 9:
            tint = np.where(picture.wrong[..., None], [*colours.rgb(colours.WRONG), 220], 0).astype("u1")
            painter.drawImage(self.whole, image_of(tint))
        elif picture.wrong is not None:
            painter.setPen(QPen(QColor("#ffffff"), 1))
            painter.setBrush(QColor(colours.WRONG))
            for row, column in np.argwhere(picture.wrong).tolist():  # a flag in the corner: a shape, not only a colour
                corner = np.array([(0.68, 0.02), (0.98, 0.02), (0.98, 0.32)]) + np.array([column, row])
                painter.drawConvexPolygon(theme.polygon(self.to_pixels(corner).tolist()))
        if picture.path is not None:
            self.draw_path(painter, picture.path, "#141414", extra=2)
            self.draw_path(painter, picture.path, theme.GLOW)
        for row, column, strength in self.marks.traces:
            self.draw_glow(painter, row + 0.28, column - 0.28, strength)
        for cell in self.marks.selected:
            self.outline(painter, *cell, "#ffffff")
            self.outline(painter, *cell, "#111111", Qt.PenStyle.DashLine)
        for cell in self.marks.agent:
            self.outline(painter, *cell, "#141414", width=4.5)
            self.outline(painter, *cell, theme.GLOW)

    def _draw_axes(self, painter: QPainter, picture: Map, metrics: QFontMetricsF, left: float) -> None:
        box, whole, layout, line = self.window_box, self.whole, picture.layout, metrics.height()
        (width, height), widest = (
            self.cell_size,
            max(metrics.horizontalAdvance(t) for _, t in layout.x_ticks[:: -(-len(layout.x_ticks) // 30)]),
        )
        painter.setPen(theme.current().muted)
        for at, text in _spaced(layout.x_ticks, (widest + 2) / width):
            if box.left() - 1 <= (x := whole.left() + at * width) <= box.right() + 1:
                x = min(x, self.width() - metrics.horizontalAdvance(text) / 2)
                painter.drawText(QRectF(x - 150, box.bottom() + 1, 300, line), Align.AlignCenter, text)
        for at, text in _spaced(layout.y_ticks, line / height):
            if box.top() - 1 <= (y := whole.top() + at * height) <= box.bottom() + 1:
                painter.drawText(
                    QRectF(0, y - line / 2, box.left() - 4, line), Align.AlignRight | Align.AlignVCenter, text
                )
        if not self._titled:
            return
        painter.drawText(
            QRectF(0, box.bottom() + line, self.width() + left - 10, line), Align.AlignCenter, layout.x_label
        )
        painter.save()
        painter.translate(box.left() - left, box.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-200, 0, 400, line), Align.AlignCenter, layout.y_label)
        painter.restore()

    def _draw_scale(self, painter: QPainter, picture: Map, metrics: QFontMetricsF) -> None:
        line, top = metrics.height(), self.window_box.bottom() + (1.2 + 1.2 * self._titled) * metrics.height()
        parts: list[str | int] = [
            f"{picture.scale}{' (log)' * picture.log}   {'≤ ' * picture.clipped}{number(picture.limits[0], 3)}",
            -1,
            number(picture.limits[1], 3),
        ]
        if picture.categories:
            parts = [part for i, name in enumerate(picture.categories[:9]) for part in (i, name + " ")]
        bar = min(120, self.width() / 4)
        widths = [metrics.horizontalAdvance(p) if isinstance(p, str) else bar if p < 0 else 0.7 * line for p in parts]
        x = max(
            min(
                self.window_box.center().x() - (sum(widths) + 4 * len(parts)) / 2,
                self.width() - sum(widths) - 4 * len(parts),
            ),
            0,
        )
        for part, width in zip(parts, widths, strict=True):
            swatch = QRectF(x, top + 0.15 * line, width, 0.7 * line)
            if isinstance(part, str):
                painter.drawText(QRectF(x, top, width + 2, line), Align.AlignVCenter, part)
            elif part < 0:
                painter.drawImage(swatch, image_of(colours.scale_of(picture)[None]))
            else:
                painter.fillRect(swatch, colours.series_colour(part))
            x += width + 4


def _spaced(ticks: Ticks, cells: float) -> Ticks:
    """As many of the ticks as fit, at a round interval."""
    cells /= abs(ticks[1][0] - ticks[0][0]) if len(ticks) > 1 else 1  # they may be many cells apart
    return ticks[:: next((step for step in (1, 2, 3, 5, 10, 20, 50, 100, 200) if step >= cells), 500)]
