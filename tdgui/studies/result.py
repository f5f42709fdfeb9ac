"""What a study found, so far or in all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting, suggest
from tdgui.run import Run
from tdgui.studies.batches import Batch, plan_batches, run_batch, span_means
from tdgui.studies.design import Study
from tdgui.studies.metrics import CURVES, EPISODE_CURVES, METRICS
from tdgui.studies.statistics import CURVE_POINTS, Moments, bin_width, binned, p_value, told_apart
from tdgui.studies.store import IN_MEMORY, Store

MOST_VALUES = 4e9  # in one array of every episode


@dataclass(frozen=True)
class Curve:
    x: Array
    y: Array
    low: Array
    high: Array
    seeds: int
    width: int  # how many episodes or tests each point averages


@dataclass(frozen=True)
class Rank:
    configuration: int
    name: str
    mean: float
    half_width: float  # of the 95% interval
    seeds: int
    diverged: int
    verdict: str
    tied_with_best: bool


class Result:
    def __init__(self, study: Study, store: Store) -> None:
        self.study, self.store, self.configurations = study, store, study.configurations
        self.batches = plan_batches(study)
        self.span = study.options.span
        self.runs_done = self.steps = 0
        self._done: list[list[Batch]] = [[] for _ in self.configurations]
        self._metrics: dict[str, dict[str, Array]] = {}
        self._curves: dict[tuple[Any, ...], tuple[int, Curve | None]] = {}

    def add(self, batch: Batch) -> None:
        """Takes in a stored batch. Another thread may be reading meanwhile."""
        found = self.store.get(batch.key, "metric/")
        self._metrics[batch.key] = {name.removeprefix("metric/"): values for name, values in found.items()}
        self._done[batch.configuration] = sorted([*self._done[batch.configuration], batch], key=lambda b: b.first)
        self.runs_done += batch.count
        self.steps += int(self.store.get(batch.key, "steps")["steps"])

    @property
    def kept_every_curve(self) -> bool:
        return not any(batch.summarise for batch in self.batches)

    @property
    def metrics(self) -> list[str]:
        """Those that this study measured."""
        measured = {name for done in self._done for batch in done[:1] for name in self._metrics[batch.key]}
        return [name for name in METRICS if name in measured]

    @property
    def main_metric(self) -> str:
        """What the study's first figure is about."""
        shown = [figure.metric for figure in self.study.options.figures[:1]]
        return next(name for name in [*shown, "return"] if name in self.metrics or name == "return")

    @property
    def curves(self) -> list[str]:
        averaged = {METRICS[name].curve for name in self.metrics}
        tested = {"optimal_actions"} if {"greedy_return", "error"} <= averaged else set()
        return [name for name in CURVES if name in averaged | tested]

    @property
    def diverged(self) -> Array:
        """How many runs of each configuration diverged."""
        return np.array([int(self.values(i, "diverged").sum()) for i in range(len(self.configurations))])

    @cached_property
    def returns(self) -> Array:
        """(configurations, seeds, episodes); NaN past a run's end."""
        return self._every_episode("return")

    @cached_property
    def lengths(self) -> Array:
        return self._every_episode("length")

    def seeds(self, configuration: int) -> Array:
        """The seeds that are done, in the order of `values`."""
        base = self.configurations[configuration].start.settings.seed
        parts = [np.arange(b.first, b.first + b.count) + base for b in self._done[configuration]]
        return np.concatenate([np.zeros(0, int), *parts])

    def values(self, configuration: int, metric: str) -> Array:
        """One number for each finished seed."""
        done, curve = self._done[configuration], METRICS[metric].curve if metric in METRICS else ""
        if curve and self.span != self.study.options.span and self.kept_every_curve:
            parts = [
                span_means(rows, self.span, self._every(configuration, curve))
                for rows in self.kept(configuration, curve)
            ]
        else:
            parts = [self._metrics[b.key].get(metric, np.full(b.count, np.nan)) for b in done]
        return np.concatenate([np.zeros(0), *parts])

    def kept(self, configuration: int, curve: str) -> Iterator[Array]:
        """Per-seed curves, a batch at a time."""
        for batch in self._done[configuration]:
            if batch.keep_curves:
                yield from self.store.get(batch.key, f"curve/{curve}").values()

    def mean_tables(self, configuration: int) -> tuple[Array, Array] | None:
        """The table and the visits, averaged over the seeds that did not diverge."""
        done = self._done[configuration]
        if not (count := np.sum(self.values(configuration, "diverged") == 0)):
            return None
        table, visits = (sum(self.store.get(b.key, name)[name] for b in done) for name in ("table", "visits"))
        return np.asarray(table / count), np.asarray(visits / count)

    def curve(
        self,
        configuration: int,
        name: str = "return",
        by: str = "episode",
        band: str = "95%",
        points: int = CURVE_POINTS,
    ) -> Curve | None:
        key, done = (configuration, name, by, band, points), len(self._done[configuration])
        if self._curves.get(key, (-1,))[0] != done:
            self._curves[key] = done, self._curve(*key)
        return self._curves[key][1]

    def ranking(self, metric: str = "return") -> list[Rank]:
        """Best first. Configurations with diverged runs come last, since their means flatter them."""
        if metric not in self.metrics:
            raise bad_setting("metric", metric, f"this study did not measure it. {suggest(metric, self.metrics)}")
        moments = [Moments.of(self.values(i, metric)) for i in range(len(self.configurations))]
        sign, diverged = -1 if METRICS[metric].higher_is_better else 1, self.diverged
        order = [i for i, done in enumerate(self._done) if done]
        order.sort(key=lambda i: (moments[i].count == 0, diverged[i] > 0, sign * moments[i].mean))
        apart = [False, *told_apart([p_value(moments[order[0]], moments[i]) for i in order[1:]])]
        ranks = []
        for place, i in enumerate(order):
            verdict = "best" if place == 0 else "worse" if apart[place] else "cannot be told from best"
            if place > 1 and apart[place] and p_value(moments[order[place - 1]], moments[i]) > 0.05:
                verdict = "worse; tied with above"
            if diverged[i] or not moments[i].count:
                verdict = f"{diverged[i]:,} diverged" if diverged[i] else "not measured"
            if metric == "steps_to_mark" and (missed := int(np.nansum(self.values(i, "missed_mark")))):
                verdict += f"; {missed:,} never reached the mark"
            numbers = (
                float(moments[i].centre),
                float(moments[i].half_width()),
                int(moments[i].count),
                int(diverged[i]),
            )
            tied = not apart[place] and (place == 0 or not diverged[i])
            ranks.append(Rank(i, self.configurations[i].name, *numbers, verdict, tied))
        return ranks

    def best_again(self, metric: str = "return") -> Study:
        """A study of the best, and of up to four that cannot be told from it, on fresh seeds."""
        return self.study.rerun([rank.configuration for rank in self.ranking(metric) if rank.tied_with_best][:5])

    def run(self, configuration: int = 0, seed: int = 0) -> Run:
        """Run `seed` of a configuration, counted from 0 and untrained. Training it repeats the study's bits."""
        start = self.configurations[configuration].start.apart()
        return Run(replace(start, settings=start.settings.changed({"seed": start.settings.seed + seed})))

    def _every(self, configuration: int, curve: str) -> int:
        return 1 if curve in EPISODE_CURVES else self.configurations[configuration].start.settings.eval_every or 1

    def _curve(self, configuration: int, name: str, by: str, band: str, points: int) -> Curve | None:
        done, every = self._done[configuration], self._every(configuration, name)
        budget = self.configurations[configuration].start.settings.episode_budget
        length = budget // every if budget else max((r.shape[1] for r in self.kept(configuration, name)), default=0)
        if not length:
            return None
        summaries = [s for b in done if b.summarise for s in self.store.get(b.key, f"summary/{name}").values()]
        summed = summaries and by == "episode" and band != "quartiles"
        width = bin_width(length, CURVE_POINTS if summed else points)
        ends = np.minimum(np.arange(width, length + width, width), length)
        x = (np.arange(1, length + 1, width) + ends) / 2 * every  # the middle of each bin
        if summed:
            moments = reduce(add, (Moments(*summary) for summary in summaries))
        else:
            rows = [binned(part, length, points) for part in self.kept(configuration, name)]
            if not rows:
                return None
            values = np.concatenate(rows)
            if by == "step":
                x, values = self._by_step(configuration, ends * every, values)
            moments = Moments.of(values)
            if band == "quartiles":
                low, middle, high = np.full((3, len(x)), np.nan)
                seen = moments.count > 0
                low[seen], middle[seen], high[seen] = np.nanpercentile(values[:, seen], [25, 50, 75], axis=0)
                return Curve(x, middle, low, high, len(values), width)
        half = moments.half_width(band)
        return Curve(x, moments.centre, moments.centre - half, moments.centre + half, int(moments.count.max()), width)

    def _by_step(self, configuration: int, episodes: Array, values: Array) -> tuple[Array, Array]:
        """At each step, the value of the episodes then under way. It ends where the shortest run does."""
        parts = (np.nancumsum(part, axis=1, dtype=float) for part in self.kept(configuration, "length"))
        ends = np.concatenate([np.pad(part, ((0, 0), (1, 0))).take(episodes, axis=1, mode="clip") for part in parts])
        sound = self.values(configuration, "diverged")[: len(ends)] == 0
        x = np.linspace(0, ends[sound if sound.any() else slice(None), -1].min(), max(len(episodes), 100) + 1)[1:]
        padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
        return x, np.array([row[np.searchsorted(end, x)] for end, row in zip(ends, padded, strict=True)])

    def _every_episode(self, curve: str) -> Array:
        """Curves that were too many to keep are computed again: a run is the same every time."""
        budgets = [c.start.settings.episode_budget for c in self.configurations]

        def rows(batch: Batch) -> Array:
            name = f"curve/{curve}"
            return (
                self.store.get(batch.key, name) if batch.keep_curves else run_batch(replace(batch, keep_curves=True))
            )[name]

        batches = [batch for done in self._done for batch in done]
        longest = max((budgets[b.configuration] or rows(b).shape[1] for b in batches), default=0)
        shape = len(budgets), max(c.seeds for c in self.configurations), longest
        if (size := np.prod(shape, dtype=float)) > MOST_VALUES:
            raise InputError(f"An array of shape {shape} is too large. Use result.curve or result.values.")
        large = 8 * size > IN_MEMORY
        array = np.memmap(self.store.scratch / curve, float, "w+", shape=shape) if large else np.empty(shape)
        array[:] = np.nan
        for batch in batches:
            part = rows(batch)
            array[batch.configuration, batch.first : batch.first + batch.count, : part.shape[1]] = part
        return array
