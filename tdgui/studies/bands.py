"""The centre of some seeds' values, and a band around it. NaN stands for no value and is never counted."""

from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.studies.statistics import LEVEL, Moments

FROM_MOMENTS = ("95%", "sd", "se", "none")  # the other bands need each seed's value
RESAMPLES = 2000
RESAMPLED_AT_ONCE = 2_000_000  # values
TOLERATED = 0.9  # the share of all runs that a tolerance band is to hold


class Band(NamedTuple):
    centre: Array
    low: Array
    high: Array
    seeds: Array


def band_of_moments(moments: Moments, kind: str) -> Band:
    half = moments.half_width(kind)
    return Band(moments.centre, moments.centre - half, moments.centre + half, moments.count.astype(int))


def band_of(values: Array, kind: str) -> Band:
    """`values` has a row for each seed and a column for each point."""
    moments = Moments.of(values)
    if kind in FROM_MOMENTS:
        return band_of_moments(moments, kind)
    centre = moments.centre
    low, high = np.full((2, values.shape[1]), np.nan)
    usable = moments.count >= (1 if kind == "quartiles" else 2)
    if usable.any():
        if kind == "quartiles":
            low[usable], centre[usable], high[usable] = np.nanpercentile(values[:, usable], [25, 50, 75], axis=0)
        elif kind == "bootstrap":
            low[usable], high[usable] = _bootstrap(values[:, usable])
        else:
            low[usable], high[usable] = _tolerance(values[:, usable])
    return Band(centre, low, high, moments.count)


def _bootstrap(values: Array) -> tuple[Array, Array]:
    """The percentile interval of the mean. Whole seeds are resampled, by a fixed generator, so a figure repeats."""
    from scipy.stats import bootstrap

    seeds = len(values)
    present = ~np.isnan(values)
    centre = Moments.of(values).mean
    deviations = np.where(present, values - centre, 0)
    counted = present.astype(float)

    def mean_deviations(drawn: Array, axis: int) -> Array:
        """Counting how often each seed was drawn turns all of the points' means into one matrix product."""
        times = np.apply_along_axis(np.bincount, axis, drawn, minlength=seeds).astype(float)
        return np.asarray((times @ deviations) / np.maximum(times @ counted, 1)).T

    interval = bootstrap(
        (np.arange(seeds),),
        mean_deviations,
        n_resamples=RESAMPLES,
        batch=max(RESAMPLED_AT_ONCE // seeds, 1),
        vectorized=True,
        confidence_level=LEVEL,
        method="percentile",
        rng=0,
    ).confidence_interval
    return centre + interval.low, centre + interval.high


def _tolerance(values: Array) -> tuple[Array, Array]:
    """Wilks's interval, between two of the sorted values. It assumes nothing about their distribution."""
    seeds = np.sum(~np.isnan(values), axis=0)
    rank = _tolerance_rank(seeds)
    ordered = np.sort(values, axis=0)  # NaN goes last
    points = np.arange(values.shape[1])
    return ordered[rank - 1, points], ordered[seeds - rank, points]


def _tolerance_rank(seeds: Array) -> Array:
    """The band goes from the value of this rank to the same rank from the top. With too few seeds it spans them all."""
    from scipy.stats import binom

    inside = binom.ppf(LEVEL, seeds, TOLERATED)
    return np.asarray(np.maximum((seeds - inside) // 2, 1), int)


def tolerated_share(seeds: int) -> float:
    """The share of runs that a tolerance band holds, with 95% confidence. It takes 46 seeds to reach 90%."""
    from scipy.stats import beta

    return min(float(beta.ppf(1 - LEVEL, seeds - 1, 2)), TOLERATED) if seeds > 1 else 0.0
