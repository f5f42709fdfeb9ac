"""Locks on the folders of unsaved work, which tell a living window's from one that was left."""

import shutil
from pathlib import Path

from PySide6.QtCore import QLockFile

from tdgui.workspace.autosave import UNFINISHED_TABLE, home


def folder_lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only when its process is gone
    return lock


def is_abandoned(folder: Path) -> bool:
    """Whether no open window holds this folder's lock."""
    lock = folder_lock(folder)
    if not lock.tryLock(0):
        return False
    lock.unlock()
    return True


def abandoned() -> list[Path]:
    """The runs and unfinished tables that earlier windows left, oldest first."""
    found = []
    for folder in sorted((home() / "unsaved").glob("*/")):
        if is_abandoned(folder):
            left = sorted([*folder.glob("*.tdrun"), *folder.glob(UNFINISHED_TABLE)])
            found += left
            if not left:
                shutil.rmtree(folder, ignore_errors=True)
    return found
