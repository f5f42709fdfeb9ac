"""Which chart or map stands for a run or a solution."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.charts.data import Chart, Map
from tdgui.charts.exact_maps import ExactValues, exact_map
from tdgui.charts.graph.of_world import exact_graph_values, values_of, whole_outline, world_graph
from tdgui.charts.graph.picture import Graph, Highlights
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import layers_of, learned_map, without_actions
from tdgui.charts.of_run import NEED_REPLAY, chart_of
from tdgui.charts.planes import plane_of
from tdgui.charts.progress import PLOTS, usual_plots
from tdgui.charts.surfaces import surface_map
from tdgui.errors import bad_setting, suggest
from tdgui.exact.truth import Solution
from tdgui.run import Run

MAPS = ("map", "policy", "visits")


def run_picture(run: Run, kind: str, **options: Any) -> Chart | Map | Graph:
    """`options` are those of `chart_of`."""
    if kind in PLOTS:
        return chart_of(run, kind, **options)
    if kind not in MAPS:
        raise bad_setting("kind", kind, f"there is no such plot. {suggest(kind, [*PLOTS, *MAPS])}")
    if options:
        name, value = next(iter(options.items()))
        raise bad_setting(name, value, "it is for a curve, and this is a map.")
    return run_map(run, kind)


def usual_curve(run: Run) -> str:
    """The kind of curve that says most about a run, of those that need no replay."""
    return next(kind for kind in usual_plots(run.world, run.settings) if kind not in NEED_REPLAY)


def run_map(run: Run, kind: str = "map", truth: Solution | None = None) -> Map | Graph:
    """With `truth`, the wrong states are marked. A slice goes through the most visited state."""
    world = run.world
    predicts = run.algorithm.predicts
    if kind == "policy" and predicts:
        raise bad_setting("kind", kind, f"{run.algorithm.name} learns V, which has no greedy policy.")
    if kind == "map" and whole_outline(world):
        return world_graph(world, values_of(world, run.q, truth.wrong(run.q) if truth else None), Highlights())
    plane = plane_of(world, run.features, int(run.visits.sum(axis=1).argmax()))
    layer = layers_of(world, plane.layout, predicts, solved=False)[0] if kind == "map" else kind
    return surface_map(world, plane, layer, run.weights, run.visits, truth, mark_wrong=True)


def solution_map(solution: Solution) -> Map | Graph:
    world = solution.world
    layout = layout_of(world, int(solution.reachable.argmax()))
    if solution.policy is None:
        optimum = ExactValues.optimum(world, solution, solution.reachable)
        if solution.epsilon:
            optimum = replace(optimum, star="")
        if whole_outline(world):
            return world_graph(world, exact_graph_values(world, optimum), Highlights())
        return exact_map(world, layout, "Q" if layout.actions is not None else "V", optimum)
    values = solution.v[:, None]
    if whole_outline(world):
        return world_graph(world, values_of(world, values), Highlights())
    if layout.actions is not None:  # V needs one column, and not one for each action
        layout = without_actions(layout, "V")
    no_visits = np.zeros(world.shape, int)
    return learned_map(world, layout, "values", values, no_visits, shown=solution.reachable)
