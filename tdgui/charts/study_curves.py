"""A study's learning curves."""

from dataclasses import dataclass

import numpy as np

from tdgui.charts import study_notes as notes
from tdgui.charts.by_step import weight_name
from tdgui.charts.colours import SERIES
from tdgui.charts.data import Chart, Series, without_outliers
from tdgui.charts.study_lines import pens
from tdgui.compiled.jit import Array
from tdgui.studies.by_step import MOST_WEIGHTS, steps_of
from tdgui.studies.curves import Curve, from_values
from tdgui.studies.design import Figure
from tdgui.studies.labels import symbol
from tdgui.studies.metrics import CURVES, METRICS, STEP_CURVES, TEST_CURVES
from tdgui.studies.result import Result
from tdgui.studies.statistics import bin_width

SHORT = 200  # a curve of up to this many values is smoothed only if the figure asks
USUAL_POINTS = 100
FEWEST_POINTS = 10  # that smoothing leaves a short curve beside long ones


@dataclass(frozen=True, kw_only=True)
class Average(Series):
    """A series whose points are each taken over seeds."""

    seeds: Array


def colour_of(result: Result, configuration: int, place: int) -> int:
    """A configuration keeps its colour from figure to figure, while there are enough."""
    return configuration if len(result.configurations) <= len(SERIES) else place


def curves_chart(result: Result, figure: Figure) -> Chart:
    chosen, choice = _chosen(result, figure)
    curves = {
        i: curve
        for i, width in _widths(result, figure, chosen).items()
        if (curve := result.curve(i, figure.metric, figure.by, figure.band, width=width))
    }
    # What holds for every curve goes in the note, and the rest beside each curve's name.
    seeds = {i: _seeds(result, i, curve) for i, curve in curves.items()}
    smoothing = {i: _smoothing(curve, figure) for i, curve in curves.items()}
    same_smoothing = len(set(smoothing.values())) <= 1
    same_seeds = len(set(seeds.values())) <= 1
    series: list[Series] = []
    pen_of = dict(zip(chosen, pens([result.configurations[i] for i in chosen], figure), strict=True))
    for i, curve in curves.items():
        own = ["" if same_seeds else seeds[i], "" if same_smoothing else smoothing[i] or "not smoothed"]
        remarks = "; ".join(filter(None, own))
        name = result.configurations[i].name + (f" ({remarks})" if remarks else "")
        colour, dash = pen_of[i]
        series.append(Average(name, curve.x, curve.y, colour, "line", curve.low, curve.high, dash, seeds=curve.counts))

    limits = figure.limits or (without_outliers(series, None, 0.25) if "return" in figure.metric else None)
    missing = len(chosen) - len(curves)
    note = notes.note(
        result,
        figure.band,
        {count for curve in curves.values() for count in np.unique(curve.counts).tolist()},
        "a sample of those run" if any(_is_sample(result, i, curve) for i, curve in curves.items()) else "",
        choice,
        next(iter(smoothing.values()), "") if same_smoothing else "",
        _extent(result, figure, list(curves)),
        f"{notes.counted(missing, 'configuration')} with no curve" if missing else "",
        notes.against(result, figure.metric),
        notes.cut_off((each.y for each in series), limits),
    )
    title = CURVES[figure.metric]
    if figure.metric in STEP_CURVES:
        return Chart(title, "step", title, series, note=note, y_limits=limits)
    return Chart(f"{title} by {figure.by}", figure.by, title, series, note=note, y_limits=limits)


def has_weights(result: Result, configuration: int) -> bool:
    kept = any("weights" in batch.kept for batch in result.finished[configuration])
    return kept and result.configurations[configuration].can_start


def weights_chart(result: Result, figure: Figure) -> Chart:
    """Each weight of one configuration, by step."""
    index = min(figure.configuration, len(result.configurations) - 1)
    configuration = result.configurations[index]
    title = f"Weights: {configuration.name}"
    if not has_weights(result, index):
        note = f"only for up to {MOST_WEIGHTS} weights, on a task that never ends, with a budget in steps"
        return Chart(title, "step", "weight", [], note=note)
    kept = np.concatenate(
        [result.rows(batch, "weights") for batch in result.finished[index] if "weights" in batch.kept]
    )
    steps = steps_of("weights", configuration.settings.steps or 0)
    series: list[Series] = []
    for place, values in enumerate(np.moveaxis(kept.reshape(*kept.shape[:2], -1), 2, 0)):
        curve = from_values(steps, values, figure.band, 1)
        name = weight_name(configuration.start.world, kept.shape[3], place)
        series.append(Average(name, steps, curve.y, place, "line", curve.low, curve.high, seeds=curve.counts))
    note = notes.note(result, figure.band, curve.counts.tolist())
    return Chart(title, "step", "weight", series, note=note, y_limits=figure.limits)


def _chosen(result: Result, figure: Figure) -> tuple[list[int], str]:
    """The configurations to draw, and how they were picked."""
    total = len(result.configurations)
    if not result.metrics or not (figure.best_of or total > figure.most_lines):
        return list(range(total)), ""
    usual = figure.metric if figure.metric in STEP_CURVES.keys() & result.metrics else result.usual_metric
    metric = next((name for name in result.metrics if METRICS[name].curve == figure.metric), usual)
    best: dict[str, int] = {}
    for rank in result.ranking(metric):
        level = result.configurations[rank.configuration].levels.get(figure.best_of, rank.configuration)
        best.setdefault(str(level), rank.configuration)
    chosen = sorted(list(best.values())[: figure.most_lines])
    title = notes.metric_title(result, metric)
    measure = title if title.startswith("RMS") else title[0].lower() + title[1:]
    if not figure.best_of:
        return chosen, f"the best {len(chosen)} of {total:,} configurations by {measure}"
    which = "each" if len(best) == len(chosen) else f"the top {len(chosen)} of {len(best):,} values of"
    return chosen, f"of {total:,} configurations, the best for {which} {symbol(figure.best_of)} by {measure}"


def _widths(result: Result, figure: Figure, chosen: list[int]) -> dict[int, int]:
    """How many values each point averages. It is the same for all, unless that would flatten a much shorter curve."""
    lengths = {i: result.curve_length(i, figure.metric) for i in chosen}
    longest = max(lengths.values(), default=0)
    width = bin_width(longest, figure.points or (SHORT if longest <= SHORT else USUAL_POINTS))
    fewest = min(FEWEST_POINTS, max(longest // (2 * width), 1))
    return {i: max(min(width, length // fewest), 1) for i, length in lengths.items()}


def _smoothing(curve: Curve, figure: Figure) -> str:
    if figure.metric in STEP_CURVES:  # the others are not averaged, only thinned
        return f"each point averages {curve.x[0]:,} steps" if figure.metric == "reward" and curve.x[0] > 1 else ""
    unit = "tests" if figure.metric in TEST_CURVES else "episodes"
    return f"each point averages {curve.width:,} {unit}" if curve.width > 1 else ""


def _is_sample(result: Result, configuration: int, curve: Curve) -> bool:
    batches = result.finished[configuration]
    return not all(batch.kept for batch in batches) and curve.seeds <= sum(b.count for b in batches if b.kept)


def _seeds(result: Result, configuration: int, curve: Curve) -> str:
    count = notes.seed_count(np.unique(curve.counts).tolist())
    return f"a sample of {count}" if _is_sample(result, configuration, curve) else count


def _extent(result: Result, figure: Figure, drawn: list[int]) -> str:
    if figure.metric in STEP_CURVES:
        return ""
    ends = "a curve ends with its shortest run"
    if figure.by == "step":
        value = "the last test" if figure.metric in TEST_CURVES else "the episode under way"
        return f"{value} at evenly spaced steps; {ends}"
    return ends if any(result.configurations[i].settings.episode_budget is None for i in drawn) else ""
