"""The user's own files of algorithms and tasks: reading them, and noticing that they were saved."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from tdgui.errors import CodeError, InputError
from tdgui.functions.code import LOADING_SECONDS, USE_A_MAIN_GUARD, Code
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import named
from tdgui.run import Run
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm, python_file
from tdgui.settings.text_files import read_text
from tdgui.worlds.functional.building import functions_for
from tdgui.worlds.functional.reading import TaskFunctions

LOOK_SECONDS = 0.1
TIMEOUT_SECONDS = LOADING_SECONDS + 2  # for a file that blocks. One that loops is stopped sooner, with its line.


def file_of(own: Algorithm | TaskFunctions | None) -> Path | None:
    """The file that code was read from. A run file's copy has none: consent to it is not consent to a file."""
    return Path(own.code.name).resolve() if own and own.code.folder else None


def files_of(run: Run) -> set[Path | None]:
    return {file_of(run.algorithm), file_of(run.world.own_functions)}


def read_algorithm(name: str) -> str:
    """The setting for a user's file, with its code read."""
    settings = Settings(algorithm=str(name))
    _run_with_timeout(name, lambda: named(settings))
    return settings.algorithm


def _run_with_timeout(name: str, run_the_code: Callable[[], Any]) -> None:
    """Runs a file on a thread of its own, in case it never returns."""
    outcome: Future[Any] = Future()

    def read() -> None:
        try:
            outcome.set_result(run_the_code())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=read, name="tdgui-reader", daemon=True).start()
    try:
        outcome.result(TIMEOUT_SECONDS)
    except TimeoutError:
        reason = f"it was still waiting after {TIMEOUT_SECONDS} s. {USE_A_MAIN_GUARD}."
        raise CodeError(f"{Path(name).name}: {reason}") from None


def stamp_of(file: Path) -> object:
    """A value that changes when the file is written, replaced or deleted."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@dataclass
class Watched:
    setting: str
    texts: dict[Path, str]  # of the file and the modules beside it that it imports, as they were last read
    is_task: bool = False
    source: str = ""  # the last text that made an algorithm or a task
    had_run: bool = False  # whether a run of it has ever been in the list
    last_stamps: object = None  # the files' stamps at the last look
    compared_stamps: object = None  # their stamps when their texts were last compared


class OwnFiles:
    """A file is watched once the user has had it read, and until its last run leaves the list."""

    def __init__(self) -> None:
        self.watched: dict[Path, Watched] = {}
        self._due = 0.0

    def read(self, name: Any) -> Any:
        """A value for `algorithm`, with a file read afresh. It is watched even if it has a mistake in it."""
        found = None if isinstance(name, OwnAlgorithm) else python_file(str(name))
        if found is None:
            return name
        path = self._watch(found[0], name, is_task=False)
        setting: Any = read_algorithm(name)
        self._store_texts(path, setting.algorithm.code)
        return setting

    def watch_task(self, name: Any) -> None:
        """If `name` is a file of plain functions, it is watched from now on, even if it has a mistake in it."""
        if isinstance(name, str) and functions_for(name, None, None):
            self._watch(Path(name), name, is_task=True)

    def read_task(self, path: Path) -> TaskFunctions:
        """A watched file of plain functions, read afresh."""
        name = self.watched[path].setting
        self._watch(path, name, is_task=True)
        functions = TaskFunctions.from_file(Path(name))
        _run_with_timeout(name, lambda: functions.namespace)
        self._store_texts(path, functions.code)
        return functions

    def _watch(self, file: Path, name: str, is_task: bool) -> Path:
        path = file.resolve()
        watched = self.watched.setdefault(path, Watched(name, {path: ""}, is_task))
        watched.setting = name
        watched.texts = {each: read_text(each) for each in watched.texts if each.is_file()}
        return path

    def follow(self, runs: Iterable[Run]) -> None:
        """Watches the files of the runs in the list, and stops watching any whose last run has left it."""
        listed = {}
        for run in runs:
            for own, name in ((run.algorithm, run.algorithm.setting), (run.world.own_functions, run.world.name)):
                if own and (path := file_of(own)):
                    listed[path] = own, name
        for path, (own, name) in listed.items():
            if path not in self.watched or not self.watched[path].source:
                self.watched[path] = Watched(name, {}, isinstance(own, TaskFunctions))
                self._store_texts(path, own.code)
            self.watched[path].had_run = True
        self.watched = {path: each for path, each in self.watched.items() if path in listed or not each.had_run}

    def due(self) -> bool:
        return time.monotonic() >= self._due

    def saved(self) -> Path | None:
        """A file whose text has changed. It must hold still for one look, since some editors empty it first."""
        self._due = time.monotonic() + LOOK_SECONDS
        for path, watched in self.watched.items():
            stamps = [stamp_of(file) for file in (path, *watched.texts)]
            held_still = stamps == watched.last_stamps
            watched.last_stamps = stamps
            if held_still and stamps != watched.compared_stamps and None not in stamps:
                watched.compared_stamps = stamps
                if self.has_changed(path):
                    return path
        return None

    def has_changed(self, path: Path) -> bool:
        texts = self.watched[path].texts
        try:
            return path not in texts or any(read_text(file) != text for file, text in texts.items())
        except InputError:  # reading it as code will say why
            return True

    def _store_texts(self, path: Path, code: Code) -> None:
        siblings = {path.with_name(f"{name}.py"): text for name, text in code.siblings.items()}
        self.watched[path].texts = {path: code.source} | siblings
        self.watched[path].source = code.source
