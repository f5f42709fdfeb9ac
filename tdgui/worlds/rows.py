"""Which rows a table has: one for each whole number that a dimension takes, and buckets for the rest."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError, InputError, bad_setting
from tdgui.settings import Settings, limits
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.python_envs import trial
from tdgui.worlds.python_envs.adapter import Adapter
from tdgui.worlds.python_envs.answers import OBSERVATION

UNBOUNDED = 1e30
TRIAL_STEPS = 2000
LOOK_EVERY = 50  # trial steps between looks at whether any dimension may still be whole
ROAMING_ROUNDS = 10  # of TRIAL_STEPS each, at most
USUAL_ROWS = 10_000  # what the default buckets aim at
LOOSE_ROWS = 1_000_000  # bounds that would give more are taken to mean "large", as 0 to 2**31 does
SHORT_RANGE = 1000  # whole numbers
OFTEN = 5  # an extreme that was seen fewer times is probably not the end of the range
FOR_FLOATS = "Widen the bounds in the observation space, or set buckets to cut it into ranges."
FOR_LOOSE_BOUNDS = "Trial steps showed no others. Give the true bounds in the observation space, or set ranges."


@dataclass
class Survey:
    """What trial steps show of the observations. No step is taken until something is asked."""

    spare: Callable[[], AbstractContextManager[Adapter]]
    space: Any
    actions: list[Any]
    limit: int

    @cached_property
    def sample(self) -> Array:
        """The observations of uniformly random play."""
        columns = trial.random_columns(len(self.actions), TRIAL_STEPS)
        with self.spare() as adapter:
            return _observations(trial.until_failure(trial.play(adapter, self.space, self.actions, columns)))

    def whole(self, floats: list[int]) -> list[int]:
        """Those of these dimensions that show only whole numbers."""
        columns = trial.roaming_columns(len(self.actions), TRIAL_STEPS)
        seen = np.zeros((0, len(floats)))
        with suppress(EnvError), self.spare() as adapter:
            answers = trial.until_failure(trial.play(adapter, self.space, self.actions, columns))
            while _is_whole(seen).any() and len(more := _observations(islice(answers, LOOK_EVERY))):
                seen = np.concatenate([seen, more[:, floats]])
        whole = _is_whole(seen)
        varies = (seen != seen[:1]).any(axis=0)
        # One that never changed shows nothing by itself, and is taken to be like the others.
        counts = whole if whole.all() and varies.any() else whole & varies
        return [index for index, counted in zip(floats, counts, strict=True) if counted]

    @cached_property
    def roamed(self) -> Array:
        """The observations of play that roams until their range has stopped growing."""
        columns = trial.roaming_columns(len(self.actions), ROAMING_ROUNDS * TRIAL_STEPS)
        with self.spare() as adapter:
            answers = trial.until_failure(trial.play(adapter, self.space, self.actions, columns, self.limit))
            seen = _observations(islice(answers, TRIAL_STEPS))
            while len(more := _observations(islice(answers, 2 * TRIAL_STEPS))):
                before = np.ptp(seen, axis=0)
                seen = np.concatenate([seen, more])
                if (np.ptp(seen, axis=0) == before).all():
                    break
        return seen


def _observations(answers: Iterator[bytes]) -> Array:
    return np.array([np.frombuffer(answer)[OBSERVATION:] for answer in answers])


def _is_whole(seen: Array) -> Array:
    return np.asarray((np.isfinite(seen) & (seen == np.round(seen))).all(axis=0))


def rows_of(dimensions: list[Dimension], settings: Settings, survey: Survey) -> tuple[Dimension, ...]:
    """The dimensions of a space, as those of a table. If `buckets` covers all of a Box, all of it is cut."""
    boxed = [i for i, dimension in enumerate(dimensions) if dimension.high is not None]
    cuttable = [for_cutting(dimension) for dimension in dimensions]
    if not boxed or _covers(settings.buckets, boxed, dimensions):
        return cut(cuttable, settings, lambda: survey.sample)
    floats = [i for i in boxed if not dimensions[i].count]
    integers = [i for i in boxed if i not in floats]
    whole = sorted(integers + (survey.whole(floats) if floats else []))
    if _covers(settings.ranges, boxed, dimensions):
        return _within_ranges(cuttable, whole, settings, survey)
    usual = _usual_buckets(len(boxed))
    others = math.prod(dimension.count or usual for i, dimension in enumerate(dimensions) if i not in whole)
    counted = _counted({i: dimensions[i] for i in whole}, others, survey)
    found = [counted.get(i, dimension) for i, dimension in enumerate(cuttable)]
    left = len(boxed) - len(counted)
    if any(given is not None and len(given) != left for given in (settings.buckets, settings.ranges)):
        found = cuttable  # so that the message lists every dimension that can be cut
    return cut(found, settings, lambda: survey.sample, usual)


def _usual_buckets(dimensions: int) -> int:
    """For each of so many dimensions, the count from 2 to 20 that comes nearest to USUAL_ROWS in all."""
    ideal = round(USUAL_ROWS ** (1 / max(dimensions, 1)))
    return int(max(2, min(20, ideal)))


def _covers(given: Any, boxed: list[int], dimensions: list[Dimension]) -> bool:
    """Whether `buckets` or `ranges` has an item for every dimension of a Box."""
    return given is not None and len(given) in (len(boxed), len(dimensions))


def for_cutting(dimension: Dimension) -> Dimension:
    """A short range of integers has each in the middle of a bucket. A long one is cut like any other."""
    if dimension.high is None or not dimension.count:
        return dimension
    if dimension.count > SHORT_RANGE:
        return replace(dimension, count=0)
    return replace(dimension, low=dimension.low - 0.5, high=dimension.high + 0.5)


def _within_ranges(
    cuttable: list[Dimension], whole: list[int], settings: Settings, survey: Survey
) -> tuple[Dimension, ...]:
    """Each whole number within `ranges` has a row, and those outside fall in the end ones."""
    found = list(cut(cuttable, settings, lambda: survey.sample))
    for i in whole:
        low = math.ceil(found[i].low)
        high = math.floor(found[i].high or 0)
        if not cuttable[i].count and 0 < high - low < USUAL_ROWS:
            labels = tuple(map(str, range(low, high + 1)))
            found[i] = Dimension(found[i].name, len(labels), low - 0.5, high + 0.5, labels=labels)
    return tuple(found)


def _counted(whole: dict[int, Dimension], other_rows: int, survey: Survey) -> dict[int, Dimension]:
    """A row for each whole number within the bounds, or where those are loose, within what trial steps show.

    If even those are too many for a table, this gives none of the dimensions, and they are cut into buckets.
    """
    most_rows = limits.TABLE_CELLS / len(survey.actions) / other_rows
    all_short = all(0 < dimension.count <= SHORT_RANGE for dimension in whole.values())
    tight_rows = most_rows if all_short else min(most_rows, LOOSE_ROWS / other_rows)
    spans = {i: (dimension.low, dimension.high or 0) for i, dimension in whole.items()}
    advice = {i: "" if dimension.count else FOR_FLOATS for i, dimension in whole.items()}
    widest_first = sorted(spans, key=lambda i: spans[i][0] - spans[i][1])
    for i in widest_first:
        if _rows(spans) <= tight_rows:
            break
        least, most = _whole_range(survey.roamed[:, i], i, whole[i].name)
        spans[i] = max(spans[i][0], least), min(spans[i][1], most)
        advice[i] = FOR_LOOSE_BOUNDS
    if _rows(spans) > most_rows:
        return {}
    found = {}
    for i, (low, high) in spans.items():
        first = math.ceil(low)
        count = max(math.floor(high) - first + 1, 1)
        found[i] = Dimension(whole[i].name, count, first, advice=advice[i])
    return found


def _rows(spans: dict[int, tuple[float, float]]) -> float:
    return math.prod(float(high - low + 1) for low, high in spans.values())


def _whole_range(values: Array, index: int, name: str) -> tuple[float, float]:
    """The range of the whole numbers seen, widened on any side whose extreme was rare."""
    _require_finite(values, index, name)
    least = float(values.min())
    most = float(values.max())
    margin = most - least
    below = margin if (values == least).sum() < OFTEN else 0
    above = margin if (values == most).sum() < OFTEN else 0
    return least - below, most + above


def cut(
    dimensions: list[Dimension], settings: Settings, sample: Callable[[], Array], usual: int = 0
) -> tuple[Dimension, ...]:
    """Gives each continuous dimension its buckets and range. `sample` returns observations."""
    continuous = [i for i, dimension in enumerate(dimensions) if dimension.high is not None]
    counts = _by_dimension("buckets", settings.buckets, dimensions, continuous)
    ranges = _by_dimension("ranges", settings.ranges, dimensions, continuous)
    usual = usual or _usual_buckets(len(continuous))
    result = list(dimensions)
    for i in continuous:
        dimension = dimensions[i]
        low, high = ranges.get(i, (dimension.low, dimension.high))
        if low < -UNBOUNDED or high > UNBOUNDED:
            least, most = _seen_range(sample()[:, i], i, dimension.name)
            low = least if low < -UNBOUNDED else low
            high = most if high > UNBOUNDED else high
        count = counts.get(i, dimension.count or usual)
        high = high if high > low else low + 1
        result[i] = replace(dimension, count=count, low=low, high=high, rule=settings.bucket_rule)
    return tuple(result)


def _by_dimension(name: str, given: Any, dimensions: list[Dimension], continuous: list[int]) -> dict[int, Any]:
    if given is None or (name == "buckets" and not continuous):  # those group states, which keep their rows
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
    margin = 0.05 * float(np.ptp(values)) or 0.5
    digits = 2 - math.floor(math.log10(20 * margin))
    return round(float(values.min()) - margin, digits), round(float(values.max()) + margin, digits)


def _require_finite(values: Array, index: int, name: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(f"Dimension {index} ({name}) of an observation is not a finite number.", "ranges")
