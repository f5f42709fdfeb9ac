"""Checking the user's function against a built-in, and showing the report."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from tdgui.checker import CodeReport, check_code
from tdgui.errors import NeedsConsent
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, column, row
from tdgui.learning.registry import title


class Checks(QDialog):
    """The report. It stays open beside the window, so that the code can be mended while the report is read."""

    blamed = Signal(str, int)  # the source that was checked, and the line where it first differs, or 0

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setAccessibleName("The check's report")
        close = button("Close", "Put the report away.", self.hide)
        self.setLayout(column(self.report, row(None, close), margin=8))
        self.resize(820, 440)

    def start(self, reference: str) -> None:
        if (frame := self.session.frame) is None:
            return
        if not frame.algorithm.trusted:
            self.session.failed.emit(NeedsConsent.of("algorithm", frame.algorithm.setting))
            return
        heading = f"{frame.algorithm.name} against {title(reference)}"
        settings = frame.settings

        def show(report: CodeReport) -> None:
            self.session.noticed.emit("")
            self.setWindowTitle(heading)
            self.report.setPlainText(str(report))
            self.blamed.emit(frame.algorithm.code.source, report.source_line or 0)
            self.show()
            self.raise_()

        self.session.noticed.emit(f"Checking {heading}…")
        self.session.in_background(lambda: check_code(settings.algorithm, reference, settings), show, may_hang=True)
