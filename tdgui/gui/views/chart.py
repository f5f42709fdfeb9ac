"""A `Chart` on the screen, through pyqtgraph. It zooms, pans, takes log axes and reads out under the pointer."""

import html
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QColor, QCursor, QFont, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QMenu, QScrollArea, QSizePolicy, QToolButton, QWidget

from tdgui.charts.data import Chart
from tdgui.charts.pointing import seed_under
from tdgui.charts.scales import Scale, on_log_axes, scales_of, tick_text, uncut
from tdgui.gui import theme
from tdgui.gui.views.chart_items import SeedsLayer, SeriesLayer, Viewport, pen_of
from tdgui.gui.views.chart_pointer import PointerReadout
from tdgui.gui.widgets import button, column, footnote, menu_button
from tdgui.run.formulas import number

Range = tuple[float, float]
SIDES = ("bottom", "left")
UNBROKEN = str.maketrans({" ": "\u00a0", "-": "\u2011"})
SHORT_CLAUSE = 30  # characters. Such a part of a note is kept on one line.
# A series' key in the legend, by its style or else by its line's.
KEYS = {"faint": "▒", "dots": "●", "crosses": "×"}
LINE_KEYS = {
    "solid": "━━",
    "dashed": "━\u00a0━",
    "dotted": "····",
    "dash-dot": "━·━",
    "long-dash": "━━\u00a0━━",
    "dash-dot-dot": "━··",
}
MOST_ZOOM = 1000  # times the usual view
MOST_ZOOM_OUT = 4
AXES_TIP = "Log axes. On the plot, scroll to zoom and drag to pan. Scroll over an axis to zoom it alone."


class ChartView(QWidget):
    clicked = Signal(float)  # at an x
    seed_clicked = Signal(object)  # a `Seed`
    rescaled = Signal(bool, bool)  # the user wants x, and y, logarithmic or not

    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = pg.PlotWidget(background=None, enableMenu=False)
        self.plot.setAccessibleName(name)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMinimumSize(120, 70)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.item = self.plot.getPlotItem()
        self.item.hideButtons()
        self.item.disableAutoRange()
        self.item.layout.setContentsMargins(0, 6, 16, 0)
        for side in SIDES:
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = lambda values, _, spacing: [tick_text(value, spacing) for value in values]
            axis.setStyle(maxTickLevel=0, tickLength=4, hideOverlappingLabels=False)
        self.level = pg.InfiniteLine(angle=0)
        self.cursor_line = pg.InfiniteLine(angle=90)
        for line in (self.level, self.cursor_line):
            self.item.addItem(line, ignoreBounds=True)
            line.hide()
        self.readout = PointerReadout(self.plot)
        self.legend = footnote(rich=True)
        self.setLayout(column(self.plot, self.legend, spacing=0, grow=self.plot))

        self.menu = QMenu(self)
        self.log_x = self._add_log_action("Log scale across")
        self.log_y = self._add_log_action("Log scale upwards")
        self.menu.addAction("Reset zoom", self.reset_zoom)
        self.reset_button = button("Reset zoom", "Show the whole plot again.", self.reset_zoom)
        self.reset_button.setParent(self.plot)
        self.reset_button.hide()

        self._given: Chart | None = None
        self._shown: Chart | None = None  # on the axes that the user has asked for
        self._view = Viewport(Scale(), Scale(), (0, 1), 1)
        self._is_zoomed = False
        self._series: list[SeriesLayer] = []
        self._seeds: list[SeedsLayer] = []
        self._look: object = None
        self._ticks: dict[str, Any] = {}
        self._pointer: QPoint | None = None
        self.plot.viewport().installEventFilter(self)
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.item.vb.sigRangeChangedManually.connect(self._zoomed)

    def _add_log_action(self, text: str) -> QAction:
        action = self.menu.addAction(text)
        action.setCheckable(True)
        action.triggered.connect(self._rescale)
        return action

    def axes_button(self) -> QToolButton:
        """Makes a button with the menu of axes. A right click on the plot opens the same menu."""
        return menu_button("Axes", AXES_TIP, self.menu, "quiet")

    @property
    def chart(self) -> Chart | None:
        """The chart as it is on show, with the user's axes and zoom."""
        if not (self._shown and self._is_zoomed):
            return self._shown
        x_range, y_range = self.item.vb.viewRange()
        x_limits = tuple(self._view.x.value(x_range).tolist())
        return replace(uncut(self._shown), x_limits=x_limits, y_limits=tuple(self._view.y.value(y_range).tolist()))

    def put(self, chart: Chart) -> None:
        """The user's axes and zoom stay for as long as the chart is of the same thing."""
        if self._given is None or _subject(chart) != _subject(self._given):
            self._is_zoomed = False
            self.log_x.setChecked(chart.log_x)
            self.log_y.setChecked(chart.log_y)
        self._given = chart
        if self.log_y.isChecked() and not chart.log_y:
            chart = uncut(chart)
        chart = on_log_axes(replace(chart, log_x=False, log_y=False), self.log_x.isChecked(), self.log_y.isChecked())
        self._shown = chart
        self._restyle(chart)
        if not self._is_zoomed:
            self._show_whole(chart)
        self._draw(chart)

    def reset_zoom(self) -> None:
        self._is_zoomed = False
        if self._given:
            self.put(self._given)

    def _rescale(self) -> None:
        self.reset_zoom()
        self.rescaled.emit(self.log_x.isChecked(), self.log_y.isChecked())

    def _zoomed(self) -> None:
        if self._shown:
            self._is_zoomed = True
            self._draw(self._shown)

    def _show_whole(self, chart: Chart) -> None:
        x_range, y_range = _usual_ranges(chart)
        least_width = (x_range[1] - x_range[0]) / MOST_ZOOM
        least_height = (y_range[1] - y_range[0]) / MOST_ZOOM
        most_width = MOST_ZOOM_OUT * (x_range[1] - x_range[0])
        uncut_y_range = _usual_ranges(uncut(chart))[1] if chart.y_limits else y_range
        most_height = MOST_ZOOM_OUT * max(np.ptp(uncut_y_range), np.ptp(y_range))
        self.item.vb.setLimits(
            minXRange=least_width, minYRange=least_height, maxXRange=most_width, maxYRange=most_height
        )
        self.item.setRange(xRange=x_range, yRange=y_range, padding=0)

    def _draw(self, chart: Chart) -> None:
        x_range, (low, high) = self.item.vb.viewRange()
        view = Viewport(*scales_of(chart), (low, high), theme.zoom(self))
        self._view = view
        self._fill(self._series, SeriesLayer, chart.series)
        self._fill(self._seeds, SeedsLayer, chart.seeds)
        level = chart.level[1] if chart.level else np.nan
        cursor = np.nan if chart.cursor is None else chart.cursor
        for line, place in ((self.level, view.y.place(level)), (self.cursor_line, view.x.place(cursor))):
            line.setVisible(bool(np.isfinite(place)))
            line.setValue(float(np.nan_to_num(place)))
        self._put_ticks("bottom", chart.x_ticks or _log_ticks(view.x, *x_range))
        self._put_ticks("left", _log_ticks(view.y, low, high))
        width = _y_axis_width(low, high) * view.zoom
        if width != self.item.getAxis("left").fixedWidth:
            self.item.getAxis("left").setWidth(width)
        self.legend.setText(_legend(uncut(chart) if self._is_zoomed else chart))
        self.reset_button.setVisible(self._is_zoomed)
        self._place_reset_button()
        self._read_out()

    def _fill(self, layers: list[Any], new_layer: Any, parts: Any) -> None:
        while len(layers) < len(parts):
            layers.append(new_layer(self.item.vb))
        for layer, part in zip(layers, parts, strict=False):
            layer.put(part, self._view)
        for layer in layers[len(parts) :]:
            layer.hide()

    def _put_ticks(self, side: str, ticks: list[tuple[float, str]] | None) -> None:
        if ticks != self._ticks.get(side):
            self._ticks[side] = ticks
            self.item.getAxis(side).setTicks([ticks] if ticks else None)

    def _restyle(self, chart: Chart) -> None:
        look = theme.current()
        zoom = theme.zoom(self)
        if self._look == (look, zoom, chart.x_label, chart.y_label):
            return
        self._look = look, zoom, chart.x_label, chart.y_label
        size = round(11 * zoom)
        font = QFont(self.font())
        font.setPixelSize(size)
        self.plot.setBackground(look.card)
        for side, text in zip(SIDES, (chart.x_label, chart.y_label), strict=True):
            axis = self.item.getAxis(side)
            axis.setPen(look.muted)
            axis.setTextPen(look.muted)
            axis.setTickFont(font)
            axis.setLabel(html.escape(text), color=look.muted, **{"font-size": f"{size}px"})
            axis.resizeEvent()  # which centres the label
        self.item.getAxis("bottom").setHeight(36 * zoom)
        self.level.setPen(pen_of(QColor(look.text), zoom, "dashed"))
        self.cursor_line.setPen(pen_of(QColor(look.text), 1.5 * zoom, "dotted"))  # unlike any curve
        self.readout.restyle(look)

    def _place_reset_button(self) -> None:
        if self._is_zoomed:
            self.reset_button.adjustSize()
            self.reset_button.move(self.plot.width() - self.reset_button.width() - 14, 8)

    def _read_out(self) -> None:
        if self._shown and self._pointer is not None:
            self.readout.show(self._shown, self._pointer, self._view)
        else:
            self.readout.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent) and not event.modifiers() and self._is_on_a_scrolling_page():
            event.ignore()  # the page scrolls, and Ctrl zooms
            return True
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            self._pointer = None if event.buttons() else event.position().toPoint()
            self._read_out()
        elif event.type() == QEvent.Type.Leave:
            self._pointer = None
            self._read_out()
        elif event.type() == QEvent.Type.Resize:
            self._place_reset_button()
        return False

    def _is_on_a_scrolling_page(self) -> bool:
        parent = self.parentWidget()
        while parent and not isinstance(parent, QScrollArea):
            parent = parent.parentWidget()
        return isinstance(parent, QScrollArea) and parent.verticalScrollBar().isVisible()

    def _clicked(self, event: Any) -> None:
        pointer = self.readout.pointer_at(self.plot.mapFromScene(event.scenePos()), self._view)
        if event.button() == Qt.MouseButton.RightButton:
            self.menu.popup(QCursor.pos())
        elif self._shown and pointer and not event.double():
            if seed := seed_under(self._shown, pointer):
                self.seed_clicked.emit(seed)
            else:
                self.clicked.emit(float(self._view.x.value(pointer.x)))


def _subject(chart: Chart) -> tuple[object, ...]:
    return chart.title, chart.along, chart.y_label, chart.log_x, chart.log_y


def _y_axis_width(low: float, high: float) -> int:
    """The pixels that keep the ticks' numbers clear of the axis's name."""
    largest = max(abs(low), abs(high))
    if high - low < 0.01 * largest:  # the ticks need many digits, as 165.62 does
        return 72
    return 64 if largest >= 1000 else 56


def _log_ticks(scale: Scale, low: float, high: float) -> list[tuple[float, str]] | None:
    if scale.kind == "linear":
        return None
    return [(float(scale.place(value)), tick_text(value)) for value in scale.ticks(low, high)]


def _legend(chart: Chart) -> str:
    keys = [
        (theme.line_colour(series.colour).name(), KEYS.get(series.style, LINE_KEYS[series.line_style]), series.label)
        for series in chart.series
        if series.label
    ]
    if chart.level:
        name, height = chart.level
        keys.append((theme.current().text, LINE_KEYS["dashed"], f"{name} {number(height)}"))
    parts = [
        f'<b style="color:{colour}">{key}</b>&nbsp;{html.escape(name).translate(UNBROKEN)}'
        for colour, key, name in keys
    ]
    clauses = [text.translate(UNBROKEN) if len(text) <= SHORT_CLAUSE else text for text in chart.note.split("; ")]
    return " &nbsp; ".join([*parts, f"<i>{html.escape('; '.join(clauses))}</i>&nbsp;"])


def _usual_ranges(chart: Chart) -> tuple[Range, Range]:
    """The places along each axis that are on show before any zooming."""
    x_scale, y_scale = scales_of(chart)
    across = [series.x for series in chart.series] + [seeds.x for seeds in chart.seeds]
    x_range = _extent(x_scale, across, 0.12 if chart.x_ticks else 0.015)
    if chart.x_limits:
        x_range = _extent(x_scale, [chart.x_limits], 0)
    elif chart.x_label in ("episode", "step") and not (chart.x_ticks or chart.log_x) and np.ptp(x_range) <= 3:
        x_range = 0, max(x_range[1], 5)
    if chart.y_limits:
        return x_range, _extent(y_scale, [chart.y_limits], 0)
    heights = [part for series in chart.series for part in (series.y, series.low, series.high) if part is not None]
    heights += [seeds.y for seeds in chart.seeds]
    return x_range, _extent(y_scale, [*heights, chart.level[1:] if chart.level else ()], 0.06)


def _extent(scale: Scale, arrays: list[Any], margin: float) -> Range:
    places = scale.place(np.concatenate([[], *map(np.ravel, arrays)]))
    places = places[np.isfinite(places)]
    if not len(places):
        return 0, 1
    low = float(places.min())
    high = float(places.max())
    is_one_value = high - low <= 1e-9 * abs(high)
    pad_for_one_value = 0.1 * abs(high) or 0.5
    pad = pad_for_one_value if is_one_value else margin * (high - low)
    return low - pad, high + pad
