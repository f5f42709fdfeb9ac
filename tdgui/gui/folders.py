"""Asking where a file is or should go, and remembering the last folder and the recent files."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from tdgui.errors import InputError
from tdgui.gui.training.session import Session
from tdgui.workspace.autosave import home

MOST_RECENT = 8


class Folders:
    def __init__(self, window: QWidget, session: Session, preferences: QSettings) -> None:
        self.window = window
        self.session = session
        self.preferences = preferences

    @property
    def last(self) -> str:
        return str(self.preferences.value("folder", ""))

    @property
    def recent(self) -> list[str]:
        return [path for path in str(self.preferences.value("recent", "")).split("\n") if path]

    def ask_open(self, title: str, kinds: str) -> str:
        return QFileDialog.getOpenFileName(self.window, title, self.last, kinds)[0]

    def ask_save(self, stem: str, kinds: dict[str, str], also: dict[str, str] | None = None) -> str:
        """`kinds` has a name for each suffix. A typed name may have any suffix in `also`. Gives "" if cancelled."""
        filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
        suggested = str(Path(self.last) / f"{stem}{next(iter(kinds))}")
        path, chosen = QFileDialog.getSaveFileName(self.window, "Save", suggested, ";;".join(filters))
        if not path or Path(path).suffix.lower() in (also or kinds):
            return path
        path += filters.get(chosen, next(iter(kinds)))
        if Path(path).exists():  # the dialog did not ask about this name
            raise InputError(f"{path} exists already. To replace it, type its name in full.")
        return path

    def saved(self, path: str) -> None:
        self.preferences.setValue("folder", str(Path(path).parent))
        if path.lower().endswith((".tdrun", ".toml", ".map")):
            self.remember(path)
        self.session.noticed.emit(f"Saved {path}")

    def remember(self, path: str) -> None:
        whole = Path(path).resolve()
        if not whole.is_relative_to(home().resolve()):
            self.preferences.setValue("folder", str(whole.parent))
        recent = [str(whole), *(other for other in self.recent if other != str(whole))]
        self.preferences.setValue("recent", "\n".join(recent[:MOST_RECENT]))
