"""The lines, bands and dots of a chart on the screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from tdgui.charts.data import DASHES, Seeds, Series, foot_of
from tdgui.charts.scales import Scale
from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.studies.figure import LineStyle

FAR = 20  # heights of the view. Points further off are brought in, since Qt is slow to draw towards them.
MARK_PIXELS = {"dots": 9, "crosses": 8}


@dataclass(frozen=True)
class Viewport:
    x: Scale
    y: Scale
    y_range: tuple[float, float]  # in places along the axis
    zoom: float  # of the type

    def heights(self, values: Array, crosses: bool = False, tier: int = 0) -> Array:
        """The places of these values up the axis. Crosses that would fall below the view stand at its foot."""
        low, high = self.y_range
        far = FAR * (high - low)
        lowest = foot_of(self.y_range, tier) if crosses else low - far
        return np.asarray(np.clip(self.y.place(values), lowest, high + far))


def pen_of(colour: QColor, width: float, style: LineStyle = "solid") -> QPen:
    pen: QPen = pg.mkPen(colour, width=width)
    if style != "solid":
        pen.setDashPattern(DASHES[style])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


class Layer:
    """A filled or stroked path, a curve and some marks. They are used again from one chart to the next."""

    def __init__(self, box: Any, depth: int) -> None:
        self.path = QGraphicsPathItem()
        self.curve = pg.PlotCurveItem()
        self.marks = pg.ScatterPlotItem(pen=None)
        self.items = [self.path, self.curve, self.marks]
        for above, item in enumerate(self.items):
            item.setZValue(depth + above)
            box.addItem(item, ignoreBounds=True)

    def hide(self) -> None:
        for item in self.items:
            item.hide()

    def _put_marks(self, x: Array, y: Array, colour: QColor, size: float, crosses: bool) -> None:
        known = np.isfinite(x) & np.isfinite(y)
        self.marks.setVisible(bool(known.any()))
        if known.any():
            self.marks.setData(x[known], y[known], symbol="x" if crosses else "o", size=size, brush=colour, pen=None)


class SeriesLayer(Layer):
    def __init__(self, box: Any) -> None:
        super().__init__(box, depth=10)

    def put(self, series: Series, view: Viewport) -> None:
        colour = theme.line_colour(series.colour)
        faint = series.style == "faint"
        crosses = series.style == "crosses"
        x = view.x.place(series.x)
        y = view.heights(series.y, crosses, series.tier)
        pen = pen_of(theme.faded(colour, 0.35), 1) if faint else pen_of(colour, 1.8 * view.zoom**2, series.line_style)
        is_joined = series.style not in ("dots", "crosses") and bool((np.isfinite(x) & np.isfinite(y)).any())
        self.curve.setVisible(is_joined)
        if is_joined:
            self.curve.setData(x, y, pen=pen, antialias=not faint, connect="finite")
            # Segments are far quicker for wide lines, but each would start the dashes afresh.
            self.curve.setSegmentedLineMode("on" if series.line_style == "solid" and not faint else "off")
        self.path.show()
        self.path.setPath(_band_outline(series, x, view))
        self.path.setPen(pen if series.style == "dots" else pg.mkPen(None))
        self.path.setBrush(theme.faded(colour, 0.16 if faint else 0.22))
        marked = len(x) if series.style in ("points", "dots", "crosses") or len(x) == 1 else 0
        self._put_marks(x[:marked], y[:marked], colour, MARK_PIXELS.get(series.style, 5) * view.zoom, crosses)
        if series.style == "dots" and series.low is not None:  # a mean, which has to stand out among its seeds
            self.marks.setPen(theme.current().text)


def _band_outline(series: Series, x: Array, view: Viewport) -> QPainterPath:
    if series.low is None or series.high is None:
        return QPainterPath()
    high = view.heights(series.high)
    low = np.nan_to_num(view.heights(series.low), nan=view.y_range[0])  # on a log axis it can reach below 0
    known = np.isfinite(x) & np.isfinite(series.low) & np.isfinite(high)
    outline: QPainterPath
    if series.style == "dots":
        outline = pg.arrayToQPath(np.repeat(x[known], 2), np.stack([low[known], high[known]], 1).ravel(), "pairs")
    else:
        outline = pg.arrayToQPath(np.r_[x[known], x[known][::-1]], np.r_[low[known], high[known][::-1]])
    return outline


class SeedsLayer(Layer):
    """Thousands of seeds are slow to paint, so the picture of them is kept while the pointer moves over it."""

    def __init__(self, box: Any) -> None:
        super().__init__(box, depth=0)
        for item in (self.path, self.marks):
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def put(self, seeds: Seeds, view: Viewport) -> None:
        self.hide()
        crosses = seeds.style == "crosses"
        colour = theme.faded(theme.line_colour(seeds.colour), 0.8 if crosses else seeds.opacity)
        x = view.x.place(seeds.x)
        y = view.heights(seeds.y, crosses)
        if seeds.style != "lines":
            self._put_marks(x.ravel(), y.ravel(), colour, (7 if crosses else 5) * view.zoom, crosses)
            return
        known = np.isfinite(x) & np.isfinite(y)
        joins_the_next = known & np.pad(known[:, 1:], ((0, 0), (0, 1)))
        self.path.setPath(pg.arrayToQPath(x[known], y[known], joins_the_next[known]))
        self.path.setPen(pen_of(colour, 1))
        self.path.show()
