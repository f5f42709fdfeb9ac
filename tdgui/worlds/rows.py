"""Which rows a table has: one for each whole number that a dimension takes, and buckets for the rest.

Dimensions arrive as `spaces.dimensions_of` gives them. Only those of a Box have a `high`, and can be cut into buckets.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting
from tdgui.settings import Settings, limits
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.survey import Survey

UNBOUNDED = 1e30  # a larger bound, such as float32's largest number, stands for infinity
USUAL_ROWS = 10_000  # what the default buckets aim at
LOOSE_ROWS = 1_000_000  # bounds that would give more are taken to mean "large", as 0 to 2**31 does
SHORT_RANGE = 1000  # a range of up to this many integers is taken to be exact, and not loose
OFTEN = 5  # an extreme that was seen fewer times is probably not the end of the range
ADVICE_FOR_FLOATS = "Widen the bounds in the observation space, or set buckets to cut it into ranges."
ADVICE_FOR_LOOSE_BOUNDS = "Trial steps showed no others. Give the true bounds in the observation space, or set ranges."


def table_dimensions(dimensions: list[Dimension], settings: Settings, survey: Survey) -> tuple[Dimension, ...]:
    """The dimensions of a space, as those of a table.

    A Box's dimensions that hold only whole numbers get a row for each, unless `buckets` has a count for them too.
    """
    in_box = [i for i, dimension in enumerate(dimensions) if dimension.high is not None]
    cuttable = [for_cutting(dimension) for dimension in dimensions]
    if not in_box or _covers_box(settings.buckets, in_box, dimensions):
        return cut_into_buckets(cuttable, settings, lambda: survey.random_observations)

    floats = [i for i in in_box if not dimensions[i].count]
    integers = [i for i in in_box if i not in floats]
    whole_floats = survey.whole_among(floats) if floats else []
    whole = sorted(integers + whole_floats)
    if _covers_box(settings.ranges, in_box, dimensions):
        return _whole_within_ranges(cuttable, whole, settings, survey)

    usual_count = _usual_buckets(len(in_box))
    other_rows = math.prod(dimension.count or usual_count for i, dimension in enumerate(dimensions) if i not in whole)
    uncut = _whole_within_bounds({i: dimensions[i] for i in whole}, other_rows, survey)
    chosen = [uncut.get(i, dimension) for i, dimension in enumerate(cuttable)]
    left_to_cut = len(in_box) - len(uncut)
    if any(given is not None and len(given) != left_to_cut for given in (settings.buckets, settings.ranges)):
        chosen = cuttable  # the setting will be refused, with a list of every dimension that can be cut
    return cut_into_buckets(chosen, settings, lambda: survey.random_observations, usual_count)


def _usual_buckets(dimensions: int) -> int:
    """For each of so many dimensions, the count from 2 to 20 that comes nearest to USUAL_ROWS in all."""
    ideal = round(USUAL_ROWS ** (1 / max(dimensions, 1)))
    return int(max(2, min(20, ideal)))


def _covers_box(given: Any, in_box: list[int], dimensions: list[Dimension]) -> bool:
    """Whether `buckets` or `ranges` has an item for every dimension of a Box."""
    return given is not None and len(given) in (len(in_box), len(dimensions))


def for_cutting(dimension: Dimension) -> Dimension:
    """A dimension of a Box of integers, made ready for `cut_into_buckets`. Any other dimension is returned as it is.

    A short range is widened so that each integer is in the middle of a bucket. A long one is treated as floats.
    """
    if dimension.high is None or not dimension.count:
        return dimension
    if dimension.count > SHORT_RANGE:
        return replace(dimension, count=0)
    return replace(dimension, low=dimension.low - 0.5, high=dimension.high + 0.5)


def _whole_within_ranges(
    cuttable: list[Dimension], whole: list[int], settings: Settings, survey: Survey
) -> tuple[Dimension, ...]:
    """Gives a row to each whole number within the setting `ranges`. Numbers outside fall in the end rows."""
    dimensions = list(cut_into_buckets(cuttable, settings, lambda: survey.random_observations))
    for i in whole:
        low = math.ceil(dimensions[i].low)
        high = math.floor(dimensions[i].high or 0)
        if not cuttable[i].count and 0 < high - low < USUAL_ROWS:
            labels = tuple(map(str, range(low, high + 1)))
            dimensions[i] = Dimension(dimensions[i].name, len(labels), low - 0.5, high + 0.5, labels=labels)
    return tuple(dimensions)


def _whole_within_bounds(whole: dict[int, Dimension], other_rows: int, survey: Survey) -> dict[int, Dimension]:
    """Gives a row to each whole number within the space's bounds. Loose bounds are narrowed by trial steps.

    `other_rows` counts the rows that the other dimensions make. If the table would be too large even with narrowed
    bounds, the result is empty, and the caller cuts these dimensions into buckets.
    """
    most_rows = limits.TABLE_CELLS / len(survey.actions) / other_rows
    all_short = all(0 < dimension.count <= SHORT_RANGE for dimension in whole.values())
    wanted_rows = most_rows if all_short else min(most_rows, LOOSE_ROWS / other_rows)
    bounds = {i: (dimension.low, dimension.high or 0) for i, dimension in whole.items()}
    advice = {i: "" if dimension.count else ADVICE_FOR_FLOATS for i, dimension in whole.items()}
    widest_first = sorted(bounds, key=lambda i: bounds[i][1] - bounds[i][0], reverse=True)
    for i in widest_first:
        if _rows_within(bounds) <= wanted_rows:
            break
        low, high = bounds[i]
        least, most = _whole_range(survey.roaming_observations[:, i], i, whole[i].name)
        bounds[i] = max(low, least), min(high, most)
        advice[i] = ADVICE_FOR_LOOSE_BOUNDS
    if _rows_within(bounds) > most_rows:
        return {}
    dimensions = {}
    for i, (low, high) in bounds.items():
        first = math.ceil(low)
        count = max(math.floor(high) - first + 1, 1)
        dimensions[i] = Dimension(whole[i].name, count, first, advice=advice[i])
    return dimensions


def _rows_within(bounds: dict[int, tuple[float, float]]) -> float:
    return math.prod(float(high - low + 1) for low, high in bounds.values())


def _whole_range(values: Array, index: int, name: str) -> tuple[float, float]:
    """The range of the whole numbers seen, widened on any side whose extreme was rare."""
    _require_finite(values, index, name)
    least = float(values.min())
    most = float(values.max())
    margin = most - least
    below = margin if (values == least).sum() < OFTEN else 0
    above = margin if (values == most).sum() < OFTEN else 0
    return least - below, most + above


def cut_into_buckets(
    dimensions: list[Dimension], settings: Settings, sample: Callable[[], Array], usual_count: int = 0
) -> tuple[Dimension, ...]:
    """Gives each continuous dimension its buckets and range.

    `sample` returns observations, for a range that is unbounded. `usual_count` is the buckets of a dimension that has
    no count, where the default will not do.
    """
    continuous = [i for i, dimension in enumerate(dimensions) if dimension.high is not None]
    counts = _by_dimension("buckets", settings.buckets, dimensions, continuous)
    ranges = _by_dimension("ranges", settings.ranges, dimensions, continuous)
    usual_count = usual_count or _usual_buckets(len(continuous))
    result = list(dimensions)
    for i in continuous:
        dimension = dimensions[i]
        low, high = ranges.get(i, (dimension.low, dimension.high))
        if low < -UNBOUNDED or high > UNBOUNDED:
            least, most = _seen_range(sample()[:, i], i, dimension.name)
            low = least if low < -UNBOUNDED else low
            high = most if high > UNBOUNDED else high
        count = counts.get(i, dimension.count or usual_count)
        high = high if high > low else low + 1
        result[i] = replace(dimension, count=count, low=low, high=high, rule=settings.bucket_rule)
    return tuple(result)


def _by_dimension(name: str, given: Any, dimensions: list[Dimension], continuous: list[int]) -> dict[int, Any]:
    """The items of the setting `buckets` or `ranges`, by the index of their dimension."""
    if given is None:
        return {}
    if name == "buckets" and not continuous:  # it then groups discrete states into features, and they keep their rows
        return {}
    if not continuous:
        raise bad_setting(name, given, "this task's observations are discrete already. Leave it out.")
    if len(given) == len(continuous):
        return dict(zip(continuous, given, strict=True))
    if len(given) == len(dimensions):
        return dict(enumerate(given))
    names = ", ".join(dimensions[i].name for i in continuous)
    raise bad_setting(name, given, f"give one for each of the {len(continuous)} dimensions ({names}).")


def _seen_range(values: Array, index: int, name: str) -> tuple[float, float]:
    """The range of the values seen, 5% wider on each side, and rounded to about three digits."""
    _require_finite(values, index, name)
    margin = 0.05 * float(np.ptp(values)) or 0.5  # the second is for values that never changed
    width = 20 * margin
    digits = 2 - math.floor(math.log10(width))
    return round(float(values.min()) - margin, digits), round(float(values.max()) + margin, digits)


def _require_finite(values: Array, index: int, name: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(f"Dimension {index} ({name}) of an observation is not a finite number.", "ranges")
