"""File > Check a class: a folder of submissions, graded on the current run's task."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSortFilterProxyModel, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QPlainTextEdit, QProgressBar, QTableView, QWidget

from tdgui.checker.classroom.grades import HEADINGS, NO_SANDBOX, Grade, cell_text
from tdgui.checker.classroom.grading import Grading
from tdgui.errors import EnvError, InputError
from tdgui.gui.documents import Documents
from tdgui.gui.widgets import Banner, button, column, describe, label, row, splitter
from tdgui.run.explanation import task_title
from tdgui.settings import Settings
from tdgui.settings.schedules import describe as schedule_text

Role = Qt.ItemDataRole
REFRESH_MILLISECONDS = 100
COLUMN_WIDTHS = (240, 100, 80, 110, 90)
CHOOSE = "Choose the folder that holds the class's work: a file, or a subfolder, for each student."


class GradeTable(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grades: list[Grade] = []

    def show_grades(self, grades: list[Grade]) -> None:
        """The selection stays while the same submissions get their grades."""
        earlier = self.grades
        if len(grades) != len(earlier):
            self.beginResetModel()
            self.grades = list(grades)
            self.endResetModel()
            return
        self.grades = list(grades)
        for place, (old, new) in enumerate(zip(earlier, self.grades, strict=True)):
            if old is not new:
                self.dataChanged.emit(self.index(place, 0), self.index(place, len(HEADINGS) - 1))

    def rowCount(self, parent: Any = None) -> int:
        return len(self.grades)

    def columnCount(self, parent: Any = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return HEADINGS[section] if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        """The user role is what a column is sorted by."""
        if role not in (Role.DisplayRole, Role.UserRole):
            return None
        value = self.grades[index.row()].summary()[index.column()]
        if role == Role.DisplayRole:
            return cell_text(value)
        if index.column() == 0:
            return index.row()  # the files are in their natural order already
        if value is None:
            return -math.inf
        return value if isinstance(value, str) else float(value)


class ClassDialog(QDialog):
    """The grades. This dialog stays open beside the main window, where the task and its settings are chosen."""

    def __init__(self, window: QWidget, documents: Documents) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.setWindowTitle("Check a class")
        # The desktop keeps a dialog in front of its parent, where this one would hide the tables that it opens.
        self.winId()  # makes the native window
        self.windowHandle().setTransientParent(None)  # type: ignore[arg-type]
        self.documents = documents
        self.session = documents.session
        self.folder: Path | None = None
        self.grading: Grading | None = None
        self._thread = ThreadPoolExecutor(1, "tdgui-class")
        self._work: Future[None] | None = None
        self._cancelled = False
        self._timer = QTimer(self, interval=REFRESH_MILLISECONDS)
        self._timer.timeout.connect(self._refresh)
        self._build()
        self.session.changed.connect(self._show_task)
        self._show_state()

    def _build(self) -> None:
        self.choose_button = button("Folder…", CHOOSE, self.choose_folder)
        self.folder_label = label(CHOOSE, wrap=True)
        self.task_label = label(wrap=True)
        self.consent = QCheckBox(f"Run the students' Python files. {NO_SANDBOX}")
        describe(self.consent, "Run the students' Python files", "Each runs in its own process, with a time limit.")
        self.check_button = button("Check", "Grade every submission in the folder", self.start, "primary")
        self.cancel_button = button("Cancel", "Stop, and keep the grades so far", self.cancel)
        self.save_button = button("Save grades…", "Write a CSV file with a row for each submission", self.save)
        for each in (self.choose_button, self.check_button, self.cancel_button, self.save_button):
            each.setAutoDefault(False)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Submissions checked")
        self.tally = label(wrap=True)
        self.banner = Banner()
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("The selected submission's report")
        self.details.setPlaceholderText("Select a row to read its report. Double-click a table to open it.")
        self.standard = label(wrap=True)
        self._build_table()
        results = splitter("class", [self.table, self.details], [210, 270], vertical=True, grow=0)
        folder = row(self.choose_button, self.folder_label, grow=self.folder_label)
        tools = row(self.check_button, self.cancel_button, self.progress, self.tally, self.save_button, grow=self.tally)
        parts = folder, self.task_label, self.consent, tools, self.banner, results, self.standard
        self.setLayout(column(*parts, margin=10, spacing=8, grow=results))
        self.resize(1040, 660)

    def _build_table(self) -> None:
        self.model = GradeTable(self)
        self._sorted = QSortFilterProxyModel(self)
        self._sorted.setSourceModel(self.model)
        self._sorted.setSortRole(Role.UserRole)
        self.table = QTableView(wordWrap=False)
        table = self.table
        table.setAccessibleName("Grades")
        table.setModel(self._sorted)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setSortingEnabled(True)
        table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(round(1.6 * self.fontMetrics().height()))
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for place, width in enumerate(COLUMN_WIDTHS):
            table.setColumnWidth(place, width)
        table.selectionModel().currentRowChanged.connect(self._show_details)
        table.activated.connect(self._open)

    @property
    def is_busy(self) -> bool:
        return self._work is not None

    def open_beside(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self._show_task()

    def choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "The class's folder", str(self.folder or "")):
            self.folder = Path(chosen)
            self.folder_label.setText(chosen)
            self.consent.setChecked(False)  # it was given for another folder
            self._show_state()

    def start(self) -> None:
        frame = self.session.frame
        if frame is None or self.folder is None:
            return
        self.grading = None
        self._cancelled = False
        self.banner.hide()
        self.details.clear()
        self._work = self._thread.submit(self._carry_out, self.folder, frame.settings, self.consent.isChecked())
        self._timer.start()
        self._refresh()

    def _carry_out(self, folder: Path, settings: Settings, runs_code: bool) -> None:
        """Grades the folder. This runs on the dialog's own thread."""
        consent = {"algorithm": settings.algorithm} if runs_code else {}
        grading = Grading(folder, settings, consent)
        self.grading = grading
        if self._cancelled:
            grading.cancel()
        grading.finish()

    def cancel(self) -> None:
        self._cancelled = True
        if self.grading:
            self.grading.cancel()

    def save(self) -> None:
        assert self.grading
        report = self.grading.report
        path = QFileDialog.getSaveFileName(self, "Save", str(report.folder / "grades.csv"), "Grades (*.csv)")[0]
        try:
            if path:
                report.save(path)
                self.banner.say(f"Saved {path}")
        except InputError as error:
            self.banner.say(str(error), fault=True)

    def reject(self) -> None:
        """No student's code goes on running behind a closed dialog."""
        self.cancel()
        super().reject()

    def shut_down(self) -> None:
        self.reject()
        self._timer.stop()
        self._thread.shutdown()

    def _refresh(self) -> None:
        if self._work and self._work.done():
            error = self._work.exception()
            self._work = None
            self._timer.stop()
            if isinstance(error, InputError | EnvError):
                self.banner.say(str(error), fault=True)
            elif error:
                self.session.failed.emit(error)
        self.model.show_grades(self.grading.report.grades if self.grading else [])
        self._show_state()

    def _show_state(self) -> None:
        grading = self.grading
        busy = self.is_busy
        self.check_button.setVisible(not busy)
        self.check_button.setEnabled(self.folder is not None)
        self.cancel_button.setVisible(busy)
        self.progress.setVisible(busy)
        self.choose_button.setEnabled(not busy)
        self.consent.setEnabled(not busy)
        self.save_button.setEnabled(grading is not None and not busy)
        self.standard.setText(" ".join(grading.report.standard) if grading else "")
        if grading is None:
            self.progress.setMaximum(0)
            self.tally.clear()
            return
        total = len(grading.report.grades)
        self.progress.setMaximum(total)
        self.progress.setValue(grading.done)
        stopped = "Cancelled. " if grading.done < total else ""
        self.tally.setText(f"{grading.done:,} of {total:,}" if busy else stopped + grading.report.tally)

    def _show_task(self) -> None:
        if self.isVisible() and (frame := self.session.frame):
            settings = frame.settings
            task = task_title(frame.world.name)
            self.task_label.setText(
                f"Tables and logs are judged by the run on show: {frame.algorithm.name} on {task}, "
                f"α {schedule_text(settings.alpha)}, γ {settings.gamma:g}. Change these in the main window. "
                "Functions are compared with its algorithm, at an α and a γ that hide no mistake."
            )

    def _grade_at(self, index: QModelIndex) -> Grade:
        return self.model.grades[self._sorted.mapToSource(index).row()]

    def _show_details(self, index: QModelIndex) -> None:
        if index.isValid():
            grade = self._grade_at(index)
            self.details.setPlainText(grade.report or grade.problem)

    def _open(self, index: QModelIndex) -> None:
        grade = self._grade_at(index)
        if grade.kind == "table":
            self.documents.check(str(grade.submission.path))
            self.documents.window.raise_()
            self.documents.window.activateWindow()


def show_class_dialog(window: Any) -> None:
    """The dialog is made when it is first wanted, and keeps its grades until the window closes."""
    dialog = window.findChild(ClassDialog)
    if dialog is None:
        dialog = ClassDialog(window, window.documents)
        window.closed.connect(dialog.shut_down)
    dialog.open_beside()
