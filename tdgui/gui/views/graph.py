"""A transition graph on the screen. One that is too large to read whole is shown around the agent."""

import html

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from tdgui.charts.graph.picture import Graph, Ink, Line, Shape, Text
from tdgui.gui import theme
from tdgui.gui.views.canvas import WHEEL_NOTCH
from tdgui.gui.widgets import describe

LEAST_SCALE = 0.6  # at which the labels can still be read
PANNED_SCALE = 0.85  # for a graph that is too wide even at that
MOST_SCALE = 1.7
FONT_PIXELS = 24  # text is drawn at this size and scaled, since a font's size is a whole number
PARTLY_SHOWN = "Drag to see the rest. The wheel zooms."
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class GraphView(QWidget):
    picked = Signal(int)  # a state

    def __init__(self) -> None:
        super().__init__()
        describe(self, "Transition graph", "Click a state to inspect it. The wheel zooms, and dragging pans.")
        self.picture: Graph | None = None
        self._chosen_scale: float | None = None  # by the wheel
        self._centre = QPointF()  # the point of the graph that is in the middle of the view
        self._grabbed = QPointF()
        self.setMinimumSize(100, 60)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def put(self, picture: Graph, follow: bool = True) -> None:
        """With `follow`, the view is centred again on the agent, or a newly selected state, that is near its edge."""
        old = self.picture
        self.picture = picture
        is_new = old is None or old.outline.states != picture.outline.states
        if is_new:
            self._chosen_scale = None
        if old is None or is_new or (follow and old.highlights != picture.highlights):
            now = picture.highlights
            newly_selected = old is not None and now.selected not in (None, old.highlights.selected)
            self._reveal(picture, now.selected if newly_selected else now.agent, is_new)
        self.update()

    def _reveal(self, picture: Graph, state: int | None, always: bool) -> None:
        boxes = picture.placement.states
        if not boxes:
            return
        box = boxes[state if state in boxes else picture.outline.states[0].number]
        middle = QRectF(self.rect()).adjusted(self.width() / 5, 40, -self.width() / 5, -40)
        if always or not middle.contains(self.to_pixels(box.x, box.y)):
            self._centre = QPointF(box.x, box.y)

    @property
    def _size(self) -> tuple[float, float]:
        return self.picture.placement.size if self.picture else (1, 1)

    @property
    def _whole_scale(self) -> float:
        """The scale at which all of the graph is in view."""
        width, height = self._size
        return min(self.width() / width, self.height() / height, MOST_SCALE * theme.zoom(self))

    @property
    def scale(self) -> float:
        if self._chosen_scale or self._whole_scale >= LEAST_SCALE:
            return max(self._whole_scale, self._chosen_scale or 0)
        return max(min(self.height() / self._size[1], PANNED_SCALE), LEAST_SCALE)

    @property
    def _origin(self) -> QPointF:
        """Where the graph's top left corner is. It is centred if it fits, and otherwise it fills the view."""

        def offset(room: float, length: float, centre: float) -> float:
            spare = room - length * self.scale
            return spare / 2 if spare >= 0 else min(max(room / 2 - centre * self.scale, spare), 0)

        width, height = self._size
        return QPointF(offset(self.width(), width, self._centre.x()), offset(self.height(), height, self._centre.y()))

    def to_pixels(self, x: float, y: float) -> QPointF:
        return self._origin + QPointF(x, y) * self.scale

    def _to_graph(self, pixel: QPointF) -> QPointF:
        return (pixel - self._origin) / self.scale

    def state_at(self, pixel: QPointF) -> int | None:
        """The state there, or the one whose action is there."""
        if self.picture is None:
            return None
        point = self._to_graph(pixel)
        placement = self.picture.placement
        boxes = [*placement.states.items(), *((state, box) for (state, _), box in placement.actions.items())]
        return next((state for state, box in boxes if box.holds(point.x(), point.y())), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self._origin)
            painter.scale(self.scale, self.scale)
            visible = QRectF(self._to_graph(QPointF()), self.size().toSizeF() / self.scale).adjusted(-80, -10, 80, 10)
            for line in self.picture.lines:
                _draw_line(painter, line)
            for shape in self.picture.shapes:
                _draw_shape(painter, shape)
            for text in self.picture.texts:
                if visible.contains(text.x, text.y):
                    _draw_text(painter, text, self.font())
            if self.scale > self._whole_scale:
                painter.resetTransform()
                _draw_text(painter, Text(self.width() / 2, 8, PARTLY_SHOWN, 11, "muted", backed=True), self.font())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.picture:  # a long name is cut short on the graph
            names = {state.number: state.name for state in self.picture.outline.states}
            if (state := self.state_at(QPointF(event.pos()))) is not None:
                QToolTip.showText(event.globalPos(), f"<qt>{html.escape(names[state])}</qt>", self)
                return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = self._to_graph(event.position())
        if event.button() == Qt.MouseButton.LeftButton and (state := self.state_at(event.position())) is not None:
            self.picked.emit(state)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._bring(self._grabbed, event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        held = self._to_graph(event.position())
        self._chosen_scale = min(self.scale * 1.2 ** (event.angleDelta().y() / WHEEL_NOTCH), 3 * MOST_SCALE)
        self._bring(held, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrow keys select each state in turn."""
        step = STEPS.get(Qt.Key(event.key()))
        if step is None or not (self.picture and self.picture.outline.states):
            super().keyPressEvent(event)
            return
        states = list(self.picture.placement.states)
        selected = self.picture.highlights.selected
        self.picked.emit(states[(states.index(selected) + step) % len(states)] if selected in states else states[0])

    def _bring(self, point: QPointF, pixel: QPointF) -> None:
        self._centre = point + (QRectF(self.rect()).center() - pixel) / self.scale
        self.update()


def _colour(ink: Ink) -> QColor:
    look = theme.current()
    if ink == "faint":
        return theme.faded(look.muted, 0.4)
    colours = {
        "paper": look.card,
        "shade": look.line,
        "greedy": look.accent,
        "agent": theme.ORANGE,
        "fault": look.error,
    }
    return QColor((colours | {"text": look.text, "muted": look.muted})[ink])


def _draw_line(painter: QPainter, line: Line) -> None:
    start, *rest = (QPointF(x, y) for x, y in line.curve)
    path = QPainterPath(start)
    for first in range(0, len(rest), 3):
        path.cubicTo(rest[first], rest[first + 1], rest[first + 2])
    colour = _colour(line.ink)
    painter.strokePath(path, QPen(colour, line.width))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawConvexPolygon(theme.polygon(list(line.head)))


def _draw_shape(painter: QPainter, shape: Shape) -> None:
    x, y, width, height = shape.box
    box = QRectF(x - width / 2, y - height / 2, width, height)
    painter.setPen(
        QPen(_colour(shape.ink), shape.width, Qt.PenStyle.DashLine if shape.dashed else Qt.PenStyle.SolidLine)
    )
    painter.setBrush(_colour(shape.fill) if shape.fill else Qt.BrushStyle.NoBrush)
    if shape.round:
        painter.drawEllipse(box)
    else:
        painter.drawRect(box)


def _draw_text(painter: QPainter, text: Text, like: QFont) -> None:
    font = QFont(like)
    font.setPixelSize(FONT_PIXELS)
    font.setBold(text.bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    width = QFontMetricsF(font).horizontalAdvance(text.text)
    box = QRectF(-width / 2, -FONT_PIXELS / 2, width, FONT_PIXELS)
    painter.save()
    painter.translate(text.x, text.y)
    painter.scale(text.size / FONT_PIXELS, text.size / FONT_PIXELS)
    if text.backed:
        painter.fillRect(box, theme.faded(_colour("paper"), 0.8))
    painter.setFont(font)
    painter.setPen(_colour(text.ink))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text.text)
    painter.restore()
