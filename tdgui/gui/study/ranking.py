"""The table of a study's configurations, best first."""

from PySide6.QtWidgets import QHeaderView

from tdgui.gui.views.table import Table
from tdgui.run.formulas import number
from tdgui.studies.ranking import Rank

COLUMNS = ["", "configuration", "mean", "± 95%", "seeds", "verdict"]
NAME = COLUMNS.index("configuration")
VERDICT = COLUMNS.index("verdict")
MEASURED_ROWS = 100  # for the widths of the columns
CELL_PADDING = 12  # pixels that the style leaves around a cell's text


class RankingTable(Table):
    """Each column is as wide as its text, since names often differ only in their last few letters."""

    def __init__(self) -> None:
        tip = "Best first. Select a row to see its maps or open one of its runs."
        super().__init__("Ranking", tip, (NAME, VERDICT), letters=2)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setStretchLastSection(True)

    def show_ranks(self, ranks: list[Rank]) -> None:
        self.put(COLUMNS, len(ranks), lambda place, column: _cells(ranks, place)[column])
        self._fit_columns(ranks)

    def _fit_columns(self, ranks: list[Rank]) -> None:
        """Qt's own fitting asks the model many times for each cell, and again at every change of style."""
        metrics = self.fontMetrics()
        gap = metrics.horizontalAdvance("00") + CELL_PADDING
        rows = [_cells(ranks, place) for place in range(min(len(ranks), MEASURED_ROWS))]
        for column, texts in enumerate(zip(*rows, strict=True)):
            widest = max(map(metrics.horizontalAdvance, texts))
            self.setColumnWidth(column, max(widest + gap, self.horizontalHeader().sectionSizeHint(column)))

    def height_for(self, rows: int) -> int:
        """The height in pixels of that many rows, with the headings."""
        heading = self.horizontalHeader().sizeHint().height()
        return heading + rows * self.verticalHeader().defaultSectionSize() + 2 * self.frameWidth()


def _cells(ranks: list[Rank], place: int) -> tuple[str, ...]:
    rank = ranks[place]
    return str(place + 1), rank.name, number(rank.mean), number(rank.half_width, 2), f"{rank.seeds:,}", rank.verdict
