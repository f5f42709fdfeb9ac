"""What is measured of a batch's learners: their episodes, and tests of their greedy policies."""

from dataclasses import replace
from functools import lru_cache
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.evaluation import greedy_returns
from tdgui.exact.truth import Aim, Solution, solution
from tdgui.learning.learners import Learners
from tdgui.run.start import Start
from tdgui.studies.metrics import EPISODE_CURVES, MARK_WINDOW, METRICS
from tdgui.studies.statistics import row_means
from tdgui.worlds.world import World

Arrays = dict[str, Array]
SMALL_MODEL = 10_000  # transitions, up to which an exact return costs less than the call that asks for it


class Cancelled(Exception):
    pass


def stop_if_set(cancel: Event | None) -> None:
    if cancel and cancel.is_set():
        raise Cancelled


def truth_for(start: Start, cancel: Event | None) -> Solution | None:
    """None where the task has no model, or no finite answer."""
    if not start.world.phases:
        return _truth_of_one_map(start, cancel)
    first, *later = (_truth_of_one_map(replace(start, world=phase), cancel) for phase in start.world.phases)
    return replace(first, later=tuple(filter(None, later))) if first and all(later) else None


def _truth_of_one_map(start: Start, cancel: Event | None) -> Solution | None:
    if start.policy is None:
        shared = _shared_solution(start.world, start.aim, cancel)
        return shared and start.as_met(shared)
    try:
        return start.truth(cancel)
    except InputError:
        return None


@lru_cache(maxsize=8)
def _shared_solution(world: World, aim: Aim, cancel: Event | None) -> Solution | None:
    try:
        return solution(world, aim, cancel=cancel)
    except InputError:
        return None


def tested(learners: Learners, truth: Solution | None, cancel: Event | None, weighted: bool) -> Arrays:
    """How good each table is now. `weighted` adds the error that is weighted by visits."""
    found = {}
    steps = learners.cursors["steps"]
    if learners.policy is None:
        found["greedy_return"] = _greedy_returns(learners, cancel)
    if truth and not truth.unmeasured:
        found["error"] = truth.in_force(steps, lambda each: each.rms_error(learners.tables))
    if truth and not truth.unmeasured and weighted:
        found["weighted_error"] = truth.in_force(steps, lambda each: each.weighted_error(learners.tables))
    if truth and learners.policy is None:
        wrong = truth.in_force(steps, lambda each: each.wrong(learners.tables).sum(axis=1) / each.reachable.sum())
        found["optimal_actions"] = 1 - wrong
    return found


def _greedy_returns(learners: Learners, cancel: Event | None) -> Array:
    """A few seeds at a time, so that cancelling does not wait for them all."""
    world = learners.world
    quick = world.model is not None and world.model.chance.size <= SMALL_MODEL
    together = 32 if quick and not world.phases else 1
    acting = learners.acting
    episodes = learners.settings.eval_episodes
    parts = []
    for first in range(0, len(learners.seeds), together):
        some = slice(first, first + together)
        seeds = learners.seeds[some]
        in_force = world.at(int(learners.cursors["steps"][first]))
        parts.append(greedy_returns(in_force, acting[some], seeds, episodes, cancel, learners.acting_features))
        stop_if_set(cancel)
    return np.concatenate(parts)


def spacing(curve: str, eval_every: int | None) -> int:
    """Episodes from one of a curve's values to the next."""
    return 1 if curve in EPISODE_CURVES else eval_every or 1


def averaged_metrics(curves: Arrays, span: tuple[int, int] | None, eval_every: int | None) -> Arrays:
    return {
        name: span_means(curves[metric.curve], span, spacing(metric.curve, eval_every))
        for name, metric in METRICS.items()
        if metric.curve in curves
    }


def episode_curves(learners: Learners, truth: Solution | None) -> Arrays:
    done = learners.cursors["episodes"]
    log = learners.log[:, : done.max()]
    curves = {
        "return": log["total"].copy(),
        "length": log["length"].astype("f4" if learners.world.limit < 2**24 else "f8"),
    }
    if truth and learners.policy is None:
        began = log["length"].cumsum(axis=1, dtype="i8") - log["length"] if truth.later else np.zeros(0)
        curves["optimal_start"] = truth.in_force(began, lambda each: each.optimal.astype("f4").take(log["first"]))
    for i in np.flatnonzero(done < done.max()):
        for curve in curves.values():
            curve[i, done[i] :] = np.nan
    return curves


def span_means(curve: Array, span: tuple[int, int] | None, every: int = 1) -> Array:
    """Each seed's mean over the episodes of a span. The curve has a point `every` so many episodes."""
    return row_means(curve if span is None else curve[:, (span[0] - 1) // every : span[1] // every])


def steps_to_mark(curves: Arrays, mark: float) -> tuple[Array, Array]:
    """A run that never gets there counts all of its steps, and is flagged."""
    pad = ((0, 0), (1, MARK_WINDOW))
    totals = np.cumsum(np.pad(curves["return"], pad, constant_values=((0, 0), (0, np.nan))), axis=1)
    steps = np.nancumsum(np.pad(curves["length"], pad), axis=1, dtype=float)
    there = (totals[:, MARK_WINDOW:] - totals[:, :-MARK_WINDOW]) / MARK_WINDOW >= mark - 1e-9
    missed = ~there.any(axis=1)
    return np.where(missed, steps[:, -1], steps[np.arange(len(steps)), there.argmax(axis=1) + MARK_WINDOW]), missed
