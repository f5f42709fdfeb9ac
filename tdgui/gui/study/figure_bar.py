"""The choices above a study's chart, which together make a `Figure`."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tdgui.charts.study import MAPS, has_maps, usual_best_of
from tdgui.charts.study_curves import has_weights, metric_for
from tdgui.errors import InputError
from tdgui.gui.controls.fields import Entry, Tick
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import Choice, column, framed, label, mark_invalid, row
from tdgui.settings.validation import validate
from tdgui.studies.figure import GENERIC_FONTS, Figure, installed_fonts
from tdgui.studies.labels import symbol
from tdgui.studies.metrics import CURVES, METRICS, STEP_CURVES, WATCHED_CURVES
from tdgui.studies.result import Result

KINDS = {
    "curves": "Learning curves",
    "parameter": "Against a setting",
    "heatmap": "Heatmap",
    "ranking": "Ranking",
    "differences": "Paired differences",
    "weights": "Weights",
    "values": "Values",
    "policy": "Policy",
    "visits": "Visits",
}
FACTORS_NEEDED = {"parameter": 1, "heatmap": 2}
WITH_SEEDS = ("curves", "parameter", "ranking", "differences")
BANDS = {
    "95%": "95% interval",
    "bootstrap": "Bootstrap",
    "tolerance": "Tolerance",
    "sd": "± SD",
    "se": "± SE",
    "quartiles": "Quartiles",
    "none": "No band",
}
BAND_TIP = (
    "The 95% interval, the bootstrap interval and ± SE show how well the mean is known. "
    "Tolerance, ± SD and quartiles show how much single runs differ."
)
SMOOTHING = {None: "Auto smoothing", 500: "Least smoothing", 100: "Some smoothing", 25: "Most smoothing"}
MOST_BASELINES = 200
MOST_DOTS_UNASKED = 500  # more would bury the means


class FigureBar(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.choices = {
            "kind": Choice("Chart", "The kind of chart.", KINDS, 15),
            "metric": Choice("Metric", "What is measured. It also orders the ranking.", letters=15),
            "by": Choice("Episodes or steps", "The horizontal axis.", {"episode": "By episode", "step": "By step"}, 9),
            "x": Choice("x axis", "The setting along the horizontal axis.", letters=12),
            "y": Choice("y axis", "The setting down the heatmap.", letters=12),
            "band": Choice("Band", BAND_TIP, BANDS, 10),
            "best_of": Choice("Which curves", "All curves, or only the best for each value of a setting.", letters=9),
            "baseline": Choice("Baseline", "The configuration that is subtracted, seed by seed.", letters=12),
            "points": Choice("Smoothing", "How many episodes each point of a curve averages.", SMOOTHING, 12),
        }
        self.each_seed = Tick("Each seed", "Show every run as a dot or a line. Click one to open it.", "Each seed")
        self.entries = {
            "title": Entry("Figure title", "The figure's title.", "automatic"),
            "limits": Entry("Axis limits", "The lowest and highest value to show.", "-100, 0", many=True),
            "size": Entry("Figure size", "The saved figure's width and height, in inches.", "7, 4.4", many=True),
            "font_size": Entry("Font size", "The size of the saved figure's type, in points.", "10"),
        }
        self.font_choice = Choice("Font", "The saved figure's font.", {name: name for name in GENERIC_FONTS}, 9)
        self.more = self._lay_out()
        self._first: Figure | None = None  # how a new study is to be shown
        self._own = Figure()  # the study's own figure of this kind and metric, for the keys that have no control
        self._kind = ""  # of the chart on show
        self._metric = ""
        self.ranked_by = "return"  # the metric that goes with the chart
        self._log_axes = {"log_x": False, "log_y": False}
        self._seeds_shown = {"lines": False, "dots": True}
        self.each_seed.chosen.connect(self._show_seeds)
        for choice in (*self.choices.values(), self.font_choice):
            choice.chosen.connect(self.changed)
            choice.setMinimumWidth(50)  # a row of them must not widen the window
        for entry in self.entries.values():
            entry.chosen.connect(self.changed)

    def _lay_out(self) -> QWidget:
        """Returns the part that folds away."""
        choices = self.choices
        entries = self.entries
        usual = [choices[key] for key in ("kind", "metric", "by", "x", "y", "band")]
        for key, width in (("limits", 90), ("size", 70), ("font_size", 44)):
            entries[key].setMaximumWidth(width)
        lines = row(
            *(choices[key] for key in ("best_of", "baseline", "points")), None, label("Axis"), entries["limits"]
        )
        saved = [label("Inches"), entries["size"], label("Font"), self.font_choice, entries["font_size"]]
        more = framed(column(lines, row(label("Title"), entries["title"], *saved, grow=entries["title"]), spacing=4))
        more.hide()
        self.setLayout(column(row(*usual, self.each_seed, spacing=4), more, spacing=4))
        return more

    def unfold(self, unfolded: bool) -> None:
        self.more.setVisible(unfolded)
        if unfolded and len(self.font_choice.options) <= len(GENERIC_FONTS) + 1:
            self.session.in_background(installed_fonts, self._offer_fonts)

    def _offer_fonts(self, names: list[str]) -> None:
        self.font_choice.offer(self.font_choice.options | {name: name for name in names})

    def start_with(self, result: Result) -> None:
        """The next `offer` shows this study's first figure."""
        self._first = (result.study.options.figures or [Figure(best_of=usual_best_of(result))])[0]
        self._kind = ""
        self._metric = ""
        self._seeds_shown["dots"] = result.study.runs <= MOST_DOTS_UNASKED

    def set_log_axes(self, log_x: bool, log_y: bool) -> None:
        self._log_axes = {"log_x": log_x, "log_y": log_y}
        self.changed.emit()

    def offer(self, result: Result, selected: int) -> None:
        """Fills the lists with what this study can show. `selected` is the configuration to draw maps of."""
        choices = self.choices
        first = self._first
        self._first = None
        if first and not result.study.options.figures:
            first = first.model_copy(update={"metric": result.usual_metric})
        choices["kind"].offer({kind: KINDS[kind] for kind in _kinds_of(result, selected)})
        if first:
            choices["kind"].put(first.kind)
        kind = choices["kind"].value()
        self._offer_metrics(result, kind)
        factors = result.study.factors
        choices["x"].offer({factor: f"x: {symbol(factor)}" for factor in factors[::-1]})
        choices["best_of"].offer({"": "All curves"} | {factor: f"Best for each {symbol(factor)}" for factor in factors})
        names = [configuration.name for configuration in result.configurations]
        baselines = {i: f"Minus {name}" for i, name in enumerate(names[:MOST_BASELINES])}
        choices["baseline"].offer({None: "Minus the best" if kind == "differences" else "No baseline"} | baselines)
        if first:
            for key in ("metric", "by", "x", "band", "best_of", "points"):
                choices[key].put(getattr(first, key))
        choices["y"].offer({each: f"y: {symbol(each)}" for each in factors[::-1] if each != choices["x"].value()})
        if first:
            choices["y"].put(first.y)
        metric = choices["metric"].value()
        if (kind, metric) != (self._kind, self._metric):
            self._take_up(result, kind, metric, names)
        self.ranked_by = metric_for(result, metric) if kind == "curves" else metric
        self._show_what_applies(result, kind, metric)

    def _offer_metrics(self, result: Result, kind: str) -> None:
        """A new kind of chart shows the same quantity, as a curve or as its average."""
        choice = self.choices["metric"]
        if kind == "curves":
            choice.offer({name: CURVES[name] for name in result.drawable_curves})
        else:
            choice.offer({name: METRICS[name].title for name in result.metrics})
        if kind != self._kind:
            choice.put((METRICS[self.ranked_by].curve or self.ranked_by) if kind == "curves" else self.ranked_by)

    def _take_up(self, result: Result, kind: str, metric: str, names: list[str]) -> None:
        """Another chart starts without the last one's title, limits and axes."""
        alike = (each for each in result.study.options.figures if (each.kind, each.metric) == (kind, metric))
        own = next(alike, Figure())
        self._own = own
        self.entries["title"].clear()
        self.entries["limits"].clear()
        self._log_axes = {"log_x": own.log_x, "log_y": own.log_y}
        if kind != self._kind or own.baseline is not None:
            self.choices["baseline"].put(own.baseline_among(names))
        self._kind = kind
        self._metric = metric
        if own.each_seed is not None:
            self._seeds_shown[self._seed_style] = own.each_seed
        if "font" in own.model_fields_set:
            self._offer_fonts([own.font])
            self.font_choice.put(own.font)

    def _show_what_applies(self, result: Result, kind: str, metric: str) -> None:
        in_steps = result.study.base.steps is not None
        has_one_axis = metric in (*STEP_CURVES, "episodes") or (metric in WATCHED_CURVES and in_steps)
        applies = {
            "kind": True,
            "metric": kind not in (*MAPS, "weights"),
            "by": kind == "curves" and not has_one_axis,
            "x": kind in FACTORS_NEEDED,
            "y": kind == "heatmap",
            "band": kind in (*WITH_SEEDS, "weights"),
            "best_of": kind == "curves" and len(result.study.factors) > 1,
            "baseline": kind in ("curves", "differences") and len(result.configurations) > 1,
            "points": kind == "curves",
        }
        for key, choice in self.choices.items():
            choice.setVisible(applies[key])
        self.each_seed.setVisible(kind in WITH_SEEDS)
        self.each_seed.put(self._seeds_shown[self._seed_style])

    @property
    def _seed_style(self) -> str:
        return "lines" if self._kind == "curves" else "dots"

    def _show_seeds(self, shown: bool) -> None:
        self._seeds_shown[self._seed_style] = shown
        self.changed.emit()

    def figure(self, selected: int) -> Figure:
        """The figure that the controls describe. A typed value that cannot be used is marked, and left out."""
        values: dict[str, Any] = self._own.model_dump() | self._log_axes
        for key, choice in self.choices.items():
            values[key] = choice.value() if key in ("points", "baseline") else choice.value() or ""
        values |= {"configuration": selected, "each_seed": self.each_seed.isChecked(), "font": self.font_choice.value()}
        if values["log_x"] and min(values["x_limits"] or [1]) <= 0:
            values["x_limits"] = None
        for key, entry in self.entries.items():
            typed = _typed(key, entry)
            mark_invalid(entry, typed is None)
            values |= typed or {}
        return validate(Figure, values)


def _typed(key: str, entry: Entry) -> dict[str, Any] | None:
    """The entry as a figure's key, nothing if it is empty, and None if it cannot be used."""
    if not entry.text().strip():
        return {}
    try:
        typed = {key: entry.text() if key == "title" else entry.value()}
        limits = validate(Figure, typed).limits
    except InputError:
        return None
    return typed if limits is None or -1e300 < limits[0] < limits[1] < 1e300 else None


def _kinds_of(result: Result, selected: int) -> list[str]:
    lacking = [kind for kind, count in FACTORS_NEEDED.items() if len(result.study.factors) < count]
    if len(result.configurations) < 2:
        lacking.append("differences")
    if not any(has_weights(result, i) for i in range(len(result.configurations))):
        lacking.append("weights")
    if not has_maps(result, selected):
        lacking += MAPS
    return [kind for kind in KINDS if kind not in lacking]
