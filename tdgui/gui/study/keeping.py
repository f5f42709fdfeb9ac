"""Keeping the window's studies on disk, so that neither a crash nor closing the window loses their results."""

import os
import shutil
import time
from pathlib import Path

from PySide6.QtCore import QLockFile

from tdgui.errors import InputError, within
from tdgui.gui.training.locks import folder_lock, is_abandoned
from tdgui.studies.folder import DESIGN, load_study
from tdgui.studies.store import BATCHES
from tdgui.workspace.autosave import home

MOST_BYTES = 2e9  # of results that earlier windows left, before the oldest are kept as their designs alone


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in (folder / BATCHES).glob("*.npz"))


def abandoned_studies() -> list[Path]:
    """The designs of the studies whose results earlier windows left, oldest first."""
    designs = sorted((home() / "studies").glob(f"*/{DESIGN}"))
    return [design for design in designs if is_abandoned(design.parent) and _size(design.parent)]


def count_and_size(designs: list[Path]) -> str:
    megabytes = sum(_size(design.parent) for design in designs) / 1e6
    return f"{len(designs)} unsaved {'study' if len(designs) == 1 else 'studies'} ({max(megabytes, 0.1):,.1f} MB)"


def discard_results(design: Path) -> None:
    """Deletes a study's results. Its design is small, and stays under Open recent."""
    shutil.rmtree(design.parent / BATCHES, ignore_errors=True)


def make_room() -> None:
    """Deletes the oldest unsaved results while there are too many. Only results that can be repeated exactly go."""
    designs = abandoned_studies()
    total = sum(_size(design.parent) for design in designs)
    for design in designs[:-1]:
        if total > MOST_BYTES and _repeats_exactly(design):
            total -= _size(design.parent)
            discard_results(design)


def _repeats_exactly(design: Path) -> bool:
    try:
        return not any(configuration.start.world.in_python for configuration in load_study(design).configurations)
    except InputError:
        return False


class KeptStudies:
    """The folders of this window's unsaved studies. Each is locked, so that no other window offers or discards it."""

    def __init__(self) -> None:
        self._locks: dict[Path, QLockFile] = {}
        self._saved: set[Path] = set()

    def new_folder(self) -> Path:
        folder = home() / "studies" / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{time.time_ns() % 10**9:09}-{os.getpid()}"
        with within(folder):
            folder.mkdir(parents=True)
        self.adopt(folder)
        return folder

    def adopt(self, folder: Path) -> None:
        """Takes a folder over, if it is one that a window made."""
        folder = folder.resolve()
        if folder.parent == (home() / "studies").resolve() and folder not in self._locks:
            lock = folder_lock(folder)
            if lock.tryLock(0):
                self._locks[folder] = lock

    def holds(self, folder: Path) -> bool:
        return folder.resolve() in self._locks

    def set_saved(self, folder: Path | None, saved: bool) -> None:
        """Records whether the user has all of this folder's results in a folder of their own."""
        if folder not in self._locks:
            return
        if saved:
            self._saved.add(folder)
        else:
            self._saved.discard(folder)

    def close(self) -> None:
        for folder, lock in self._locks.items():
            if folder in self._saved:
                discard_results(folder / DESIGN)
            lock.unlock()
