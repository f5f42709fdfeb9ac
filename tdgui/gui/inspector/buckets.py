"""Where the observation falls in each dimension, over a histogram of how much each bucket is used."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.gui.widgets import column, label, scrolled
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame
from tdgui.worlds.buckets import Dimension

Align = Qt.AlignmentFlag
MOST_BARS = 400
LINES_EACH = 5  # the height of one dimension, in lines of text
KEY = "Bars are visits, on a log scale. Hatched buckets have never been visited. The line is the observation."


class Histogram(NamedTuple):
    dimension: Dimension
    visits: Array  # of each of its buckets
    value: float  # the observation's
    bucket: int  # that the observation falls in


class Histograms(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Visits by bucket")
        self.lines: list[Histogram] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        with QPainter(self) as painter:
            for place, histogram in enumerate(self.lines):
                top = place * LINES_EACH * line
                box = QRectF(0, top + 1.2 * line, self.width(), 2.2 * line)
                _draw_bars(painter, histogram, box)
                above = QRectF(0, top, self.width(), line)
                below = QRectF(0, box.bottom() + 2, self.width(), line)
                _draw_labels(painter, histogram, above, below)


def _buckets_per_bar(dimension: Dimension) -> int:
    return math.ceil(dimension.count / MOST_BARS)


def _draw_bars(painter: QPainter, histogram: Histogram, box: QRectF) -> None:
    """Draws the visits as bars, and the observation as a line across them."""
    look = theme.current()
    dimension, visits, value, bucket = histogram
    low = dimension.low
    high = dimension.high or 0.0
    per_bar = _buckets_per_bar(dimension)
    counts = np.add.reduceat(visits, np.arange(0, dimension.count, per_bar))
    edges = (np.array([low, *dimension.edges, high]) - low) / (high - low) * box.width()
    edges = np.append(edges[:-1:per_bar], edges[-1])
    heights = np.log1p(counts) / (np.log1p(counts.max()) or 1) * box.height()
    painter.fillRect(box, look.inset)
    for i, count in enumerate(counts):
        bar = QRectF(edges[i], box.top(), max(edges[i + 1] - edges[i] - 1, 1), box.height())
        if count:
            bar.setTop(box.bottom() - max(heights[i], 2))
            painter.fillRect(bar, theme.faded(look.accent, 1 if i == bucket // per_bar else 0.45))
        else:
            painter.fillRect(bar, QBrush(QColor(look.error), Qt.BrushStyle.BDiagPattern))
    x = min(max((value - low) / (high - low) * box.width(), 1.5), box.width() - 1.5)
    painter.setPen(QPen(QColor(theme.ORANGE), 3))
    painter.drawLine(QPointF(x, box.top() - 2), QPointF(x, box.bottom() + 2))


def _draw_labels(painter: QPainter, histogram: Histogram, above: QRectF, below: QRectF) -> None:
    look = theme.current()
    dimension = histogram.dimension
    per_bar = _buckets_per_bar(dimension)
    pooling = f" ({per_bar} in each bar)" if per_bar > 1 else ""
    painter.setPen(look.text)
    painter.drawText(above, Align.AlignLeft, dimension.name)
    painter.drawText(above, Align.AlignRight, number(histogram.value, 3))
    painter.setPen(look.muted)
    painter.drawText(below, Align.AlignLeft, number(dimension.low, 3))
    painter.drawText(below, Align.AlignHCenter, f"bucket {histogram.bucket + 1} of {dimension.count}{pooling}")
    painter.drawText(below, Align.AlignRight, number(dimension.high or 0.0, 3))


class BucketsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = label(wrap=True)
        self.histograms = Histograms()
        self.setLayout(
            column(scrolled(column(self.summary, self.histograms, label(KEY, "muted", wrap=True), None, margin=8)))
        )
        self._counted: Array | None = None  # the table of visits that the next two were counted from
        self._visits_by_dimension: list[Array] = []
        self._states_visited = 0

    def put(self, frame: Frame) -> None:
        buckets = frame.world.buckets
        scene = frame.scene
        if self._counted is not frame.visits:
            self._count(frame)
        observation = np.zeros(len(buckets.dimensions)) if scene.observation is None else scene.observation
        values = np.nan_to_num(observation).tolist()
        parts = zip(
            buckets.dimensions, self._visits_by_dimension, values, buckets.coordinates(scene.state), strict=True
        )
        histograms = [Histogram(*each) for each in parts]
        self.histograms.lines = [each for each in histograms if each.dimension.high is not None]
        self.histograms.setFixedHeight(LINES_EACH * len(self.histograms.lines) * self.fontMetrics().height())
        self.histograms.update()
        self.summary.setText(f"{self._states_visited:,} of the {buckets.rows:,} states have been visited.")

    def _count(self, frame: Frame) -> None:
        """The sums are written as products, which NumPy does faster than `sum` over a short axis."""
        by_state = (frame.visits @ np.ones(frame.visits.shape[1])).reshape(frame.world.buckets.counts)
        axes = range(by_state.ndim)
        self._visits_by_dimension = [np.einsum(by_state, axes, [axis]) for axis in axes]
        self._states_visited = int(np.count_nonzero(by_state))
        self._counted = frame.visits
