"""From an observation to a row of the table. Rows are numbered row-major over the dimensions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import either, is_whole, small
from tdgui.compiled.jit import Array, Record, inline, record_type
from tdgui.errors import InputError, brief

# An `Axis` for compiled code. `last` is its last bucket, and `stride` the number of rows from one bucket to the next.
AXIS = record_type(scale="f8", offset="f8", whole="?", last="f8", stride="i8")
NUDGE = 1e-9  # of a bucket's width: a value on an edge goes above it, however the arithmetic rounds


@inline
def bucket_of(axis: Record, value: float) -> Any:
    """A value outside the range falls in the nearer end bucket."""
    place = value * axis.scale + axis.offset
    place = either(place > 0, place, 0.0)
    return small(either(place < axis.last, place, axis.last))


@inline
def row_of(axes: Array, values: Any, alone: bool = True, all_small: bool = False) -> int:
    """A run that is `alone` waits for its row, so it skips a dimension of one bucket. That test would slow lanes.

    If the values are `all_small` whole numbers, the compiler can keep them out of floating point.
    """
    row = 0
    for i in range(len(values)):
        stride = axes[i].stride if i < len(values) - 1 else 1
        if all_small:
            row = small(row + (small(values[i]) + small(axes[i].offset)) * stride)
        elif not alone or axes[i].last > 0:
            row = small(row + bucket_of(axes[i], values[i]) * stride)
    return row


def are_small_whole_numbers(axes: Array) -> bool:
    return bool((axes["whole"] & (np.abs(axes["offset"]) + axes["last"] < 2**31)).all())


@inline
def has_a_bucket(axis: Record, value: float) -> Any:
    """An axis of whole numbers takes only those in its range. Any other axis takes all values but NaN."""
    place = value + axis.offset
    is_whole_in_range = (place >= 0) & (place <= axis.last) & is_whole(value)
    return either(axis.whole, is_whole_in_range, value == value)  # NaN differs from itself


@inline
def have_a_row(axes: Array, values: Any, any_whole: bool) -> Any:
    """Whether every value has a bucket. Unless some dimension is of whole numbers, that only means none is NaN."""
    usable = True
    for i in range(len(values)):
        usable &= has_a_bucket(axes[i], values[i]) if any_whole else values[i] == values[i]
    return usable


class Axis(NamedTuple):
    """A value falls in the bucket ⌊value·scale + offset⌋."""

    buckets: int
    scale: float
    offset: float
    is_whole: bool  # whether the values are whole numbers, each with a bucket of its own


@dataclass(frozen=True)
class Dimension:
    """One of the numbers in an observation, and how its values are grouped into buckets."""

    name: str
    count: int  # of buckets
    low: float = 0.0
    high: float | None = None  # None for whole numbers from `low`, each in a bucket of its own
    rule: str = "equal"  # the setting `bucket_rule`
    labels: tuple[str, ...] = ()  # a name for each bucket
    advice: str = ""  # what to do about a value that has no row

    @property
    def axis(self) -> Axis:
        if self.high is None:
            return Axis(self.count, 1.0, -self.low, is_whole=True)
        # The rule "nearest" centres the end buckets on `low` and `high`, so half of each lies outside the range.
        is_centred = self.rule == "nearest"
        buckets_in_range = self.count - 1 if is_centred else self.count
        bucket_at_low = 0.5 if is_centred else 0.0
        scale = buckets_in_range / (self.high - self.low)
        return Axis(self.count, scale, bucket_at_low + NUDGE - self.low * scale, is_whole=False)

    @cached_property
    def edges(self) -> Array:
        """Where each bucket ends and the next begins."""
        inner = np.arange(1, self.count)
        if self.high is None:
            return self.low + inner - 0.5
        fraction = (inner - 0.5) / max(self.count - 1, 1) if self.rule == "nearest" else inner / self.count
        span = self.high - self.low
        decimals = 13 - math.floor(math.log10(span))  # few enough to hide rounding errors
        return np.round(self.low + span * fraction, decimals) + 0.0  # adding 0 turns −0 into 0

    @property
    def centres(self) -> Array:
        """The middle of each bucket."""
        if self.high is None:
            return self.low + np.arange(self.count)
        if self.rule == "nearest" and self.count > 1:
            return np.linspace(self.low, self.high, self.count)
        return self.low + (np.arange(self.count) + 0.5) * (self.high - self.low) / self.count

    def label(self, bucket: int) -> str:
        if self.labels:
            return self.labels[bucket]
        if self.high is None:
            return str(int(self.low) + bucket)
        if self.count == 1:
            return "any"
        if bucket == 0:
            return f"below {self.edges[0]:.4g}"
        if bucket == self.count - 1:
            return f"from {self.edges[-1]:.4g}"
        return f"{self.edges[bucket - 1]:.4g} to {self.edges[bucket]:.4g}"


@dataclass(eq=False)
class Buckets:
    """The rows of a task's table: one for each combination of its dimensions' buckets."""

    dimensions: tuple[Dimension, ...]
    flatten: Callable[[Any], Sequence[float] | Array]  # an observation as one number per dimension
    shown: tuple[Dimension, ...] = ()  # the same rows as people think of them: a row and a column, say

    def __post_init__(self) -> None:
        self.shown = self.shown or self.dimensions

    @cached_property
    def axes(self) -> Array:
        axes = np.zeros(len(self.dimensions), AXIS)
        stride = 1
        for i, dimension in reversed(list(enumerate(self.dimensions))):
            buckets, scale, offset, is_whole = dimension.axis
            axes[i] = scale, offset, is_whole, buckets - 1, stride
            stride *= buckets
        return axes

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(dimension.count for dimension in self.shown)

    @cached_property
    def rows(self) -> int:
        return math.prod(dimension.count for dimension in self.dimensions)

    @property
    def continuous(self) -> bool:
        return any(dimension.high is not None for dimension in self.dimensions)

    @cached_property
    def _axis_list(self) -> Any:
        return list(self.axes)  # quicker than the array to read from Python

    def row(self, observation: Any) -> int:
        return int(row_of(self._axis_list, self.values(observation)))

    def rows_of(self, observations: Array) -> Array:
        """The row of each observation, given as an array of (observations, dimensions)."""
        return np.array([row_of(self._axis_list, values) for values in observations.tolist()], int)

    def centres(self, rows: Array | None = None) -> Array:
        """The observation at the centre of each of these rows, or of every row, as (rows, dimensions)."""
        counts = [dimension.count for dimension in self.dimensions]
        places = np.unravel_index(np.arange(self.rows) if rows is None else rows, counts)
        return np.stack([d.centres[place] for d, place in zip(self.dimensions, places, strict=True)], axis=1)

    def values(self, observation: Any) -> list[float]:
        """An observation as one number for each dimension."""
        try:
            values = [float(x.item() if isinstance(x, np.ndarray) else x) for x in self.flatten(observation)]
        except (TypeError, ValueError, LookupError):
            values = []
        if len(values) != len(self.dimensions):
            raise InputError(f"{brief(observation)} is not an observation of this task.")
        self.check(values)
        return values

    def check(self, values: Any) -> None:
        """Raises an error that names the first value without a bucket, if there is one."""
        if have_a_row(self._axis_list, values, True):
            return
        index = next(i for i, axis in enumerate(self._axis_list) if not has_a_bucket(axis, values[i]))
        dimension = self.dimensions[index]
        fault = f"Dimension {index} ({dimension.name}) of an observation is {values[index]:g}"
        if dimension.high is not None:
            raise InputError(f"{fault}, which is outside the task's observation space.")
        last = dimension.low + dimension.count - 1
        rows = f"whole numbers from {dimension.low:.0f} to {last:.0f}"
        if dimension.advice:
            raise InputError(f"{fault}, but the table has rows only for {rows}. {dimension.advice}")
        raise InputError(f"{fault}, which is outside the task's observation space: {rows}.")

    def coordinates(self, row: int) -> tuple[int, ...]:
        return tuple(int(i) for i in np.unravel_index(row, self.counts))

    def name(self, row: int) -> str:
        pairs = zip(self.shown, self.coordinates(row), strict=True)
        return ", ".join(f"{d.name} {d.label(i)}" for d, i in pairs if d.count > 1) or "the only state"
