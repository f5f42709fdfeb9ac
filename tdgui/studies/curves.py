"""A curve with a band, and where its points go."""

from dataclasses import dataclass

import numpy as np

from tdgui.compiled.jit import Array

FEWEST_STEP_POINTS = 100


@dataclass(frozen=True)
class Curve:
    x: Array
    y: Array
    low: Array
    high: Array
    counts: Array  # of the seeds in each point
    averaged: Array  # how many episodes or tests each point is the mean of
    along: str = "episode"  # or "step"

    @property
    def width(self) -> int:
        return int(self.averaged.max())

    @property
    def seeds(self) -> int:
        return int(self.counts.max())


def bin_ends(length: int, width: int) -> Array:
    """The last place in each bin, counted from 1."""
    ends: Array = np.minimum(np.arange(width, length + width, width), length)
    return ends


def bin_middles(length: int, width: int) -> Array:
    middles: Array = (np.arange(1, length + 1, width) + bin_ends(length, width)) / 2
    return middles


def at_even_steps(values: Array, ends: Array, undiverged: Array, holds: bool, log: bool) -> tuple[Array, Array]:
    """Evenly spaced steps, as far as the shortest run that did not diverge, and each seed's value at them.

    `ends` has the step at which each of `values` was complete. A value is that of the episodes then under way. If
    values `hold` until the next, as tests do, it is the latest complete one.
    """
    first = ends[undiverged, 0].max() if holds else 0
    last = ends[undiverged, -1].min()
    if last <= first:
        return np.zeros(0), values[:, :0]
    points = max(values.shape[1], FEWEST_STEP_POINTS) + 1
    steps = np.geomspace(max(first, 1), last, points) if log else np.linspace(first, last, points)
    if not (holds or log):
        steps = steps[1:]  # no episode is under way at step 0
    places = [np.searchsorted(end, steps, "right") - 1 if holds else np.searchsorted(end, steps) for end in ends]
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)  # for the steps beyond a run's own
    return steps, np.take_along_axis(padded, np.array(places), axis=1)
