"""A lesson's own figure, on a tab beside the study's charts. A study with no panels has no tabs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QTabWidget, QWidget

from tdgui.charts.panels.data import Sheet
from tdgui.charts.panels.sheet import sheet_of
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, column, describe, framed, row
from tdgui.studies.measuring import Cancelled
from tdgui.studies.result import Result

DPI = 200
WAITING = "The figure is drawn when all of the study's runs are done."
DRAWING = "Drawing the figure…"


class SheetView(QWidget):
    """An image that fits the space, or else a message."""

    def __init__(self) -> None:
        super().__init__()
        describe(self, "The lesson's figure", "The lesson's figure, as it will print.")
        self.shown: QImage | str = WAITING

    def put(self, shown: QImage | str) -> None:
        self.shown = shown
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if isinstance(self.shown, str):
                painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.shown)
                return
            ratio = self.devicePixelRatioF()
            smooth = Qt.TransformationMode.SmoothTransformation
            fitted = self.shown.scaled(self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            place = QRect(self.rect().topLeft(), fitted.size() / ratio)
            place.moveCenter(self.rect().center())
            painter.drawImage(place, fitted)


class SheetTabs(QTabWidget):
    def __init__(self, session: Session, charts: QWidget, export: Callable[[Sheet | None], None]) -> None:
        super().__init__(tabBarAutoHide=True)
        self.session = session
        self.sheet: Sheet | None = None
        self.view = SheetView()
        tip = "Save this figure as PDF, SVG, PNG or CSV."
        self.save_button = button("Save…", tip, lambda: export(self.sheet), "quiet")
        self.page = framed(column(row(None, self.save_button), self.view, margin=8, spacing=2, grow=self.view), "card")
        self._result: Result | None = None
        self._is_complete = False
        self._is_asked_for = False
        self.addTab(charts, "Charts and ranking")
        self.currentChanged.connect(self._draw_if_shown)

    def follow(self, result: Result | None) -> None:
        """Turns to the figure when a study finishes. That of a stored study waits for a click, since it may train."""
        is_complete = result is not None and result.runs_done == result.study.runs
        if result is self._result and is_complete == self._is_complete:
            return
        self._result = result
        self._is_complete = is_complete
        self._is_asked_for = False
        self.sheet = None
        self.save_button.setEnabled(False)
        self.view.put(WAITING)
        self.removeTab(self.indexOf(self.page))
        if result and result.study.options.panels:
            self.addTab(self.page, "The lesson's figure")
            if is_complete and not result.study.stored:
                self.setCurrentWidget(self.page)

    def _draw_if_shown(self) -> None:
        result = self._result
        if result and self._is_complete and self.currentWidget() is self.page and not self._is_asked_for:
            self._is_asked_for = True
            self.view.put(DRAWING)
            job = partial(_drawn, result.snapshot(), partial(self._stop_unless_wanted, result))
            self.session.in_background(job, partial(self._show, result), may_hang=True)

    def _stop_unless_wanted(self, result: Result) -> None:
        if self.session.closed or result is not self._result:
            raise Cancelled

    def _show(self, result: Result, found: tuple[Sheet, QImage] | Exception) -> None:
        if result is not self._result or isinstance(found, Cancelled):
            return
        if isinstance(found, Exception):
            self._is_asked_for = False
            self.view.put(f"The figure cannot be drawn. {found}")
            return
        self.sheet, image = found
        self.view.put(image)
        self.save_button.setEnabled(True)


def _drawn(result: Result, check: Callable[[], None]) -> tuple[Sheet, QImage] | Exception:
    from tdgui.charts.figures import pixels  # matplotlib is slow to import

    try:
        sheet = sheet_of(result, check)
        rgb = pixels(sheet, DPI)
    except Exception as error:  # shown in the figure's place
        return error
    height, width, _ = rgb.shape
    return sheet, QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
