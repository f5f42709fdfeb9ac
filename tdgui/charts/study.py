"""A study's results as charts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Final

import numpy as np

from tdgui.charts import study_notes as notes
from tdgui.charts.data import Chart, Map, Page
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import learned_map
from tdgui.charts.planes import plane_of
from tdgui.charts.scales import on_log_axes, uncut
from tdgui.charts.study_curves import configuration_of, curves_chart, has_weights, weights_chart
from tdgui.charts.study_metrics import differences_chart, heatmap, is_numeric, levels_of, parameter_chart, ranking_chart
from tdgui.charts.surfaces import surface_map
from tdgui.errors import InputError, bad_setting, suggest
from tdgui.settings.validation import validate
from tdgui.studies.design import Figure
from tdgui.studies.figure import check_font
from tdgui.studies.metrics import WATCHED_CURVES
from tdgui.studies.result import Result

MAPS: Final = ("values", "policy", "visits")


def usual_figures(result: Result) -> list[Figure]:
    """The study's own figures, or else one of each kind that it allows."""
    if result.study.options.figures:
        return result.study.options.figures
    factors = result.study.factors
    usual = result.usual_metric
    curves = [name for name in result.curves if name != "optimal_start"]
    figures = [Figure(metric=name, best_of=usual_best_of(result)) for name in curves]
    if len(result.configurations) > 1:
        figures.append(Figure(kind="ranking", metric=usual))
    numeric_factors = [factor for factor in factors if is_numeric(levels_of(result.study, factor))]
    for metric in (usual, "test_return"):
        if result.has_metric(metric):
            figures += [Figure(kind="parameter", x=factor, metric=metric) for factor in numeric_factors]
    if len(factors) > 1:
        figures.append(Figure(kind="heatmap", x=factors[-1], y=factors[-2], metric=usual))
    best = result.ranking()[0].configuration
    if has_weights(result, best):
        figures.append(Figure(kind="weights", configuration=best))
    if has_maps(result, best):
        figures += [Figure(kind=kind, configuration=best) for kind in MAPS]
    return figures


def figure_for(result: Result, keys: dict[str, Any]) -> Figure:
    """The figure with these keys, unless the study cannot show it. With no keys, it is the study's first."""
    if not result.runs_done:
        raise InputError("This study has no finished runs to plot.")
    if not keys:
        return usual_figures(result)[0]
    figure = validate(Figure, {"metric": result.usual_metric} | keys)
    measured = result.drawable_curves if figure.kind == "curves" else result.metrics
    if figure.metric not in measured:
        lacking = "Give the study a `state` or an `action`." if figure.metric in WATCHED_CURVES else ""
        advice = lacking or suggest(figure.metric, measured)
        raise bad_setting("metric", figure.metric, f"this study did not measure it. {advice}")
    figure.check_fits(result.study.factors, [configuration.name for configuration in result.configurations])
    check_font(figure.font)
    return figure


def has_maps(result: Result, index: int) -> bool:
    """Maps need the task, and stored tables that still fit its states."""
    configuration = result.configurations[index]
    if not (configuration.can_start and all(batch.has_tables for batch in result.finished[index])):
        return False
    if not result.finished[index]:
        return True
    start = configuration.start
    key = result.finished[index][0].key
    if start.features and len(result.store.get(key, "weights").get("weights", ())) != start.features.count:
        return False
    return bool(result.store.get(key, "visits")["visits"].shape == start.world.shape)


def usual_best_of(result: Result) -> str:
    """The default for a figure's `best_of`: the first varied setting if there are too many curves to draw, or ""."""
    factors = result.study.factors
    return factors[0] if len(result.configurations) > Figure().most_lines and len(factors) > 1 else ""


def study_picture(result: Result, figure: Figure) -> Chart | Map:
    draw: dict[str, Callable[[Result, Figure], Chart | Map]] = {
        "curves": curves_chart,
        "parameter": parameter_chart,
        "heatmap": heatmap,
        "ranking": ranking_chart,
        "differences": differences_chart,
        "weights": weights_chart,
    }
    return styled(draw.get(figure.kind, _mean_map)(result, figure), figure)


def styled(picture: Chart | Map, figure: Figure) -> Chart | Map:
    """The picture with the title, labels, axes and page that a figure's keys ask for."""
    picture = replace(
        picture, title=figure.title or picture.title, page=Page(figure.size, figure.font, figure.font_size)
    )
    given = {"x_label": figure.x_label, "y_label": figure.y_label}
    labels: dict[str, Any] = {name: text for name, text in given.items() if text}
    if isinstance(picture, Map):
        return replace(picture, layout=replace(picture.layout, **labels))
    picture = replace(picture, x_limits=figure.x_limits or picture.x_limits, **labels)
    if figure.limits and figure.limits != picture.y_limits:
        picture = replace(uncut(picture), y_limits=figure.limits)
    if figure.log_y and not figure.limits:
        picture = uncut(picture)
    return on_log_axes(picture, figure.log_x, figure.log_y)


def _mean_map(result: Result, figure: Figure) -> Map:
    index = configuration_of(result, figure)
    configuration = result.configurations[index]
    world = configuration.start.world
    if not has_maps(result, index):
        raise InputError("This study has no maps: its tables were not stored, or its task has other states now.")
    features = configuration.start.features
    tables = result.mean_tables(index, weights=features is not None)
    table, visits = tables or (np.zeros(world.shape), np.zeros(world.shape))
    most_visited = int(visits.sum(axis=1).argmax())
    layer = "values" if figure.kind == "policy" else figure.kind
    if features and tables:
        picture = surface_map(world, plane_of(world, features, most_visited), layer, table, visits)
    else:
        picture = learned_map(world, layout_of(world, most_visited), layer, table, visits)
    if figure.kind == "policy":
        picture = replace(picture, title="Greedy policy", numbers=False)
    if tables is None:
        picture = replace(picture, values=np.full(picture.values.shape, np.nan), note="")
    not_diverged = int(np.sum(result.values(index, "diverged") == 0))
    source = "" if figure.kind == "visits" else "values and arrows are those of the mean table"
    note = notes.note(result, "none", [not_diverged], source, picture.note)
    return replace(picture, title=f"{picture.title}: {configuration.name}", note=note)
