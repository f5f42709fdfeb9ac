"""The rows of an MDP's table, typed as in a spreadsheet."""

import html
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication, QHeaderView, QTableView, QWidget

from tdgui.gui import theme
from tdgui.gui.widgets import describe
from tdgui.workspace.typed_table import BLANK, TypedTable, cells_in
from tdgui.worlds.mdp.text import TRUE

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
Hint = QAbstractItemDelegate.EndEditHint
Keys = QKeySequence.StandardKey
Edit = Callable[[TypedTable], TypedTable]

HEADINGS = {
    "State": "Leave it blank to repeat the state above.",
    "Action": "Leave it blank to repeat the action above.",
    "Next state": "A state with no rows of its own is terminal.",
    "Probability": "Such as 0.25 or 1/4. Those of one action sum to 1.",
    "Reward": "Paid for this outcome.",
    "Ends": "Tick it if this outcome ends the episode although its next state has rows.",
}
REWARD = 4
ENDS = 5


class Rows(QAbstractTableModel):
    """Shows a table and a blank row after it. It changes nothing itself, but asks for each edit."""

    edited = Signal(object)  # an `Edit`

    def __init__(self) -> None:
        super().__init__()
        self.table = TypedTable()
        self.took_a_whole_row = False  # in the last cell that was typed in

    def put(self, table: TypedTable) -> None:
        """Rows come and go at the end only, so that the view keeps its place."""
        before = self.rowCount()
        after = len(table.rows) + 1
        if after > before:
            self.beginInsertRows(QModelIndex(), before, after - 1)
            self.table = table
            self.endInsertRows()
        elif after < before:
            self.beginRemoveRows(QModelIndex(), after, before - 1)
            self.table = table
            self.endRemoveRows()
        self.table = table
        self.dataChanged.emit(self.index(0, 0), self.index(after - 1, ENDS))
        self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, after - 1)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.table.rows) + 1

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(HEADINGS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        changeable = Qt.ItemFlag.ItemIsUserCheckable if index.column() == ENDS else Qt.ItemFlag.ItemIsEditable
        return super().flags(index) | changeable

    def cell(self, row: int, column: int) -> str:
        return self.table.rows[row][column] if row < len(self.table.rows) else ""

    def _is_faulty(self, row: int) -> bool:
        return self.table.fault is not None and row in self.table.fault.rows

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            heading, tip = list(HEADINGS.items())[section]
            texts: dict[int, str] = {Role.DisplayRole: heading, Role.ToolTipRole: tip}
            return texts.get(role)
        if role == Role.DisplayRole:
            if section == len(self.table.rows):
                return "+"
            return f"! {section + 1}" if self._is_faulty(section) else str(section + 1)
        return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row = index.row()
        column = index.column()
        typed = self.cell(row, column)
        is_new = row >= len(self.table.rows)
        if column == ENDS and role == Role.CheckStateRole and not is_new:
            return Qt.CheckState.Checked if typed.lower() in TRUE else Qt.CheckState.Unchecked
        if column != ENDS and role in (Role.DisplayRole, Role.EditRole):
            return typed if is_new or role == Role.EditRole else self.table.filled_rows[row][column]
        if role == Role.ForegroundRole and not typed:  # it repeats the row above
            return QColor(theme.current().muted)
        if role == Role.BackgroundRole and self._is_faulty(row):
            return theme.faded(theme.current().error, 0.18)
        if role == Role.ToolTipRole and self.table.fault and self._is_faulty(row):
            return f"<qt>{html.escape(self.table.fault.message)}</qt>"
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        row = index.row()
        column = index.column()
        if role == Role.CheckStateRole:
            value = "true" if Qt.CheckState(value) == Qt.CheckState.Checked else ""
        self.took_a_whole_row = column == 0 and value.count(",") >= REWARD  # typed as a line of a CSV file
        cells = cells_in(value)[0] if self.took_a_whole_row else [value]
        self.edited.emit(lambda table: table.with_cells(row, column, [cells]))
        return True


class RowsView(QTableView):
    undone = Signal()
    redone = Signal()

    def __init__(self) -> None:
        super().__init__(wordWrap=False, cornerButtonEnabled=False)
        describe(self, "Transitions", "One row for each outcome of each action. Tab or Enter goes to the next cell.")
        self.rows = Rows()
        self.setModel(self.rows)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSectionResizeMode(ENDS, QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setResizeContentsPrecision(0)
        self.horizontalHeader().setMinimumSectionSize(30)
        self.horizontalHeader().setHighlightSections(False)  # in bold a heading would not fit

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
            self.verticalHeader().setMinimumWidth(self.fontMetrics().horizontalAdvance("! 000"))

    def go_to(self, row: int, column: int = 0) -> None:
        cell = self.rows.index(min(row, self.rows.rowCount() - 1), column)
        self.selectionModel().setCurrentIndex(cell, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _go_on(self) -> None:
        """Moves to the next cell that takes text. After the reward, that is in the next row."""
        here = self.currentIndex()
        if here.column() < REWARD:
            self.go_to(here.row(), here.column() + 1)
        else:
            self.go_to(here.row() + 1)

    def closeEditor(self, editor: QWidget, hint: Hint) -> None:
        goes_on = hint in (Hint.EditNextItem, Hint.SubmitModelCache)  # Tab, or Enter
        super().closeEditor(editor, Hint.NoHint if goes_on else hint)
        if goes_on and self.rows.took_a_whole_row:
            self.go_to(self.currentIndex().row() + 1)
        elif goes_on:
            self._go_on()

    def event(self, event: QEvent) -> bool:
        """The window's one-key commands must not take the letters that are typed here."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and _is_typing(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        commands = {
            Keys.Copy: self._copy,
            Keys.Cut: self._cut,
            Keys.Paste: self.paste,
            Keys.Delete: self._delete,
            Keys.Undo: self.undone.emit,
            Keys.Redo: self.redone.emit,
        }
        for keys, command in commands.items():
            if event.matches(keys):
                command()
                return
        if event.key() == Qt.Key.Key_Backspace:
            self._delete()
        elif event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != QTableView.State.EditingState:  # an open cell passes its Enter on, and moves by itself
                self._go_on()
        else:
            super().keyPressEvent(event)

    def paste(self) -> None:
        top, left, _, _ = self._selected_block()
        text = QApplication.clipboard().text()
        self.rows.edited.emit(lambda table: table.with_pasted(top, left, text))

    def add_row(self) -> None:
        """Inserts a blank row below the current one."""
        below = self.currentIndex().row() + 1 if self.currentIndex().isValid() else self.rows.rowCount()
        self.rows.edited.emit(lambda table: table.with_rows([*table.rows[:below], BLANK, *table.rows[below:]]))
        self.go_to(below)
        self.setFocus()

    def remove_rows(self) -> None:
        """Removes every row that has a selected cell."""
        gone = {index.row() for index in self.selectedIndexes()}
        self.rows.edited.emit(lambda table: table.with_rows([row for i, row in enumerate(table.rows) if i not in gone]))
        self.go_to(min(gone, default=0))
        self.setFocus()

    def _delete(self) -> None:
        if self.selectionModel().selectedRows():
            self.remove_rows()
            return
        cells = {(index.row(), index.column()) for index in self.selectedIndexes()}

        def emptied(table: TypedTable) -> TypedTable:
            rows = [
                tuple("" if (i, j) in cells else cell for j, cell in enumerate(row)) for i, row in enumerate(table.rows)
            ]
            return table.with_rows(rows)

        self.rows.edited.emit(emptied)

    def _selected_block(self) -> tuple[int, int, int, int]:
        """The selection's top, left, bottom and right. With no selection, it is the blank row's first cell."""
        selected = self.selectedIndexes() or [self.rows.index(self.rows.rowCount() - 1, 0)]
        rows = [index.row() for index in selected]
        columns = [index.column() for index in selected]
        return min(rows), min(columns), max(rows), max(columns)

    def _copy(self) -> None:
        top, left, bottom, right = self._selected_block()
        lines = ["\t".join(row[left : right + 1]) for row in self.rows.table.filled_rows[top : bottom + 1]]
        QApplication.clipboard().setText("\n".join(lines))

    def _cut(self) -> None:
        self._copy()
        self._delete()


def _is_typing(event: QKeyEvent) -> bool:
    commanding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    return bool(event.text()) and event.text().isprintable() and not event.modifiers() & commanding
