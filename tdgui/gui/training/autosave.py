"""Keeping unsaved runs on disk, so that neither a crash nor closing the window loses them."""

import os
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import platformdirs
from PySide6.QtCore import QLockFile

from tdgui.errors import within
from tdgui.files.archive import write_archive
from tdgui.gui.training.trainee import Trainee
from tdgui.run.storage import Contents

INTERVAL = 3.0  # seconds, at the least


def home() -> Path:
    """Where the window keeps its preferences and its unsaved runs."""
    return Path(os.environ.get("TDGUI_HOME") or platformdirs.user_state_dir("tdgui", appauthor=False))


def _lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only when its process is gone
    return lock


def abandoned() -> list[Path]:
    """The runs that earlier windows left, oldest first."""
    found = []
    for folder in sorted((home() / "unsaved").glob("*/")):
        if (lock := _lock(folder)).tryLock(0):
            lock.unlock()
            found += (runs := sorted(folder.glob("*.tdrun")))
            if not runs:
                shutil.rmtree(folder, ignore_errors=True)
    return found


class Autosave:
    def __init__(self) -> None:
        self.folder = home() / "unsaved" / f"{time.time_ns()}-{os.getpid()}"
        self._lock, self._writer = _lock(self.folder), ThreadPoolExecutor(1, "tdgui-autosave")
        self._safe: dict[int, object] = {}  # each run as it was when last saved, here or by the user
        self._writes: list[Future[None]] = []
        self._due = 0.0

    @staticmethod
    def _version(trainee: Trainee) -> object:
        timeline = trainee.run.timeline
        return timeline.steps, timeline.end, timeline.edits

    def path(self, number: int) -> Path:
        return self.folder / f"{number:04}.tdrun"

    def saved_by_user(self, trainee: Trainee) -> None:
        self._safe[trainee.number] = self._version(trainee)
        self._writer.submit(self.path(trainee.number).unlink, missing_ok=True)

    def tick(self, trainees: dict[int, Trainee], at_once: bool = False) -> None:
        """Takes copies here and writes them on another thread. A failed write is raised by a later tick."""
        if not at_once and (time.monotonic() < self._due or not all(write.done() for write in self._writes)):
            return
        finished, self._writes = self._writes, []
        for trainee in trainees.values():
            if trainee.precious and self._safe.get(trainee.number) != self._version(trainee):
                self._safe[trainee.number] = self._version(trainee)
                self._writes.append(self._writer.submit(self._write, trainee.number, trainee.run.contents()))
        for number in self._safe.keys() - trainees.keys():
            del self._safe[number]
            self._writer.submit(self.path(number).unlink, missing_ok=True)
        try:
            for write in finished + (self._writes if at_once else []):
                write.result()
        except Exception:
            self._safe.clear()
            self._due = time.monotonic() + 20 * INTERVAL
            raise

    def _write(self, number: int, contents: Contents) -> None:
        began = time.monotonic()
        with within("Autosave failed"):
            self.folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(1000)
            write_archive(self.path(number), *contents)
        self._due = max(self._due, time.monotonic() + max(INTERVAL, 40 * (time.monotonic() - began)))

    def close(self) -> None:
        self._writer.shutdown()
        self._lock.unlock()
        with suppress(OSError):
            self.folder.rmdir()
