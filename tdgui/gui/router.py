"""Where the window shows what happens: a file that opens, a run that changes, or an error."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from tdgui.checker import LogReport, TableReport
from tdgui.errors import CodeError, InputError, NeedsConsent
from tdgui.gui.toolbar import PLAN, RUN, STUDY
from tdgui.learning.registry import algorithm_for
from tdgui.workspace import listings
from tdgui.workspace.file_kinds import code_named_in
from tdgui.workspace.frame import Frame
from tdgui.workspace.lesson import OpenLesson
from tdgui.workspace.own_files import file_of
from tdgui.workspace.typed_table import NEW_MDP, TypedTable

if TYPE_CHECKING:
    from tdgui.gui.window import Window


class Router(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window = window
        self.session = window.session
        documents = window.documents
        self._newest = 0  # the number of the latest run that has been on show
        self._shown_algorithms: set[str] = set()  # users' algorithms whose code has been shown once
        self.session.changed.connect(self._show_settings)
        self.session.failed.connect(self._show_error)
        window.panel.requested.connect(self.apply)
        documents.run_opened.connect(self.show_run)
        documents.study_opened.connect(self._show_study)
        documents.results_found.connect(self._show_results)
        documents.checked.connect(self._show_report)
        documents.consent_needed.connect(window.consent.ask)
        documents.copy_found.connect(window.consent.ask_about_copy)
        documents.table_wanted.connect(self._edit_table)

    def _edit_table(self, unfinished: TypedTable | None) -> None:
        """The example is on stage. An `unfinished` table takes its place in the editor."""
        page = self.window.inspector.table_page
        self.window.inspector.tabs.setCurrentWidget(page)
        page.begin(TypedTable.of_text(NEW_MDP["env_options"]["table"]))
        if unfinished:
            page.take(unfinished)
        page.view.setFocus()

    def apply(self, overrides: dict[str, Any]) -> None:
        frame = self.session.frame
        if frame and (code := code_named_in(overrides, frame.settings)):
            self.window.panel.follow(frame, again=True)
            self.window.consent.ask([code], partial(self._change, overrides))
        else:
            self._change(overrides)

    def _change(self, overrides: dict[str, Any]) -> None:
        self.session.apply(overrides)
        self.window.presets.setCurrentIndex(-1)
        if "env" in overrides:
            self._offer_preset(overrides["env"])

    def _offer_preset(self, task: str) -> None:
        """Another task keeps the algorithm and its settings, which may not suit it."""
        window = self.window
        preset = listings.preset_for(task)
        if preset and window.banner.is_free and window.tabs.currentIndex() == RUN:
            name, listing = preset
            window.banner.offer_preset(listing.summary, partial(window.documents.open, name))
        else:
            window.banner.drop_offer()

    def _show_settings(self) -> None:
        if frame := self.session.frame:
            self.window.panel.follow(frame)
            self.window.setWindowTitle(f"{frame.algorithm.name} on {frame.task_title} – tdgui")
            if frame.number > self._newest:
                self._newest = frame.number
                self._show_new_run(frame)

    def _show_new_run(self, frame: Frame) -> None:
        """Dismisses the last error in a user's code. The first run of a user's algorithm opens the Code view."""
        window = self.window
        if window.banner.about_code:
            window.banner.hide()
        is_of_a_file = file_of(frame.algorithm) or file_of(frame.world.own_functions)
        if window.tabs.currentIndex() == STUDY and is_of_a_file:  # it was saved while the Study tab was open
            window.send_run_to_study()
        if not frame.algorithm.built_in and frame.algorithm.setting not in self._shown_algorithms:
            self._shown_algorithms.add(frame.algorithm.setting)
            window.show_code()

    def show_run(self, source: str = "") -> None:
        window = self.window
        window.presets.setCurrentIndex(-1)
        window.presets.put(source)
        if not (source and window.tabs.currentIndex() == PLAN):  # another task to plan on
            window.tabs.setCurrentIndex(RUN)
        window.guide.close()
        window.banner.setVisible(window.banner.isVisibleTo(window) and window.banner.lasting)
        window.inspector.tabs.setCurrentIndex(0)
        window.panes.start_afresh()
        window.plots.reset_zoom()
        self.session.select(None)
        window.consent.ask_about_run()

    def show_alone(self) -> None:
        """Shows a lesson's runs or a study's, without the curves of earlier runs."""
        self.session.hide_other_runs()
        self.show_run()

    def _show_study(self, walk: OpenLesson) -> None:
        window = self.window
        self.show_alone()
        window.banner.hide()
        window.study.put(walk.study, walk.base)
        if walk.steps:
            window.guide.begin(walk)
        else:
            window.tabs.setCurrentIndex(STUDY)
        if walk.study.options.is_about_planning:
            window.plan.take_up(walk.study)
            window.tabs.setCurrentIndex(PLAN)

    def _show_results(self, path: str, env: str | None) -> None:
        self.window.study.open_results(path, env, then=partial(self.window.tabs.setCurrentIndex, STUDY))

    def _show_report(self, report: TableReport | LogReport) -> None:
        if isinstance(report, TableReport):
            self.window.stage.bar.wrong.setChecked(True)
            self.show_run()
        self.window.banner.report(report)

    def _show_error(self, error: BaseException) -> None:
        """A fault in a setting is shown at its field, if that is on screen and the setting is not a file's."""
        window = self.window
        panel = window.open_tab_panel
        if isinstance(error, NeedsConsent) and window.consent.ask_about_run():
            return
        if isinstance(error, CodeError):
            window.code.show_error(error)
            window.banner.error(error)
        elif not (isinstance(error, InputError) and error.place is None and panel.blame(error)):
            window.banner.error(error)
        if panel.shown and isinstance(error, InputError) and error.setting == "algorithm":
            panel.form.editors["algorithm"].put(algorithm_for(panel.shown[0]).setting)
