"""What lies under the pointer on a chart, in numbers and in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdgui.charts.data import Chart, Seeds, Series, foot_of
from tdgui.charts.loops import LOOPS
from tdgui.charts.scales import scales_of
from tdgui.compiled.jit import Array
from tdgui.run.formulas import number

REACH = 8  # pixels within which a seed is under the pointer
MOST_LINES = 10  # of a readout


@dataclass(frozen=True)
class Pointer:
    """The mouse pointer, in the units of `Scale.place`. On a log axis those are logarithms, and not values."""

    x: float
    y: float
    pixel: tuple[float, float]  # its width and height
    y_range: tuple[float, float]  # that is on show


class Seed(NamedTuple):
    """One point of one seed."""

    group: Seeds
    row: int
    point: int

    @property
    def seed(self) -> int:
        return int(self.group.seeds[self.row])

    @property
    def x(self) -> float:
        return float(self.group.x[self.row, self.point])

    @property
    def y(self) -> float:
        return float(self.group.y[self.row, self.point])


class Nearest(NamedTuple):
    """The point of a series that is nearest to the pointer's x."""

    series: Series
    point: int
    distance: float  # pixels
    spans_the_pointer: bool  # whether the series has points on both sides of it


class Readout(NamedTuple):
    x: float  # the value that it is read at
    heading: str
    lines: list[tuple[int, str]]  # each with its colour


def seed_under(chart: Chart, pointer: Pointer) -> Seed | None:
    x_scale, y_scale = scales_of(chart)
    nearest = None
    least: float = REACH
    for group in chart.seeds:
        y = y_scale.place(group.y)
        y = np.maximum(y, foot_of(pointer.y_range)) if group.style == "crosses" else y
        across = (x_scale.place(group.x) - pointer.x) / pointer.pixel[0]
        up = (y - pointer.y) / pointer.pixel[1]
        distances = _to_lines(across, up) if group.style == "lines" else np.hypot(across, up)[:, 0]
        distances = np.nan_to_num(distances, nan=np.inf)
        if len(distances) and distances.min() < least:
            row = int(distances.argmin())
            least = distances[row]
            gaps = np.where(np.isfinite(up[row]), np.abs(across[row]), np.nan)
            nearest = Seed(group, row, int(np.nanargmin(gaps)))
    return nearest


def _to_lines(x: Array, y: Array) -> Array:
    """Each row's least distance from the origin, along the segments that join its points."""
    if x.shape[1] == 1:
        return np.asarray(np.hypot(x, y)[:, 0])
    run = np.diff(x)
    rise = np.diff(y)
    along = (-(x[:, :-1] * run + y[:, :-1] * rise) / np.maximum(run**2 + rise**2, 1e-12)).clip(0, 1)
    return np.asarray(np.fmin.reduce(np.hypot(x[:, :-1] + along * run, y[:, :-1] + along * rise), axis=1))


def seed_readout(chart: Chart, seed: Seed) -> Readout:
    place = f" at {chart.along} {_place_text(chart, seed.x)}" if seed.group.style == "lines" else ""
    lines = [(seed.group.colour, f"{seed.group.name}, seed {seed.seed}: {number(seed.y)}{place}")]
    return Readout(seed.x, "Click to open this run", lines)


def readout(chart: Chart, pointer: Pointer) -> Readout | None:
    """Each series' value at its point that is nearest to the pointer's x."""
    found = _nearest_points(chart, pointer)
    if not found:
        return None
    nearest = min(found, key=lambda each: each.distance)
    x = float(nearest.series.x[nearest.point])
    lines = []
    for series, point, _, spans_the_pointer in found:
        text = _value_text(chart, series, point)
        if series.x[point] == x:
            lines.append((series.colour, text))
        elif spans_the_pointer and series.style not in ("dots", "crosses"):
            lines.append((series.colour, f"{text} at {_place_text(chart, series.x[point])}"))
    quantity = chart.x_label.partition(" (")[0].partition(", ")[0]  # without any remark on smoothing or thinning
    return Readout(x, f"{quantity} {_place_text(chart, x)}", lines[:MOST_LINES])


def _nearest_points(chart: Chart, pointer: Pointer) -> list[Nearest]:
    x_scale, _ = scales_of(chart)
    found = []
    for series in chart.series:
        known = np.isfinite(series.y if series.low is None else np.fmin(series.y, series.low))
        pixels = np.where(known, x_scale.place(series.x) - pointer.x, np.nan) / pointer.pixel[0]
        if not np.isnan(pixels).all():
            point = int(np.nanargmin(np.abs(pixels)))
            spans_the_pointer = bool(np.nanmin(pixels) <= 0 <= np.nanmax(pixels))
            found.append(Nearest(series, point, abs(pixels[point]), spans_the_pointer))
    return found


def _place_text(chart: Chart, x: float) -> str:
    if name := dict(chart.x_ticks or []).get(x):
        return name
    return f"{x:,.0f}" if x == round(x) or abs(x) >= 1000 else number(x)


def _value_text(chart: Chart, series: Series, point: int) -> str:
    name = series.label or chart.y_label
    if series.style == "dots":
        name = name.rpartition(": ")[0] or name  # without its verdict
    if series.style == "crosses":
        return LOOPS
    band = ""
    if series.low is not None and series.high is not None and np.isfinite(series.low[point]):
        band = f"{number(series.low[point])} to {number(series.high[point])}"
    if np.isnan(series.y[point]):
        return f"{name}: {band}"
    return f"{name}: {number(series.y[point])}" + (f" ({band})" if band else "")
