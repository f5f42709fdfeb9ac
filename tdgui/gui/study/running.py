"""Running a study in the background: its buttons, its progress, and saving what it found."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QProgressBar, QWidget

from tdgui.errors import InputError
from tdgui.gui.status import FULL
from tdgui.gui.study.job import Job, write_all
from tdgui.gui.study.keeping import KeptStudies, make_room
from tdgui.gui.study.results import Results
from tdgui.gui.study.sheet import SheetTabs
from tdgui.gui.training.session import Session, result_or_error
from tdgui.gui.widgets import button, column, label, row
from tdgui.studies.design import Study
from tdgui.studies.folder import DESIGN
from tdgui.studies.result import Result

SAVE_ALL = "Save all…"


class Running(QWidget):
    start_wanted = Signal()
    resume_wanted = Signal()
    recorded = Signal(str)  # the file from which a study can be opened again

    def __init__(self, session: Session, results: Results, sheets: SheetTabs) -> None:
        super().__init__()
        self.session = session
        self.results = results
        self.sheets = sheets
        self.job: Job | None = None
        self.kept = KeptStudies()
        self._is_saving = False
        self.status = label(style="muted", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Study progress")
        self.progress.setMaximum(FULL)
        self.start_button = button("Start", "Start the study (F5).", self.start_wanted.emit, "primary")
        self.resume_button = button(
            "Resume", "Do the runs that the study on show still lacks.", self.resume_wanted.emit
        )
        self.cancel_button = button("Cancel", "Stop, and keep what is finished.", self.cancel)
        self.save_button = button(
            SAVE_ALL,
            "Write every figure, tidy CSV, per-seed arrays and the study's TOML to a folder.",
            self.save_all,
        )
        buttons = row(
            self.start_button, self.resume_button, self.cancel_button, self.save_button, grow=self.start_button
        )
        self._parts = column(buttons, self.progress, self.status, grow=self.status)
        self.setLayout(self._parts)
        self._drawn: int | None = None  # runs of the job that are on show
        self._ticker = QTimer(self, interval=200)
        self._ticker.timeout.connect(self._tick)
        self.results.switched.connect(self._enable)
        self._enable()

    def lay_out(self, in_a_row: bool) -> None:
        self._parts.setDirection(QBoxLayout.Direction.LeftToRight if in_a_row else QBoxLayout.Direction.TopToBottom)
        self.status.setWordWrap(not in_a_row)
        self.status.setMinimumWidth(1)  # or a long line would widen the window

    def cancel(self) -> None:
        if self.job:
            self.job.cancel.set()

    def save_all(self) -> None:
        result = self.results.result
        if result is None or not result.runs_done or self._is_saving:
            return
        folder = QFileDialog.getExistingDirectory(self, "Folder for the study")
        if not folder:
            return
        frozen = result.snapshot()

        def saved(error: Exception | None) -> None:
            self._set_saving(False)
            if error:
                self.session.failed.emit(error)
                return
            whole = frozen.runs_done == result.runs_done and not self.is_at_work_on(result)
            self.kept.set_saved(result.store.folder, whole and Path(folder).resolve() != result.store.folder)
            self.recorded.emit(str(Path(folder) / DESIGN))
            self.session.noticed.emit(f"Saved the study in {folder}")

        figures = list(self.results.seen.values())
        self._set_saving(True)
        self.session.in_background(partial(result_or_error, write_all, frozen, Path(folder), figures), saved)

    def _set_saving(self, is_saving: bool) -> None:
        self._is_saving = is_saving
        self.save_button.setText("Saving…" if is_saving else SAVE_ALL)
        self._enable()

    @property
    def busy(self) -> bool:
        return self._ticker.isActive()

    def is_at_work_on(self, result: Result) -> bool:
        running = self.job.result if self.job and self.busy else None
        return running is not None and running.store.folder == result.store.folder

    def launch(self, study: Study, folder: Path | None, workers: int | None) -> None:
        """Without a folder of the user's, the study gets one of the window's."""
        if folder is None:
            try:
                folder = self.kept.new_folder()
            except InputError as error:
                self.session.failed.emit(InputError(f"This study will be lost unless you save it. {error}"))
        self.kept.set_saved(folder, False)
        job = Job(study, folder, exports=folder is not None and not self.kept.holds(folder))
        self.job = job
        self._drawn = None
        self.session.in_background(partial(job.run, workers), may_hang=True)
        self.session.in_background(make_room)
        self._ticker.start()
        self._enable()

    def show_stored(self, result: Result) -> None:
        self.results.put(result)
        self.progress.setValue(FULL * result.runs_done // result.study.runs)
        self.status.setText(f"Opened {result.runs_done:,} of {result.study.runs:,} runs.")

    def _tick(self) -> None:
        if (job := self.job) is None:
            return
        over = job.over  # read first, so that the rest is at least as recent
        result = job.result
        done = result.runs_done if result else 0
        self.progress.setValue(FULL * done // job.study.runs)
        self.status.setText(f"{job.notice} {job.progress(over, done)}".strip())
        is_first_or_last = self._drawn is None or over or done == job.study.runs
        if result and done and done != self._drawn and (is_first_or_last or self.results.has_time):
            if self._drawn is None:
                self.results.put(result)
                if job.folder:
                    self.recorded.emit(str(job.folder / DESIGN))
            self._drawn = done
            self.results.refresh()
        if over:
            self._ticker.stop()
        self._enable()

    def _enable(self) -> None:
        result = self.results.result
        self.sheets.follow(result)
        unfinished = result is not None and result.runs_done < result.study.runs and not self.busy
        self.start_button.setEnabled(not self.busy)
        self.resume_button.setVisible(unfinished)
        self.cancel_button.setVisible(not unfinished)
        self.cancel_button.setEnabled(self.busy)
        self.save_button.setEnabled(not (self.busy or self._is_saving) and result is not None and result.runs_done > 0)
