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


def by_step(values: Array, ends: Array, sound: Array, tests: bool, log: bool = False) -> tuple[Array, Array]:
    """Evenly spaced steps, and each seed's value at them: of the episodes then under way, or of the last test.

    `ends` holds the step at which each of `values` was complete. The steps go as far as the shortest `sound` run.
    """
    first = ends[sound, 0].max() if tests else 0
    last = ends[sound, -1].min()
    if last <= first:
        return np.zeros(0), values[:, :0]
    points = max(values.shape[1], FEWEST_STEP_POINTS) + 1
    steps = np.geomspace(max(first, 1), last, points) if log else np.linspace(first, last, points)[0 if tests else 1 :]
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    places = [np.searchsorted(end, steps, "right") - 1 if tests else np.searchsorted(end, steps) for end in ends]
    return steps, np.take_along_axis(padded, np.array(places), axis=1)
