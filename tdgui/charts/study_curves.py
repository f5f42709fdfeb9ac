"""A study's learning curves."""

from dataclasses import dataclass

import numpy as np

from tdgui.charts import study_notes as notes
from tdgui.charts.by_step import weight_name
from tdgui.charts.data import DASHES, Chart, Seeds, Series, join_notes, without_outliers
from tdgui.charts.study_lines import Pen, pens_of
from tdgui.charts.study_loops import Loops, loops_in
from tdgui.compiled.jit import Array
from tdgui.studies.bands import band_of
from tdgui.studies.by_step import MOST_WEIGHTS, steps_of
from tdgui.studies.curves import Curve
from tdgui.studies.design import Figure
from tdgui.studies.labels import symbol
from tdgui.studies.metrics import (
    CURVES,
    DERIVED_CURVES,
    EPISODE_CURVES,
    METRICS,
    STEP_CURVES,
    TEST_CURVES,
    WATCHED_CURVES,
)
from tdgui.studies.result import Result
from tdgui.studies.statistics import bin_width

SHORT_CURVE = 200  # a curve of up to this many values is smoothed only if the figure asks
USUAL_POINTS = 100
FEWEST_POINTS = 10  # that smoothing leaves a short curve beside long ones
MOST_SEED_POINTS = 20_000  # in all the thin lines of a chart
FEWEST_SEED_LINES = 30  # of each configuration, however long they are
NO_DIFFERENCE = ("no difference", 0.0)


@dataclass(frozen=True, kw_only=True)
class Average(Series):
    """A series whose points are each taken over seeds."""

    seeds: Array


def baseline_of(result: Result, figure: Figure) -> int | None:
    return figure.baseline_among(result.study.names)


def configuration_of(result: Result, figure: Figure) -> int:
    """The configuration that a map or a chart of weights shows. An index past the end means the last."""
    return min(figure.configuration, len(result.configurations) - 1)


def curves_chart(result: Result, figure: Figure) -> Chart:
    baseline = baseline_of(result, figure)
    chosen, choice = _chosen(result, figure)
    chosen = [i for i in chosen if i != baseline]
    widths = _widths(result, figure, chosen)
    curves = {}
    for i, width in widths.items():
        curve = result.curve(i, figure.metric, figure.by, figure.band, width=width, log=figure.log_x, baseline=baseline)
        if curve:
            curves[i] = curve
    pens = pens_of(result, chosen, figure)
    can_loop = figure.metric == "greedy_return" and baseline is None
    loops = loops_in(result, figure, widths if can_loop else {}, pens)
    curves |= loops.curves

    series, smoothing = _averages(result, figure, curves, pens)
    lines, left_out = _seed_lines(result, figure, widths if figure.each_seed else {}, pens)
    limits = figure.limits or _usual_limits(figure, series, lines, loops)
    missing = len(chosen) - len(curves)
    note = notes.note(
        result,
        figure.band,
        {count for curve in curves.values() for count in np.unique(curve.counts).tolist()},
        "a sample of those run" if any(_is_sample(result, i, curve) for i, curve in curves.items()) else "",
        notes.watched(result, figure.metric),
        notes.minus(result, baseline),
        choice,
        "looping policies are left out of the lines, but not of the ranking" if loops.curves else "",
        smoothing,
        left_out,
        _extent_note(result, figure, curves),
        f"{notes.counted(missing, 'configuration')} with no curve" if missing else "",
        notes.against(result, figure.metric),
        notes.cut_off((each.y for each in series), limits),
    )
    without_curves = "step" if figure.metric in STEP_CURVES else figure.by
    along = next((curve.along for curve in curves.values()), without_curves)
    quantity = CURVES[figure.metric] + ("" if baseline is None else ", difference")
    title = quantity if figure.metric in STEP_CURVES else f"{quantity} by {along}"
    level = _true_value(result, figure, list(curves)) if baseline is None else NO_DIFFERENCE
    return Chart(title, along, quantity, series + loops.crosses, level, note, y_limits=limits, seeds=lines)


def _averages(
    result: Result, figure: Figure, curves: dict[int, Curve], pens: dict[int, Pen]
) -> tuple[list[Series], str]:
    """The curves as series, and the smoothing that they share. What they do not share goes beside each one's name."""
    seeds = {i: _seeds_note(result, i, curve) for i, curve in curves.items()}
    in_steps = {i: result.configurations[i].settings.steps is not None for i in curves}
    smoothing = {i: _smoothing_note(curve, figure, in_steps[i]) for i, curve in curves.items()}
    same_smoothing = len(set(smoothing.values())) <= 1
    same_seeds = len(set(seeds.values())) <= 1
    series: list[Series] = []
    for i, curve in curves.items():
        remarks = join_notes("" if same_seeds else seeds[i], "" if same_smoothing else smoothing[i] or "not smoothed")
        name = result.configurations[i].name + (f" ({remarks})" if remarks else "")
        colour, dash = pens[i]
        series.append(Average(name, curve.x, curve.y, colour, "line", curve.low, curve.high, dash, seeds=curve.counts))
    shared_smoothing = next(iter(smoothing.values()), "") if same_smoothing else ""
    return series, shared_smoothing


def _usual_limits(
    figure: Figure, series: list[Series], lines: tuple[Seeds, ...], loops: Loops
) -> tuple[float, float] | None:
    """Very low returns are cut off. The best seeds, which lie above the means, are not."""
    if "return" not in figure.metric or figure.baseline is not None:
        return None
    limits = loops.limits or without_outliers(series, None, 0.25)
    if limits is None:
        return None
    low, high = limits
    highest = max((float(np.nanmax(group.y, initial=low)) for group in lines), default=low)
    return low, max(high, highest + (highest - low) / 20)


def _seed_lines(
    result: Result, figure: Figure, widths: dict[int, int], pens: dict[int, Pen]
) -> tuple[tuple[Seeds, ...], str]:
    """A thin line for each seed, and what to say if there are too many."""
    baseline = baseline_of(result, figure)
    groups = []
    note = ""
    for i, width in widths.items():
        if curves := result.seed_curves(i, figure.metric, figure.by, width, figure.log_x, baseline):
            most = max(MOST_SEED_POINTS // len(widths) // len(curves.x), FEWEST_SEED_LINES)
            y = curves.values[:most]
            name = result.configurations[i].name
            x = np.broadcast_to(curves.x, y.shape)
            groups.append(Seeds(name, i, curves.seeds[:most], x, y, pens[i].colour, "lines"))
            if len(curves.seeds) > most:
                note = f"thin lines are the first {most:,} seeds"
    return tuple(groups), note


def _true_value(result: Result, figure: Figure, drawn: list[int]) -> tuple[str, float] | None:
    """The chosen state's true value, as a named level, if it is the same for every curve."""
    if figure.metric != "state_value" or not drawn:
        return None
    values = np.array([np.fmax.reduce(result.values(i, "true_value")) for i in drawn])
    return ("true value", float(values[0])) if np.allclose(values, values[0]) else None


def has_weights(result: Result, configuration: int) -> bool:
    kept = any("weights" in batch.kept for batch in result.finished[configuration])
    return kept and result.configurations[configuration].can_start


def weights_chart(result: Result, figure: Figure) -> Chart:
    """Each weight of one configuration, by step."""
    index = configuration_of(result, figure)
    configuration = result.configurations[index]
    title = f"Weights: {configuration.name}"
    if not has_weights(result, index):
        note = f"only for up to {MOST_WEIGHTS} weights, on a task that never ends, with a budget in steps"
        return Chart(title, "step", "weight", [], note=note)
    kept = np.concatenate(
        [result.rows(batch, "weights") for batch in result.finished[index] if "weights" in batch.kept]
    )
    steps = steps_of("weights", configuration.settings.steps or 0)
    styles = figure.line_styles or list(DASHES)
    series: list[Series] = []
    seeds, points, features, columns = kept.shape
    flattened = kept.reshape(seeds, points, features * columns)
    for place in range(features * columns):
        band = band_of(flattened[:, :, place], figure.band)
        name = weight_name(configuration.start.world, columns, place)
        dash = styles[place % len(styles)]
        series.append(Average(name, steps, band.centre, place, "line", band.low, band.high, dash, seeds=band.seeds))
    note = notes.note(result, figure.band, band.seeds.tolist())
    return Chart(title, "step", "weight", series, note=note, y_limits=figure.limits)


def metric_for(result: Result, curve: str) -> str:
    """The measured metric that goes with a curve, for ranking the configurations."""
    stored = DERIVED_CURVES.get(curve, curve)
    averages = [name for name in result.metrics if METRICS[name].curve == stored]
    if averages:
        return averages[0]
    return stored if result.has_metric(stored) else result.usual_metric


def _chosen(result: Result, figure: Figure) -> tuple[list[int], str]:
    """The configurations to draw, and how they were picked."""
    total = len(result.configurations)
    if not result.metrics or not (figure.best_of or total > figure.most_lines):
        return list(range(total)), ""
    metric = metric_for(result, figure.metric)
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
    usual_points = SHORT_CURVE if longest <= SHORT_CURVE else USUAL_POINTS
    width = bin_width(longest, figure.points or usual_points)
    fewest = min(FEWEST_POINTS, max(longest // (2 * width), 1))
    return {i: max(min(width, length // fewest), 1) for i, length in lengths.items()}


def _smoothing_note(curve: Curve, figure: Figure, budget_in_steps: bool) -> str:
    if curve.width == 1:
        return ""
    if figure.metric in STEP_CURVES or (figure.metric in WATCHED_CURVES and budget_in_steps):
        unit = "steps"
    elif figure.metric in TEST_CURVES:
        unit = "tests"
    else:
        unit = "episodes"
    is_even = len(set(curve.averaged[:-1].tolist())) <= 1
    return f"each point averages {'' if is_even else 'up to '}{curve.width:,} {unit}"


def _is_sample(result: Result, configuration: int, curve: Curve) -> bool:
    batches = result.finished[configuration]
    return not all(batch.kept for batch in batches) and curve.seeds <= sum(b.count for b in batches if b.kept)


def _seeds_note(result: Result, configuration: int, curve: Curve) -> str:
    count = notes.seed_count(np.unique(curve.counts).tolist())
    return f"a sample of {count}" if _is_sample(result, configuration, curve) else count


def _extent_note(result: Result, figure: Figure, curves: dict[int, Curve]) -> str:
    """How curves by episode were put on an axis of steps, and where they end."""
    ends = "a curve ends with its shortest run"
    in_steps = [result.configurations[i].settings.episode_budget is None for i in curves]
    if figure.metric in STEP_CURVES or (figure.metric in ("episodes", *WATCHED_CURVES) and all(in_steps)):
        return ""
    if figure.metric == "episodes":
        return ends
    if figure.by == "step":
        if figure.metric in TEST_CURVES:
            value = "the last test"
        elif figure.metric in (*EPISODE_CURVES, "action_share"):
            value = "the episode under way"
        else:
            value = "the latest value"
        return f"{value} at {'some' if figure.log_x else 'evenly spaced'} steps; {ends}"
    return ends if any(in_steps) else ""
