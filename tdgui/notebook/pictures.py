"""Which chart or map stands for a run or a solution."""

import math
from dataclasses import replace

from tdgui.charts.data import Chart, Map
from tdgui.charts.episodes import Episodes
from tdgui.charts.exact_maps import Worked, worked_map
from tdgui.charts.fits import is_weighed
from tdgui.charts.graph.of_world import values_of, whole_outline, worked_values, world_graph
from tdgui.charts.graph.picture import Graph, Highlights
from tdgui.charts.layouts import layout_of
from tdgui.charts.maps import layers_of, learned_map
from tdgui.charts.planes import plane_of
from tdgui.charts.progress import PLOTS, Progress, run_chart, usual_plots
from tdgui.charts.surfaces import surface_map
from tdgui.errors import bad_setting, suggest
from tdgui.exact import evaluation
from tdgui.exact.truth import Solution
from tdgui.run import Run
from tdgui.run.record import Sample
from tdgui.studies.by_step import has_few_weights

MAPS = ("map", "policy", "visits")
REPLAYED = ("greedy", "error", "weighted", "weights")  # curves that are measured on the run's earlier tables
AGAINST_TRUTH = ("greedy", "error", "weighted", "values")
MOMENTS = 100  # at which those are measured


def run_picture(run: Run, kind: str, smoothing: int = 0) -> Chart | Map | Graph:
    if kind in MAPS:
        return run_map(run, kind)
    if kind not in PLOTS:
        raise bad_setting("kind", kind, f"there is no such plot. {suggest(kind, [*PLOTS, *MAPS])}")
    return run_chart(kind, _progress(run, kind), [], run.episodes, smoothing or None)


def telling_curve(run: Run) -> str:
    """The kind of curve that says most about a run, of those that need no replay."""
    return next(kind for kind in usual_plots(run.world, run.settings) if kind not in REPLAYED)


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
        optimum = Worked.optimum(world, solution, solution.reachable)
        if solution.epsilon:
            optimum = replace(optimum, star="")
        if whole_outline(world):
            return world_graph(world, worked_values(world, optimum), Highlights())
        return worked_map(world, layout, "Q" if layout.actions is not None else "V", optimum)
    values = solution.v[:, None]
    if whole_outline(world):
        return world_graph(world, values_of(world, values), Highlights())
    if layout.actions is not None:  # V needs one column, and not one for each action
        layout = replace(layout, states=layout.states[:, :1], actions=None, x_ticks=[(0.5, "V")], x_label="")
    return learned_map(world, layout, "values", values, 0 * solution.optimal, shown=solution.reachable)


def _progress(run: Run, kind: str) -> Progress:
    episodes = Episodes()
    episodes.extend(run.learners.log[0, : run.episodes])
    needs_truth = kind in ("error", "weighted") or (kind in AGAINST_TRUTH and run.world.model is not None)
    progress = Progress(
        name=run.name or run.algorithm.name,
        colour=0,
        settings=run.settings,
        world=run.world,
        table=run.q,
        episodes=episodes,
        tests=run.evaluations,
        errors={},
        truth=run.truth() if needs_truth else None,
        unsolved="",
        steps=run.steps,
        rewards=run.reward_curve,
    )
    if kind == "greedy" and not progress.tests:
        _measure_greedy_returns(run, progress)
    elif kind != "greedy" and kind in REPLAYED:
        _measure_tables(run, progress)
    return progress


def _measure_greedy_returns(run: Run, progress: Progress) -> None:
    settings = run.settings
    if settings.policy is not None:
        raise bad_setting("kind", "greedy", "this run follows a fixed policy, so it has no greedy one to test.")
    for _, episodes, weights in run.weight_history(MOMENTS):
        progress.tests[episodes] = evaluation.evaluate(
            run.world, weights, settings.seed, settings.eval_episodes, evaluation.QUICK_WORK, features=run.features
        )


def _measure_tables(run: Run, progress: Progress) -> None:
    truth = progress.truth
    for steps, episodes, weights in run.weight_history(MOMENTS):
        error = weighted_error = math.nan
        if truth:
            table = run.features.by_row(weights) if run.features else weights
            error = float(truth.rms_error(table))
            weighted_error = float(truth.weighted_error(table)) if is_weighed(truth) else math.nan
        drawn = weights.ravel().tolist() if has_few_weights(run.features, weights) else []
        progress.errors[episodes] = error
        progress.weighted_errors[episodes] = weighted_error
        progress.samples[steps] = Sample(error, drawn, weighted_error)
