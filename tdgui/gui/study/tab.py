"""Designing a study, running it in the background, and handing its runs to the Run tab."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from tdgui.errors import InputError
from tdgui.gui.controls.panel import Panel
from tdgui.gui.study.form import StudyForm, variables
from tdgui.gui.study.results import Results
from tdgui.gui.training.session import Session
from tdgui.gui.views.plots import Export
from tdgui.gui.widgets import button, column, framed, label, row, scrolled, splitter
from tdgui.run.start import Start, prepare, settle
from tdgui.studies.design import Options, Study
from tdgui.studies.result import Result
from tdgui.studies.runner import carry_out
from tdgui.studies.store import Store, claim
from tdgui.studies.tidy import write_tables

FIRST = Options(vary={"algorithm": ["sarsa", "expected-sarsa", "q-learning"]})


@dataclass
class Job:
    """A study under way. Its thread writes these; the tab's timer reads them."""

    study: Study
    cancel: Event = field(default_factory=Event)
    began: float = field(default_factory=time.monotonic)
    result: Result | None = None
    seconds: float | None = None  # that training took, once it is over
    over: bool = False

    def run(self, folder: str, workers: Any) -> None:
        try:
            self.result = result = Result(self.study, Store(self.study, folder or None))
            with closing(carry_out(result, workers)) as work:
                for _ in work:
                    if self.cancel.is_set():
                        return
            self.seconds = time.monotonic() - self.began
            if folder:
                write_all(result, Path(folder))
        finally:
            self.over = True


def write_all(result: Result, folder: Path) -> None:
    from tdgui.charts.figures import export_figures

    write_tables(result, claim(folder, result.study))
    export_figures(result, folder)


class StudyTab(QWidget):
    opened = Signal()  # one of its runs is in the Run tab

    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.session, self.panel, self.form, self.results = (session, Panel(), StudyForm(), Results(session, export))
        self.base: Start | None = None
        self.job: Job | None = None
        self.size_label, self.status, self.progress = (
            label(wrap=True),
            label(style="muted", wrap=True),
            QProgressBar(textVisible=False),
        )
        self.progress.setAccessibleName("Study progress")
        self.progress.setMaximum(1000)
        self.start_button = button("Start", "Start the study (F5).", self.start, "primary")
        self.cancel_button = button("Cancel", "Stop, and keep what is finished.", self.cancel)
        self.save_button = button(
            "Save all…",
            "Write every figure, tidy CSV, per-seed arrays and the study's TOML to a folder.",
            self.save_all,
        )
        buttons = row(self.start_button, self.cancel_button, self.save_button, grow=self.start_button)
        foot = column(self.size_label, buttons, self.progress, self.status, margin=8)
        right = framed(
            column(scroller := scrolled(column(self.form, None, margin=8)), foot, spacing=0, grow=scroller), "card"
        )
        self.left = framed(column(self.panel), "card")
        for side in (self.left, right):
            side.setMinimumWidth(260)
        self.setLayout(column(splitter("study", [self.left, self.results, right], [285, 770, 285], grow=1)))
        self._ticker, self._sizer = QTimer(self, interval=200), QTimer(self, singleShot=True, interval=150)
        self._ticker.timeout.connect(self._tick)
        self._sizer.timeout.connect(self._show_size)
        self._drawn = 0
        self.panel.form.editors["eval_every"].setPlaceholderText("only at the end")
        self.panel.requested.connect(self._change_base)
        self.form.changed.connect(self._sizer.start)
        self.form.adding.connect(self._add_named)
        self.results.opening.connect(self._open_run)
        self.results.rerunning.connect(self._rerun)
        self.form.put(FIRST)
        self._enable()

    def set_base(self, start: Start) -> None:
        self.base = start
        self.panel.put(start.settings, start.world)
        self.form.offer(variables(start.settings, start.world.family))
        self._sizer.start()

    def put(self, study: Study) -> None:
        self.set_base(prepare(study.base, like=self.base))
        self.form.put(study.options)

    def study(self) -> Study | None:
        """What the form describes, or None with the reason on show."""
        try:
            study = Study(self.base.settings, self.form.options()) if self.base else None
        except InputError as error:
            self.form.form.blame(error.setting)
            self._say_size(str(error), fault=True)
            return None
        self.form.form.blame(None)
        return study

    def start(self, study: Study | None = None, folder: str | None = None) -> None:
        if self.job and not self.job.over:
            return
        if study := study or self.study():
            self.job, self._drawn = (job := Job(study)), 0
            place, workers = (
                self.form.folder.text().strip() if folder is None else folder,
                self.form.form.editors["workers"].value(),
            )
            self.session.in_background(lambda: job.run(place, workers))
            self._ticker.start()
            self._enable()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel.set()

    def save_all(self) -> None:
        if (result := self.results.result) and (
            folder := QFileDialog.getExistingDirectory(self, "Folder for the study")
        ):
            self.session.in_background(
                lambda: write_all(result, Path(folder)),
                lambda _: self.session.noticed.emit(f"Saved the study in {folder}"),
            )

    def _change_base(self, overrides: dict[str, Any]) -> None:
        try:
            if self.base:
                self.set_base(prepare(settle(self.base.settings, overrides)[0], like=self.base))
        except InputError as error:
            self.session.failed.emit(error)

    def _add_named(self) -> None:
        if self.base:
            self.form.add_named(self.base.settings)

    def _show_size(self) -> None:
        if (study := self.study()) is None:
            return
        budgets = [(c.seeds, c.start.settings) for c in study.configurations]
        episodes, steps = (
            sum(seeds * (getattr(s, name) or 0) for seeds, s in budgets) for name in ("episode_budget", "steps")
        )
        work = " and ".join(f"{count:,} {unit}" for count, unit in ((episodes, "episodes"), (steps, "steps")) if count)
        self._say_size(
            f"{len(budgets):,} configuration{'s' * (len(budgets) > 1)}, {study.runs:,} runs, {work or 'no training'}"
        )
        # A new span needs no new runs, if every curve was kept.
        if (result := self.results.result) and result.kept_every_curve and result.span != study.options.span:
            result.span = study.options.span
            self.results.refresh()

    def _say_size(self, text: str, fault: bool = False) -> None:
        self.size_label.setText(text)
        self.size_label.setObjectName("fault" if fault else "")
        self.size_label.style().polish(self.size_label)

    def _tick(self) -> None:
        if (job := self.job) is None:
            return
        over, result, total = job.over, job.result, job.study.runs
        done, spent = result.runs_done if result else 0, time.monotonic() - job.began
        self.progress.setValue(1000 * done // total)
        if job.seconds is not None and result:
            self.status.setText(f"{result.steps:,} steps in {job.seconds:.1f} s." + ("" if over else " Writing files…"))
        elif over:
            self.status.setText(f"Stopped after {done:,} of {total:,} runs.")
        else:
            left = f", about {_duration(spent * (total - done) / done)} left" if done else ""
            self.status.setText(f"{done:,} of {total:,} runs{left}")
        if result and done > self._drawn:
            self._drawn = done
            if self.results.result is result:
                self.results.refresh()
            else:
                self.results.put(result)
        if over:
            self._ticker.stop()
        self._enable()

    def _enable(self) -> None:
        running = self._ticker.isActive()
        self.start_button.setEnabled(not running)
        self.cancel_button.setEnabled(running)
        self.save_button.setEnabled(not running and self.results.result is not None)

    def _open_run(self, configuration: int, index: int) -> None:
        if result := self.results.result:
            name = f"{result.configurations[configuration].name}, run {index}"
            self.session.do(
                lambda desk: desk.stage([result.run(configuration, index)], [name]), lambda _: self.opened.emit()
            )

    def _rerun(self, metric: str) -> None:
        if result := self.results.result:
            self.start(result.best_again(metric), folder="")


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 100
        else f"{seconds / 60:.0f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )
