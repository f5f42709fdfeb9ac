"""A lesson's own figure, on a tab beside the study's charts. A study with no panels has no tabs."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from tdgui.charts.panels.data import Sheet
from tdgui.charts.panels.sheet import sheet_of
from tdgui.gui.study.sheet_view import SheetView
from tdgui.gui.training.session import Session, result_or_error
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.widgets import column, framed
from tdgui.studies.measuring import Cancelled
from tdgui.studies.result import Result

WAITING = "The figure is drawn when all of the study's runs are done."
DRAWING = "Drawing the figure…"


class SheetTabs(QTabWidget):
    def __init__(self, session: Session, charts: QWidget, export: Export) -> None:
        super().__init__(tabBarAutoHide=True)
        self.session = session
        self.sheet: Sheet | None = None
        self.view = SheetView(session)
        self.save_button = save_button("figure", export, lambda: self.sheet)
        self.page = framed(column(self.view, margin=4), "card")
        self.setCornerWidget(self.save_button)  # beside the tabs, where it takes no height from the figure
        self.save_button.hide()
        self._result: Result | None = None
        self._is_complete = False
        self._is_asked_for = False
        self.addTab(charts, "Charts and ranking")
        self.currentChanged.connect(self._draw_if_shown)

    def follow(self, result: Result | None) -> None:
        """Turns to the figure when a study finishes. A stored study's waits for a click: drawing it may train."""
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
        self.save_button.setVisible(self.currentWidget() is self.page)
        if result and self._is_complete and self.currentWidget() is self.page and not self._is_asked_for:
            self._is_asked_for = True
            self.view.put(DRAWING)
            job = partial(result_or_error, sheet_of, result.snapshot(), partial(self._stop_unless_wanted, result))
            self.session.in_background(job, partial(self._show, result), may_hang=True)

    def _stop_unless_wanted(self, result: Result) -> None:
        if self.session.closed or result is not self._result:
            raise Cancelled

    def _show(self, result: Result, found: Sheet | Exception) -> None:
        if result is not self._result or isinstance(found, Cancelled):
            return
        if isinstance(found, Exception):
            self._is_asked_for = False
            self.view.put(f"The figure cannot be drawn. {found}")
            return
        self.sheet = found
        self.view.put(found)
        self.save_button.setEnabled(True)
