"""A run's finished episodes, in a bounded number of bins however many there are."""

import numpy as np

from tdgui.charts.data import Series
from tdgui.compiled.jit import Array

BINS = 512
CHUNK = 2**14  # episodes that are added at a time, so that they stay in the processor's cache for all of their fields
FIELDS = ("total", "length", "error", "alpha", "exploration")
BOUNDED_FIELDS = 2  # the first two, the return and the length, also keep each bin's lowest and highest


class Episodes:
    """Sums, lows and highs of finished episodes, in bins that double in width as the run grows."""

    def __init__(self) -> None:
        self.count = 0
        self.width = 1  # episodes in a bin
        self.sums = np.zeros((len(FIELDS), BINS))
        self.lows = np.full((BOUNDED_FIELDS, BINS), np.inf)
        self.highs = np.full((BOUNDED_FIELDS, BINS), -np.inf)

    def extend(self, episodes: Array) -> None:
        for first in range(0, len(episodes), CHUNK):
            self._add(episodes[first : first + CHUNK])

    def _add(self, episodes: Array) -> None:
        while self.count + len(episodes) > BINS * self.width:
            self._merge_pairs_of_bins()
        first_bin, already_in_it = divmod(self.count, self.width)
        starts = np.arange(-already_in_it, len(episodes), self.width).clip(0)  # of each bin, among the new episodes
        bins = slice(first_bin, first_bin + len(starts))
        for i, name in enumerate(FIELDS):
            column = episodes[name].astype(float)
            self.sums[i, bins] += np.add.reduceat(column, starts)
            if i < BOUNDED_FIELDS:
                self.lows[i, bins] = np.minimum(self.lows[i, bins], np.minimum.reduceat(column, starts))
                self.highs[i, bins] = np.maximum(self.highs[i, bins], np.maximum.reduceat(column, starts))
        self.count += len(episodes)

    def _merge_pairs_of_bins(self) -> None:
        self.width *= 2
        for array, merge, empty in (
            (self.sums, np.add, 0),
            (self.lows, np.minimum, np.inf),
            (self.highs, np.maximum, -np.inf),
        ):
            array[:, : BINS // 2] = merge(array[:, ::2], array[:, 1::2])
            array[:, BINS // 2 :] = empty

    @property
    def ends(self) -> Array:
        """The last episode of each bin, counted from 1."""
        return np.minimum(np.arange(self.width, self.count + self.width, self.width), self.count)

    def means(self, name: str, window: int = 1) -> Array:
        """At each bin's end, the mean of the last `window` episodes, taken in whole bins."""
        bins = max(window // self.width, 1)
        ends = self.ends
        if not len(ends):
            return np.zeros(0)
        by_bin = self.sums[FIELDS.index(name), : len(ends)]
        sums = np.convolve(by_bin, np.ones(min(bins, len(ends))))[: len(ends)]
        starts = (np.arange(len(ends)) + 1 - bins).clip(0) * self.width
        means: Array = sums / (ends - starts)
        return means

    def totals(self, name: str) -> Array:
        """At each bin's end, the sum over all episodes so far."""
        return np.cumsum(self.sums[FIELDS.index(name), : len(self.ends)])

    def spread(self, name: str, colour: int) -> Series:
        """Every episode; once a bin holds several, the band from its lowest to its highest."""
        ends = self.ends
        i = FIELDS.index(name)
        if self.width == 1:
            return Series("each episode", ends, self.lows[i, : len(ends)], colour, "faint")
        low = self.lows[i, : len(ends)]
        high = self.highs[i, : len(ends)]
        return Series("lowest to highest", ends, np.full(len(ends), np.nan), colour, "faint", low, high)
