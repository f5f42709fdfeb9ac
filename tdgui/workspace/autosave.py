"""Keeping unsaved runs on disk, so that neither a crash nor closing the window loses them."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from tdgui.errors import within
from tdgui.files.archive import write_archive
from tdgui.run.storage import Contents
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.own_files import stamp_of

WRITE_INTERVAL = 3.0  # seconds between writes, at the least
LOOK_INTERVAL = 0.25  # seconds between looks for runs that are unsaved
RETRY_INTERVAL = 60.0  # seconds after a write that failed
REST_PER_WRITE = 40  # the wait after a write, as a multiple of the time that it took
UNFINISHED_TABLE = "table.csv"


def home() -> Path:
    """Where the window keeps its preferences and its unsaved runs."""
    return Path(os.environ.get("TDGUI_HOME") or platformdirs.user_state_dir("tdgui", appauthor=False))


def new_table_path() -> Path:
    """For a table that is too unfinished to be a run's. Its folder has no lock, so it can be recovered at once."""
    return home() / "unsaved" / f"{time.time_ns()}-{os.getpid()}-table" / UNFINISHED_TABLE


class Copy(NamedTuple):
    """A run as it was when it was last saved."""

    version: object
    file: Path | None = None  # where the user saved it; None for an autosave
    stamp: object = None  # that file's `stamp_of` at the time


def _version(live: LiveRun) -> object:
    timeline = live.run.timeline
    return timeline.steps, timeline.end, timeline.revision, live.run.given_name


class Autosave:
    def __init__(self, claim: Callable[[], object]) -> None:
        """`claim` is called before each write, to keep other windows out of the folder."""
        self.folder = home() / "unsaved" / f"{time.time_ns()}-{os.getpid()}"
        self._claim = claim
        self._writer = ThreadPoolExecutor(1, "tdgui-autosave")
        self._copies: dict[int, Copy] = {}
        self._writes: list[Future[None]] = []
        self._due = 0.0

    def path(self, number: int) -> Path:
        return self.folder / f"{number:04}.tdrun"

    def saved_by_user(self, live: LiveRun, path: str) -> None:
        file = Path(path).resolve()
        self._copies[live.number] = Copy(_version(live), file, stamp_of(file))
        self._writer.submit(self.path(live.number).unlink, missing_ok=True)
        self._due = 0.0  # that file may have held another run

    def _is_saved(self, live: LiveRun) -> bool:
        copy = self._copies.get(live.number)
        if copy is None or copy.version != _version(live):
            return False
        return copy.file is None or (copy.stamp is not None and copy.stamp == stamp_of(copy.file))

    def tick(self, runs: dict[int, LiveRun], at_once: bool = False) -> None:
        """Takes copies here and writes them on another thread. A failed write is raised by a later tick."""
        if not at_once and (time.monotonic() < self._due or not all(write.done() for write in self._writes)):
            return
        self._due = time.monotonic() + LOOK_INTERVAL
        finished = self._writes
        self._writes = []
        for live in reversed(runs.values()):  # a branch is written before the run that it was cut from
            if live.worth_keeping and not self._is_saved(live):
                self._copies[live.number] = Copy(_version(live))
                self._writes.append(self._writer.submit(self._write, live.number, live.run.contents()))
        for number in self._copies.keys() - runs.keys():
            del self._copies[number]
            self._writer.submit(self.path(number).unlink, missing_ok=True)
        try:
            for write in finished + (self._writes if at_once else []):
                write.result()
        except Exception:
            self._copies = {number: copy for number, copy in self._copies.items() if copy.file}
            self._due = time.monotonic() + RETRY_INTERVAL
            raise

    def rescue(self, runs: dict[int, LiveRun]) -> None:
        """Saves the runs from outside the worker's thread. A run that is stuck mid-step keeps its last copy."""
        for live in list(runs.values()):
            if live.moving.acquire(blocking=False):
                try:
                    if live.worth_keeping and not self._is_saved(live):
                        self._writer.submit(self._write, live.number, live.run.contents()).result()
                finally:
                    live.moving.release()

    def _write(self, number: int, contents: Contents) -> None:
        began = time.monotonic()
        with within("Autosave failed"):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._claim()
            write_archive(self.path(number), *contents)
        ended = time.monotonic()
        rest = max(WRITE_INTERVAL, REST_PER_WRITE * (ended - began))
        self._due = max(self._due, ended + rest)

    def close(self, release: Callable[[], None]) -> None:
        """`release` gives the folder up, once all has been written."""
        self._writer.shutdown()
        release()
        with suppress(OSError):
            self.folder.rmdir()
