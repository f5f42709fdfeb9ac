"""Designing a study, running it in the background, and handing its runs to the Run tab."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QProgressBar, QWidget

from tdgui.errors import InputError, NeedsConsent
from tdgui.gui.controls.panel import Panel
from tdgui.gui.study.designing import changed_base, designed, size_of
from tdgui.gui.study.form import StudyForm, variables
from tdgui.gui.study.job import Job, write_all
from tdgui.gui.study.keeping import KeptStudies, make_room
from tdgui.gui.study.own_code import WITH_CODE, Unread, VariedFiles
from tdgui.gui.study.results import Results, RunToOpen
from tdgui.gui.study.sheet import SheetTabs
from tdgui.gui.training.session import Session
from tdgui.gui.views.plots import Export
from tdgui.gui.widgets import button, column, framed, label, row, scrolled, splitter
from tdgui.learning.registry import named
from tdgui.run.start import Start, start_from_settings
from tdgui.settings.algorithms import is_own
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.studies.design import Options, Study
from tdgui.studies.folder import DESIGN, load_study
from tdgui.studies.own_functions import consent_to_functions
from tdgui.studies.result import Result
from tdgui.workspace.file_kinds import code_named_in, holds_own_code
from tdgui.workspace.workspace import Workspace

FIRST = Options(vary={"algorithm": ["sarsa", "expected-sarsa", "q-learning"]})


class StudyTab(QWidget):
    recorded = Signal(str)  # the file from which a study can be opened again
    consent_needed = Signal(object, object)  # the names of the code, and what to call if the user agrees
    copies_found = Signal(object, object)  # the same for algorithms that a run or a folder holds
    copy_found = Signal(object, object)  # the same, with a NeedsConsent for a folder's task or functions
    opened = Signal()  # one of its runs is in the Run tab

    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.session = session
        self.panel = Panel()
        self.form = StudyForm()
        self.results = Results(session, export)
        self.sheets = SheetTabs(session, self.results, export)
        self.base: Start | None = None
        self.job: Job | None = None
        self.kept = KeptStudies()
        self.files = VariedFiles()
        self.size_label = label(wrap=True)
        self.status = label(style="muted", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Study progress")
        self.progress.setMaximum(1000)
        self.start_button = button("Start", "Start the study (F5).", self.start, "primary")
        self.resume_button = button("Resume", "Do the runs that the study on show still lacks.", self.resume)
        self.cancel_button = button("Cancel", "Stop, and keep what is finished.", self.cancel)
        self.save_button = button(
            "Save all…",
            "Write every figure, tidy CSV, per-seed arrays and the study's TOML to a folder.",
            self.save_all,
        )
        buttons = row(
            self.start_button, self.resume_button, self.cancel_button, self.save_button, grow=self.start_button
        )
        foot = column(self.size_label, buttons, self.progress, self.status, margin=8)
        scroller = scrolled(column(self.form, None, margin=8))
        right = framed(column(scroller, foot, spacing=0, grow=scroller), "card")
        self.left = framed(column(self.panel), "card")
        for side in (self.left, right):
            side.setMinimumWidth(260)
        self.setLayout(column(splitter("study", [self.left, self.sheets, right], [285, 770, 285], grow=1)))
        self._ticker = QTimer(self, interval=200)
        self._sizer = QTimer(self, singleShot=True, interval=150)
        self._ticker.timeout.connect(self._tick)
        self._sizer.timeout.connect(self._show_size)
        self._drawn: int | None = None  # runs of the job that are on show
        self._span: tuple[int, int] | None = None  # the form's, at the last look
        self._followed: dict[str, Any] = {}  # the Run tab's settings at the last look
        self.panel.requested.connect(self._request_change)
        self.form.changed.connect(self._sizer.start)
        self.form.adding.connect(self._add_named)
        self.results.opening.connect(self._open_run)
        self.results.rerunning.connect(self._rerun)
        self.results.switched.connect(self._enable)
        self.form.put(FIRST)
        self._enable()

    def set_base(self, start: Start) -> None:
        self.base = start
        self.panel.put(start.settings, start.world, start.features)
        self.form.offer(variables(start.settings, start.world))
        self.files.adopt([getattr(start.settings, key) for key in WITH_CODE])
        for line in self.form.rows if is_own(start.settings.algorithm) else []:
            if line.levels() == FIRST.vary["algorithm"]:  # or the user's own would be left out of the first study
                line.include(start.settings.algorithm)
        self._sizer.start()

    def follow(self, run: Start) -> None:
        """Takes up what has changed in the Run tab since the last look, and keeps what was set here."""
        before = self._followed
        now = run.settings.in_force()
        self._followed = now
        changes = {key: value for key, value in now.items() if before and before[key] != value}
        if before and is_own(now["algorithm"]) and now["algorithm"] is not before["algorithm"]:  # saved again
            changes |= {key: now[key] for key in ("algorithm", "algorithm_options")}
        if self.base is None or "env" in changes:
            self.set_base(run)
        elif changes:
            try:
                self.set_base(start_from_settings(self.base.settings.changed(changes), like=run))
            except InputError:  # the two do not go together
                self.set_base(run)

    def follow_from_here(self) -> None:
        """Whatever has changed in the Run tab so far is not taken up."""
        self._followed = frame.settings.in_force() if (frame := self.session.frame) else {}

    def put(self, study: Study) -> None:
        """A stored study makes its own base, since only it knows which of its code may run."""
        base = study.start({}) if study.stored else start_from_settings(study.base, like=self.base)
        self.follow_from_here()
        self.set_base(base)
        self.files.adopt([getattr(each.settings, key) for each in study.configurations for key in WITH_CODE])
        self.form.put(study.options)
        self._span = study.options.span

    def open_results(self, path: str, env: Any = None, then: Callable[[], Any] | None = None, **functions: Any) -> None:
        """Shows what a study's folder holds. `env` and `functions` name the code that the user has agreed to run."""
        self.kept.adopt(Path(path).parent)

        def show(result: Result) -> None:
            if not self._is_running(result):
                if all(each.can_start and not each.start.world.in_python for each in result.configurations):
                    with suppress(NeedsConsent):  # its base may name code that none of its configurations runs
                        self.put(result.study)
                self.results.put(result)
                self.progress.setValue(1000 * result.runs_done // result.study.runs)
                self.status.setText(f"Opened {result.runs_done:,} of {result.study.runs:,} runs.")
            if holds_own_code(path):
                self._with_its_task(self.results.refresh)
            if then:
                then()

        # One at a time, so that several studies arrive in the order that they were asked for.
        self.session.do(lambda _: load_study(path, env, **functions), show)

    def study(self) -> Study | None:
        """What the form describes, or None with the reason on show."""
        try:
            study = designed(self.base, self.files.filled_in(self.form.options())) if self.base else None
        except InputError as error:
            self.form.form.blame(error.setting)
            self._say_size(str(error), fault=not isinstance(error, Unread))
            return None
        self.form.form.blame(None)
        return study

    def start(self) -> None:
        """Any files among the varied algorithms are read afresh, and asked about the first time."""
        try:
            options = self.form.options()
        except InputError:
            self.study()  # which shows the reason
            return
        if unknown := self.files.unknown(options):
            self.consent_needed.emit(unknown, partial(self._read_files, options))
        elif any(is_own(value) for key in WITH_CODE for value in options.vary.get(key, [])):
            self._read_files(options)
        else:
            self._start()

    def _read_files(self, options: Options) -> None:
        def start(read: dict[str, str]) -> None:
            self.files.adopt(list(read.values()))
            self._start()

        self.session.in_background(partial(self.files.read, options), start, may_hang=True)

    def _start(self) -> None:
        if self._busy or not (study := self.study()) or not self._may_run(study, self._start):
            return
        folder = self.form.folder.text().strip()
        self._launch(study, Path(folder) if folder else None)

    def resume(self) -> None:
        if not self._busy and (result := self._with_its_task(self.resume)):
            self._launch(result.study, result.store.folder)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel.set()

    def save_all(self) -> None:
        result = self.results.result
        if result is None or not result.runs_done:
            return
        folder = QFileDialog.getExistingDirectory(self, "Folder for the study")
        if not folder:
            return
        frozen = result.snapshot()

        def saved(_: object) -> None:
            whole = frozen.runs_done == result.runs_done and not self._is_running(result)
            self.kept.set_saved(result.store.folder, whole and Path(folder).resolve() != result.store.folder)
            self.recorded.emit(str(Path(folder) / DESIGN))
            self.session.noticed.emit(f"Saved the study in {folder}")

        self.session.in_background(partial(write_all, frozen, Path(folder), list(self.results.seen.values())), saved)

    @property
    def _busy(self) -> bool:
        return self._ticker.isActive()

    def _is_running(self, result: Result) -> bool:
        running = self.job.result if self.job and self._busy else None
        return running is not None and running.store.folder == result.store.folder

    def _launch(self, study: Study, folder: Path | None) -> None:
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
        self.session.in_background(partial(job.run, self.form.form.editors["workers"].value()), may_hang=True)
        self.session.in_background(make_room)
        self._ticker.start()
        self._enable()

    def _with_its_task(self, retry: Callable[[], Any]) -> Result | None:
        """The result on show, if its task can be made. For stored Python code that takes the user's consent."""
        result = self.results.result
        try:
            for configuration in result.configurations if result else []:
                _ = configuration.start
        except NeedsConsent as error:
            assert result and result.store.folder
            self._ask_consent(error, result.study, str(result.store.folder / DESIGN), retry)
            return None
        except InputError as error:
            self.session.failed.emit(error)
            return None
        return result if result and self._may_run(result.study, retry) else None

    def _ask_consent(self, need: NeedsConsent, study: Study, path: str, retry: Callable[[], Any]) -> None:
        """If the user agrees, the stored study is opened again with that code allowed."""
        if need.setting in FUNCTION_SETTINGS:
            need.stored, functions = consent_to_functions(study.base, study.options)
            agree = partial(self.open_results, path, list(study.trusted), retry, **functions)
        else:
            agree = partial(self.open_results, path, [*study.trusted, need.code], retry)
        if need.stored:
            self.copy_found.emit(need, agree)
        else:
            self.consent_needed.emit([need.code], agree)

    def _may_run(self, study: Study, retry: Callable[[], Any]) -> bool:
        """Asks about any stored algorithms that the user has not agreed to yet."""
        algorithms = (named(configuration.settings) for configuration in study.configurations)
        if stored := [algorithm for algorithm in dict.fromkeys(algorithms) if not algorithm.trusted]:
            self.copies_found.emit(stored, retry)
        return not stored

    def _request_change(self, overrides: dict[str, Any]) -> None:
        if (base := self.base) is None:
            return
        if code := code_named_in(overrides, base.settings):
            self.panel.put(base.settings, base.world, base.features, again=True)
            change = partial(changed_base, base, overrides)
            self.consent_needed.emit([code], partial(self.session.in_background, change, self.set_base, may_hang=True))
            return
        try:
            self.set_base(changed_base(base, overrides))
        except InputError as error:
            self.session.failed.emit(error)

    def _add_named(self) -> None:
        if self.base:
            self.form.add_named(self.base.settings)

    def _show_size(self) -> None:
        if (study := self.study()) is None:
            return
        self._say_size(size_of(study))
        if study.options.span != self._span:
            self._span = study.options.span
            # A new span needs no new runs, if every curve was kept.
            if (result := self.results.result) and result.kept_every_curve:
                result.span = self._span
                self.results.refresh()

    def _say_size(self, text: str, fault: bool = False) -> None:
        self.size_label.setText(text)
        self.size_label.setObjectName("fault" if fault else "")
        self.size_label.style().polish(self.size_label)

    def _tick(self) -> None:
        if (job := self.job) is None:
            return
        over = job.over  # read first, so that the rest is at least as recent
        result = job.result
        done = result.runs_done if result else 0
        self.progress.setValue(1000 * done // job.study.runs)
        self.status.setText(f"{job.notice} {job.progress(over, done)}".strip())
        if result and done and done != self._drawn:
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
        unfinished = result is not None and result.runs_done < result.study.runs and not self._busy
        self.start_button.setEnabled(not self._busy)
        self.resume_button.setVisible(unfinished)
        self.cancel_button.setVisible(not unfinished)
        self.cancel_button.setEnabled(self._busy)
        self.save_button.setEnabled(not self._busy and result is not None and result.runs_done > 0)

    def _open_run(self, wanted: RunToOpen) -> None:
        if (result := self._with_its_task(partial(self._open_run, wanted))) is None:
            return
        configuration = result.configurations[wanted.configuration]
        name = f"{configuration.name}, seed {configuration.settings.seed + wanted.number}"

        def open_run(workspace: Workspace) -> None:
            workspace.stage([result.run(wanted.configuration, wanted.number)], [name])
            if wanted.trained:
                workspace.train_then_go_to(wanted.episode, wanted.step)

        self.session.do(open_run, lambda _: self.opened.emit())

    def _rerun(self, metric: str) -> None:
        if not self._busy and (result := self._with_its_task(partial(self._rerun, metric))):
            self._launch(result.best_again(metric), None)
