"""The Study tab: designing a study, starting it, and handing its runs to the Run tab."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from tdgui.errors import InputError, NeedsConsent
from tdgui.gui.controls.panel import Panel
from tdgui.gui.study.designing import changed_base, designed, size_of
from tdgui.gui.study.form import StudyForm, variables
from tdgui.gui.study.own_code import WITH_CODE, Unread, VariedFiles
from tdgui.gui.study.permissions import Permissions
from tdgui.gui.study.results import Results, RunToOpen
from tdgui.gui.study.running import Running
from tdgui.gui.study.sheet import SheetTabs
from tdgui.gui.training.session import Session, result_or_error
from tdgui.gui.views.export import Export
from tdgui.gui.widgets import column, framed, label, scrolled, splitter
from tdgui.run.start import Start, start_from_settings
from tdgui.settings.algorithms import is_own
from tdgui.settings.model import WORLD
from tdgui.studies.design import Options, Study
from tdgui.studies.folder import load_study
from tdgui.studies.result import Result
from tdgui.workspace.file_kinds import code_named_in, holds_own_code
from tdgui.workspace.workspace import Workspace

FIRST = Options(vary={"algorithm": ["sarsa", "expected-sarsa", "q-learning"]})


class StudyTab(QWidget):
    opened = Signal()  # one of its runs is in the Run tab

    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.session = session
        self.panel = Panel()
        self.form = StudyForm()
        self.results = Results(session, export)
        self.sheets = SheetTabs(session, self.results, export)
        self.base: Start | None = None
        self.running = Running(session, self.results, self.sheets)
        self.permissions = Permissions(session, self.results, self.open_results)
        self.files = VariedFiles()
        self.size_label = label(wrap=True)
        self._foot = column(self.size_label, self.running, margin=8)
        self._strip = column()
        self.transport = framed(self._strip)  # in the toolbar. It holds the buttons and the progress while presenting.
        scroller = scrolled(column(self.form, None, margin=8))
        self.right = framed(column(scroller, self._foot, spacing=0, grow=scroller), "card")
        self.left = framed(column(self.panel), "card")
        for side in (self.left, self.right):
            side.setMinimumWidth(260)
        self.setLayout(column(splitter("study", [self.left, self.sheets, self.right], [285, 770, 285], grow=1)))
        self._sizer = QTimer(self, singleShot=True, interval=150)
        self._sizer.timeout.connect(self._show_size)
        self._span: tuple[int, int] | None = None  # the form's, at the last look
        self._followed: dict[str, Any] = {}  # the Run tab's settings at the last look
        self._presenting = False
        self._has_fault = False  # in what the form describes
        self._changes: deque[dict[str, Any]] = deque()  # to the base. The first is under way, and the rest wait.
        self._after_changes: list[Callable[[], None]] = []
        self._is_sizing = False
        self._is_starting = False
        self.results.switched.connect(self._arrange)
        self.running.start_wanted.connect(self.start)
        self.running.resume_wanted.connect(self.resume)
        self.panel.requested.connect(self._request_change)
        self.form.changed.connect(self._sizer.start)
        self.form.adding.connect(self._add_named)
        self.results.opening.connect(self._open_run)
        self.results.rerunning.connect(self._rerun)
        self.form.put(FIRST)

    def present(self, presenting: bool) -> None:
        if presenting != self._presenting:
            self._presenting = presenting
            holder = self._strip if presenting else self._foot
            holder.addWidget(self.running)
            self.running.lay_out(in_a_row=presenting)
            self._arrange()
        self.results.present(presenting)

    def _arrange(self) -> None:
        """While presenting, the form gives way to the results, unless it has a fault to show."""
        self.left.setVisible(not self._presenting)
        self.right.setVisible(not self._presenting or self.results.result is None or self._has_fault)

    def set_base(self, start: Start) -> None:
        self.base = start
        self.panel.put(start.settings, start.world, start.features)
        self.form.offer(variables(start.settings, start.world))
        self.files.adopt([getattr(start.settings, key) for key in WITH_CODE])
        if is_own(start.settings.algorithm):  # it would otherwise be left out of the first study
            for line in self.form.rows:
                if line.levels() == FIRST.vary["algorithm"]:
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
        frame = self.session.frame
        self._followed = frame.settings.in_force() if frame else {}

    def put(self, study: Study, base: Start) -> None:
        self.follow_from_here()
        self.set_base(base)
        self.files.adopt([getattr(each.settings, key) for each in study.configurations for key in WITH_CODE])
        self.form.put(study.options)
        self._span = study.options.span

    def open_results(self, path: str, env: Any = None, then: Callable[[], Any] | None = None, **functions: Any) -> None:
        """Shows what a study's folder holds. `env` and `functions` name the code that the user has agreed to run."""
        self.running.kept.adopt(Path(path).parent)

        def load(_: Workspace) -> tuple[Result, Start | None]:
            result = load_study(path, env, **functions)
            return result, _base_for_the_form(result)

        def show(loaded: tuple[Result, Start | None]) -> None:
            result, base = loaded
            if not self.running.is_at_work_on(result):
                if base:
                    self.put(result.study, base)
                self.running.show_stored(result)
            if holds_own_code(path):
                self.permissions.result_to_run(self.results.refresh)
            if then:
                then()

        # One at a time, so that several studies arrive in the order that they were asked for.
        self.session.do(load, show)

    def design(self, then: Callable[[Study | None], Any]) -> None:
        """Gives `then` what the form describes, or None with the reason on show.

        The study is made in the background, since that makes the task of every configuration.
        """

        def show(found: Study | Exception) -> None:
            if isinstance(found, Study):
                self.form.form.blame(None)
                self._say_size(size_of(found))
            elif isinstance(found, InputError):
                self.form.form.blame(found.setting)
                self._say_size(str(found), fault=not isinstance(found, Unread))
            else:
                self.session.failed.emit(found)
            then(found if isinstance(found, Study) else None)

        options = result_or_error(lambda: self.files.filled_in(self.form.options()))
        if self.base is None:
            then(None)
        elif isinstance(options, Exception):
            show(options)
        else:
            self.session.in_background(partial(result_or_error, designed, self.base, options), show, may_hang=True)

    def start(self) -> None:
        """Any files among the varied algorithms are read afresh, and asked about the first time."""
        if self._changes:
            self._after_changes.append(self.start)
            return
        try:
            options = self.form.options()
        except InputError:
            self._show_size()  # which shows the reason
            return
        if unknown := self.files.unknown(options):
            self.permissions.consent_needed.emit(unknown, partial(self._read_files, options))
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
        if self.running.busy or self._is_starting:
            return
        folder = self.form.folder.text().strip()

        def launch(study: Study | None) -> None:
            self._is_starting = False
            if study and not self.running.busy and self.permissions.may_run(study, self._start):
                self._launch(study, Path(folder) if folder else None)

        self._is_starting = True
        self.design(launch)

    def resume(self) -> None:
        if not self.running.busy and (result := self.permissions.result_to_run(self.resume)):
            self._launch(result.study, result.store.folder)

    def _launch(self, study: Study, folder: Path | None) -> None:
        self.running.launch(study, folder, self.form.form.editors["workers"].value())

    def _request_change(self, overrides: dict[str, Any]) -> None:
        if (base := self.base) is None:
            return
        if code := code_named_in(overrides, base.settings):
            self.panel.put(base.settings, base.world, base.features, again=True)
            change = partial(changed_base, base, overrides)
            self.permissions.consent_needed.emit(
                [code], partial(self.session.in_background, change, self.set_base, may_hang=True)
            )
            return
        self._changes.append(overrides)
        if len(self._changes) == 1:
            self._make_next_change(base)

    def _make_next_change(self, base: Start) -> None:
        """A change that makes the task again is made in the background, since that can take seconds."""
        overrides = self._changes[0]
        job = partial(result_or_error, changed_base, base, overrides)
        if overrides.keys() & set(WORLD) or base.world.own_functions or base.world.in_python:
            self.session.in_background(job, partial(self._take_change, base), may_hang=True)
        else:
            self._take_change(base, job())

    def _take_change(self, before: Start, after: Start | Exception) -> None:
        self._changes.popleft()
        if self.base is not before:  # another study was opened meanwhile
            self._changes.clear()
            self._after_changes.clear()
        elif isinstance(after, Exception):
            self._after_changes.clear()
            self.session.failed.emit(after)
        else:
            self.set_base(after)
        if self._changes and self.base:
            self._make_next_change(self.base)
        while self._after_changes and not self._changes:
            self._after_changes.pop(0)()

    def _add_named(self) -> None:
        if self._changes:
            self._after_changes.append(self._add_named)
        elif self.base:
            self.form.add_named(self.base.settings)

    def _show_size(self) -> None:
        if self._is_sizing:
            self._sizer.start()
        else:
            self._is_sizing = True
            self.design(self._take_span)

    def _take_span(self, study: Study | None) -> None:
        self._is_sizing = False
        if study is None or self._sizer.isActive():  # the form has changed since
            return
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
        self._has_fault = fault
        self._arrange()

    def _open_run(self, wanted: RunToOpen) -> None:
        result = self.permissions.result_to_run(partial(self._open_run, wanted))
        if result is None:
            return
        configuration = result.configurations[wanted.configuration]
        name = f"{configuration.name}, seed {configuration.settings.seed + wanted.number}"

        def open_run(workspace: Workspace) -> None:
            workspace.stage([result.run(wanted.configuration, wanted.number)], [name])
            if wanted.trained:
                workspace.train_then_go_to(wanted.episode, wanted.step)

        self.session.do(open_run, lambda _: self.opened.emit())

    def _rerun(self, metric: str) -> None:
        if not self.running.busy and (result := self.permissions.result_to_run(partial(self._rerun, metric))):
            self._launch(result.best_again(metric), None)


def _base_for_the_form(result: Result) -> Start | None:
    """A stored study makes its own base, since only it knows which of its code may run."""
    if all(each.can_start and not each.start.world.in_python for each in result.configurations):
        with suppress(NeedsConsent):  # its base may name code that none of its configurations runs
            return result.study.start({})
    return None
