"""Small pictures for the inspector."""

import math
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tdgui.gui import theme
from tdgui.run.formulas import digits_apart, number

Align = Qt.AlignmentFlag
VALUES_END = 0.57  # of a line's width; the name and the value share what comes before
BAR_START = 0.6
BAR_WIDTH = 0.2  # unless the amounts need the room
LINE_MARGIN = 8  # pixels at each end of the number line


class Bar(NamedTuple):
    name: str
    value: str
    share: float
    amount: str
    chosen: bool


class Bars(QWidget):
    """A line for each action: its name, a value, and a bar."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.bars: list[Bar] = []

    def put(self, bars: list[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription("; ".join(f"{bar.name} {bar.value}, {bar.amount}" for bar in bars))
        self.setFixedHeight(len(bars) * (self.fontMetrics().height() + 2))
        self.update()

    def bar_width(self) -> float:
        """The width of a full bar, which stops short of the widest amount."""
        bold = QFont(self.font())
        bold.setBold(True)
        widest = max((QFontMetrics(bold).horizontalAdvance(f" {bar.amount}") for bar in self.bars), default=0)
        return max(min(BAR_WIDTH * self.width(), (1 - BAR_START) * self.width() - widest), 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.current()
        line = self.fontMetrics().height() + 2
        width = self.width()
        full = self.bar_width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, bar in enumerate(self.bars):
                top = place * line
                font = QFont(self.font())
                font.setBold(bar.chosen)
                painter.setFont(font)
                painter.setPen(look.accent if bar.chosen else look.text)
                metrics = painter.fontMetrics()
                room = int(VALUES_END * width) - metrics.horizontalAdvance(f" {bar.value}")
                name = metrics.elidedText(bar.name, Qt.TextElideMode.ElideRight, room)
                painter.drawText(QRectF(0, top, room, line), Align.AlignVCenter, name)
                for right, text in ((VALUES_END, bar.value), (1.0, bar.amount)):
                    painter.drawText(QRectF(0, top, right * width, line), Align.AlignVCenter | Align.AlignRight, text)
                if math.isnan(bar.share):
                    continue
                painter.setPen(Qt.PenStyle.NoPen)
                filled = look.accent if bar.chosen else look.muted
                for share, colour in ((1.0, look.line), (bar.share, filled)):
                    painter.setBrush(theme.faded(colour, 1 if colour == filled else 0.5))
                    painter.drawRoundedRect(
                        QRectF(BAR_START * width, top + 0.28 * line, full * share, 0.44 * line), 2, 2
                    )


class NumberLine(QWidget):
    """The update as a move: from the old value, a share α of the way to the target."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The update on a number line")
        self.before = 0.0
        self.after = 0.0
        self.target = 0.0

    def put(self, before: float, after: float, target: float) -> None:
        self.before = before
        self.after = after
        self.target = target
        self.setFixedHeight(round(3 * self.fontMetrics().height()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.current()
        zoom = theme.zoom(self)
        middle = self.height() / 2
        low = min(self.before, self.after, self.target)
        high = max(self.before, self.after, self.target)
        if high - low < 1e-9 * abs(high):  # they differ only by rounding
            high = low
        font = QFont(self.font())
        font.setPixelSize(round(11 * zoom))

        def at(value: float) -> QPointF:
            share = (value - low) / (high - low) if high > low else 0.5
            return QPointF(LINE_MARGIN + (self.width() - 2 * LINE_MARGIN) * share, middle)

        def caption(value: float, text: str, above: bool, colour: str) -> None:
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            left = min(max(at(value).x() - width / 2, 0), self.width() - width)
            painter.setPen(colour)
            painter.drawText(QRectF(left, 0 if above else middle + 6, width, middle - 6), Align.AlignCenter, text)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setPen(QPen(QColor(look.line), 2 * zoom))
            painter.drawLine(QPointF(LINE_MARGIN, middle), QPointF(self.width() - LINE_MARGIN, middle))
            painter.setPen(QPen(QColor(look.accent), 4 * zoom))
            painter.drawLine(at(self.before), at(self.after))
            for value, rim, fill in (
                (self.target, theme.ORANGE, theme.ORANGE),
                (self.before, look.muted, look.inset),
                (self.after, look.accent, look.accent),
            ):
                painter.setPen(QPen(QColor(rim), 2))
                painter.setBrush(QColor(fill))
                painter.drawEllipse(at(value), 4 * zoom, 4 * zoom)
            if high == low:
                caption(low, "on target already, so nothing moves", False, look.muted)
                return
            digits = digits_apart(self.before, self.after, self.target)
            caption(self.before, f"was {number(self.before, digits)}", False, look.muted)
            caption(self.target, f"target {number(self.target, digits)}", False, look.text)
            caption(self.after, f"now {number(self.after, digits)}", True, look.accent)
