"""The table of every value, or weight, that a step changed."""

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from tdgui.gui.views.table import Table
from tdgui.gui.widgets import column, label
from tdgui.learning.explaining.step import Step
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame
from tdgui.worlds.outcomes import state_name
from tdgui.worlds.world import World

MOST_ROWS = 8  # before it scrolls
MARGINS = 24  # pixels of the table's width, for its frame, scroll bar and padding


class Moves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading = label(style="heading")
        self.table = Table("Values changed", "Every value that this step changed.", letters=5)
        self.table.setWordWrap(True)
        self.table.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self._first_names: list[str] = []
        self.setLayout(column(self.heading, self.table, spacing=2))

    def put(self, step: Step, frame: Frame) -> None:
        """The largest traces come first. Without traces, the updates keep their order."""
        moves = step.moves[np.argsort(-np.nan_to_num(step.moves["trace"]), kind="stable")]
        changes = moves["after"] - moves["before"]
        has_traces = frame.algorithm.asks("e")

        def name(row: int) -> str:
            index = int(moves["state"][row])
            state = f"w[{index}]" if frame.features else _short_name(frame.world, index)
            return state if frame.algorithm.predicts else f"{state} {frame.world.action_names[moves['action'][row]]}"

        def text(row: int, place: int) -> str:
            if place == 0:
                return name(row)
            if place == 1:
                return number(moves["trace" if has_traces else "after"][row], 3)
            return ("+" if changes[row] > 0 else "") + number(changes[row], 3)

        noun = "weight" if frame.features else "value"
        self.heading.setText(f"{noun.upper()}S CHANGED: {np.count_nonzero(changes):,} OF {len(moves):,}")
        self.table.put([_first_heading(frame), "trace" if has_traces else "now", "change"], len(moves), text)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._first_names = [name(row) for row in range(min(len(moves), MOST_ROWS))]
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Rows take a second line if a name needs it."""
        table = self.table
        metrics = table.fontMetrics()
        table.setColumnWidth(1, metrics.horizontalAdvance("−00,000") + 8)
        table.setColumnWidth(2, metrics.horizontalAdvance("+0.000000") + 10)
        widest = max(map(metrics.horizontalAdvance, self._first_names), default=0)
        room = self.width() - table.columnWidth(1) - table.columnWidth(2) - MARGINS
        row_height = (2 if widest > room else 1) * metrics.height() + 4
        table.verticalHeader().setDefaultSectionSize(row_height)
        table.setFixedHeight(len(self._first_names) * row_height + table.horizontalHeader().sizeHint().height() + 4)


def _first_heading(frame: Frame) -> str:
    if frame.features:
        heading = "weight"
    elif frame.world.buckets.continuous:
        heading = "buckets"
    else:
        heading = "state"
    return heading if frame.algorithm.predicts else f"{heading}, action"


def _short_name(world: World, state: int) -> str:
    """Intervals would not fit, so buckets are counted from 1, as on the Buckets tab."""
    if world.buckets.continuous:
        return f"({', '.join(str(place + 1) for place in world.buckets.coordinates(state))})"
    return state_name(world, state)
