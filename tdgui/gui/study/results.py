"""A study's chart and ranking. Both are worked out in the background, since results can be large."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QStackedWidget

from tdgui.charts.data import Chart, Map
from tdgui.charts.study import MAPS, crowded_by, has_maps, study_picture
from tdgui.charts.study_curves import has_weights
from tdgui.charts.study_notes import BANDS, metric_title
from tdgui.gui.controls.fields import Entry
from tdgui.gui.training.session import Session
from tdgui.gui.views.chart import ChartView
from tdgui.gui.views.map import MapView
from tdgui.gui.views.plots import Export
from tdgui.gui.views.table import Table
from tdgui.gui.widgets import Choice, button, column, framed, label, mark, row, splitter
from tdgui.run.explanation import number
from tdgui.studies.design import Figure
from tdgui.studies.labels import symbol
from tdgui.studies.metrics import CURVES, METRICS, STEP_CURVES
from tdgui.studies.ranking import Rank
from tdgui.studies.result import Result

KINDS = {
    "curves": "Learning curves",
    "parameter": "Against a setting",
    "heatmap": "Heatmap",
    "ranking": "Ranking",
    "weights": "Weights",
    "values": "Values",
    "policy": "Policy",
    "visits": "Visits",
}
SHORT_BANDS = {"95%": "95% interval", "sd": "± SD", "se": "± SE", "quartiles": "quartiles", "none": "no band"}
SMOOTHING = {None: "smooth: auto", 500: "500 points", 100: "100 points", 25: "25 points"}
EMPTY = "Set the task and the agent on the left, choose what to vary on the right, and press Start."


class Results(QFrame):
    opening = Signal(int, int)  # a configuration, and which of its runs
    switched = Signal()  # another study is on show
    rerunning = Signal(str)  # by a metric

    def __init__(self, session: Session, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.result: Result | None = None
        self.picture: Chart | Map | None = None
        self.ranks: list[Rank] = []
        self._working = self._again = False
        self._first: Figure | None = None  # how a new study is to be shown
        self._kind, self._ranked_by = "curves", "return"
        self.choices = {
            "kind": Choice("Chart", "The kind of chart.", KINDS, 13),
            "metric": Choice("Metric", "What is measured. It also orders the ranking.", letters=13),
            "by": Choice("Along", "The horizontal axis.", {"episode": "by episode", "step": "by step"}, 8),
            "x": Choice("Across", "The setting along the horizontal axis.", letters=8),
            "y": Choice("Down", "The setting down the heatmap.", letters=8),
            "best_of": Choice(
                "Which curves", "Every configuration, or only the best for each value of a setting.", letters=8
            ),
            "points": Choice("Smoothing", "The most points that a curve is averaged down to.", SMOOTHING, 9),
            "band": Choice("Band", "; ".join(BANDS.values()), SHORT_BANDS, 9),
        }
        self.chart, self.map, self.pages = ChartView("Study chart"), MapView("Study map"), QStackedWidget()
        self.empty, self.title = label(EMPTY, wrap=True), label(style="title", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.map_note = label(style="muted", wrap=True)
        self.map_note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.map_page = framed(column(self.map, self.map_note, spacing=0, grow=self.map))
        for page in (self.empty, self.chart, self.map_page):
            self.pages.addWidget(page)
        self.table = Table("Ranking", "Best first. Select a row to see its maps or open one of its runs.", (1, 5), 8)
        self.run_number = Entry(
            "Run to open", "Which of the configuration's runs to open, counted from 0.", "0", whole=True
        )
        self.run_number.setMaximumWidth(60)
        self.ranked_by = label(style="heading", wrap=True)
        self.open_button = button(
            "Open run", "Open a run of the selected configuration in the Run tab. It replays bit for bit.", self._open
        )
        self.again_button = button(
            "Rerun the best",
            "Run the best again on fresh seeds, free of the luck that chose it.",
            lambda: self.rerunning.emit(self._metric()),
        )
        save = button("Save…", "Save this chart as PDF, SVG, PNG or CSV.", lambda: export(self.picture), "quiet")
        self.studies = Choice("Study", "The studies of this window. Choose one to see it again.", letters=16)
        self.limits = Entry(
            "Axis limits", "The lowest and highest value to show, such as -100, 0.", "low, high", many=True
        )
        self.limits.setMaximumWidth(90)
        heading = row(self.studies, self.title, self.limits, save, grow=self.title)
        self.top = framed(column(heading, row(*self.choices.values(), spacing=4), spacing=4))
        self.seen: dict[tuple[str, str, str], Figure] = {}  # the charts that were looked at, as last set up
        self.studies.chosen.connect(self.put)
        self.limits.chosen.connect(self.refresh)
        tools = row(
            self.ranked_by, self.open_button, self.run_number, self.again_button, spacing=4, grow=self.ranked_by
        )
        self.bottom = framed(column(tools, self.table))
        upper = framed(column(self.top, self.pages, spacing=2, grow=self.pages))
        self.setLayout(column(splitter("study results", [upper, self.bottom], [430, 200], vertical=True), margin=8))
        for part in (self.top, self.bottom):
            part.hide()
        for choice in self.choices.values():
            choice.chosen.connect(self.refresh)
            choice.setMinimumWidth(50)  # six in a row must not widen the window
        self.table.selectionModel().currentRowChanged.connect(self.refresh)

    def put(self, result: Result) -> None:
        self.result, self.ranks, self.seen = result, [], {}
        if result not in self.studies.options:
            folder = result.store.folder
            others = {each: title for each, title in self.studies.options.items() if each.store.folder != folder}
            task = Path(result.study.base.env).name
            title = result.study.options.title or f"{task}, {result.study.runs:,} runs"
            self.studies.offer((others if folder else self.studies.options) | {result: title})
        self.studies.put(result)
        self._first = (result.study.options.figures or [Figure(best_of=crowded_by(result))])[0]
        self.refresh()
        self.switched.emit()

    def refresh(self) -> None:
        if (result := self.result) is None:
            return
        if not result.runs_done:
            self.pages.setCurrentWidget(self.empty)
            self.bottom.hide()
            return
        self._offer(result)
        if self._working:
            self._again = True
            return
        self._working, self._again = True, False
        self.session.in_background(partial(_work_out, result, self._figure(result), self._metric()), self._show)

    def _offer(self, result: Result) -> None:
        choices, factors = self.choices, result.study.factors
        first, self._first = self._first, None
        if first and not result.study.options.figures:
            first = first.model_copy(update={"metric": result.usual_metric})
        needs = {"parameter": 1, "heatmap": 2}
        kinds = [kind for kind in KINDS if len(factors) >= needs.get(kind, 0)]
        if not any(has_weights(result, i) for i in range(len(result.configurations))):
            kinds.remove("weights")
        mapped = has_maps(result, self._selected())
        choices["kind"].offer({kind: KINDS[kind] for kind in kinds if mapped or kind not in MAPS})
        if first:
            choices["kind"].put(first.kind)
        kind = choices["kind"].value()
        measured = (
            {name: CURVES[name] for name in result.curves}
            if kind == "curves"
            else {name: METRICS[name].title for name in result.metrics}
        )
        earlier = self._ranked_by
        choices["metric"].offer(measured)
        if kind != self._kind:  # the same quantity, as a curve or as its average
            choices["metric"].put(METRICS[earlier].curve or earlier if kind == "curves" else earlier)
            self.limits.clear()
        self._kind = kind
        choices["x"].offer({factor: f"across: {symbol(factor)}" for factor in factors[::-1]})
        choices["y"].offer(
            {factor: f"down: {symbol(factor)}" for factor in factors[::-1] if factor != choices["x"].value()}
        )
        choices["best_of"].offer({"": "all curves"} | {factor: f"best per {symbol(factor)}" for factor in factors})
        applies = {
            "metric": kind not in (*MAPS, "weights"),
            "points": kind == "curves",
            "by": kind == "curves",
            "x": kind in needs,
            "y": kind == "heatmap",
            "best_of": kind == "curves" and len(factors) > 1,
            "band": kind in ("curves", "parameter", "ranking", "weights"),
        }
        for key, choice in choices.items():
            if first:
                choice.put(getattr(first, key))
            choice.setVisible(applies.get(key, True))
        if choices["metric"].value() in STEP_CURVES:
            choices["by"].hide()

    def _figure(self, result: Result) -> Figure:
        values: dict[str, Any] = {key: choice.value() or "" for key, choice in self.choices.items()}
        values["points"] = self.choices["points"].value()
        alike = [f for f in result.study.options.figures if (f.kind, f.metric) == (values["kind"], values["metric"])]
        typed: Any = self.limits.value() or []
        usable = (
            len(typed) == 2 and all(isinstance(x, int | float) for x in typed) and -1e300 < typed[0] < typed[1] < 1e300
        )
        mark(self.limits, bool(typed) and not usable)
        figure = Figure(
            **values, configuration=self._selected(), limits=typed if usable else alike[0].limits if alike else None
        )
        self.seen[figure.kind, figure.metric, figure.x] = figure
        return figure

    def _metric(self) -> str:
        name = self.choices["metric"].value()
        curves = self.choices["kind"].value() == "curves"
        return next((key for key, metric in METRICS.items() if curves and metric.curve == name), name)

    def _selected(self) -> int:
        place = max(self.table.currentIndex().row(), 0)
        return self.ranks[place].configuration if place < len(self.ranks) else 0

    def _show(self, found: tuple[Result, Chart | Map, list[Rank], str] | Exception) -> None:
        self._working = False
        if isinstance(found, Exception):
            self.session.failed.emit(found)
        elif found[0] is self.result:
            _, self.picture, self.ranks, metric = found
            if isinstance(self.picture, Chart):
                self.chart.put(self.picture)
            else:
                self.map.put(self.picture)
                self.map_note.setText(self.picture.note)
            self.pages.setCurrentWidget(self.chart if isinstance(self.picture, Chart) else self.map_page)
            self.title.setText(self.picture.title)
            self._ranked_by = metric
            self.ranked_by.setText(f"RANKED BY {metric_title(found[0], metric).upper()}")
            self.table.put(
                ["", "configuration", "mean", "± 95%", "seeds", "verdict"], len(self.ranks), partial(_cell, self.ranks)
            )
            self.table.horizontalHeader().setMinimumSectionSize(20)
            self.table.setColumnWidth(0, 36)
            for part in (self.top, self.bottom):
                part.show()
        if self._again:
            self.refresh()

    def _open(self) -> None:
        wanted = self.run_number.value()
        self.opening.emit(self._selected(), min(wanted, 2**31 - 1) if isinstance(wanted, int) and wanted > 0 else 0)


def _work_out(result: Result, figure: Figure, metric: str) -> tuple[Result, Chart | Map, list[Rank], str] | Exception:
    try:
        frozen = result.snapshot()  # more batches may come in meanwhile
        return result, study_picture(frozen, figure), frozen.ranking(metric), metric
    except Exception as error:  # handed over, so that the next chart is still drawn
        return error


def _cell(ranks: list[Rank], place: int, column: int) -> str:
    rank = ranks[place]
    cells = str(place + 1), rank.name, number(rank.mean), number(rank.half_width, 2), f"{rank.seeds:,}", rank.verdict
    return cells[column]
