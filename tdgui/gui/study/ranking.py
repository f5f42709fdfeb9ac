"""The table of a study's configurations, best first."""

from functools import partial

from PySide6.QtWidgets import QHeaderView

from tdgui.gui.views.table import Table
from tdgui.run.formulas import number
from tdgui.studies.ranking import Rank

COLUMNS = ["", "configuration", "mean", "± 95%", "seeds", "verdict"]
NAME = COLUMNS.index("configuration")
VERDICT = COLUMNS.index("verdict")
MEASURED_ROWS = 100  # for the widths of the columns


class RankingTable(Table):
    """Each column is as wide as its text, since names often differ only in their last few letters."""

    def __init__(self) -> None:
        tip = "Best first. Select a row to see its maps or open one of its runs."
        super().__init__("Ranking", tip, (NAME, VERDICT), letters=2)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setResizeContentsPrecision(MEASURED_ROWS)
        header.setStretchLastSection(True)

    def show_ranks(self, ranks: list[Rank]) -> None:
        self.put(COLUMNS, len(ranks), partial(_cell, ranks))
        self.horizontalHeader().resizeSections()

    def sizeHintForColumn(self, column: int) -> int:
        gap = self.fontMetrics().horizontalAdvance("00")
        return super().sizeHintForColumn(column) + gap

    def height_for(self, rows: int) -> int:
        """The height in pixels of that many rows, with the headings."""
        heading = self.horizontalHeader().sizeHint().height()
        return heading + rows * self.verticalHeader().defaultSectionSize() + 2 * self.frameWidth()


def _cell(ranks: list[Rank], place: int, column: int) -> str:
    rank = ranks[place]
    cells = str(place + 1), rank.name, number(rank.mean), number(rank.half_width, 2), f"{rank.seeds:,}", rank.verdict
    return cells[column]
