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
from tdgui.gui.study.live_colours import live_colours
from tdgui.gui.study.ranking import RankingTable
from tdgui.gui.training.session import Session, result_or_error
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.export import Export, save_button
from tdgui.gui.views.map import MapView
from tdgui.gui.widgets import Choice, button, column, footnote, framed, label, row, splitter
from tdgui.run.explanation import task_title
from tdgui.studies.design import Figure
from tdgui.studies.metrics import METRICS
from tdgui.studies.ranking import Rank
from tdgui.studies.result import Result
from tdgui.workspace.time_share import TimeShare

Found = tuple[Chart | Map, list[Rank]]
ROWS_SHOWN = 6  # of the ranking. It scrolls to the rest.
ROWS_PRESENTED = 4
TOOLS_GAP = 6  # pixels between the ranking's buttons and its table
EMPTY = "Set the task and the agent on the left, choose what to vary on the right, and press Start."
EMPTY_PRESENTED = "Choose what to vary, and press Start. To set the task or the agent, leave presentation mode (F11)."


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
        self.result: Result | None = None
        self.picture: Chart | Map | None = None
        self.ranks: list[Rank] = []
        self.seen: dict[tuple[str, str, str], Figure] = {}  # the charts that were looked at, as last set up
        self._drawn: tuple[Result, Figure] | None = None  # what the picture is of
        self._presenting = False
        self._working = False
        self._again = False  # something changed while a picture was being worked out
        self._working_out = TimeShare(0.1, allowance=0.1)
        self.bar = FigureBar(session)
        self.choices = self.bar.choices
        self.chart = ChartView("Study chart")
        upper = self._lay_out_picture(export)
        self.bottom = self._lay_out_ranking()
        self.split = splitter("study results", [upper, self.bottom], [460, 170], vertical=True)
        self.split.setStretchFactor(1, 0)  # a taller window enlarges the chart
        self._table_height = 0  # that the ranking was last given
        self.setLayout(column(self.split, margin=8))
        for part in (self.top, self.bottom):
            part.hide()
        self.studies.chosen.connect(self.put)
        self.bar.changed.connect(self.refresh)
        self.chart.rescaled.connect(self.bar.set_log_axes)
        self.chart.seed_clicked.connect(self._open_seed)
        self.table.selectionModel().currentRowChanged.connect(self.refresh)

    def _lay_out_picture(self, export: Export) -> QFrame:
        self.studies = Choice("Study", "The studies of this window. Choose one to see it again.", letters=16)
        self.title = label(style="title", wrap=True)
        self.axes_button = self.chart.axes_button()
        tip = "More choices for the chart, such as smoothing, a baseline, and its title, size and font."
        self.more_button = button("More", tip, self._fold, "quiet")
        self.more_button.setCheckable(True)
        save = save_button("chart", export, self._picture_on_show)
        heading = row(self.studies, self.title, self.axes_button, self.more_button, save, grow=self.title)
        self.top = framed(column(heading, self.bar, spacing=4))
        self.empty = label(EMPTY, wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.map = MapView("Study map")
        self.map_note = footnote()
        self.map_page = framed(column(self.map, self.map_note, spacing=0, grow=self.map))
        self.pages = QStackedWidget()
        for page in (self.empty, self.chart, self.map_page):
            self.pages.addWidget(page)
        return framed(column(self.top, self.pages, spacing=2, grow=self.pages))

    def _lay_out_ranking(self) -> QFrame:
        self.table = RankingTable()
        self.ranked_by = label(style="heading", wrap=True)
        tip = "Open the selected configuration's run with this seed in the Run tab, untrained. It replays bit for bit."
        self.open_button = button("Replay one run", tip, self._open_untrained)
        tip = "The seed of the run to replay. Empty is the configuration's first."
        self.run_seed = Entry("Seed to replay", tip, "first", whole=True)
        self.run_seed.setMaximumWidth(60)
        tip = "Run the best again on fresh seeds, free of the luck that chose it."
        self.again_button = button("Rerun the best", tip, lambda: self.rerunning.emit(self.bar.ranked_by))
        opening = row(self.open_button, label("with seed", "muted"), self.run_seed, spacing=4)
        self._tools = row(self.ranked_by, opening, self.again_button, spacing=12, grow=self.ranked_by)
        return framed(column(self._tools, self.table, spacing=TOOLS_GAP))

    def present(self, presenting: bool) -> None:
        self._presenting = presenting
        self.empty.setText(EMPTY_PRESENTED if presenting else EMPTY)
        self._fold()
        self.refresh()

    def _fold(self) -> None:
        """A projector is short of height, so there all of the chart's choices fold under More."""
        unfolded = self.more_button.isChecked()
        self.bar.unfold(unfolded)
        self.bar.setVisible(unfolded or not self._presenting)

    def put(self, result: Result) -> None:
        self.result = result
        self.ranks = []
        self.seen = {}
        if result not in self.studies.options:
            result.colours = live_colours(self.session, result.configurations)
            folder = result.store.folder
            studies = self.studies.options
            if folder:  # a study that was resumed or opened again replaces its earlier entry
                studies = {each: title for each, title in studies.items() if each.store.folder != folder}
            task = Path(task_title(result.study.base.env)).name
            title = result.study.options.title or f"{task}, {result.study.runs:,} runs"
            self.studies.offer(studies | {result: title})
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
            job = partial(result_or_error, self._work_out, result, figure, metric)
            self.session.in_background(job, partial(self._show, result, figure, metric))

    @property
    def has_time(self) -> bool:
        """Whether a running study can spare the time for another picture. That grows with its configurations."""
        return not self._working and self._working_out.has_time

    def _work_out(self, result: Result, figure: Figure, metric: str) -> Found:
        with self._working_out:
            frozen = result.snapshot()  # more batches may come in meanwhile
            return study_picture(frozen, figure), frozen.ranking(metric)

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
            self.table.show_ranks(self.ranks)
            for part in (self.top, self.bottom):
                part.show()
            self._fit_ranking()
        if self._again:
            self.refresh()

    def _fit_ranking(self) -> None:
        """Gives the ranking room for whole rows. A height that the user has dragged lasts until the rows change."""
        most = ROWS_PRESENTED if self._presenting else ROWS_SHOWN
        height = self.table.height_for(min(len(self.ranks), most))
        if height != self._table_height:
            self._table_height = height
            self.table.setMinimumHeight(self.table.height_for(1))
            height += self._tools.heightForWidth(self.split.width()) + TOOLS_GAP
            self.split.setSizes([self.split.height() - self.split.handleWidth() - height, height])

    def _show_picture(self, picture: Chart | Map) -> None:
        if isinstance(picture, Chart):
            self.chart.put(picture)
        else:
            self.map.put(picture)
            self.map_note.setText(picture.note)
        self.pages.setCurrentWidget(self.chart if isinstance(picture, Chart) else self.map_page)
        self.axes_button.setVisible(isinstance(picture, Chart))
        self.title.setText(picture.title)

    def _picture_on_show(self) -> Chart | Map | None:
        """A chart has the user's axes and zoom."""
        return self.chart.chart if isinstance(self.picture, Chart) else self.picture

    def _open_untrained(self) -> None:
        if self.result is None:
            return
        selected = self._selected()
        first = self.result.configurations[selected].settings.seed
        seed = self.run_seed.value()
        if seed is None or (isinstance(seed, int) and first <= seed < first + 2**31):
            self.opening.emit(RunToOpen(selected, 0 if seed is None else seed - first))
        else:
            self.session.noticed.emit(f"Give the seed of one of this study's runs. The first is {first:,}.")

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
