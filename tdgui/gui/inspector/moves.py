"""The table of every value, or weight, that a step changed."""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tdgui.gui.views.table import Table
from tdgui.gui.widgets import column, label
from tdgui.learning.step import Step
from tdgui.run.explanation import number
from tdgui.workspace.frame import Frame
from tdgui.worlds.outcomes import state_name

MOST_ROWS = 8  # before it scrolls
MOST_LINES = 5  # of a long name, in its row


class Moves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading = label(style="heading")
        self.table = Table("Values changed", "Every value that this step changed.", letters=5)
        self.table.setWordWrap(True)
        self.table.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.setLayout(column(self.heading, self.table, spacing=2))

    def put(self, step: Step, frame: Frame) -> None:
        """The largest traces come first. Without traces, the updates keep their order."""
        moves = step.moves[np.argsort(-np.nan_to_num(step.moves["trace"]), kind="stable")]
        changes = moves["after"] - moves["before"]
        has_traces = frame.algorithm.asks("e")

        def name(row: int) -> str:
            index = int(moves["state"][row])
            state = f"w[{index}]" if frame.features else state_name(frame.world, index)
            return state if frame.algorithm.predicts else f"{state} {frame.world.action_names[moves['action'][row]]}"

        def text(row: int, place: int) -> str:
            if place == 0:
                return name(row)
            if place == 1:
                return number(moves["trace" if has_traces else "after"][row], 3)
            return ("+" if changes[row] > 0 else "") + number(changes[row], 3)

        noun = "weight" if frame.features else "value"
        self.heading.setText(f"{noun.upper()}S CHANGED: {np.count_nonzero(changes):,} OF {len(moves):,}")
        subject = "weight" if frame.features else "state" if frame.algorithm.predicts else "state, action"
        self.table.put([subject, "trace" if has_traces else "now", "change"], len(moves), text)
        self._fit([name(row) for row in range(min(len(moves), MOST_ROWS))])

    def _fit(self, names: list[str]) -> None:
        """A row is as tall as the longest of these names needs."""
        table = self.table
        metrics = table.fontMetrics()
        table.setColumnWidth(1, metrics.horizontalAdvance("−00,000") + 8)
        table.setColumnWidth(2, metrics.horizontalAdvance("+0.000000") + 10)
        room = max(table.columnWidth(0) - 14, 1)
        heights = (metrics.boundingRect(0, 0, room, 0, Qt.TextFlag.TextWordWrap, name).height() for name in names)
        lines = min(math.ceil(max(heights, default=1) / metrics.lineSpacing()), MOST_LINES)
        row_height = lines * metrics.lineSpacing() + 4
        table.verticalHeader().setDefaultSectionSize(row_height)
        rows = min(len(names), max(MOST_ROWS // lines, 3))
        table.setFixedHeight(rows * row_height + table.horizontalHeader().sizeHint().height() + 4)
