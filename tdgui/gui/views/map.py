"""A `Map` on the screen. `charts.map_drawing` decides what is drawn, and this paints it."""

import html
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QPainter, QPen, QPolygonF, QRegion
from PySide6.QtWidgets import QToolTip

from tdgui.charts.data import Map, Stroke
from tdgui.charts.map_drawing import Drawing, drawing_of, key_of
from tdgui.charts.map_words import LETTER_WIDTH, Word
from tdgui.charts.shapes import Polygons
from tdgui.gui import theme
from tdgui.gui.views.canvas import Canvas, fitted, image_of
from tdgui.gui.views.map_key import draw_key
from tdgui.gui.views.marks import Marks, draw_agent, draw_outlines, draw_traces, draw_trail, legend_of
from tdgui.gui.widgets import describe
from tdgui.run.formulas import number

Align = Qt.AlignmentFlag
TEXT_PIXELS = 11  # of the axes and the key
TITLED_BOARD = 40  # lines of height, from which a board has room for the words "row" and "column"


class MapView(Canvas):
    def __init__(self, name: str) -> None:
        super().__init__()
        describe(self, name, "Click a cell to inspect it. On a large map, the wheel zooms and the right button pans.")
        self.picture: Map | None = None
        self.marks = Marks()

    def put(self, picture: Map, marks: Marks | None = None) -> None:
        self.picture = picture
        self.marks = marks or Marks()
        self.set_shape(picture.values.shape)
        self.update()

    def state_at(self, row: int, column: int) -> int | None:
        if self.picture is None:
            return None
        state = int(self.picture.layout.states[row, column])
        return state if state >= 0 else None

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
        font.setPixelSize(round(TEXT_PIXELS * theme.zoom(self)))
        painter.setFont(font)
        metrics = QFontMetricsF(font)
        line = metrics.height()
        layout = picture.layout
        titles = line if layout.letters is None or self.height() > TITLED_BOARD * line else 0
        longest = max((text for _, text in layout.y_ticks), key=len, default="")
        left = titles + metrics.horizontalAdvance(longest) + 10
        box = QRectF(self.rect()).adjusted(left, line / 2 if titles else 2, -8, -2.3 * line - titles)
        self.window_box = fitted(box, self.shape[1], self.shape[0]) if layout.square else box

        drawing = drawing_of(picture, self.cell_size, font.pixelSize())
        self._draw_ticks(painter, drawing, metrics)
        if titles:
            self._draw_titles(painter, picture, line, left)
        key_room = QRectF(0, self.window_box.bottom() + 1.2 * line + titles, self.width(), line)
        draw_key(painter, key_room, self.window_box.center().x(), key_of(picture), legend_of(self.marks))
        painter.setClipRect(self.window_box)
        self._draw_cells(painter, drawing)
        if self.marks.trail is not None:
            draw_agent(painter, self.cell_box(*self.marks.trail[-1]), aside=drawing.numbered)

    def _draw_cells(self, painter: QPainter, drawing: Drawing) -> None:
        look = theme.current()
        zoom = theme.zoom(self)
        painter.fillRect(self.window_box, look.inset)
        painter.drawImage(self.whole, image_of(drawing.cells))
        painter.setPen(QPen(QColor(0, 0, 0, 45), 0))
        for wedges in drawing.wedges:
            self._fill(painter, wedges)
        for rules in drawing.rules:
            self._draw_stroke(painter, rules, QColor(look.card), rules.width)
        painter.save()
        if drawing.strokes or self.marks.trail is not None:
            self._keep_clear_of(painter, drawing.words)
        if self.marks.trail is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_trail(painter, self, self.marks.trail, drawing.lane, cased=True)
        for stroke in drawing.strokes:
            self._draw_stroke(painter, stroke, theme.faded(stroke.colour, stroke.opacity), stroke.width * zoom)
        painter.restore()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_traces(painter, self, self.marks.traces)
        draw_outlines(painter, self, self.marks)
        painter.setPen(Qt.PenStyle.NoPen)
        for signs in drawing.signs:
            self._fill(painter, signs)
        self._write(painter, drawing.words)

    def _keep_clear_of(self, painter: QPainter, words: list[Word]) -> None:
        """Clips the painter so that lines pass behind the numbers, which then stay legible."""
        taken = QRegion()
        for word, (x, y) in zip(words, self._places_of(words), strict=True):
            if len(word.text) > 1:
                box = QRectF(0, 0, LETTER_WIDTH * word.size * (len(word.text) - 0.5), word.size)
                box.moveCenter(QPointF(x, y))
                taken += box.toRect()
        if not taken.isEmpty():
            painter.setClipRegion(QRegion(self.window_box.toRect()) - taken)

    def _places_of(self, words: list[Word]) -> list[list[float]]:
        places: list[list[float]] = self.to_pixels(np.array([word[:2] for word in words]).reshape(-1, 2)).tolist()
        return places

    def _fill(self, painter: QPainter, polygons: Polygons) -> None:
        for points, fill in zip(self.to_pixels(polygons.points), polygons.fills.tolist(), strict=True):
            painter.setBrush(QColor(*fill))
            painter.drawPolygon(_polygon(points.tobytes()))

    def _draw_stroke(self, painter: QPainter, stroke: Stroke, colour: QColor, width: float) -> None:
        """Draws a stroke as separate lines, which Qt draws far faster than one wide line that crosses itself."""
        points = self.to_pixels(stroke.points)
        ends = np.hstack([points[:-1], points[1:]]) if stroke.joined else points.reshape(-1, 4)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, stroke.joined)
        painter.setPen(QPen(colour, width))
        painter.drawLines([QLineF(*line) for line in ends.tolist()])

    def _write(self, painter: QPainter, words: list[Word]) -> None:
        font = QFont(self.font())
        for word, (x, y) in zip(words, self._places_of(words), strict=True):
            font.setPixelSize(round(word.size))
            painter.setFont(font)
            painter.setPen(QColor(*word.ink))
            painter.drawText(QRectF(x - 100, y - 30, 200, 60), Align.AlignCenter, word.text)

    def _draw_ticks(self, painter: QPainter, drawing: Drawing, metrics: QFontMetricsF) -> None:
        box = self.window_box
        corner = self.whole.topLeft()
        cell = self.cell_size
        line = metrics.height()
        painter.setPen(theme.current().muted)
        for at, text in drawing.x_ticks:
            x = corner.x() + at * cell.width
            if box.left() - 1 <= x <= box.right() + 1:
                half = metrics.horizontalAdvance(text) / 2
                x = min(x, self.width() - half)
                painter.drawText(QRectF(x - 150, box.bottom() + 1, 300, line), Align.AlignCenter, text)
        for at, text in drawing.y_ticks:
            y = corner.y() + at * cell.height
            if box.top() - 1 <= y <= box.bottom() + 1:
                y = min(y, box.bottom() - line / 3)  # clear of the first tick across
                beside = QRectF(0, y - line / 2, box.left() - 4, line)
                painter.drawText(beside, Align.AlignRight | Align.AlignVCenter, text)

    def _draw_titles(self, painter: QPainter, picture: Map, line: float, left: float) -> None:
        box = self.window_box
        beneath = QRectF(box.center().x() - 300, box.bottom() + line, 600, line)
        painter.drawText(beneath, Align.AlignCenter, picture.layout.x_label)
        painter.save()
        painter.translate(box.left() - left, box.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-200, 0, 400, line), Align.AlignCenter, picture.layout.y_label)
        painter.restore()


@lru_cache(maxsize=8192)
def _polygon(points: bytes) -> QPolygonF:
    """Cached, since making a polygon costs more than drawing it, and most are the same from frame to frame."""
    return theme.polygon(np.frombuffer(points).reshape(-1, 2).tolist())
