"""Bringing things into the window: presets, lessons, files of every kind, and what an earlier window left."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tdgui.checker import TableReport, check_file
from tdgui.errors import CodeError, InputError, NeedsConsent
from tdgui.files.tables import open_table
from tdgui.gui.folders import Folders
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import finish_typing
from tdgui.learning.algorithm import Algorithm
from tdgui.run import Run, load
from tdgui.run.start import start_from_source
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.sources import bundled, defines_algorithm, runs_code
from tdgui.settings.text_files import read_text
from tdgui.studies.folder import holds_results
from tdgui.studies.sources import design
from tdgui.workspace import file_kinds
from tdgui.workspace.autosave import UNFINISHED_TABLE
from tdgui.workspace.copies import free_stem, write_copy
from tdgui.workspace.lesson import OpenLesson
from tdgui.workspace.switching import with_algorithm_changes
from tdgui.workspace.typed_table import NEW_MDP, TypedTable
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.python_envs.loading import OBJECT

TABLES = "*.csv *.tsv *.txt *.npy *.npz *.json *.pkl *.pickle *.p"


class Documents(QObject):
    study_opened = Signal(object)  # the Walk of a study or a lesson
    results_found = Signal(str, object)  # a study.toml with results beside it, and the code that it may run
    run_opened = Signal(str)  # with its source
    checked = Signal(object)  # a report on an imported table or log
    table_wanted = Signal(object)  # the editor should open, with this unfinished table if it is not None
    copied = Signal()  # the copy of an algorithm is on stage, ready to be edited
    consent_needed = Signal(object, object)  # the names of the code, and what to call if the user agrees
    copy_found = Signal(object, object)  # likewise, with a NeedsConsent for code that a run file holds

    def __init__(self, window: QWidget, session: Session, folders: Folders) -> None:
        super().__init__(window)
        self.window = window
        self.session = session
        self.folders = folders

    def open(
        self,
        source: str,
        overrides: dict[str, Any] | None = None,
        preset_first: bool = True,
        trusted: bool = False,
        agreed: tuple[str, ...] = (),
    ) -> None:
        """Opens a preset, a lesson, or a file of any kind that tdgui reads.

        A Python file is run only once it is `trusted`, and the algorithms that a study names only once `agreed`.
        """
        finish_typing(self.window)  # what was typed belongs to the run that is leaving
        if file_kinds.is_python_file(source) and not trusted:
            self.consent_needed.emit([source], partial(self.open, source, overrides, trusted=True))
            return
        name = source.lower()
        suffix = Path(source).suffix.lower()
        given = overrides or {}
        is_mdp = file_kinds.is_mdp(source)
        is_task = is_mdp or file_kinds.is_python_file(source) or file_kinds.is_map(source)
        if suffix and suffix not in (".tdrun", ".toml", ".map") and not is_task:
            self.check(source)
            return
        if is_mdp and (faulty := file_kinds.faulty_table(Path(source))):
            notice = f"{source} has a mistake. Correct it, and save it."
            self.new_mdp(faulty, partial(self.session.noticed.emit, notice))
            return

        def command(workspace: Workspace) -> OpenLesson | None:
            if suffix == ".tdrun":
                self._stage_run_file(workspace, source, given)
            elif defines_algorithm(source):
                _stage_algorithm(workspace, source, given)
            elif file_kinds.is_study(source) and not (preset_first and name in bundled("presets")):
                return OpenLesson(design(source, given, trust=agreed), workspace)
            else:
                _stage_settings(workspace, source, given)
            return None

        def opened(walk: OpenLesson | None) -> None:
            if suffix:
                self.folders.remember(source)
            if walk:
                self.study_opened.emit(walk)
            else:
                self.run_opened.emit("" if given else name)

        def retry(code: dict[str, str]) -> None:
            if "env" not in code and file_kinds.is_study(source):  # it may be one of several
                self.open(source, given, preset_first, agreed=(*agreed, *code.values()))
            else:
                self.open(source, given | code, preset_first, agreed=agreed)

        # A study that stored copies of its code is opened from its results alone, whatever became of its files.
        if not file_kinds.holds_own_code(source):
            self._with_consent(command, opened, retry)
        if holds_results(source):
            self.session.after_commands(partial(self.results_found.emit, source, given.get("env")))

    def _stage_run_file(self, workspace: Workspace, path: str, given: dict[str, Any]) -> None:
        code = {key: given[key] for key in ("env", "algorithm", *FUNCTION_SETTINGS) if key in given}
        run = load(path, drawn=True, **code)
        for live in workspace.stage([run], [Path(path).stem]):
            self.session.worker.autosave.saved_by_user(live, path)

    def new_mdp(self, unfinished: TypedTable | None = None, then: Callable[[], Any] = lambda: None) -> None:
        """Stages a small example, to be typed over."""
        finish_typing(self.window)

        def staged(_: object) -> None:
            self.run_opened.emit("")
            self.table_wanted.emit(unfinished)
            then()

        self.session.do(lambda workspace: workspace.stage([Run(**NEW_MDP)]), staged)

    def check(self, path: str) -> None:
        """Imports a table, or checks a log. A file that names its task gets it; others are for the current one."""

        def command(workspace: Workspace) -> object:
            file = open_table(path)
            settings = workspace.current.run.settings
            env = file.settings.get("env")
            named = isinstance(env, str) and not (runs_code(env) or env.endswith(OBJECT))
            report = check_file(file, None if named else settings, {})
            if isinstance(report, TableReport):
                workspace.stage([report.run], [Path(path).name])
            return report

        self.session.do(command, self.checked.emit)
        self.folders.remember(path)

    def restore(self, paths: list[Path], agreed: dict[str, Any] | None = None) -> None:
        """Opens what an earlier window left unsaved. A run's file is deleted only once this window has saved it."""

        def command(workspace: Workspace, path: Path) -> None:
            workspace.stage([load(path, drawn=True, **agreed or {})], hand_made=True)
            self.session.worker.autosave.tick(workspace.runs, at_once=True)
            path.unlink()

        for path in paths:
            if holds_results(path):
                self.results_found.emit(str(path), None)
                continue
            if path.name == UNFINISHED_TABLE:
                self.new_mdp(TypedTable.of_text(read_text(path)), partial(path.unlink, missing_ok=True))
                continue
            retry = partial(self._restore_with, path, agreed or {})
            self._with_consent(partial(command, path=path), lambda _: self.run_opened.emit(""), retry)

    def _restore_with(self, path: Path, earlier: dict[str, str], agreed: dict[str, str]) -> None:
        self.restore([path], earlier | agreed)

    def copy_algorithm(self, algorithm: Algorithm) -> None:
        """Saves an algorithm as the user's own file, with a run of its own beside those on stage."""
        stem = free_stem(algorithm, Path(self.folders.last))
        if not (path := self.folders.ask_save(stem, {".py": "Python algorithm"})):
            return
        setting = write_copy(algorithm, Path(path))
        self.folders.remember(path)

        def run() -> None:
            self.session.do(lambda workspace: workspace.add_beside(setting), lambda _: self.copied.emit())

        if algorithm.trusted:
            run()
        else:
            self.consent_needed.emit([setting], run)

    def _with_consent(
        self, command: Callable[[Workspace], Any], then: Callable[[Any], Any], retry: Callable[[dict[str, str]], Any]
    ) -> None:
        """Runs a command. If it needs consent to some code, asks, and on a yes calls `retry` with that setting."""

        def guarded(workspace: Workspace) -> Any:
            try:
                return command(workspace)
            except NeedsConsent as error:
                return error

        def answered(result: Any) -> None:
            if not isinstance(result, NeedsConsent):
                then(result)
                return
            agree = partial(retry, {str(result.setting): result.code})
            if result.stored:
                self.copy_found.emit(result, agree)
            else:
                self.consent_needed.emit([result.code], agree)

        self.session.do(guarded, answered)

    def ask_open(self) -> None:
        patterns = "*.tdrun *.toml *.map *.txt *.csv *.tsv *.py"
        kinds = f"Runs, settings, studies, tasks and Python files ({patterns});;Q-tables ({TABLES})"
        if path := self.folders.ask_open("Open", kinds):
            self.open(path)

    def ask_import(self) -> None:
        kinds = f"Q-tables and logs ({TABLES} *.tdrun);;All files (*)"
        if path := self.folders.ask_open("Import a Q-table, or check a log", kinds):
            self.check(path)


def _stage_algorithm(workspace: Workspace, path: str, given: dict[str, Any]) -> None:
    """Starts a run of the algorithm in this file, on the current task."""
    settings = workspace.current.run.settings
    chosen = with_algorithm_changes(settings, {"algorithm": workspace.files.read(path)})
    workspace.stage([Run(start_from_source(settings.changed(chosen), given, drawn=True))])


def _stage_settings(workspace: Workspace, source: str, given: dict[str, Any]) -> None:
    """Starts a run from a preset, a file of settings or a task's file."""
    task = given.get("env", source)
    workspace.files.watch_task(task)
    if "algorithm" in given:
        try:
            given = given | {"algorithm": workspace.files.read(given["algorithm"])}
        except CodeError:  # once the file is mended it runs on the task on stage, so that has to be the right one
            others = {key: value for key, value in given.items() if not key.startswith("algorithm")}
            with suppress(InputError):
                _stage_settings(workspace, source, others)
            raise
    workspace.stage([Run(start_from_source(source or None, given, drawn=True))])
    workspace.task_titles.note(task, workspace.current.run)
