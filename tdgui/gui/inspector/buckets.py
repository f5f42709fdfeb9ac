"""Where the observation falls in each dimension, over a histogram of how much each bucket is used."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.gui.widgets import column, label, scrolled
from tdgui.run.explanation import number
from tdgui.workspace.frame import Frame
from tdgui.worlds.buckets import Dimension

Align = Qt.AlignmentFlag
MOST_BARS = 400
LINES_EACH = 5  # the height of one dimension, in lines of text
KEY = "Bars are visits, on a log scale. Hatched buckets have never been visited. The line is the observation."


class Histograms(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Visits by bucket")
        self.lines: list[tuple[Dimension, Array, float, int]] = []  # with its visits, the value and its bucket

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.current()
        line = self.fontMetrics().height()
        width = self.width()
        with QPainter(self) as painter:
            for place, (dimension, visits, value, bucket) in enumerate(self.lines):
                top = place * LINES_EACH * line
                low = dimension.low
                high = dimension.high or 0.0
                box = QRectF(0, top + 1.2 * line, width, 2.2 * line)
                edges = (np.array([low, *dimension.edges, high]) - low) / (high - low) * width
                pooled = -(-dimension.count // MOST_BARS)  # buckets to a bar
                counts = np.add.reduceat(visits, np.arange(0, dimension.count, pooled))
                edges = np.append(edges[:-1:pooled], edges[-1])
                heights = np.log1p(counts) / (np.log1p(counts.max()) or 1) * box.height()
                painter.fillRect(box, look.inset)
                for i in range(len(counts)):
                    bar = QRectF(edges[i], box.top(), max(edges[i + 1] - edges[i] - 1, 1), box.height())
                    if counts[i]:
                        bar.setTop(box.bottom() - max(heights[i], 2))
                        painter.fillRect(bar, theme.faded(look.accent, 1 if i == bucket // pooled else 0.45))
                    else:
                        painter.setBrush(QColor(look.error))
                        hatch = painter.brush()
                        hatch.setStyle(Qt.BrushStyle.BDiagPattern)
                        painter.fillRect(bar, hatch)
                x = min(max((value - low) / (high - low) * width, 1.5), width - 1.5)
                painter.setPen(QPen(QColor(theme.GLOW), 3))
                painter.drawLine(QPointF(x, box.top() - 2), QPointF(x, box.bottom() + 2))
                above = QRectF(0, top, width, line)
                below = QRectF(0, box.bottom() + 2, width, line)
                painter.setPen(look.text)
                painter.drawText(above, Align.AlignLeft, dimension.name)
                painter.drawText(above, Align.AlignRight, number(value, 3))
                painter.setPen(look.muted)
                painter.drawText(below, Align.AlignLeft, number(low, 3))
                pooling = f" ({pooled} in each bar)" if pooled > 1 else ""
                painter.drawText(below, Align.AlignHCenter, f"bucket {bucket + 1} of {dimension.count}{pooling}")
                painter.drawText(below, Align.AlignRight, number(high, 3))


class BucketsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = label(wrap=True)
        self.histograms = Histograms()
        self.setLayout(
            column(scrolled(column(self.summary, self.histograms, label(KEY, "muted", wrap=True), None, margin=8)))
        )
        self._counted: tuple[Array | None, list[Array], int] = None, [], 0

    def put(self, frame: Frame) -> None:
        buckets = frame.world.buckets
        scene = frame.scene
        if self._counted[0] is not frame.visits:
            by_state = (frame.visits @ np.ones(frame.visits.shape[1])).reshape(buckets.counts)
            sums = [np.einsum(by_state, range(by_state.ndim), [i]) for i in range(by_state.ndim)]
            self._counted = frame.visits, sums, int(np.count_nonzero(by_state))
        observation = (
            np.zeros(len(buckets.dimensions)) if scene.observation is None else np.nan_to_num(scene.observation)
        )
        lines = zip(
            buckets.dimensions, self._counted[1], observation.tolist(), buckets.coordinates(scene.state), strict=True
        )
        self.histograms.lines = [line for line in lines if line[0].high is not None]
        self.histograms.setFixedHeight(LINES_EACH * len(self.histograms.lines) * self.fontMetrics().height())
        self.histograms.update()
        self.summary.setText(f"{self._counted[2]:,} of the {buckets.rows:,} states have been visited.")
