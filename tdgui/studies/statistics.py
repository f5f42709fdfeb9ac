"""Means over seeds, and how far to trust them. NaN stands for no value and is never counted."""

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
        count, gap = self.count + other.count, other.mean - self.mean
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
    return Moments.of(np.asarray(values, float).T).centre


def bin_width(length: int, points: int) -> int:
    return max(-(-length // points), 1)


def binned(values: Array, length: int, points: int = CURVE_POINTS) -> Array:
    """Each seed's curve of `length` points, averaged down to at most `points`."""
    width = bin_width(length, points)
    padded = np.full((len(values), -(-length // width) * width), np.nan)
    padded[:, : values.shape[1]] = values
    return padded if width == 1 else row_means(padded.reshape(-1, width)).reshape(len(values), -1)


def p_value(one: Moments, other: Moments) -> float:
    """Welch's test that two means are the same."""
    from scipy.stats import ttest_ind_from_stats

    if min(int(one.count), int(other.count)) < 2:
        return 1.0
    if one.squares + other.squares <= 1e-20 * abs(one.mean) ** 2:  # every seed agrees
        return float(np.isclose(one.mean, other.mean, rtol=1e-9, atol=0))
    first, second = ((float(m.mean), float(m.sd), int(m.count)) for m in (one, other))
    return float(ttest_ind_from_stats(*first, *second, equal_var=False).pvalue)


def told_apart(p_values: list[float]) -> list[bool]:
    """Holm's correction: the chance of any false "different" among them stays under 5%."""
    different = [False] * len(p_values)
    for passed, i in enumerate(np.argsort(p_values, kind="stable")):
        if p_values[i] > (1 - LEVEL) / (len(p_values) - passed):
            break
        different[i] = True
    return different
