"""The line under a map that says what its colours and its marks mean."""

from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from tdgui.charts.colours import INK
from tdgui.charts.map_drawing import Key
from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.gui.views.canvas import image_of

GAP = 4  # pixels
LONGEST_BAR = 120
SHORTEST_BAR = 30


class Swatch(NamedTuple):
    colour: str
    shape: Literal["square", "outline", "dot"]


def draw_key(painter: QPainter, room: QRectF, middle: float, key: Key, marks: dict[str, Swatch]) -> None:
    """Draws the key, centred on `middle` as far as the room allows. The scale's bar shrinks to make the rest fit."""
    metrics = QFontMetricsF(painter.font())
    square = 0.7 * room.height()
    parts: list[str | Swatch | Array] = []
    if not key.swatches:
        parts += [f"{key.label}  {key.ticks[0][1]}", key.colours, f"{key.ticks[-1][1]}  "]
    for name, colour in key.swatches:
        parts += [Swatch(colour, "square"), f"{name} "]
    for name, swatch in marks.items():
        parts += [swatch, f"{name} "]

    def width_of(part: str | Swatch | Array, bar: float) -> float:
        if isinstance(part, str):
            return metrics.horizontalAdvance(part)
        return square if isinstance(part, Swatch) else bar

    spare = room.width() - sum(width_of(part, 0) + GAP for part in parts)
    least_bar = 0 if key.swatches else SHORTEST_BAR
    if spare < least_bar and marks:  # the colours matter more than the last mark
        draw_key(painter, room, middle, key, dict(list(marks.items())[:-1]))
        return
    widths = [width_of(part, min(max(spare, SHORTEST_BAR), LONGEST_BAR)) for part in parts]
    length = sum(widths) + GAP * len(parts)
    x = max(min(middle - length / 2, room.right() - length), room.left())
    for part, width in zip(parts, widths, strict=True):
        box = QRectF(x, room.center().y() - square / 2, width, square)
        if isinstance(part, str):
            painter.setPen(theme.current().muted)
            painter.drawText(QRectF(x, room.top(), width + 2, room.height()), Qt.AlignmentFlag.AlignVCenter, part)
        elif isinstance(part, Swatch) and part.shape == "dot":
            painter.setPen(QPen(QColor(INK), 1))
            painter.setBrush(QColor(part.colour))
            painter.drawEllipse(box)
        elif isinstance(part, Swatch):
            painter.setPen(QPen(QColor(part.colour), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(QColor(part.colour) if part.shape == "square" else Qt.BrushStyle.NoBrush)
            painter.drawRect(box.adjusted(1, 1, -1, -1))
        else:
            painter.drawImage(box, image_of(part[None]))
        x += width + GAP
