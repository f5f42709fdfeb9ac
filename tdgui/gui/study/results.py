"""A study's chart and ranking. Both are worked out in the background, since results can be large."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QStackedWidget

from tdgui.charts.data import Chart, Map
from tdgui.charts.pointing import Seed
from tdgui.charts.study import study_picture
from tdgui.charts.study_notes import metric_title
from tdgui.gui.controls.fields import Entry
from tdgui.gui.study.figure_bar import FigureBar
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.map import MapView
from tdgui.gui.views.plots import Export
from tdgui.gui.views.table import Table
from tdgui.gui.widgets import Choice, button, column, framed, label, row, splitter
from tdgui.run.explanation import number, task_title
from tdgui.studies.design import Figure
from tdgui.studies.metrics import METRICS
from tdgui.studies.ranking import Rank
from tdgui.studies.result import Result

Found = tuple[Chart | Map, list[Rank]]
COLUMNS = ["", "configuration", "mean", "± 95%", "seeds", "verdict"]
EMPTY = "Set the task and the agent on the left, choose what to vary on the right, and press Start."


class RunToOpen(NamedTuple):
    configuration: int
    number: int  # counted from the configuration's first seed
    trained: bool = False
    episode: int | None = None  # where a trained run is to stand. With neither of these, that is at its end.
    step: int | None = None


class Results(QFrame):
    opening = Signal(object)  # a `RunToOpen`
    switched = Signal()  # another study is on show
    rerunning = Signal(str)  # by a metric

    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.export = export
        self.result: Result | None = None
        self.picture: Chart | Map | None = None
        self.ranks: list[Rank] = []
        self.seen: dict[tuple[str, str, str], Figure] = {}  # the charts that were looked at, as last set up
        self._drawn: tuple[Result, Figure] | None = None  # what the picture is of
        self._working = False
        self._again = False  # something changed while a picture was being worked out
        self.bar = FigureBar(session)
        self.choices = self.bar.choices
        self.chart = ChartView("Study chart")
        upper = self._lay_out_picture()
        self.bottom = self._lay_out_ranking()
        self.setLayout(column(splitter("study results", [upper, self.bottom], [460, 170], vertical=True), margin=8))
        for part in (self.top, self.bottom):
            part.hide()
        self.studies.chosen.connect(self.put)
        self.bar.changed.connect(self.refresh)
        self.chart.rescaled.connect(self.bar.set_log_axes)
        self.chart.seed_clicked.connect(self._open_seed)
        self.table.selectionModel().currentRowChanged.connect(self.refresh)

    def _lay_out_picture(self) -> QFrame:
        self.studies = Choice("Study", "The studies of this window. Choose one to see it again.", letters=16)
        self.title = label(style="title", wrap=True)
        self.axes_button = self.chart.axes_button()
        tip = "Smoothing, a baseline, and the figure's title, size and font."
        self.more_button = button("More", tip, lambda: self.bar.unfold(self.more_button.isChecked()), "quiet")
        self.more_button.setCheckable(True)
        save = button("Save…", "Save this chart as PDF, SVG, PNG or CSV.", self._save, "quiet")
        heading = row(self.studies, self.title, self.axes_button, self.more_button, save, grow=self.title)
        self.top = framed(column(heading, self.bar, spacing=4))
        self.empty = label(EMPTY, wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.map = MapView("Study map")
        self.map_note = label(style="muted", wrap=True)
        self.map_note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.map_page = framed(column(self.map, self.map_note, spacing=0, grow=self.map))
        self.pages = QStackedWidget()
        for page in (self.empty, self.chart, self.map_page):
            self.pages.addWidget(page)
        return framed(column(self.top, self.pages, spacing=2, grow=self.pages))

    def _lay_out_ranking(self) -> QFrame:
        self.table = Table("Ranking", "Best first. Select a row to see its maps or open one of its runs.", (1, 5), 10)
        self.ranked_by = label(style="heading", wrap=True)
        tip = "Open a run of the selected configuration in the Run tab, untrained. It replays bit for bit."
        self.open_button = button("Open run", tip, self._open_untrained)
        tip = "Which of the configuration's runs to open, counted from 0."
        self.run_number = Entry("Run to open", tip, "0", whole=True)
        self.run_number.setMaximumWidth(60)
        tip = "Run the best again on fresh seeds, free of the luck that chose it."
        self.again_button = button("Rerun the best", tip, lambda: self.rerunning.emit(self.bar.ranked_by))
        opening = row(self.open_button, label("number", "muted"), self.run_number, spacing=4)
        tools = row(self.ranked_by, opening, self.again_button, spacing=12, grow=self.ranked_by)
        return framed(column(tools, self.table))

    def put(self, result: Result) -> None:
        self.result = result
        self.ranks = []
        self.seen = {}
        if result not in self.studies.options:
            folder = result.store.folder
            others = {each: title for each, title in self.studies.options.items() if each.store.folder != folder}
            task = Path(task_title(result.study.base.env)).name
            title = result.study.options.title or f"{task}, {result.study.runs:,} runs"
            self.studies.offer((others if folder else self.studies.options) | {result: title})
        self.studies.put(result)
        self.bar.start_with(result)
        self.chart.reset_zoom()
        self.refresh()
        self.switched.emit()

    def refresh(self) -> None:
        if (result := self.result) is None:
            return
        if not result.runs_done:
            self.pages.setCurrentWidget(self.empty)
            self.bottom.hide()
            return
        self.bar.offer(result, self._selected())
        self._again = self._working
        if not self._working:
            self._working = True
            figure = self.bar.figure(self._selected())
            self.seen[figure.kind, figure.metric, figure.x] = figure
            metric = self.bar.ranked_by
            self.session.in_background(
                partial(_work_out, result, figure, metric), partial(self._show, result, figure, metric)
            )

    def _selected(self) -> int:
        place = max(self.table.currentIndex().row(), 0)
        return self.ranks[place].configuration if place < len(self.ranks) else 0

    def _show(self, result: Result, figure: Figure, metric: str, found: Found | Exception) -> None:
        self._working = False
        if isinstance(found, Exception):
            self.session.failed.emit(found)
        elif result is self.result:
            self._drawn = result, figure
            self.picture, self.ranks = found
            self._show_picture(self.picture)
            self.ranked_by.setText(f"RANKED BY {metric_title(result, metric).upper()}")
            self.table.put(COLUMNS, len(self.ranks), partial(_cell, self.ranks))
            self.table.horizontalHeader().setMinimumSectionSize(20)
            self.table.setColumnWidth(0, 36)
            for part in (self.top, self.bottom):
                part.show()
        if self._again:
            self.refresh()

    def _show_picture(self, picture: Chart | Map) -> None:
        if isinstance(picture, Chart):
            self.chart.put(picture)
        else:
            self.map.put(picture)
            self.map_note.setText(picture.note)
        self.pages.setCurrentWidget(self.chart if isinstance(picture, Chart) else self.map_page)
        self.axes_button.setVisible(isinstance(picture, Chart))
        self.title.setText(picture.title)

    def _save(self) -> None:
        self.export(self.chart.chart if isinstance(self.picture, Chart) else self.picture)

    def _open_untrained(self) -> None:
        wanted = self.run_number.value()
        number = min(wanted, 2**31 - 1) if isinstance(wanted, int) and wanted > 0 else 0
        self.opening.emit(RunToOpen(self._selected(), number))

    def _open_seed(self, seed: Seed) -> None:
        """A line opens where it was clicked. A dot opens at the last episode that its value counts."""
        if self._drawn is None or self._drawn[0] is not self.result or not isinstance(self.picture, Chart):
            return
        result, figure = self._drawn
        configuration = seed.group.configuration
        run = RunToOpen(configuration, seed.seed - result.configurations[configuration].settings.seed, trained=True)
        if seed.group.style == "lines":
            place = round(seed.x)
            run = run._replace(step=place) if self.picture.along == "step" else run._replace(episode=place)
        elif result.span and METRICS[figure.metric].curve:
            run = run._replace(episode=result.span[1])
        self.opening.emit(run)


def _work_out(result: Result, figure: Figure, metric: str) -> Found | Exception:
    try:
        frozen = result.snapshot()  # more batches may come in meanwhile
        return study_picture(frozen, figure), frozen.ranking(metric)
    except Exception as error:  # handed over, so that the next chart is still drawn
        return error


def _cell(ranks: list[Rank], place: int, column: int) -> str:
    rank = ranks[place]
    cells = str(place + 1), rank.name, number(rank.mean), number(rank.half_width, 2), f"{rank.seeds:,}", rank.verdict
    return cells[column]
