"""Each seed's curve, from what a study stored, reduced to the points that are drawn."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.run.watching import reading_points, shares
from tdgui.studies.by_step import steps_of, thinned
from tdgui.studies.curves import at_even_steps, bin_ends
from tdgui.studies.metrics import DERIVED_CURVES, STEP_CURVES, TEST_CURVES, TRUNCATED, WATCHED_CURVES
from tdgui.studies.statistics import binned

if TYPE_CHECKING:
    from tdgui.studies.result import Result


@dataclass(frozen=True)
class SeedCurves:
    x: Array
    values: Array  # (seeds, points)
    seeds: Array
    averaged: Array  # how many episodes, tests or steps each point is the mean of
    along: str  # "episode" or "step"

    def minus(self, other: "SeedCurves") -> "SeedCurves":
        """The paired differences, on the seeds that both have and as far as both go."""
        seeds, here, there = np.intersect1d(self.seeds, other.seeds, return_indices=True)
        shared = (self.x >= other.x[0]) & (self.x <= other.x[-1]) & (self.along == other.along)
        x = self.x[shared]
        theirs = np.array([np.interp(x, other.x, row) for row in other.values[there]]).reshape(len(seeds), len(x))
        return SeedCurves(x, self.values[here][:, shared] - theirs, seeds, self.averaged[shared], self.along)


def curve_length(result: "Result", configuration: int, name: str) -> int:
    """How many values every run has, diverged ones aside. A mean of the few that got further would mislead."""
    stored = DERIVED_CURVES.get(name, name)
    if not any(stored in batch.kept | batch.summarised for batch in result.finished[configuration]):
        return 0
    settings = result.configurations[configuration].settings
    if name in STEP_CURVES:
        return len(steps_of(name, settings.steps or 0))
    if name in WATCHED_CURVES:
        return settings.steps or settings.episode_budget or 0
    if name == "episodes" and settings.steps:
        return settings.steps
    if name != "episodes" and settings.episode_budget is not None:
        return settings.episode_budget // result.spacing(configuration, stored)
    lengths = result.kept(configuration, "length")
    counts = [np.nansum(rows if name == "episodes" else ~np.isnan(rows), axis=1, dtype=float) for rows in lengths]
    if not counts:
        return 0
    shortest = int(np.concatenate(counts)[_undiverged(result, configuration)].min())
    return shortest // result.spacing(configuration, stored)


def seed_curves(result: "Result", configuration: int, name: str, by: str, width: int, log: bool) -> SeedCurves | None:
    """Each point stands for `width` values. For a `log` axis, early points stand for fewer and late ones for more."""
    stored = DERIVED_CURVES.get(name, name)
    batches = [batch for batch in result.finished[configuration] if batch.kept]
    length = curve_length(result, configuration, name)
    if not (length and any(stored in batch.kept for batch in batches)):
        return None
    settings = result.configurations[configuration].settings
    seeds = np.concatenate([np.arange(batch.first, batch.end) for batch in batches]) + settings.seed
    if name in STEP_CURVES:
        rows = np.concatenate(list(result.kept(configuration, name)))
        x, values = thinned(name, steps_of(name, settings.steps or 0), rows, 1 if log else width)
        return SeedCurves(x, values, seeds, np.diff(x, prepend=0) if name == "reward" else np.ones_like(x), "step")

    counts_steps = name == "episodes" or (name in WATCHED_CURVES and bool(settings.steps))
    to_steps = by == "step" and not counts_steps
    if to_steps and name not in WATCHED_CURVES:  # every episode counts here, not only those that all runs got to
        length = max(rows.shape[1] for rows in result.kept(configuration, stored))
        if not length:
            return None
    ends = _geometric_ends(length, math.ceil(length / width)) if log else bin_ends(length, width)
    if name in WATCHED_CURVES:
        ends, values = _readings(result, configuration, name, ends)
    elif name == "episodes":
        values = _episodes_after(result, configuration, ends)
    elif name == "cumulative_reward":
        values = np.concatenate([_totals(rows, ends) for rows in result.kept(configuration, stored)])
    else:
        means = _means if log else _even_means
        values = np.concatenate([means(rows, ends) for rows in result.kept(configuration, stored)])

    every = result.spacing(configuration, stored)
    is_mean = name not in (*WATCHED_CURVES, *DERIVED_CURVES) or name == "action_share"
    averaged = np.diff(ends, prepend=0) if is_mean else np.ones_like(ends)
    x = (ends - (averaged - 1) / 2) * every
    if to_steps:
        holds = not is_mean or name in (*TEST_CURVES, TRUNCATED)
        steps = _steps_after(result, configuration, ends * every)
        x, values = at_even_steps(values, steps, _undiverged(result, configuration), holds, log)
        averaged = np.full(len(x), averaged.max())
    return SeedCurves(x, values, seeds, averaged, "step" if counts_steps or to_steps else "episode") if len(x) else None


def _geometric_ends(length: int, points: int) -> Array:
    if points >= length:
        return np.arange(1, length + 1)
    return np.unique(np.geomspace(length, 1, points).round().astype(int))


def _padded(rows: Array, length: int) -> Array:
    return binned(rows, length, 1)


def _even_means(rows: Array, ends: Array) -> Array:
    return binned(rows, int(ends[-1]), int(ends[0]))


def _means(rows: Array, ends: Array, weights: Array | float = 1.0) -> Array:
    """Of the values up to each end, from the end before."""
    values = _padded(rows, int(ends[-1]))
    starts = np.append(0, ends[:-1])
    totals = np.add.reduceat(np.nan_to_num(values) * weights, starts, axis=1)
    return shares(totals, np.add.reduceat(~np.isnan(values) * weights, starts, axis=1))


def _totals(rows: Array, ends: Array) -> Array:
    return np.cumsum(_padded(rows, int(ends[-1])), axis=1)[:, ends - 1]


def _readings(result: "Result", configuration: int, name: str, wanted: Array) -> tuple[Array, Array]:
    """The first readings at or after the `wanted` points. A share is that of all the time since the point before."""
    points = reading_points(int(wanted[-1]))
    places = np.unique(np.searchsorted(points, wanted))
    batches = result.kept(configuration, name)
    if name == "action_share":
        parts = [_means(rows, places + 1, np.diff(points, prepend=0)) for rows in batches]
    else:
        parts = [_padded(rows, len(points))[:, places] for rows in batches]
    return points[places], np.concatenate(parts)


def _episodes_after(result: "Result", configuration: int, steps: Array) -> Array:
    """For each kept run, the episodes that it had finished after each of these steps."""
    runs = (lengths for rows in result.kept(configuration, "length") for lengths in rows)
    counts = []
    for lengths, is_undiverged in zip(runs, _undiverged(result, configuration), strict=True):
        finished = np.searchsorted(np.cumsum(lengths, dtype=float), steps, "right")
        counts.append(np.where(is_undiverged | (steps <= np.nansum(lengths)), finished, np.nan))
    return np.array(counts)


def _steps_after(result: "Result", configuration: int, episodes: Array) -> Array:
    """For each kept run, the steps that it had taken after each of these counts of episodes."""
    totals = (np.nancumsum(rows, axis=1, dtype=float) for rows in result.kept(configuration, "length"))
    return np.concatenate([np.pad(rows, ((0, 0), (1, 0))).take(episodes, axis=1, mode="clip") for rows in totals])


def _undiverged(result: "Result", configuration: int) -> Array:
    """Which of the runs with kept curves did not diverge. If every one diverged, all of them."""
    diverged = np.concatenate([batch.metrics["diverged"] for batch in result.finished[configuration] if batch.kept])
    return np.asarray(~diverged | diverged.all())
