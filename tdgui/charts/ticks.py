"""The numbers along an axis."""

import math

import numpy as np

from tdgui.charts.shapes import short

MOST_POWERS = 7  # of ten that are labelled


def tick_text(value: float, spacing: float = math.inf) -> str:
    """Large numbers are shortened, as in 20k, unless ticks that are `spacing` apart would then read the same."""
    if abs(value) >= 1e4 and spacing >= abs(value) / 100:
        return short(value)
    return f"{0 if abs(value) < spacing / 1e6 < math.inf else value:.7g}".replace("-", "−")


def log_ticks(low: float, high: float) -> list[float]:
    """Round values between two powers of ten, as their logarithms."""
    powers = np.arange(math.floor(low), math.ceil(high) + 1)
    span = high - low
    if span > 2.5:
        stride = math.ceil(span / MOST_POWERS)
        ticks = powers[powers % stride == 0].astype(float)
    elif span > 0.6:
        ticks = (powers[:, None] + np.log10([1, 2, 5])).ravel()
    else:
        step = 10.0 ** math.floor(math.log10((10**high - 10**low) / 2))
        values = step * np.arange(math.ceil(10**low / step), math.floor(10**high / step) + 1)
        ticks = np.log10(values[:: math.ceil(len(values) / 5) or 1])
    return [tick for tick in ticks.tolist() if low <= tick <= high]
