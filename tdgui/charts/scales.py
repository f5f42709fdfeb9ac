"""Linear and logarithmic axes, and the numbers along them. The screen and the saved figure both use these."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tdgui.charts.data import CUT_OFF, Chart, join_notes
from tdgui.charts.shapes import short
from tdgui.compiled.jit import Array

MOST_TICKS = 7
MOST_DECADES = 5  # on each side of zero, on a signed axis


@dataclass(frozen=True)
class Scale:
    """From a value to its place along an axis.

    A signed scale is a log scale for values that can be negative, as returns are. It is logarithmic on both sides of
    zero, and nearly linear within `unit` of it.
    """

    kind: Literal["linear", "log", "signed"] = "linear"
    unit: float = 1.0

    def place(self, values: Any) -> Array:
        """Where values lie along the axis. NaN for one that a log axis cannot show."""
        values = np.asarray(values, float)
        if self.kind == "log":
            return np.asarray(np.log10(np.where(values > 0, values, np.nan)))
        if self.kind == "signed":
            return np.asarray(np.sign(values) * np.log10(1 + np.abs(values) / self.unit))
        return np.asarray(values)

    def value(self, places: Any) -> Array:
        places = np.asarray(places, float)
        if self.kind == "linear":
            return np.asarray(places)
        powers = np.clip(places, -300, 300)
        if self.kind == "log":
            return np.asarray(10**powers)
        return np.asarray(np.sign(powers) * self.unit * (10 ** np.abs(powers) - 1))

    def ticks(self, low: float, high: float) -> list[float]:
        """Round values between two places on a log axis: powers of ten, or finer ones if those are too few."""
        least, most = self.value([low, high]).tolist()
        largest = max(abs(least), abs(most), 1e-300)
        smallest = least if self.kind == "log" else self.unit
        powers = 10.0 ** np.arange(math.floor(math.log10(smallest)), math.ceil(math.log10(largest)) + 1)
        for leading_digits in ([1], [1, 2, 5]):
            sizes = np.outer(powers, leading_digits).ravel()
            values = np.concatenate([-sizes[::-1], [0], sizes])
            values = values[(values >= least) & (values <= most)]
            if len(values) >= 3:
                break
        else:
            step = 10.0 ** math.floor(math.log10((most - least) / 3 or 1))
            values = step * np.arange(math.ceil(least / step), math.floor(most / step) + 1)
        return list(values[:: math.ceil(len(values) / MOST_TICKS) or 1].tolist())


def scales_of(chart: Chart) -> tuple[Scale, Scale]:
    x = Scale("log" if chart.log_x else "linear")
    if not chart.log_y:
        return x, Scale()
    heights = _heights(chart)
    if not (heights < 0).any() and min(chart.y_limits or [1]) > 0:
        return x, Scale("log")
    sizes = np.abs(heights[heights != 0])
    smallest = max(sizes.min(), sizes.max() / 10**MOST_DECADES) if len(sizes) else 1
    return x, Scale("signed", 10.0 ** math.floor(math.log10(smallest)))


def _heights(chart: Chart) -> Array:
    level = [chart.level[1]] if chart.level else []
    values = np.concatenate([level, *(each.y for each in chart.series), *(each.y.ravel() for each in chart.seeds)])
    return np.asarray(values[np.isfinite(values)])


def on_log_axes(chart: Chart, log_x: bool, log_y: bool) -> Chart:
    """The chart with these axes logarithmic too. An axis of names stays as it is, and so does one of nothing but 0."""
    notes = chart.note.split("; ")
    if log_x and not chart.x_ticks:
        places = np.concatenate([[], *(series.x for series in chart.series)])
        chart = replace(chart, log_x=bool((places > 0).any()))
        if (places <= 0).any():
            notes.append(f"the log axis leaves out {chart.along} {'≤ 0' if (places < 0).any() else '0'}")
    if log_y:
        heights = _heights(chart)
        chart = replace(chart, log_y=bool(heights.any()))
        if scales_of(chart)[1].kind == "log" and not heights.all():
            notes.append("the log axis leaves out values of 0")
    return replace(chart, note=join_notes(*notes))


def uncut(chart: Chart) -> Chart:
    """The chart without its vertical limits. A log axis has room for the values that they cut off."""
    notes = [part for part in chart.note.split("; ") if CUT_OFF not in part]
    return replace(chart, y_limits=None, note=join_notes(*notes))


def tick_text(value: float, spacing: float = math.inf) -> str:
    """Large numbers are shortened, as in 20k, unless ticks that are `spacing` apart would then read the same."""
    if abs(value) >= 1e4 and spacing >= abs(value) / 100:
        return short(value)
    is_zero_but_for_rounding = math.isfinite(spacing) and abs(value) < spacing / 1e6
    if value == 0 or is_zero_but_for_rounding:
        return "0"
    return f"{value:.7g}".replace("-", "−")
