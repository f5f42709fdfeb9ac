"""A batch: some seeds of one configuration, trained and measured together. It is the unit of work and of saving."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from threading import Event
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.evaluation import greedy_returns
from tdgui.exact.truth import Solution, solution
from tdgui.learning.learners import Learners
from tdgui.learning.state import DIVERGED, NEVER
from tdgui.run.start import Start
from tdgui.settings import Settings
from tdgui.studies.design import Options, Study
from tdgui.studies.metrics import CURVES, EPISODE_CURVES, MARK_WINDOW, METRICS, TEST_CURVES
from tdgui.studies.statistics import Moments, binned, row_means
from tdgui.worlds.bridge import Bridge
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.loading import OBJECT
from tdgui.worlds.objects import copy_of

KEPT_VALUES = 1e8  # per-seed episodes that a study keeps. Past that it keeps running summaries and a sample.
BATCH_EPISODES, BATCH_CELLS, SLICE_STEPS = 200_000, 2_000_000, 2**22
Arrays = dict[str, Array]


class Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Batch:
    """All that another process needs to do the work."""

    configuration: int
    first: int  # counted from the configuration's first seed
    count: int
    keep_curves: bool
    summarise: bool
    settings: Settings
    options: Options
    initial: Array | float
    policy: Array | None
    env: Any  # an object, or the registration of an id that only this process may know

    @property
    def key(self) -> str:
        return f"{self.configuration}-{self.first}"


def plan_batches(study: Study) -> list[Batch]:
    """Their sizes depend on the study alone, so that no result depends on the number of workers."""
    batches, configurations = [], study.configurations
    options = Options(span=study.options.span, mark=study.options.mark, evaluate=study.options.evaluate)
    for i, configuration in enumerate(configurations):
        start, seeds, settings = configuration.start, configuration.seeds, configuration.start.settings
        env = None
        episodes = max(settings.expected_episodes, 1)
        size = min(BATCH_EPISODES // episodes, BATCH_CELLS // int(np.prod(start.world.shape)))
        size = min(size, -(-seeds * len(configurations) // 16))  # enough of them to share out
        if isinstance(start.world, Bridge):
            size = 1
            env = start.world.make_twin() if settings.env.endswith(OBJECT) else gymnasium.registry.get(settings.env)
        allowance = KEPT_VALUES / len(configurations) / episodes
        kept = seeds if seeds <= allowance else min(allowance / 5, 1000)
        for first in range(0, seeds, size := max(size, 1)):
            place = i, first, min(size, seeds - first), first < kept, kept < seeds
            batches.append(Batch(*place, settings, options, start.initial, start.policy, env))
    return batches


def run_batch(batch: Batch, cancel: Event | None = None) -> Arrays:
    """Keys: "curve/…" for each seed's curves, "summary/…" for their moments, "metric/…", and sums of maps."""
    settings, options = batch.settings, batch.options
    env = batch.env
    if isinstance(env, EnvSpec):
        gymnasium.registry[env.id], env = env, None
    start = Start(settings, make_world(settings, env and copy_of(env)), batch.initial, batch.policy)
    learners = start.learners(range(settings.seed + batch.first, settings.seed + batch.first + batch.count))
    testing = bool(start.world.model or settings.eval_every) if options.evaluate is None else options.evaluate
    truth = _truth(start) if testing else None

    tests: list[Arrays] = []
    (_, budget), every = learners.budget, settings.eval_every
    for episodes in range(every, budget + 1, every) if every and testing else ():
        _train(learners, episodes, cancel)
        if not (there := learners.cursors["episodes"] == episodes).any():
            break
        tests.append({name: np.where(there, value, np.nan) for name, value in _test(learners, truth).items()})
    _train(learners, budget, cancel)

    curves = _episode_curves(learners, truth)
    curves |= {name: np.stack([test[name] for test in tests], axis=1) for name in (tests[0] if tests else ())}
    metrics = {
        name: span_means(curves[metric.curve], options.span, 1 if metric.curve in EPISODE_CURVES else every or 1)
        for name, metric in METRICS.items()
        if metric.curve in curves
    }
    metrics |= _test(learners, truth) if testing else {}
    if options.mark is not None:
        metrics["steps_to_mark"], metrics["missed_mark"] = _steps_to_mark(curves, options.mark)
    metrics["diverged"] = diverged = learners.cursors["status"] == DIVERGED

    sound = learners.tables[~diverged]
    arrays = {f"metric/{name}": values for name, values in metrics.items()}
    arrays |= {"steps": learners.cursors["steps"].sum(), "table": sound.sum(axis=0)}
    arrays["visits"] = learners.visits[~diverged].sum(axis=0)
    for name in CURVES.keys() & curves.keys():
        if batch.keep_curves:
            arrays[f"curve/{name}"] = curves[name]
        if batch.summarise and budget != NEVER:
            moments = Moments.of(binned(curves[name], budget // (every or 1 if name in TEST_CURVES else 1)))
            arrays[f"summary/{name}"] = np.array([moments.count, moments.mean, moments.squares])
    return arrays


def _train(learners: Learners, episodes: int, cancel: Event | None) -> None:
    settings, cursors = learners.settings, learners.cursors
    budget, _ = learners.budget
    stride = max(SLICE_STEPS // len(cursors) // (settings.n_step + settings.planning_steps), 1)
    while True:
        going = (cursors["episodes"] < episodes) & (cursors["steps"] < budget) & (cursors["status"] != DIVERGED)
        if not going.any():
            return
        if cancel and cancel.is_set():
            raise Cancelled
        # A straggler gets a longer slice, since it has the call to itself.
        steps = int(cursors["steps"][going].min()) + stride * (len(cursors) // int(going.sum()))
        learners.advance(min(steps, budget), episodes)


_shared_solution = lru_cache(maxsize=8)(solution)


def _truth(start: Start) -> Solution | None:
    with suppress(InputError):  # no model, or no finite answer
        if start.policy is None:
            return _shared_solution(start.world, start.aim)
        return start.truth()
    return None


def _test(learners: Learners, truth: Solution | None) -> Arrays:
    found = {}
    if learners.policy is None:
        found["greedy_return"] = greedy_returns(
            learners.world, learners.q, learners.seeds, learners.settings.eval_episodes
        )
    if truth:
        found["error"] = truth.rms_error(learners.tables)
    if truth and learners.policy is None:
        found["optimal_actions"] = 1 - truth.wrong(learners.q).sum(axis=1) / truth.reachable.sum()
    return found


def _episode_curves(learners: Learners, truth: Solution | None) -> Arrays:
    done = learners.cursors["episodes"]
    log = learners.log[:, : done.max()]
    curves = {
        "return": log["total"].copy(),
        "length": log["length"].astype("f4" if learners.world.limit < 2**24 else "f8"),
    }
    if truth and learners.policy is None:
        curves["optimal_start"] = truth.optimal.astype("f4").ravel().take(log["first"])
    for i in np.flatnonzero(done < done.max()):
        for curve in curves.values():
            curve[i, done[i] :] = np.nan
    return curves


def span_means(curve: Array, span: tuple[int, int] | None, every: int = 1) -> Array:
    """Each seed's mean over the episodes of a span. The curve has a point `every` so many episodes."""
    return row_means(curve if span is None else curve[:, (span[0] - 1) // every : span[1] // every])


def _steps_to_mark(curves: Arrays, mark: float) -> tuple[Array, Array]:
    """A run that never gets there counts all of its steps, and is flagged."""
    pad = ((0, 0), (1, MARK_WINDOW))
    totals = np.cumsum(np.pad(curves["return"], pad, constant_values=((0, 0), (0, np.nan))), axis=1)
    steps = np.nancumsum(np.pad(curves["length"], pad), axis=1, dtype=float)
    there = (totals[:, MARK_WINDOW:] - totals[:, :-MARK_WINDOW]) / MARK_WINDOW >= mark - 1e-9
    missed = ~there.any(axis=1)
    return np.where(missed, steps[:, -1], steps[np.arange(len(steps)), there.argmax(axis=1) + MARK_WINDOW]), missed
