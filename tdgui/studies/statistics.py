"""Means over seeds, and how far to trust them. NaN stands for no value and is never counted."""

import math
from dataclasses import dataclass

import numpy as np

from tdgui.compiled.jit import Array

CURVE_POINTS = 500
LEVEL = 0.95


@dataclass(frozen=True)
class Moments:
    count: Array
    mean: Array
    squares: Array  # of the deviations from the mean

    @classmethod
    def of(cls, values: Array) -> "Moments":
        """Over the first axis."""
        present = ~np.isnan(values)
        count = present.sum(axis=0)
        mean = np.sum(values, axis=0, where=present) / np.maximum(count, 1)
        return cls(count, mean, np.sum((values - mean) ** 2, axis=0, where=present))

    def __add__(self, other: "Moments") -> "Moments":
        """Chan's rule: the moments of both samples together."""
        count = self.count + other.count
        gap = other.mean - self.mean
        share = other.count / np.maximum(count, 1)
        return Moments(count, self.mean + gap * share, self.squares + other.squares + gap**2 * self.count * share)

    @property
    def centre(self) -> Array:
        return np.where(self.count > 0, self.mean, np.nan)

    @property
    def sd(self) -> Array:
        sd: Array = np.sqrt(self.squares / np.where(self.count > 1, self.count - 1, np.nan))
        return sd

    def half_width(self, band: str = "95%") -> Array:
        from scipy.special import stdtrit

        error = self.sd / np.sqrt(np.maximum(self.count, 1))
        if band == "95%":
            return np.asarray(error * stdtrit(np.maximum(self.count - 1, 1), (1 + LEVEL) / 2))
        return {"sd": self.sd, "se": error}.get(band, error * np.nan)


def row_means(values: Array) -> Array:
    """NaN is left out, and is the mean of a row that has nothing else."""
    present = ~np.isnan(values)
    counts = present.sum(axis=1, dtype="u4")  # a narrow type is quicker to add
    totals: Array = values.sum(axis=1, dtype=float, where=present)
    return totals / np.where(counts, counts, np.nan)


def bin_width(length: int, points: int) -> int:
    return max(math.ceil(length / points), 1)


def binned(values: Array, length: int, width: int) -> Array:
    """The first `length` points of each seed's curve, averaged `width` at a time."""
    padded = np.full((len(values), math.ceil(length / width) * width), np.nan)
    padded[:, : min(length, values.shape[1])] = values[:, :length]
    return padded if width == 1 else row_means(padded.reshape(-1, width)).reshape(len(values), -1)
