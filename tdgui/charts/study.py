"""A study's results as charts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Final

import numpy as np

from tdgui.charts import study_notes as notes
from tdgui.charts.data import Chart, Layout, Map, Page, Series, on_log_axes
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import learned_map
from tdgui.charts.planes import plane_of
from tdgui.charts.study_curves import Average, colour_of, curves_chart, has_weights, weights_chart
from tdgui.charts.study_lines import pens
from tdgui.charts.surfaces import surface_map
from tdgui.errors import InputError
from tdgui.studies.design import Configuration, Figure, Study
from tdgui.studies.labels import NAME, label, level_text, symbol
from tdgui.studies.metrics import METRICS
from tdgui.studies.result import Result
from tdgui.studies.statistics import Moments

MOST_RANKS = 24
MAPS: Final = ("values", "policy", "visits")


def usual_figures(result: Result) -> list[Figure]:
    """The study's own figures, or else one of each kind that it allows."""
    if result.study.options.figures:
        return result.study.options.figures
    factors = result.study.factors
    usual = result.usual_metric
    curves = [name for name in result.curves if name != "optimal_start"]
    figures = [Figure(metric=name, best_of=crowded_by(result)) for name in curves]
    figures += [Figure(kind="ranking", metric=usual)] * (len(result.configurations) > 1)
    for metric in (name for name in (usual, "test_return") if name in result.metrics):
        figures += [
            Figure(kind="parameter", x=f, metric=metric) for f in factors if _numeric(levels_of(result.study, f))
        ]
    figures += [Figure(kind="heatmap", x=factors[-1], y=factors[-2], metric=usual)] if len(factors) > 1 else []
    best = result.ranking()[0].configuration
    figures += [Figure(kind="weights", configuration=best)] * has_weights(result, best)
    return figures + [Figure(kind=kind, configuration=best) for kind in MAPS if has_maps(result, best)]


def has_maps(result: Result, index: int) -> bool:
    """Maps need the task, and stored tables that still fit its states."""
    configuration = result.configurations[index]
    if not (configuration.can_start and all(batch.has_tables for batch in result.finished[index])):
        return False
    start = configuration.start
    for batch in result.finished[index][:1]:
        if start.features and len(result.store.get(batch.key, "weights").get("weights", ())) != start.features.count:
            return False
        return bool(result.store.get(batch.key, "visits")["visits"].shape == start.world.shape)
    return True


def crowded_by(result: Result) -> str:
    """With too many curves to draw, the setting for which to show each value's best."""
    factors = result.study.factors
    return factors[0] if len(result.configurations) > Figure().most_lines and len(factors) > 1 else ""


def study_picture(result: Result, figure: Figure) -> Chart | Map:
    draw: dict[str, Callable[[Result, Figure], Chart | Map]] = {
        "curves": curves_chart,
        "parameter": _parameter,
        "heatmap": _heatmap,
        "ranking": _ranking,
        "weights": weights_chart,
    }
    return styled(draw.get(figure.kind, _mean_map)(result, figure), figure)


def styled(picture: Chart | Map, figure: Figure) -> Chart | Map:
    """The picture with the title, labels, axes and page that a figure's keys ask for."""
    picture = replace(
        picture, title=figure.title or picture.title, page=Page(figure.size, figure.font, figure.font_size)
    )
    labels: dict[str, Any] = {name: text for name in ("x_label", "y_label") if (text := getattr(figure, name))}
    if isinstance(picture, Map):
        return replace(picture, layout=replace(picture.layout, **labels))
    picture = replace(picture, x_limits=figure.x_limits or picture.x_limits, **labels)
    return on_log_axes(picture, figure.log_x, figure.log_y)


def levels_of(study: Study, factor: str) -> list[Any]:
    levels: list[Any] = []
    for configuration in study.configurations:
        if (level := configuration.levels.get(factor)) not in levels:
            levels.append(level)
    return sorted(levels) if _numeric(levels) else levels


def _numeric(levels: list[Any]) -> bool:
    return all(type(level) in (int, float) for level in levels)


def _summary(result: Result, configuration: int, figure: Figure) -> tuple[float, float, float, int]:
    """The centre, low, high and count of a metric."""
    values = result.values(configuration, figure.metric)
    moments = Moments.of(values)
    if figure.band == "quartiles" and moments.count:
        centre, low, high = np.nanpercentile(values, [50, 25, 75])
        return centre, low, high, int(moments.count)
    centre, half = float(moments.centre), float(moments.half_width(figure.band))
    return centre, centre - half, centre + half, int(moments.count)


def _metric_note(result: Result, figure: Figure, series: list[Average], *more: str) -> str:
    return notes.note(
        result,
        figure.band,
        [count for each in series for count in each.seeds.tolist()],
        *more,
        notes.against(result, figure.metric),
        notes.short_of_the_span(result, figure.metric),
        _missed(result, figure),
        notes.cut_off((each.y for each in series), figure.limits),
    )


def _missed(result: Result, figure: Figure) -> str:
    if figure.metric != "steps_to_mark":
        return ""
    missed = sum(int(np.nansum(result.values(i, "missed_mark"))) for i in range(len(result.configurations)))
    return f"all steps count in the {notes.counted(missed, 'run')} that never reached the mark" if missed else ""


def _parameter(result: Result, figure: Figure) -> Chart:
    factor = figure.x or (result.study.factors or [NAME])[-1]
    levels = levels_of(result.study, factor)
    numeric = _numeric(levels)
    # Values that span decades, as 0.01, 0.1, 1, read best evenly spaced.
    to_scale = figure.log_x or figure.x_limits
    even = not numeric or (not to_scale and 0 < 50 * min(levels) <= max(levels))
    firsts: dict[str, Configuration] = {}
    lines: dict[str, list[tuple[float, ...]]] = {}
    for i, configuration in enumerate(result.configurations):
        name = ", ".join(label(key, value) for key, value in configuration.levels.items() if key != factor)
        level = configuration.levels.get(factor)
        x = levels.index(level) if even else float(level or 0)
        firsts.setdefault(name, configuration)
        lines.setdefault(name, []).append((x, *_summary(result, i, figure)))
    tables = {name: np.array(sorted(points)).T for name, points in lines.items()}
    sign = -1 if METRICS[figure.metric].higher_is_better else 1
    best = sorted(tables, key=lambda name: np.fmin.reduce(sign * tables[name][1], initial=np.inf))[: figure.most_lines]
    drawn = [name for name in tables if name in best]
    style: Any = "points" if numeric else "dots"
    series: list[Average] = []
    for name, pen in zip(drawn, pens([firsts[name] for name in drawn], figure, factor), strict=True):
        xs, y, low, high, seeds = tables[name]
        series.append(Average(name, xs, y, pen.colour, style, low, high, pen.dash, seeds=seeds.astype(int)))
    note = _metric_note(
        result,
        figure,
        series,
        f"the {len(best)} of {len(tables):,} lines with the best points" if len(best) < len(tables) else "",
        f"the values of {symbol(factor)} are spaced evenly, not to scale" if numeric and even else "",
    )
    ticks = [(float(i), level_text(factor, level)) for i, level in enumerate(levels)] if even else None
    title = f"{METRICS[figure.metric].title} against {symbol(factor)}"
    y_label = notes.metric_title(result, figure.metric)
    return Chart(title, symbol(factor), y_label, list[Series](series), note=note, x_ticks=ticks, y_limits=figure.limits)


def _ranking(result: Result, figure: Figure) -> Chart:
    ranks = result.ranking(figure.metric) if figure.metric in result.metrics else []
    series = []
    for place, rank in enumerate(ranks[:MOST_RANKS], 1):
        y, low, high, seeds = np.array([_summary(result, rank.configuration, figure)]).T
        name = f"{place}. {rank.name}: {rank.verdict}"
        colour = colour_of(result, rank.configuration, place - 1)
        series.append(Average(name, np.array([place], float), y, colour, "dots", low, high, seeds=seeds.astype(int)))
    ticks = [(float(place), str(place)) for place in range(1, len(series) + 1)]
    title = "Ranking" if len(series) == len(ranks) else f"Ranking: the best {len(series)} of {len(ranks):,}"
    note = _metric_note(
        result,
        figure,
        series,
        f"the best {len(series)} of {len(ranks):,} configurations" if len(series) < len(ranks) else "",
        "ranked by the mean" if figure.band == "quartiles" else "",
    )
    y_label = notes.metric_title(result, figure.metric)
    return Chart(title, "rank", y_label, list[Series](series), note=note, x_ticks=ticks, y_limits=figure.limits)


def _heatmap(result: Result, figure: Figure) -> Map:
    factors = [NAME, NAME, *result.study.factors]
    x = figure.x or factors[-1]
    y = figure.y or next((factor for factor in factors[::-1] if factor != x), NAME)
    across = levels_of(result.study, x)
    down = levels_of(result.study, y)
    values = np.full((len(down), len(across)), np.nan)
    better = np.fmax if METRICS[figure.metric].higher_is_better else np.fmin
    seeds = []
    for i, configuration in enumerate(result.configurations):
        cell = down.index(configuration.levels.get(y)), across.index(configuration.levels.get(x))
        moments = Moments.of(result.values(i, figure.metric))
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
        *(f"at the best {symbol(factor)}" for factor in result.study.factors if factor not in (x, y)),
        notes.against(result, figure.metric),
        notes.short_of_the_span(result, figure.metric),
        _missed(result, figure),
        notes.cut_off([values], limits, "take the scale's last colour"),
    )
    title = notes.metric_title(result, figure.metric)
    return Map(title, layout, values, METRICS[figure.metric].title, limits, numbers=True, note=note)


def _mean_map(result: Result, figure: Figure) -> Map:
    index = min(figure.configuration, len(result.configurations) - 1)
    configuration = result.configurations[index]
    world = configuration.start.world
    if not has_maps(result, index):
        raise InputError("This study has no maps: its tables were not stored, or its task has other states now.")
    features = configuration.start.features
    tables = result.mean_tables(index, weights=features is not None)
    table, visits = tables or (np.zeros(world.shape), np.zeros(world.shape))
    busiest = int(visits.sum(axis=1).argmax())
    layer = "values" if figure.kind == "policy" else figure.kind
    if features and tables:
        picture = surface_map(world, plane_of(world, features, busiest), layer, table, visits)
    else:
        picture = learned_map(world, layout_of(world, busiest), layer, table, visits)
    if figure.kind == "policy":
        picture = replace(picture, title="Greedy policy", numbers=False)
    if tables is None:
        picture = replace(picture, values=np.full(picture.values.shape, np.nan), note="")
    sound = int(np.sum(result.values(index, "diverged") == 0))
    source = "" if figure.kind == "visits" else "values and arrows are those of the mean table"
    note = notes.note(result, "none", [sound], source, picture.note)
    return replace(picture, title=f"{picture.title}: {configuration.name}", note=note)
