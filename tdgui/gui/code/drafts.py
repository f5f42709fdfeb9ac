"""The texts that the Code view shows: a run's source, or a user's file with any edits that are not saved yet."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextBlockFormat, QTextCursor, QTextDocument

from tdgui.errors import InputError
from tdgui.files.writing import write_text
from tdgui.gui.code.highlighting import Highlighter
from tdgui.settings.text_files import read_text
from tdgui.workspace.own_files import stamp_of

HANGING_PIXELS = 110  # the rest of a wrapped line starts here, so that it does not look like a statement


class Listing(QTextDocument):
    def __init__(self, parent: QObject, text: str = "") -> None:
        super().__init__(parent)
        self.highlighter = Highlighter(self)
        self.fill(text)

    def fill(self, text: str) -> None:
        self.setPlainText(text)
        hanging = QTextBlockFormat()
        hanging.setLeftMargin(HANGING_PIXELS)
        hanging.setTextIndent(-HANGING_PIXELS)
        self._everything().mergeBlockFormat(hanging)
        self.clearUndoRedoStacks()
        self.setModified(False)

    def _everything(self) -> QTextCursor:
        cursor = QTextCursor(self)
        cursor.select(QTextCursor.SelectionType.Document)
        return cursor


class Draft(Listing):
    def __init__(self, parent: QObject, path: Path) -> None:
        self._stamp = stamp_of(path)
        self.on_disk = read_text(path)
        super().__init__(parent, self.on_disk)
        self.path = path
        self.outdated = False  # the file has changed on disk since these edits began

    def follow_disk(self) -> None:
        """Takes up a change made elsewhere, unless that would lose edits."""
        if (stamp := stamp_of(self.path)) != self._stamp:
            self._stamp = stamp
            with suppress(InputError):  # a file that is gone can be saved again from here
                text = read_text(self.path)
                self.outdated |= text != self.on_disk
                self.on_disk = text
        if self.outdated and (not self.isModified() or self.toPlainText() == self.on_disk):
            self.revert()

    def revert(self) -> None:
        """Goes back to the text on disk, as one edit that can be undone."""
        if self.toPlainText() != self.on_disk:
            self._everything().insertText(self.on_disk)
        self.outdated = False
        self.setModified(False)

    def save(self) -> None:
        text = self.toPlainText()
        write_text(self.path, text)
        self.on_disk = text
        self.outdated = False
        self.setModified(False)
