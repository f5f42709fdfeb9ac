"""A study's metrics, which are one number a run: against a setting, ranked, paired, or as a heatmap."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdgui.charts import study_notes as notes
from tdgui.charts.data import Chart, Layout, Map, Seeds, Series, SeriesStyle
from tdgui.charts.loops import LOOPS_IN_SOME_SEEDS, limits_without_loops, looping
from tdgui.charts.study_curves import NO_DIFFERENCE, Average, baseline_of
from tdgui.charts.study_lines import pens, pens_of
from tdgui.charts.study_loops import world_of
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number
from tdgui.studies.bands import Band, band_of
from tdgui.studies.design import Configuration, Figure, Study
from tdgui.studies.labels import NAME, label, level_text, symbol
from tdgui.studies.metrics import METRICS, TRUNCATED
from tdgui.studies.ranking import Rank
from tdgui.studies.result import Result
from tdgui.studies.statistics import Moments

MOST_RANKS = 24
MOST_DOTS = 30_000
WIDE_RANGE = 50  # a setting whose largest value is this many times its least, as in 0.01, 0.1, 1, is spaced evenly
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over an interval, however many there are


class Point(NamedTuple):
    x: float
    configuration: int


class Column(NamedTuple):
    """Where a configuration's seeds are drawn."""

    configuration: int
    x: float
    width: float
    colour: int


def levels_of(study: Study, factor: str) -> list[Any]:
    levels: list[Any] = []
    for configuration in study.configurations:
        level = configuration.levels.get(factor)
        if level not in levels:
            levels.append(level)
    return sorted(levels) if is_numeric(levels) else levels


def is_numeric(levels: list[Any]) -> bool:
    return all(type(level) in (int, float) for level in levels)


def _values(result: Result, configuration: int, figure: Figure) -> Array:
    """The figure's metric for each seed, less the baseline's if it has one."""
    baseline = baseline_of(result, figure)
    if baseline is None or not result.has_metric(figure.metric):
        return result.values(configuration, figure.metric)
    return result.differences(configuration, baseline, figure.metric)


def _band(result: Result, configuration: int, figure: Figure) -> Band:
    return band_of(_values(result, configuration, figure)[:, None], figure.band)


def _completed(result: Result, figure: Figure, chart: Chart, columns: list[Column], *remarks: str) -> Chart:
    """Completes a chart of means with the seeds behind them, any looping policies, and the note."""
    baseline = baseline_of(result, figure)
    loops, limits = _loops(result, figure, columns) if baseline is None else ({}, None)
    limits = figure.limits or limits
    crosses: list[Series] = []
    for i, x, _, colour in columns:
        if i in loops:
            name = "" if crosses else LOOPS_IN_SOME_SEEDS
            crosses.append(Series(name, np.array([x]), _band(result, i, figure).centre, colour, "crosses"))
    each_seed = figure.kind == "differences" if figure.each_seed is None else figure.each_seed
    most = MOST_DOTS // max(len(columns), 1)
    dotted = columns if each_seed else []
    dots = [group for column in dotted for group in _dots(result, figure, column, loops, most)]
    has_more = any(len(result.seeds(column.configuration)) > most for column in dotted)
    note = notes.note(
        result,
        figure.band,
        [count for each in chart.series if isinstance(each, Average) for count in each.seeds.tolist()],
        notes.watched(result, figure.metric),
        notes.minus(result, baseline),
        *remarks,
        f"dots are the first {most:,} seeds" if has_more else "",
        notes.against(result, figure.metric),
        notes.short_of_the_span(result, figure.metric),
        _missed_target_note(result, figure),
        notes.cut_off([*(each.y for each in chart.series), *(group.y for group in dots)], limits),
    )
    return replace(
        chart,
        y_label=notes.metric_title(result, figure.metric) + ("" if baseline is None else ", difference"),
        series=chart.series + crosses,
        level=None if baseline is None else NO_DIFFERENCE,
        note=note,
        y_limits=limits,
        seeds=tuple(dots),
    )


def _loops(
    result: Result, figure: Figure, columns: list[Column]
) -> tuple[dict[int, Array], tuple[float, float] | None]:
    """Which seeds end with a looping policy, for each configuration that has any, and limits that suit the rest."""
    if figure.metric != "greedy_return" or not columns:
        return {}, None
    drawn = [column.configuration for column in columns]
    tests = {i: (result.values(i, figure.metric), result.values(i, TRUNCATED)) for i in drawn}
    loops = {i: looping(world_of(result, i), *test) for i, test in tests.items()}
    limits = limits_without_loops(*np.concatenate(list(tests.values()), axis=1))
    return {i: which for i, which in loops.items() if which.any()}, limits


def _dots(result: Result, figure: Figure, column: Column, loops: dict[int, Array], most: int) -> list[Seeds]:
    """A seed has the same place across every column, so that pairs can be found."""
    i = column.configuration
    seeds = result.seeds(i)[:most]
    y = _values(result, i, figure)[:most, None]
    small_seeds = seeds[:, None] % 2**32  # times a larger number, GOLDEN would lose its fraction
    offsets = (small_seeds * GOLDEN + 0.25) % 1 - 0.5
    x = column.x + column.width * offsets
    crossed = loops.get(i, np.zeros(len(seeds), bool))[:most]
    styles: dict[Any, Array] = {"dots": ~crossed & ~np.isnan(y[:, 0]), "crosses": crossed}
    name = result.configurations[i].name
    return [Seeds(name, i, seeds[on], x[on], y[on], column.colour, style) for style, on in styles.items() if on.any()]


def _missed_target_note(result: Result, figure: Figure) -> str:
    if figure.metric != "steps_to_mark":
        return ""
    missed = sum(int(np.nansum(result.values(i, "missed_mark"))) for i in range(len(result.configurations)))
    return f"all steps count in the {notes.counted(missed, 'run')} that never reached the target" if missed else ""


def parameter_chart(result: Result, figure: Figure) -> Chart:
    """The metric against one setting, with a line for each combination of the other settings."""
    factor = figure.x or (result.study.factors or [NAME])[-1]
    levels = levels_of(result.study, factor)
    numeric = is_numeric(levels)
    to_scale = figure.log_x or figure.x_limits
    evenly_spaced = not numeric or (not to_scale and 0 < WIDE_RANGE * min(levels) <= max(levels))
    places = np.arange(len(levels), dtype=float) if evenly_spaced else np.array(levels, float)
    gap = np.diff(places).min(initial=np.ptp(places) or 1)  # the least between neighbours

    lines = _points_by_line(result, factor, levels, places)
    drawn = list(lines)
    series: list[Series] = []
    columns = []
    if not numeric and len(lines) == 1:  # such as one point for each algorithm, which has a colour of its own
        (points,) = lines.values()
        pen_of = pens_of(result, [i for _, i in points], figure)
        columns = [Column(i, x, 0.3 * gap, pen_of[i].colour) for x, i in points]
        series = [_point(result, figure, column, "") for column in columns]
    else:
        bands = {}
        for name, points in lines.items():
            bands[name] = Band(*np.hstack([_band(result, i, figure) for _, i in points]))
        drawn = _best_lines(bands, figure)
        style: SeriesStyle = "points" if numeric else "dots"
        is_logarithmic = figure.log_x and numeric
        firsts = [result.configurations[lines[name][0].configuration] for name in drawn]
        for name, (colour, dash) in zip(drawn, pens(firsts, figure, factor), strict=True):
            centre, low, high, seeds = bands[name]
            xs = np.array([x for x, _ in lines[name]])
            series.append(Average(name, xs, centre, colour, style, low, high, dash, seeds=seeds.astype(int)))
            columns += [Column(i, x, 0.15 * x if is_logarithmic else 0.3 * gap, colour) for x, i in lines[name]]
    ticks = [(float(i), level_text(factor, level)) for i, level in enumerate(levels)] if evenly_spaced else None
    title = f"{METRICS[figure.metric].title} against {symbol(factor)}"
    return _completed(
        result,
        figure,
        Chart(title, symbol(factor), "", series, x_ticks=ticks),
        columns,
        f"the {len(drawn)} of {len(lines):,} lines with the best points" if len(drawn) < len(lines) else "",
        f"the values of {symbol(factor)} are spaced evenly, not to scale" if numeric and evenly_spaced else "",
    )


def _points_by_line(result: Result, factor: str, levels: list[Any], places: Array) -> dict[str, list[Point]]:
    """Groups the configurations by all their settings but `factor`, whose `levels` are drawn at `places`."""
    lines: dict[str, list[Point]] = {}
    for i, configuration in enumerate(result.configurations):
        name = line_name(configuration, factor)
        x = places[levels.index(configuration.levels.get(factor))]
        lines.setdefault(name, []).append(Point(x, i))
    return {name: sorted(points) for name, points in lines.items()}


def line_name(configuration: Configuration, across: str) -> str:
    """The configuration's varied settings, without the one on the x axis."""
    return ", ".join(label(key, value) for key, value in configuration.levels.items() if key != across)


def _best_lines(bands: dict[str, Band], figure: Figure) -> list[str]:
    """The names of as many lines as the figure allows, in their own order. A line is as good as its best point."""
    sign = -1 if METRICS[figure.metric].higher_is_better else 1
    ranked = sorted(bands, key=lambda name: np.fmin.reduce(sign * bands[name].centre, initial=np.inf))
    return [name for name in bands if name in ranked[: figure.most_lines]]


def ranking_chart(result: Result, figure: Figure) -> Chart:
    ranks = result.ranking(figure.metric) if result.has_metric(figure.metric) else []
    names = {rank.configuration: f"{rank.name}: {rank.verdict}" for rank in ranks}
    title = "Ranking" if len(ranks) <= MOST_RANKS else f"Ranking: the best {MOST_RANKS} of {len(ranks):,}"
    remark = "ranked by the mean" if figure.band == "quartiles" else ""
    return _in_order(result, figure, ranks, names, title, remark)


def differences_chart(result: Result, figure: Figure) -> Chart:
    """Each configuration less the baseline, seed by seed. Unless one is named, the baseline is the best."""
    ranks = result.ranking(figure.metric) if result.has_metric(figure.metric) else []
    if figure.baseline is None and ranks:
        figure = figure.model_copy(update={"baseline": ranks[0].configuration})
    baseline = baseline_of(result, figure)
    others = [rank for rank in ranks if rank.configuration != baseline]
    names = {rank.configuration: rank.name for rank in others}
    for rank in others[:MOST_RANKS]:
        names[rank.configuration] += f": {_in_words(_band(result, rank.configuration, figure))}"
    remark = "each interval is for its own pair, with no correction for how many there are" if len(names) > 1 else ""
    return _in_order(result, figure, ranks, names, "Paired differences", remark)


def _in_words(band: Band) -> str:
    centre, low, high, seeds = (part.item() for part in band)
    if not seeds:
        return "no seed in common"
    return number(centre, 3) + ("" if np.isnan(low) else f" ({number(low, 3)} to {number(high, 3)})")


def _in_order(
    result: Result, figure: Figure, ranks: list[Rank], names: dict[int, str], title: str, remark: str
) -> Chart:
    """The named configurations side by side, numbered by their rank."""
    drawn = list(names)[:MOST_RANKS]
    pen_of = pens_of(result, drawn, figure)
    columns = [Column(i, float(place), 0.5, pen_of[i].colour) for place, i in enumerate(drawn, 1)]
    rank_of = {rank.configuration: place for place, rank in enumerate(ranks, 1)}
    labels = {i: f"{rank_of[i]}. {names[i]}" for i in drawn}
    series = [_point(result, figure, column, labels[column.configuration]) for column in columns]
    ticks = [(column.x, str(rank_of[column.configuration])) for column in columns]
    left_out = f"the best {len(drawn)} of {len(names):,} configurations" if len(drawn) < len(names) else ""
    chart = Chart(title, "rank", "", series, x_ticks=ticks, x_limits=(0.3, len(drawn) + 0.7))
    return _completed(result, figure, chart, columns, left_out, remark)


def _point(result: Result, figure: Figure, column: Column, name: str) -> Series:
    centre, low, high, seeds = _band(result, column.configuration, figure)
    return Average(name, np.array([column.x]), centre, column.colour, "dots", low, high, seeds=seeds)


def heatmap(result: Result, figure: Figure) -> Map:
    """The metric over two settings. A cell shows the best of the configurations that it stands for."""
    factors = [NAME, *result.study.factors]
    x = figure.x or factors[-1]
    y = figure.y or next((factor for factor in factors[::-1] if factor != x), NAME)
    across = levels_of(result.study, x)
    down = levels_of(result.study, y)
    values = np.full((len(down), len(across)), np.nan)
    better = np.fmax if METRICS[figure.metric].higher_is_better else np.fmin
    seeds = []
    for i, configuration in enumerate(result.configurations):
        cell = down.index(configuration.levels.get(y)), across.index(configuration.levels.get(x))
        moments = Moments.of(_values(result, i, figure))
        values[cell] = better(values[cell], moments.centre)
        seeds.append(int(moments.count))
    x_ticks = [(i + 0.5, level_text(x, level)) for i, level in enumerate(across)]
    y_ticks = [(i + 0.5, level_text(y, level)) for i, level in enumerate(down)]
    layout = Layout(np.full(values.shape, -1), symbol(x), symbol(y), x_ticks, y_ticks, square=False)
    known = values[~np.isnan(values)]
    limits = figure.limits or ((float(known.min()), float(known.max())) if len(known) else (0.0, 1.0))
    note = notes.note(
        result,
        "none",
        seeds,
        notes.watched(result, figure.metric),
        notes.minus(result, baseline_of(result, figure)),
        *(f"at the best {symbol(factor)}" for factor in result.study.factors if factor not in (x, y)),
        notes.against(result, figure.metric),
        notes.short_of_the_span(result, figure.metric),
        _missed_target_note(result, figure),
        notes.cut_off([values], limits, "have the colour of the scale's end"),
    )
    title = notes.metric_title(result, figure.metric)
    return Map(title, layout, values, METRICS[figure.metric].title, limits, numbers=True, note=note)
