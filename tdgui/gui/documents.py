"""Opening, importing, saving and exporting: what the File menu does."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from tdgui.charts.data import Chart, Map
from tdgui.charts.graph.picture import Graph
from tdgui.charts.planes import Plane
from tdgui.checker import TableReport, check_file
from tdgui.errors import InputError, NeedsConsent
from tdgui.files.exports import EXPORTS
from tdgui.files.tables import open_table
from tdgui.files.writing import write_text
from tdgui.gui.training.session import Session
from tdgui.learning.algorithm import Algorithm
from tdgui.run import Run, load
from tdgui.run.start import start_from_source
from tdgui.settings import Settings
from tdgui.settings.algorithms import python_file
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.sources import (
    MAP_SUFFIXES,
    TASK_SUFFIXES,
    bundled,
    defines_algorithm,
    read_text,
    read_toml,
    runs_code,
)
from tdgui.settings.validation import keys_of
from tdgui.studies.design import Options, Study, design
from tdgui.studies.folder import holds_results
from tdgui.studies.own_code import COPIES
from tdgui.workspace.autosave import UNFINISHED_TABLE, home
from tdgui.workspace.copies import free_stem, write_copy
from tdgui.workspace.switching import fitted
from tdgui.workspace.typed_table import NEW_MDP, TypedTable
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.boards import map_of
from tdgui.worlds.grid_text import parse_map
from tdgui.worlds.loading import OBJECT
from tdgui.worlds.mdp_data import is_table_file, parse_mdp

PICTURES = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG image", ".csv": "Its numbers"}
TABLES = "*.csv *.tsv *.txt *.npy *.npz *.json *.pkl *.pickle *.p"
MOST_RECENT = 8
MENDABLE_BYTES = 300_000  # a larger table is not read on the window's thread


class Documents(QObject):
    study_opened = Signal(object)  # a study or a lesson
    results_found = Signal(str, object)  # a study.toml with results beside it, and the code that it may run
    run_opened = Signal(str)  # with its source
    checked = Signal(object)  # a report on an imported table or log
    table_wanted = Signal(object)  # the editor should open, with this unfinished table if it is not None
    copied = Signal()  # the copy of an algorithm is on stage, ready to be edited
    consent_needed = Signal(object, object)  # the names of the code, and what to call if the user agrees
    copy_found = Signal(object, object)  # likewise, with a NeedsConsent for code that a run file holds

    def __init__(self, window: QWidget, session: Session, preferences: QSettings) -> None:
        super().__init__(window)
        self.window, self.session, self.preferences = window, session, preferences

    @property
    def recent(self) -> list[str]:
        return [path for path in str(self.preferences.value("recent", "")).split("\n") if path]

    def open(
        self,
        source: str,
        overrides: dict[str, Any] | None = None,
        preset_first: bool = True,
        trusted: bool = False,
        agreed: tuple[str, ...] = (),
    ) -> None:
        """A preset, a lesson, or a file of any kind that tdgui reads.

        A Python file is run only once it is `trusted`, and the algorithms that a study names only once `agreed`.
        """
        if is_python_file(source) and not trusted:
            self.consent_needed.emit([source], partial(self.open, source, overrides, trusted=True))
            return
        name, suffix, given = source.lower(), Path(source).suffix.lower(), overrides or {}
        is_mdp = _is_mdp(source)
        is_task = is_mdp or is_python_file(source) or _is_map(source)
        if suffix and suffix not in (".tdrun", ".toml", ".map") and not is_task:
            self.check(source)
            return
        if is_mdp and (faulty := _faulty_table(Path(source))):
            self.new_mdp(faulty, partial(self.session.noticed.emit, f"{source} has a fault. Mend it, and save it."))
            return

        def command(workspace: Workspace) -> Study | None:
            if suffix == ".tdrun":
                code = {key: given[key] for key in ("env", "algorithm", *FUNCTION_SETTINGS) if key in given}
                run = load(source, drawn=True, **code)
                for live in workspace.stage([run], [Path(source).stem]):
                    self.session.worker.autosave.saved_by_user(live, source)
            elif defines_algorithm(source):  # it is tried on the task at hand
                settings = workspace.current.run.settings
                chosen = fitted(settings, {"algorithm": workspace.files.read(source)})
                workspace.stage([Run(start_from_source(settings.changed(chosen), given, drawn=True))])
            elif _is_study(source) and not (preset_first and name in bundled("presets")):
                study = design(source, given, trust=agreed)
                lives = [dict(run) for run in study.options.runs] or [{}]
                names = [str(run.pop("name", "")) for run in lives]
                workspace.stage([Run(study.start(run, drawn=True)) for run in lives], names)
                return study
            else:
                workspace.files.watch_task(given.get("env", source))
                read = {"algorithm": workspace.files.read(given["algorithm"])} if "algorithm" in given else {}
                workspace.stage([Run(start_from_source(source or None, given | read, drawn=True))])
            return None

        def opened(study: Study | None) -> None:
            if suffix:
                self.remember(source)
            if study:
                self.study_opened.emit(study)
            else:
                self.run_opened.emit("" if given else name)

        def retry(code: dict[str, str]) -> None:
            if "env" not in code and _is_study(source):  # it may be one of several
                self.open(source, given, preset_first, agreed=(*agreed, *code.values()))
            else:
                self.open(source, given | code, preset_first, agreed=agreed)

        if not _holds_own_algorithms(source):  # its results come with their own copies, whatever became of the files
            self._with_consent(command, opened, retry)
        if holds_results(source):
            self.session.do(lambda _: None, lambda _: self.results_found.emit(source, given.get("env")))  # in turn

    def new_mdp(self, unfinished: TypedTable | None = None, then: Callable[[], Any] = lambda: None) -> None:
        """Stages a small example, to be typed over."""

        def staged(_: object) -> None:
            self.run_opened.emit("")
            self.table_wanted.emit(unfinished)
            then()

        self.session.do(lambda workspace: workspace.stage([Run(**NEW_MDP)]), staged)

    def check(self, path: str) -> None:
        """Imports a table, or checks a log. A file that names its task gets it; others are for the current one."""

        def command(workspace: Workspace) -> object:
            file, settings = open_table(path), workspace.current.run.settings
            env = file.settings.get("env")
            named = isinstance(env, str) and not (runs_code(env) or env.endswith(OBJECT))
            report = check_file(file, None if named else settings, {})
            if isinstance(report, TableReport):
                workspace.stage([report.run], [Path(path).name])
            return report

        self.session.do(command, self.checked.emit)
        self.remember(path)

    def restore(self, paths: list[Path], agreed: dict[str, Any] | None = None) -> None:
        """Takes in what an earlier window left. Each file goes only once it is saved again."""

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
        """Makes it the user's file, with a run of its own beside those on stage."""
        stem = free_stem(algorithm, Path(self._folder))
        if not (path := self._ask_save(stem, {".py": "Python algorithm"})):
            return
        setting = write_copy(algorithm, Path(path))
        self.remember(path)

        def run() -> None:
            self.session.do(lambda workspace: workspace.add_beside(setting), lambda _: self.copied.emit())

        if algorithm.trusted:
            run()
        else:
            self.consent_needed.emit([setting], run)

    def _with_consent(
        self, command: Callable[[Workspace], Any], then: Callable[[Any], Any], retry: Callable[[dict[str, str]], Any]
    ) -> None:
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
        if path := QFileDialog.getOpenFileName(self.window, "Open", self._folder, kinds)[0]:
            self.open(path)

    def ask_import(self) -> None:
        kinds = f"Q-tables and logs ({TABLES} *.tdrun);;All files (*)"
        if path := QFileDialog.getOpenFileName(self.window, "Import a Q-table, or check a log", self._folder, kinds)[0]:
            self.check(path)

    def export_run(self, suffix: str) -> None:
        kinds = {".tdrun": "tdgui run", ".toml": "Settings"} | {key: name for key, (name, _) in EXPORTS.items()}
        stem = {".tdrun": "run", ".toml": "settings", ".pkl": "q-learning", ".py": "policy"}.get(suffix, "q")
        if not (path := self._ask_save(stem, {suffix: kinds[suffix]}, kinds)):
            return

        def command(workspace: Workspace) -> None:
            workspace.current.run.export(path)
            if path.lower().endswith(".tdrun"):
                self.session.worker.autosave.saved_by_user(workspace.current, path)

        self.session.do(command, lambda _: self._saved(path))

    def export_map(self) -> None:
        if (frame := self.session.frame) is None or frame.world.board is None or frame.world.shape[1] < 4:
            raise InputError("This task is not a grid, so it has no map to save.")
        if path := self._ask_save("grid", {".map": "Map"}):
            self.session.in_background(
                lambda: write_text(path, map_of(frame.world).text()), lambda _: self._saved(path)
            )

    def export_mdp(self, table: TypedTable, then: Callable[[], Any]) -> None:
        if path := self._ask_save("mdp", {".csv": "An MDP's table"}):
            table.save(path)
            then()
            self.remember(path)
            self._saved(path)
            if isinstance(table.start, dict | list | tuple):
                self.session.noticed.emit(f"Saved {path}. A CSV file has one start; Save settings keeps them all.")

    def export_picture(self, picture: Chart | Map | Graph | None) -> None:
        if picture and (path := self._ask_save("figure", PICTURES)):
            self.session.in_background(lambda: _figures().export_picture(picture, path), lambda _: self._saved(path))

    def export_film(self, shown: Plane | Graph | None, layer: str | None) -> None:
        """The map over training, or with no `layer`, an episode of the greedy policy."""
        from tdgui.charts import films

        if not (path := self._ask_save("episode" if layer is None else "values", {".gif": "Animation"})):
            return

        def gather(workspace: Workspace) -> list[Any]:
            workspace.pause()
            run = workspace.current.run
            if isinstance(shown, Graph):
                return films.value_graphs(run)
            if shown and layer:
                return films.value_maps(run, shown, layer if layer in ("q", "policy") else "values")
            acting, features = run.learners.acting[0], run.learners.acting_features
            return list(films.episode_frames(run.world, acting, run.settings.seed, features))

        def write(frames: list[Any]) -> None:
            pixels = map(_figures().pixels, frames) if layer else frames
            _figures().export_gif(pixels, path, 40 if len(frames) > 100 else 250)

        self.session.noticed.emit("Making the animation…")
        self.session.do(
            gather, lambda frames: self.session.in_background(partial(write, frames), lambda _: self._saved(path))
        )

    @property
    def _folder(self) -> str:
        return str(self.preferences.value("folder", ""))

    def _ask_save(self, stem: str, kinds: dict[str, str], also: dict[str, str] | None = None) -> str:
        filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
        suggested = str(Path(self._folder) / f"{stem}{next(iter(kinds))}")
        path, chosen = QFileDialog.getSaveFileName(self.window, "Save", suggested, ";;".join(filters))
        if not path or Path(path).suffix.lower() in (also or kinds):
            return path
        path += filters.get(chosen, next(iter(kinds)))
        if Path(path).exists():  # the dialog did not ask about this name
            raise InputError(f"{path} exists already. To replace it, type its name in full.")
        return path

    def _saved(self, path: str) -> None:
        self.preferences.setValue("folder", str(Path(path).parent))
        if path.lower().endswith((".tdrun", ".toml", ".map")):
            self.remember(path)
        self.session.noticed.emit(f"Saved {path}")

    def remember(self, path: str) -> None:
        whole = Path(path).resolve()
        if not whole.is_relative_to(home().resolve()):
            self.preferences.setValue("folder", str(whole.parent))
        self.preferences.setValue("recent", "\n".join([*dict.fromkeys([str(whole), *self.recent])][:MOST_RECENT]))


def is_python_file(source: str) -> bool:
    return python_file(source) is not None


def code_named_in(overrides: dict[str, Any], settings: Settings) -> str | None:
    """The Python file that a change of settings would run."""
    env = str(overrides.get("env"))
    names = [
        *(str(overrides.get(key)) for key in ("algorithm", *FUNCTION_SETTINGS)),
        *([env] if env != settings.env else []),
    ]
    return next(filter(is_python_file, names), None)


def _figures() -> Any:
    from tdgui.charts import figures  # matplotlib is slow to import, so only when a figure is wanted

    return figures


def _is_study(source: str) -> bool:
    if source.lower().endswith(".toml"):
        return bool(read_toml(Path(source)).keys() & keys_of(Options))
    return source.lower() in bundled("lessons")


def _holds_own_algorithms(source: str) -> bool:
    return holds_results(source) and Path(source).with_name(COPIES).exists()


def _is_mdp(source: str) -> bool:
    """A .csv can hold an MDP, a Q-table or a log."""
    try:
        return source.lower().endswith(TASK_SUFFIXES) and is_table_file(Path(source))
    except InputError:  # whichever reads it next will say why
        return False


def _faulty_table(path: Path) -> TypedTable | None:
    """The rows of an MDP that cannot be run as it is, if the editor can take them."""
    with suppress(InputError):
        text = read_text(path, MENDABLE_BYTES)
        try:
            parse_mdp(text)
        except InputError:
            return TypedTable().with_pasted(0, 0, text)
    return None


def _is_map(source: str) -> bool:
    """A .txt can hold a map or a table."""
    if not source.lower().endswith(MAP_SUFFIXES):
        return False
    try:
        parse_map(read_text(Path(source)))
    except InputError:
        return False
    return True
