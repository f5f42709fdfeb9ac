"""Designing a study, running it in the background, and handing its runs to the Run tab."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from tdgui.errors import InputError
from tdgui.gui.controls.panel import Panel, applies
from tdgui.gui.study.form import StudyForm, variables
from tdgui.gui.study.job import Job, record, write_all
from tdgui.gui.study.results import Results
from tdgui.gui.training.session import Session
from tdgui.gui.views.plots import Export
from tdgui.gui.widgets import button, column, framed, label, row, scrolled, splitter
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.studies.design import Options, Study, symbol

FIRST = Options(vary={"algorithm": ["sarsa", "expected-sarsa", "q-learning"]})


class StudyTab(QWidget):
    recorded = Signal(str)  # the file from which a study can be opened again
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
        self._followed: dict[str, Any] = {}  # the Run tab's settings at the last look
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
        self.form.offer(variables(start.settings, start.world))
        self._sizer.start()

    def follow(self, run: Start) -> None:
        """Takes up what has changed in the Run tab since the last look, and keeps what was set here."""
        before, now = self._followed, run.settings.in_force()
        self._followed = now
        if self.base is None or (before and before["env"] != now["env"]):
            self.set_base(run)
        elif changes := {key: value for key, value in now.items() if before and before[key] != value}:
            try:
                self.set_base(start_from_settings(self.base.settings.changed(changes), like=run))
            except InputError:  # the two do not go together
                self.set_base(run)

    def put(self, study: Study) -> None:
        self._followed = frame.settings.in_force() if (frame := self.session.frame) else {}
        self.set_base(start_from_settings(study.base, like=self.base))
        self.form.put(study.options)

    def study(self) -> Study | None:
        """What the form describes, or None with the reason on show."""
        try:
            study = _designed(self.base, self.form.options()) if self.base else None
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
            self.session.in_background(partial(record, study), self.recorded.emit)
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
                partial(write_all, result, Path(folder), list(self.results.seen.values())),
                lambda _: self.session.noticed.emit(f"Saved the study in {folder}"),
            )

    def _change_base(self, overrides: dict[str, Any]) -> None:
        try:
            if self.base:
                self.set_base(start_from_settings(settings_and_env(self.base.settings, overrides)[0], like=self.base))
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
            if result in self.results.studies.options:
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


def _designed(base: Start, options: Options) -> Study:
    """Where tests are exact and cheap, they are taken all along, so that the error has a curve."""
    study, settings, model = Study(base.settings, options), base.settings, base.world.model
    for key in options.vary:
        starts = [configuration.start for configuration in study.configurations]
        if not any(
            applies(key.partition(".")[0], s.settings, s.world) and (key != "trace" or s.settings.lambda_)
            for s in starts
        ):
            raise InputError(f"Varying {symbol(key)} would change nothing with the settings on the left.")
    cheap = base.world.make_env and model is not None and model.chance.size * study.runs < 2e6
    if cheap and options.evaluate and settings.eval_every is None and settings.episode_budget:
        return Study(settings.changed({"eval_every": max(settings.episode_budget // 50, 1)}), options)
    return study


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 100
        else f"{seconds / 60:.0f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )
