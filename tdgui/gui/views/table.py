"""Tables that make only the cells on screen, so that a million rows cost no more than ten."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QTableView

from tdgui.compiled.jit import Array
from tdgui.gui.widgets import describe
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame

Index = QModelIndex | QPersistentModelIndex
DISPLAY = Qt.ItemDataRole.DisplayRole.value
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ROOT = QModelIndex()


class Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView, words: tuple[int, ...]) -> None:
        super().__init__(parent)
        self.headings: list[str] = []
        self.count = 0
        self.words = words
        self.text: Callable[[int, int], str] = lambda row, column: ""

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role in (DISPLAY, Qt.ItemDataRole.ToolTipRole.value):
            text = self.text(index.row(), index.column())
            return text if role == DISPLAY else f"<qt>{html.escape(text)}</qt>"
        return self._alignment(index.column()) if role == ALIGNMENT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        return {DISPLAY: self.headings[section], ALIGNMENT: self._alignment(section)}.get(role)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return LEFT if column in self.words else RIGHT


class Table(QTableView):
    """`words` are the columns of text, which are aligned left. Every column is at least `letters` digits wide."""

    def __init__(self, name: str, tip: str, words: tuple[int, ...] = (0,), letters: int = 8) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        describe(self, name, tip)
        self.rows = Rows(self, words)
        self.letters = letters
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(8)
        self.horizontalHeader().setHighlightSections(False)  # it would ask about every row

    def put(self, headings: list[str], count: int, text: Callable[[int, int], str]) -> None:
        rows = self.rows
        header = self.horizontalHeader()
        metrics = self.fontMetrics()
        if (headings, count) != (rows.headings, rows.count):
            rows.beginResetModel()
            rows.headings = headings
            rows.count = count
            rows.text = text
            rows.endResetModel()
        rows.text = text
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 4)
        header.setMinimumSectionSize(metrics.horizontalAdvance("0" * self.letters))
        header.setDefaultSectionSize(header.minimumSectionSize())
        self.viewport().update()


class QTable(Table):
    """The whole Q-table. Sorting fixes the order until the next click, so rows do not jump about."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Q-table", "Every state's row. Click a heading to sort, or a row to inspect it.", ())
        self.frame: Frame | None = None
        self.order: Array | None = None
        header = self.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.selectionModel().currentRowChanged.connect(self._picked)

    def show_frame(self, frame: Frame) -> None:
        fresh = self.frame is None or self.frame.number != frame.number
        self.frame = frame
        names = ["V"] if frame.algorithm.predicts else frame.world.action_names
        if fresh:
            self.order = None
        self.put(["state", *names, "visits", "where"], len(frame.table), self._text)
        if fresh:
            self.rows.words = (len(names) + 2,)
            self.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
            longest = frame.world.buckets.name(len(frame.table) // 2)
            self.setColumnWidth(len(names) + 2, self.fontMetrics().horizontalAdvance(longest) + 30)

    def _state(self, row: int) -> int:
        return row if self.order is None else int(self.order[row])

    def _text(self, row: int, column: int) -> str:
        assert self.frame
        state = self._state(row)
        table = self.frame.table
        if 1 <= column <= table.shape[1]:
            return number(table[state, column - 1])
        if column == table.shape[1] + 1:
            return f"{self.frame.visits[state].sum():,}"
        return self.frame.world.buckets.name(state) if column else str(state)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        if (frame := self.frame) is None:
            return
        actions = frame.table.shape[1]
        if 1 <= column <= actions:
            rising = np.argsort(frame.table[:, column - 1])
        elif column == actions + 1:
            rising = np.argsort(frame.visits @ np.ones(frame.visits.shape[1]))  # faster than `sum` over a short axis
        else:
            rising = np.arange(len(frame.table))
        self.order = rising if order == Qt.SortOrder.AscendingOrder else rising[::-1]
        self.viewport().update()

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid():
            self.picked.emit(self._state(index.row()))
