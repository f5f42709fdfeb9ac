"""A study's results as charts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.charts.data import Chart, Layout, Map, Series, without_outliers
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import learned_map
from tdgui.studies.design import NAME, Figure, Study, label, level_text, symbol
from tdgui.studies.metrics import CURVES, METRICS
from tdgui.studies.result import Result
from tdgui.studies.statistics import Moments

MOST_LINES = 9
BANDS = {
    "95%": "mean and 95% interval",
    "sd": "mean ± SD",
    "se": "mean ± SE",
    "quartiles": "median and quartiles",
    "none": "mean",
}


def usual_figures(result: Result) -> list[Figure]:
    """The study's own figures, or else one of each kind that it allows."""
    if result.study.options.figures:
        return result.study.options.figures
    factors = result.study.factors
    figures = [Figure(metric=name, best_of=crowded_by(result)) for name in result.curves if name != "optimal_start"]
    figures += [Figure(kind="ranking")] * (len(result.configurations) > 1)
    for metric in (name for name in ("return", "test_return") if name in result.metrics):
        figures += [
            Figure(kind="parameter", x=f, metric=metric) for f in factors if _numeric(levels_of(result.study, f))
        ]
    figures += [Figure(kind="heatmap", x=factors[-1], y=factors[-2])] if len(factors) > 1 else []
    best = result.ranking()[0].configuration
    return figures + [Figure(kind=kind, configuration=best) for kind in ("values", "policy", "visits")]


def crowded_by(result: Result) -> str:
    """With too many curves to draw, the setting for which to show each value's best."""
    factors = result.study.factors
    return factors[0] if len(result.configurations) > MOST_LINES and len(factors) > 1 else ""


def study_picture(result: Result, figure: Figure) -> Chart | Map:
    draw: dict[str, Callable[[Result, Figure], Chart | Map]] = {
        "curves": _curves,
        "parameter": _parameter,
        "heatmap": _heatmap,
        "ranking": _ranking,
    }
    return draw.get(figure.kind, _mean_map)(result, figure)


def levels_of(study: Study, factor: str) -> list[Any]:
    levels: list[Any] = []
    for configuration in study.configurations:
        if (level := configuration.levels.get(factor)) not in levels:
            levels.append(level)
    return levels


def _numeric(levels: list[Any]) -> bool:
    return all(type(level) in (int, float) for level in levels)


def _note(result: Result, band: str, seeds: list[int], *more: str) -> str:
    counts = " or ".join(f"{count:,}" for count in sorted(set(seeds) - {0})[-2:]) or "0"
    diverged = int(result.diverged.sum())
    tasks = ", ".join(dict.fromkeys(c.start.world.name.removeprefix("tdgui/") for c in result.configurations))
    return "; ".join(
        [
            tasks,
            f"{BANDS[band]}, {counts} seeds",
            *filter(None, more),
            *([f"{diverged:,} runs diverged"] if diverged else []),
        ]
    )


def _against(result: Result, figure: Figure) -> str:
    if not ("error" in figure.metric or "optimal" in figure.metric):
        return ""
    names = {configuration.start.aim.name.partition(" (")[0] for configuration in result.configurations}
    return f"against {' or '.join(sorted(names))}"


def _colour(result: Result, configuration: int, place: int) -> int:
    """A configuration keeps its colour from figure to figure, while there are enough."""
    return configuration if len(result.configurations) <= MOST_LINES else place


def _axis(result: Result, metric: str) -> str:
    span = f", episodes {result.span[0]:,} to {result.span[1]:,}" if result.span and METRICS[metric].curve else ""
    return METRICS[metric].title + span


def _curves(result: Result, figure: Figure) -> Chart:
    chosen, more = list(range(len(result.configurations))), []
    if result.metrics and (figure.best_of or len(chosen) > MOST_LINES):
        metric = next((name for name in result.metrics if METRICS[name].curve == figure.metric), "return")
        groups: dict[str, int] = {}
        for rank in result.ranking(metric):
            level = result.configurations[rank.configuration].levels.get(figure.best_of, rank.configuration)
            groups.setdefault(str(level), rank.configuration)
        chosen = sorted(list(groups.values())[:MOST_LINES])
        more = [f"the best for each {symbol(figure.best_of)}" if figure.best_of else f"the best {len(chosen)}"]
    series, seeds, smoothed = [], [], ""
    for place, i in enumerate(chosen):
        colour = _colour(result, i, place)
        if curve := result.curve(i, figure.metric, figure.by, figure.band, figure.points):
            series.append(
                Series(result.configurations[i].name, curve.x, curve.y, colour, "line", curve.low, curve.high)
            )
            seeds.append(curve.seeds)
            smoothed = f"{curve.width:,} to a point" * (curve.width > 1)
    title, note = CURVES[figure.metric], _note(result, figure.band, seeds, *more, smoothed, _against(result, figure))
    limits = figure.limits or (without_outliers(series, None, 0.25) if "return" in figure.metric else None)
    return Chart(f"{title} by {figure.by}", figure.by, title, series, note=note, y_limits=limits)


def _summary(result: Result, configuration: int, figure: Figure) -> tuple[float, float, float, int]:
    """The centre, low, high and count of a metric."""
    values = result.values(configuration, figure.metric)
    moments = Moments.of(values)
    if figure.band == "quartiles" and moments.count:
        centre, low, high = np.nanpercentile(values, [50, 25, 75])
        return centre, low, high, int(moments.count)
    centre, half = float(moments.centre), float(moments.half_width(figure.band))
    return centre, centre - half, centre + half, int(moments.count)


def _parameter(result: Result, figure: Figure) -> Chart:
    factor = figure.x or (result.study.factors or [NAME])[-1]
    levels = levels_of(result.study, factor)
    # Values that span decades, as 0.01, 0.1, 1, read best evenly spaced.
    even = not _numeric(levels) or 0 < 50 * min(levels) <= max(levels)
    lines: dict[str, list[tuple[float, ...]]] = {}
    for i, configuration in enumerate(result.configurations):
        name = ", ".join(label(key, value) for key, value in configuration.levels.items() if key != factor)
        level = configuration.levels.get(factor)
        x = levels.index(level) if even else float(level or 0)
        lines.setdefault(name, []).append((x, *_summary(result, i, figure)))
    tables = {name: np.array(sorted(points)).T for name, points in lines.items()}
    more = []
    if len(tables) > MOST_LINES:
        sign = -1 if METRICS[figure.metric].higher_is_better else 1
        best = sorted(tables, key=lambda name: np.fmin.reduce(sign * tables[name][1], initial=np.inf))[:MOST_LINES]
        tables, more = (
            {name: table for name, table in tables.items() if name in best},
            [f"the best {MOST_LINES} lines"],
        )
    style: Any = "points" if _numeric(levels) else "dots"
    series = [Series(name, x, y, i, style, low, high) for i, (name, (x, y, low, high, _)) in enumerate(tables.items())]
    note = _note(
        result, figure.band, [int(n) for table in tables.values() for n in table[4]], *more, _against(result, figure)
    )
    ticks = [(float(i), level_text(factor, level)) for i, level in enumerate(levels)] if even else None
    title = f"{METRICS[figure.metric].title} against {symbol(factor)}"
    return Chart(title, symbol(factor), _axis(result, figure.metric), series, None, note, ticks, figure.limits)


def _ranking(result: Result, figure: Figure) -> Chart:
    ranks = result.ranking(figure.metric)[:MOST_LINES] if figure.metric in result.metrics else []
    series = []
    for place, rank in enumerate(ranks):
        y, low, high, _ = np.array([_summary(result, rank.configuration, figure)]).T
        series.append(
            Series(
                f"{place + 1}. {rank.name}: {rank.verdict}",
                np.array([place + 1.0]),
                y,
                _colour(result, rank.configuration, place),
                "dots",
                low,
                high,
            )
        )
    ticks = [(place + 1.0, str(place + 1)) for place in range(len(ranks))]
    note = _note(result, figure.band, [rank.seeds for rank in ranks])
    return Chart("Ranking", "rank", _axis(result, figure.metric), series, None, note, ticks, figure.limits)


def _heatmap(result: Result, figure: Figure) -> Map:
    factors = [NAME, NAME, *result.study.factors]
    x, y = figure.x or factors[-1], figure.y or factors[-2]
    across, down = levels_of(result.study, x), levels_of(result.study, y)
    values, better = (
        np.full((len(down), len(across)), np.nan),
        np.fmax if METRICS[figure.metric].higher_is_better else np.fmin,
    )
    seeds = []
    for i, configuration in enumerate(result.configurations):
        cell = down.index(configuration.levels.get(y)), across.index(configuration.levels.get(x))
        moments = Moments.of(result.values(i, figure.metric))
        values[cell] = better(values[cell], moments.centre)
        seeds.append(int(moments.count))
    x_ticks, y_ticks = ([(i + 0.5, level_text(f, v)) for i, v in enumerate(ls)] for f, ls in ((x, across), (y, down)))
    layout = Layout(np.full(values.shape, -1), symbol(x), symbol(y), x_ticks, y_ticks, square=False)
    others = [f"at the best {symbol(factor)}" for factor in result.study.factors if factor not in (x, y)]
    known = values[~np.isnan(values)]
    limits = figure.limits or ((float(known.min()), float(known.max())) if len(known) else (0.0, 1.0))
    title, note = _axis(result, figure.metric), _note(result, "none", seeds, *others)
    return Map(title, layout, values, METRICS[figure.metric].title, limits, numbers=True, note=note)


def _mean_map(result: Result, figure: Figure) -> Map:
    index = min(figure.configuration, len(result.configurations) - 1)
    configuration = result.configurations[index]
    world = configuration.start.world
    table, visits = result.mean_tables(index) or (np.zeros(world.shape), np.zeros(world.shape))
    layout = layout_of(world, int(visits.sum(axis=1).argmax()))
    picture = learned_map(world, layout, "values" if figure.kind == "policy" else figure.kind, table, visits)
    if figure.kind == "policy":
        picture = replace(picture, title="Greedy policy", numbers=False)
    note = _note(result, "none", [len(result.seeds(index))], picture.note)
    return replace(picture, title=f"{picture.title}: {configuration.name}", note=note)
