"""A `Chart` on the screen, through pyqtgraph."""

import html
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy, QWidget

from tdgui.charts.data import Chart, Series
from tdgui.charts.shapes import short
from tdgui.gui import theme
from tdgui.gui.widgets import column, label
from tdgui.run.explanation import number

SIDES = ("bottom", "left")
UNBROKEN = str.maketrans({" ": "\u00a0", "-": "\u2011"})
MARKS = {"line": "━", "dashed": "┅", "faint": "▒", "points": "●", "dots": "●", "crosses": "×"}


def _tick_texts(values: list[float], scale: float, spacing: float) -> list[str]:
    coarse = spacing >= max(map(abs, values), default=0) / 100
    return [short(v) if abs(v) >= 1e4 and coarse else f"{round(v, 12) + 0.0:.7g}".replace("-", "−") for v in values]


class ChartView(QWidget):
    clicked = Signal(float)  # at an x

    def __init__(self, name: str) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.plot, self.legend = (
            pg.PlotWidget(background=None, enableMenu=False),
            label(style="muted", wrap=True, rich=True),
        )
        self.plot.setAccessibleName(name)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMinimumSize(120, 70)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.item = self.plot.getPlotItem()
        self.item.hideButtons()
        self.item.setMouseEnabled(False, False)
        self.item.disableAutoRange()
        self.item.layout.setContentsMargins(0, 6, 12, 0)
        for side in SIDES:
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = _tick_texts
            axis.setStyle(maxTickLevel=0, tickLength=4, hideOverlappingLabels=False)
        self.level, self.cursor_line = pg.InfiniteLine(angle=0), pg.InfiniteLine(angle=90)
        for line in (self.level, self.cursor_line):
            self.item.addItem(line, ignoreBounds=True)
            line.hide()
        self._drawn: list[tuple[Any, QGraphicsPathItem, QGraphicsPathItem]] = []
        self._look: object = None
        self.legend.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(column(self.plot, self.legend, spacing=0, grow=self.plot))
        self.plot.scene().sigMouseClicked.connect(self._clicked)

    def put(self, chart: Chart) -> None:
        self.chart, look, zoom = chart, theme.current(), theme.zoom(self)
        chart = _on_log_axis(chart) if chart.log_x else chart
        if self._look != (state := (look, zoom, chart.x_label, chart.y_label, chart.x_ticks)):
            self._look = state
            self._restyle(chart, look, zoom)
        while len(self._drawn) < len(chart.series):
            self._drawn.append((pg.PlotCurveItem(), QGraphicsPathItem(), QGraphicsPathItem()))
            self._drawn[-1][0].setSegmentedLineMode("on")  # far quicker for wide lines
            for item, depth in zip(self._drawn[-1], (1, 0, 2), strict=True):
                item.setZValue(depth)
                self.item.vb.addItem(item, ignoreBounds=True)
        span = _span(chart)
        for place, items in enumerate(self._drawn):
            for item in items:
                item.setVisible(place < len(chart.series))
            if place < len(chart.series):
                self._draw(chart.series[place], *items, zoom, span[1])
        for line, at in ((self.level, chart.level and chart.level[1]), (self.cursor_line, chart.cursor)):
            line.setVisible(at is not None)
            line.setValue(at or 0)
        low, high = span[1]
        needs_digits = high - low < 0.01 * max(abs(low), abs(high))  # ticks such as 165.62 would cover the axis's name
        if (width := (72 if needs_digits else 56) * zoom) != self.item.getAxis("left").fixedWidth:
            self.item.getAxis("left").setWidth(width)
        self.item.setRange(xRange=span[0], yRange=span[1], padding=0)
        keys = [(theme.line_colour(s.colour).name(), MARKS[s.style], s.label) for s in chart.series if s.label]
        keys += [(look.text, "┅", f"{chart.level[0]} {number(chart.level[1])}")] if chart.level else []
        parts = [
            f'<span style="color:{c}">{mark}</span>&nbsp;{html.escape(text).translate(UNBROKEN)}'
            for c, mark, text in keys
        ]
        self.legend.setText(" &nbsp; ".join([*parts, f"<i>{html.escape(chart.note)}</i>&nbsp;"]))

    def _draw(
        self,
        series: Series,
        curve: Any,
        band: QGraphicsPathItem,
        dots: QGraphicsPathItem,
        zoom: float,
        span: tuple[float, float],
    ) -> None:
        colour, faint, reach = (theme.line_colour(series.colour), series.style == "faint", 20 * (span[1] - span[0]))
        x, y = np.asarray(series.x, float), np.clip(series.y, span[0] - reach, span[1] + reach)
        style = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
        pen = pg.mkPen(theme.faded(colour, 0.35 if faint else 1), width=1 if faint else 1.8 * zoom**2, style=style)
        joined = series.style not in ("dots", "crosses") and np.isfinite(y).any()
        curve.setData(x if joined else [], y if joined else [], pen=pen, antialias=not faint, connect="finite")
        curve.setSegmentedLineMode("off" if series.style == "dashed" or faint else "on")
        outline = QPainterPath()
        if series.low is not None and series.high is not None:
            known = np.isfinite(series.low) & np.isfinite(series.high)
            low, high = (np.clip(bound[known], span[0] - reach, span[1] + reach) for bound in (series.low, series.high))
            if series.style == "dots":
                outline = pg.arrayToQPath(np.repeat(x[known], 2), np.stack([low, high], 1).ravel(), "pairs")
            else:
                outline = pg.arrayToQPath(np.r_[x[known], x[known][::-1]], np.r_[low, high[::-1]])
        band.setPath(outline)
        band.setPen(pen if series.style == "dots" else pg.mkPen(None))
        band.setBrush(theme.faded(colour, 0.16 if faint else 0.22))
        marked = np.isfinite(y) & (series.style in ("points", "dots") or len(x) == 1)
        ends = np.stack([y[marked], y[marked] + 1e-5 * reach], 1).ravel()  # a dot is a very short line with round ends
        dots.setPath(pg.arrayToQPath(np.repeat(x[marked], 2), ends, "pairs"))
        dot = pg.mkPen(colour, width=(8 if series.style == "dots" else 5) * zoom)
        dot.setCapStyle(Qt.PenCapStyle.RoundCap)
        dots.setPen(dot)

    def _restyle(self, chart: Chart, look: theme.Theme, zoom: float) -> None:
        font = QFont(self.font())
        font.setPixelSize(size := round(11 * zoom))
        self.plot.setBackground(look.card)
        for side, text in zip(SIDES, (chart.x_label, chart.y_label), strict=True):
            axis = self.item.getAxis(side)
            axis.setPen(look.muted)
            axis.setTextPen(look.muted)
            axis.setTickFont(font)
            axis.setLabel(html.escape(text), color=look.muted, **{"font-size": f"{size}px"})
        self.item.getAxis("bottom").setHeight(36 * zoom)
        self.item.getAxis("bottom").setTicks([chart.x_ticks] if chart.x_ticks else None)
        self.level.setPen(pg.mkPen(look.text, width=zoom, style=Qt.PenStyle.DashLine))
        self.cursor_line.setPen(pg.mkPen(theme.GLOW, width=2 * zoom))

    def _clicked(self, event: Any) -> None:
        self.clicked.emit(self.item.vb.mapSceneToView(event.scenePos()).x())


def _on_log_axis(chart: Chart) -> Chart:
    """The same with each x as its logarithm, and a tick at each power of ten."""
    series = [replace(each, x=np.log10(each.x)) for each in chart.series]
    most = max((each.x.max(initial=1) for each in series), default=1)
    ticks = [(float(power), short(10.0**power)) for power in range(math.ceil(most) + 1)]
    cursor = math.log10(chart.cursor) if chart.cursor else None
    return replace(chart, series=series, x_ticks=ticks, cursor=cursor)


def _span(chart: Chart) -> tuple[tuple[float, float], tuple[float, float]]:
    def extent(arrays: list[Any], margin: float) -> tuple[float, float]:
        values = np.concatenate([[], *(array for array in arrays if array is not None)])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        pad = margin * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 0.5
        return low - pad, high + pad

    x = extent([series.x for series in chart.series], 0.12 if chart.x_ticks and not chart.log_x else 0.015)
    x = x if chart.x_ticks or x[1] - x[0] > 3 or chart.x_label not in ("episode", "step") else (0, max(x[1], 5))
    x = (-0.1, max(x[1], 1) + 0.1) if chart.log_x else x
    heights = [array for series in chart.series for array in (series.y, series.low, series.high)]
    return x, chart.y_limits or extent([*heights, chart.level and [chart.level[1]]], 0.06)
