"""What a study found, so far or in all."""

import copy
from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.displayed import DisplayedStudy
from tdgui.errors import bad_setting, suggest
from tdgui.run import Run
from tdgui.run.format_1.starts import start_of_format_1
from tdgui.studies.batches import Part
from tdgui.studies.curves import Curve
from tdgui.studies.design import Configuration, Study, task_of
from tdgui.studies.every_episode import every_episode
from tdgui.studies.mean_curves import mean_curve
from tdgui.studies.measuring import Arrays, spacing, span_means
from tdgui.studies.metrics import (
    CURVES,
    DERIVED_CURVES,
    ERRORS,
    FROM_A_MODEL,
    METRICS,
    STEP_CURVES,
    WATCHED_CURVES,
)
from tdgui.studies.ranking import Rank, Sample, ranked
from tdgui.studies.seed_curves import SeedCurves, curve_length, seed_curves
from tdgui.studies.statistics import CURVE_POINTS, bin_width
from tdgui.studies.store import Store


@dataclass(frozen=True)
class Finished(Part):
    """A batch that is in the store."""

    metrics: Arrays
    kept: frozenset[str]  # the curves that it holds for each seed
    summarised: frozenset[str]  # those whose moments it holds
    has_tables: bool


def _under(prefix: str, names: list[str]) -> frozenset[str]:
    return frozenset(name.removeprefix(prefix) for name in names if name.startswith(prefix))


class Result(DisplayedStudy):
    def __init__(self, study: Study, store: Store) -> None:
        self.study = study
        self.store = store
        self.configurations = study.configurations
        self.span = study.options.span
        self.colours: dict[Configuration, int] = {}  # for its charts, where a configuration has one already
        self.take_in_store()

    def take_in_store(self) -> None:
        """Starts from the batches that the store holds."""
        self.finished: list[list[Finished]] = [[] for _ in self.configurations]
        self.runs_done = 0
        self.steps = 0
        self._without_model: set[tuple[str, str]] = set()  # tasks whose model proved wrong
        self._curves: dict[tuple[Any, ...], tuple[int, Curve | None]] = {}  # each with the count of its batches
        for part in self.store.parts([configuration.seeds for configuration in self.configurations]):
            self.add(part)

    def add(self, part: Part) -> None:
        """Takes in a stored batch. Another thread may be reading a `snapshot` meanwhile."""
        i = part.configuration
        names = self.store.names(part.key)
        metrics = {name.removeprefix("metric/"): array for name, array in self.store.get(part.key, "metric/").items()}
        kept = _under("curve/", names)
        summarised = _under("summary/", names)
        batch = Finished(i, part.first, part.count, metrics, kept, summarised, has_tables="table" in names)
        if "model_withdrawn" in metrics and self._task(i) not in self._without_model:
            self._without_model.add(self._task(i))
            self.finished = [[self._meaningful(earlier) for earlier in batches] for batches in self.finished]
        insort(self.finished[i], self._meaningful(batch), key=lambda each: each.first)
        self.steps += int(self.store.get(part.key, "steps")["steps"])
        self.runs_done += part.count

    def snapshot(self) -> "Result":
        """The result as it stands, to be read while more batches come in."""
        frozen = copy.copy(self)
        frozen.finished = [list(batches) for batches in self.finished]
        return frozen

    def part(self, study: Study, chosen: list[int]) -> "Result":
        """Some configurations as a result of their own. They are those of `study`, in order."""
        part = copy.copy(self)
        part.study = study
        part.configurations = study.configurations
        part.finished = [list(self.finished[i]) for i in chosen]
        part._curves = {}
        return part

    def unmeasured(self, configuration: int, name: str) -> str:
        """Why a metric or a curve has no meaning for a configuration, or "" if it has one."""
        if name in FROM_A_MODEL and self._without_model and self._task(configuration) in self._without_model:
            return "the task took a step that its table P rules out"
        chosen = self.configurations[configuration]
        return chosen.start.aim.unknown if name in ERRORS and chosen.can_start else ""

    def _task(self, configuration: int) -> tuple[str, str]:
        return task_of(self.configurations[configuration].settings)

    def _meaningful(self, batch: Finished) -> Finished:
        """The batch without what is `unmeasured`."""
        held = batch.metrics.keys() | batch.kept | batch.summarised
        hidden = {name for name in held.intersection(FROM_A_MODEL) if self.unmeasured(batch.configuration, name)}
        if not hidden:
            return batch
        metrics = {name: values for name, values in batch.metrics.items() if name not in hidden}
        return replace(batch, metrics=metrics, kept=batch.kept - hidden, summarised=batch.summarised - hidden)

    @property
    def kept_every_curve(self) -> bool:
        return all(batch.kept and not batch.summarised for batches in self.finished for batch in batches)

    @property
    def metrics(self) -> list[str]:
        """Those that this study measured."""
        measured = {name for batches in self.finished for batch in batches for name in batch.metrics}
        return [name for name in METRICS if name in measured]

    def has_metric(self, name: str) -> bool:
        """Whether it is one of `metrics`. This stops at the first batch that has it."""
        return name in METRICS and any(name in batch.metrics for batches in self.finished for batch in batches)

    @property
    def main_metric(self) -> str:
        """What the study's first figure is about."""
        shown = [figure.metric for figure in self.study.options.figures[:1]]
        return next((name for name in shown if self.has_metric(name)), self.usual_metric)

    @property
    def usual_metric(self) -> str:
        """The return, or the reward per step where returns say little: no episode ends, or only at a step limit."""
        if not self.has_metric("reward"):
            return "return"
        done = [i for i, batches in enumerate(self.finished) if batches]
        continuing = all(
            self.configurations[i].can_start and self.configurations[i].start.world.continuing for i in done
        )
        return "reward" if continuing or not any(map(self._has_episodes, done)) else "return"

    @property
    def curves(self) -> list[str]:
        """Those that this study stored."""
        held = {name for batches in self.finished for batch in batches for name in batch.kept | batch.summarised}
        if held & STEP_CURVES.keys() and not any(self._has_episodes(i) for i in range(len(self.finished))):
            held &= {*STEP_CURVES, *WATCHED_CURVES}
        return [name for name in CURVES if name in held]

    @property
    def drawable_curves(self) -> list[str]:
        """The stored curves, and those that follow from them."""
        stored = self.curves
        return [name for name in CURVES if DERIVED_CURVES.get(name, name) in stored]

    def _has_episodes(self, configuration: int) -> bool:
        return any(not np.isnan(batch.metrics["return"]).all() for batch in self.finished[configuration])

    @property
    def diverged(self) -> Array:
        """How many runs of each configuration diverged."""
        return np.array([int(self.values(i, "diverged").sum()) for i in range(len(self.configurations))])

    @cached_property
    def returns(self) -> Array:
        """(configurations, seeds, episodes); NaN past a run's end."""
        return every_episode(self, "return")

    @cached_property
    def lengths(self) -> Array:
        return every_episode(self, "length")

    def seeds(self, configuration: int) -> Array:
        """The seeds that are done, in the order of `values`."""
        base = self.configurations[configuration].settings.seed
        parts = [np.arange(batch.first, batch.end) + base for batch in self.finished[configuration]]
        return np.concatenate([np.zeros(0, int), *parts])

    def values(self, configuration: int, metric: str) -> Array:
        """One number for each finished seed."""
        curve = METRICS[metric].curve if metric in METRICS else ""
        parts = []
        for batch in self.finished[configuration]:
            if self.span != self.study.options.span and curve in batch.kept:
                parts.append(span_means(self.rows(batch, curve), self.span, self.spacing(configuration, curve)))
            else:
                parts.append(batch.metrics.get(metric, np.full(batch.count, np.nan)))
        return np.concatenate([np.zeros(0), *parts])

    def rows(self, batch: Finished, curve: str) -> Array:
        """A kept curve of each of a batch's seeds."""
        return self.store.get(batch.key, f"curve/{curve}")[f"curve/{curve}"]

    def kept(self, configuration: int, curve: str) -> Iterator[Array]:
        """Per-seed curves, a batch at a time. With a budget in steps, a batch may have ended before its first test."""
        for batch in self.finished[configuration]:
            if batch.kept:
                yield self.rows(batch, curve) if curve in batch.kept else np.zeros((batch.count, 0))

    def spacing(self, configuration: int, curve: str) -> int:
        return spacing(curve, self.configurations[configuration].settings.eval_every)

    def mean_tables(self, configuration: int, weights: bool = False) -> tuple[Array, Array] | None:
        """The table, or else the features' weights, and the visits, averaged over the seeds that did not diverge."""
        batches = self.finished[configuration]
        count = np.sum(self.values(configuration, "diverged") == 0)
        if not count or not all(batch.has_tables for batch in batches):
            return None
        names = "weights" if weights else "table", "visits"
        table, visits = (sum(self.store.get(b.key, name)[name] for b in batches) for name in names)
        return np.asarray(table / count), np.asarray(visits / count)

    def curve_length(self, configuration: int, name: str) -> int:
        return curve_length(self, configuration, name)

    def curve(
        self,
        configuration: int,
        name: str = "return",
        by: str = "episode",
        band: str = "95%",
        points: int = CURVE_POINTS,
        width: int | None = None,
        log: bool = False,
        baseline: int | None = None,
    ) -> Curve | None:
        """At most `points` points, or else points that each average `width` episodes or tests.

        With `log` they are spaced for a log axis. With a `baseline`, each seed's curve is taken less that of the same
        seed of that configuration.
        """
        width = width or bin_width(self.curve_length(configuration, name), points)
        key = configuration, name, by, band, width, log, baseline
        batches = len(self.finished[configuration]) + len(self.finished[baseline or 0])
        batches_then, curve = self._curves.get(key, (None, None))
        if batches_then != batches:
            curve = mean_curve(self, *key)
            self._curves[key] = batches, curve
        return curve

    def seed_curves(
        self,
        configuration: int,
        name: str = "return",
        by: str = "episode",
        width: int = 1,
        log: bool = False,
        baseline: int | None = None,
    ) -> SeedCurves | None:
        """What `curve` is the mean of: `values` has a row for each of `seeds`, and a column for each of `x`."""
        curves = seed_curves(self, configuration, name, by, width, log)
        if curves is None or baseline is None:
            return curves
        other = seed_curves(self, baseline, name, by, width, log)
        paired = other and curves.minus(other)
        return paired if paired and paired.values.size else None

    def differences(self, configuration: int, baseline: int, metric: str = "") -> Array:
        """A metric less that of the `baseline` configuration, seed by seed. NaN where the baseline lacks the seed."""
        metric = self._measured(metric)
        values = self.values(configuration, metric)
        _, here, there = np.intersect1d(self.seeds(configuration), self.seeds(baseline), return_indices=True)
        differences = np.full(len(values), np.nan)
        differences[here] = values[here] - self.values(baseline, metric)[there]
        return differences

    def _measured(self, metric: str) -> str:
        """The metric, or the usual one for ""."""
        metric = metric or self.usual_metric
        if not self.has_metric(metric):
            raise bad_setting("metric", metric, f"this study did not measure it. {suggest(metric, self.metrics)}")
        return metric

    def ranking(self, metric: str = "") -> list[Rank]:
        """Best first, with a verdict on each."""
        metric = self._measured(metric)
        diverged = self.diverged.tolist()
        samples = []
        for i, configuration in enumerate(self.configurations):
            if self.finished[i]:
                values = self.values(i, metric)
                known = ~np.isnan(values)
                missed = int(np.nansum(self.values(i, "missed_mark"))) if metric == "steps_to_mark" else 0
                remark = f"{missed:,} never reached the target" if missed else ""
                samples.append(Sample(i, configuration.name, self.seeds(i)[known], values[known], diverged[i], remark))
        return ranked(samples, METRICS[metric].higher_is_better, METRICS[metric].is_a_merit)

    def best_again(self, metric: str = "") -> Study:
        """A study of the best, and of up to four that cannot be told from it, on fresh seeds."""
        contenders = [rank.configuration for rank in self.ranking(metric) if rank.tied_with_best]
        return self.study.rerun(contenders[:5])

    def run(self, configuration: int = 0, seed: int = 0) -> Run:
        """Run `seed` of a configuration, counted from 0 and untrained. Training it repeats the study's bits."""
        start = self.configurations[configuration].start.with_own_env()
        if self.study.stored and "format" not in self.study.options.versions:  # format 1 did not name itself
            start = start_of_format_1(start, self.study.env)
        return Run(replace(start, settings=start.settings.changed({"seed": start.settings.seed + seed})))
