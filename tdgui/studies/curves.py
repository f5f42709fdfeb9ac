"""From each seed's curve to one curve with a band."""

from dataclasses import dataclass

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.studies.statistics import Moments

FEWEST_STEP_POINTS = 100


@dataclass(frozen=True)
class Curve:
    x: Array
    y: Array
    low: Array
    high: Array
    counts: Array  # of the seeds in each point
    width: int  # how many episodes or tests each point averages

    @property
    def seeds(self) -> int:
        return int(self.counts.max())


def from_moments(x: Array, moments: Moments, band: str, width: int) -> Curve:
    half = moments.half_width(band)
    return Curve(x, moments.centre, moments.centre - half, moments.centre + half, moments.count.astype(int), width)


def from_values(x: Array, values: Array, band: str, width: int) -> Curve:
    """`values` has a row for each seed."""
    moments = Moments.of(values)
    if band != "quartiles":
        return from_moments(x, moments, band, width)
    low, median, high = np.full((3, len(x)), np.nan)
    seen = moments.count > 0
    if seen.any():
        low[seen], median[seen], high[seen] = np.nanpercentile(values[:, seen], [25, 50, 75], axis=0)
    return Curve(x, median, low, high, moments.count, width)


def bin_ends(length: int, width: int) -> Array:
    """The last place in each bin, counted from 1."""
    ends: Array = np.minimum(np.arange(width, length + width, width), length)
    return ends


def bin_middles(length: int, width: int) -> Array:
    middles: Array = (np.arange(1, length + 1, width) + bin_ends(length, width)) / 2
    return middles


def by_step(values: Array, ends: Array, sound: Array, tests: bool) -> tuple[Array, Array]:
    """Evenly spaced steps, and each seed's value at them: of the episodes then under way, or of the last test.

    `ends` holds the step at which each of `values` was complete. The steps go as far as the shortest `sound` run.
    """
    first = ends[sound, 0].max() if tests else 0
    last = ends[sound, -1].min()
    if last <= first:
        return np.zeros(0), values[:, :0]
    steps = np.linspace(first, last, max(values.shape[1], FEWEST_STEP_POINTS) + 1)[0 if tests else 1 :]
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    places = [np.searchsorted(end, steps, "right") - 1 if tests else np.searchsorted(end, steps) for end in ends]
    return steps, np.take_along_axis(padded, np.array(places), axis=1)
