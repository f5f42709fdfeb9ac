"""What the two pictures of cells share: zooming, clicking, and outlining a cell."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from tdgui.charts.shapes import Size
from tdgui.compiled.jit import Array
from tdgui.gui import theme

KEYS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
SMALLEST_OUTLINED = 9  # pixels: a smaller cell has no room for an outline inside it
ZOOMABLE = 16  # cells a side, from which the wheel zooms
FEWEST_IN_VIEW = 8  # cells a side, at the most zoom
WHEEL_NOTCH = 120  # in Qt's eighths of a degree


def image_of(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_RGB888 if pixels.shape[2] == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind).copy()


def fitted(box: QRectF, width: float, height: float) -> QRectF:
    """The largest rectangle of these proportions that fits in the middle of the box."""
    scale = max(min(box.width() / width, box.height() / height), 1e-3)
    inner = QRectF(0, 0, width * scale, height * scale)
    inner.moveCenter(box.center())
    return inner


class Canvas(QWidget):
    """A grid of `shape` cells, seen through the rectangle `window_box`. The arrow keys move a cursor over it."""

    pressed = Signal(int, int)  # row and column
    dragged = Signal(int, int)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shape = 0, 0
        self.window_box = QRectF(0, 0, 1, 1)
        self.cursor_cell: tuple[int, int] | None = None
        self._zoom = 1.0
        self._corner = QPointF()  # the top left of what is in view, as a share of the whole
        self._grabbed = QPointF()
        self.setMinimumSize(100, 60)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_shape(self, shape: tuple[int, int]) -> None:
        if shape != self.shape:
            self.shape = shape
            self.cursor_cell = None
            self._zoom = 1.0
            self._corner = QPointF()

    @property
    def whole(self) -> QRectF:
        """The box around all the cells, with those that zooming has put out of view."""
        box = self.window_box
        size = box.size() * self._zoom
        return QRectF(box.topLeft() - QPointF(self._corner.x() * size.width(), self._corner.y() * size.height()), size)

    @property
    def cell_size(self) -> Size:
        rows, columns = self.shape
        whole = self.window_box.size() * self._zoom
        return Size(max(whole.width(), 1) / max(columns, 1), max(whole.height(), 1) / max(rows, 1))

    def to_pixels(self, points: Array) -> Array:
        """Turns (x, y) in cells into pixels of this widget."""
        whole = self.whole
        pixels: Array = points * self.cell_size + (whole.left(), whole.top())
        return pixels

    def cell_box(self, row: float, column: float) -> QRectF:
        whole = self.whole
        width, height = self.cell_size
        return QRectF(whole.left() + column * width, whole.top() + row * height, width, height)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if not (self.shape[0] and self.window_box.contains(point)):
            return None
        offset = point - self.whole.topLeft()
        width, height = self.cell_size
        return min(int(offset.y() / height), self.shape[0] - 1), min(int(offset.x() / width), self.shape[1] - 1)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter)
            if self.hasFocus() and self.cursor_cell:
                self.outline(painter, [self.cursor_cell], theme.current().accent, Qt.PenStyle.DotLine)

    def outline(
        self,
        painter: QPainter,
        cells: list[tuple[int, int]],
        colour: str,
        style: Qt.PenStyle = Qt.PenStyle.SolidLine,
        width: float = 2.5,
        inset: float = 0,
    ) -> None:
        """Outlines a row of cells from within, `inset` pixels further in than usual. Tiny cells are ringed outside."""
        if not cells:
            return
        zoom = theme.zoom(self)
        side = min(self.cell_size)
        inset = (1.5 + inset) * zoom
        inset = -inset if side < SMALLEST_OUTLINED * zoom else min(inset, side / 5)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme.faded(colour, 1), width * zoom, style, j=Qt.PenJoinStyle.MiterJoin))
        box = self.cell_box(*cells[0]).united(self.cell_box(*cells[-1]))
        painter.drawRect(box.adjusted(inset, inset, -inset, -inset))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = event.position()
        self.cursor_cell = None
        if event.button() == Qt.MouseButton.LeftButton and (cell := self.cell_at(event.position())):
            self.pressed.emit(*cell)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & (Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton):
            self._look(self._grabbed, event.position(), self._zoom)
            self._grabbed = event.position()
        elif event.buttons() & Qt.MouseButton.LeftButton and (cell := self.cell_at(event.position())):
            self.dragged.emit(*cell)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.released.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if max(self.shape) >= ZOOMABLE:
            wanted = self._zoom * 1.25 ** (event.angleDelta().y() / WHEEL_NOTCH)
            self._look(event.position(), event.position(), min(max(wanted, 1), max(self.shape) / FEWEST_IN_VIEW))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        row, column = self.cursor_cell or (0, 0)
        if self.shape[0] and key in KEYS:
            down, right = KEYS[key] if self.cursor_cell else (0, 0)
            self.cursor_cell = (
                min(max(row + down, 0), self.shape[0] - 1),
                min(max(column + right, 0), self.shape[1] - 1),
            )
            self.update()
        elif self.cursor_cell and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.pressed.emit(row, column)
            self.released.emit()
        else:
            super().keyPressEvent(event)

    def _look(self, held: QPointF, to: QPointF, zoom: float) -> None:
        """Zooms, and brings what was at `held` to `to`."""
        whole = self.whole
        box = self.window_box
        most = 1 - 1 / zoom
        x = (held.x() - whole.left()) / whole.width() - (to.x() - box.left()) / box.width() / zoom
        y = (held.y() - whole.top()) / whole.height() - (to.y() - box.top()) / box.height() / zoom
        self._zoom = zoom
        self._corner = QPointF(min(max(x, 0), most), min(max(y, 0), most))
        self.update()
