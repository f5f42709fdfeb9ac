"""The usual ways to cut observations into buckets, for a table that does not say which it used.

Each is the same as one of our own rules over a slightly different range, so the table runs as any other does.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.evaluation import Evaluation, sampled
from tdgui.files import state_labels
from tdgui.files.delimited import Sheet
from tdgui.files.fitting import as_array, squeezed
from tdgui.files.tables import TableFile
from tdgui.run.start import Start, start_from_settings
from tdgui.worlds.rows import UNBOUNDED
from tdgui.worlds.spaces import dimensions_of
from tdgui.worlds.world import World

Ranges = tuple[tuple[float, float], ...]
TRIAL_SEED = 2**40  # the conventions are compared on other episodes than the chosen one is judged on
TRIAL_EPISODES = 200
PYTHON_TRIAL_EPISODES = 20  # a Python environment is far slower
STANDARD_ERRORS = 3  # by which one reading has to beat another
SMALL_GAIN = 0.05  # the share of a return that shifting the edges may gain by accident


class Convention(NamedTuple):
    name: str  # n is the number of buckets
    rule: str = "equal"
    below: int = 0  # buckets that lie wholly below the range
    above: int = 0

    def widened(self, low: float, high: float, count: int) -> tuple[float, float]:
        width = (high - low) / max(count - self.below - self.above, 1)
        return float(f"{low - self.below * width:.12g}"), float(f"{high + self.above * width:.12g}")


CONVENTIONS = (
    Convention("equal widths"),
    Convention("np.digitize(x, np.linspace(low, high, n))", below=1),
    Convention("np.digitize(x, np.linspace(low, high, n)) - 1", above=1),
    Convention("np.digitize(x, np.linspace(low, high, n - 1))", below=1, above=1),
    Convention("the nearest of np.linspace(low, high, n)", rule="nearest"),
)


@dataclass(frozen=True)
class Reading:
    """One way to take a table's rows, and what it earns."""

    start: Start
    convention: Convention
    ranges: Ranges  # the convention's low and high
    backwards: bool  # whether the table's axes run from the last dimension to the first
    trial: Evaluation
    likely: bool  # whether the rows that it can never reach are the ones that training never touched

    def __str__(self) -> str:
        spans = ", ".join(f"{low:.4g} to {high:.4g}" for low, high in self.ranges)
        order = ", with the axes in reverse order" if self.backwards else ""
        return f"{self.convention.name} over {spans}{order}"

    def clearly_beats(self, other: "Reading") -> bool:
        """By more than luck, and by more than a small shift of the edges may gain by accident."""
        luck = STANDARD_ERRORS * math.hypot(self.trial.standard_error, other.trial.standard_error)
        accident = 0.0 if self.likely else SMALL_GAIN * abs(other.trial.mean)
        return self.trial.mean - other.trial.mean > max(luck, accident)


def counts_in(file: TableFile, world: World) -> list[int] | None:
    """The number of buckets in each dimension, where the table's own shape says."""
    dimensions = len(world.buckets.dimensions)
    if isinstance(file.content, Sheet):
        return None
    if isinstance(file.content, dict):
        return _counts_in_keys(list(file.content), dimensions)
    try:
        shape = as_array(file.content).shape
    except InputError:
        return None  # reading it will say why
    if len(shape) == dimensions + 1 and shape[-1] == world.shape[1]:
        return list(shape[:-1])
    if len(squeezed(shape)) != 2 or shape[0] in (0, world.shape[0]):
        return None
    side = round(shape[0] ** (1 / dimensions))  # a flat table may have the same count in every dimension
    return [side] * dimensions if side**dimensions == shape[0] else None


def is_flat(file: TableFile) -> bool:
    """Whether a file lists its states in one sequence, and not along an axis for each dimension."""
    if isinstance(file.content, dict):
        return all(len(state_labels.parts_of(key)) == 1 for key in file.content)
    return isinstance(file.content, Sheet) or isinstance(file.content[0], dict) or np.ndim(file.content[0]) < 2


def _counts_in_keys(keys: list[Any], dimensions: int) -> list[int] | None:
    """Only a dict that lists every combination of buckets shows how many there are."""
    places = {tuple(state_labels.parts_of(key)[:dimensions]) for key in keys}
    counts = [len(set(axis)) for axis in zip(*places, strict=False)]
    return counts if len(counts) == dimensions and math.prod(counts) == len(places) else None


def readings(start: Start, env: Any, flat: bool) -> list[Reading]:
    """The table played under each convention. The first is the plain one: the settings as they are.

    A `flat` file's shape does not show the order of the axes.
    """
    episodes = PYTHON_TRIAL_EPISODES if start.world.in_python else TRIAL_EPISODES
    conventions = sorted(CONVENTIONS, key=lambda convention: convention.rule != start.settings.bucket_rule)
    found = []
    for backwards, counts, table in _orders(start, flat):
        for ranges, convention in itertools.product(dict.fromkeys(_ranges(start)), conventions):
            widened = [convention.widened(*span, count) for span, count in zip(ranges, counts, strict=True)]
            changes = {"buckets": counts, "ranges": widened, "bucket_rule": convention.rule}
            trial = replace(start_from_settings(start.settings.changed(changes), env), initial=table)
            likely = _spare_rows_are_blank(trial.world, table) if convention.below else None
            if likely is not False:
                played = sampled(trial.world, table, TRIAL_SEED, episodes)
                found.append(Reading(trial, convention, ranges, backwards, played, bool(likely)))
    return found


def _spare_rows_are_blank(world: World, table: Array) -> bool | None:
    """Whether the buckets below the lowest possible observation are untrained. None if that tells nothing.

    It tells nothing where there is no such bucket, or where the table started from random values.
    """
    dimensions = world.buckets.dimensions
    blank = (table == table[:, :1]).all(axis=1).reshape([dimension.count for dimension in dimensions])
    spare = [
        blank.take(0, axis).all()
        for axis, (dimension, bounds) in enumerate(zip(dimensions, dimensions_of(world.space), strict=True))
        if dimension.high is not None and dimension.count > 1 and np.isclose(dimension.edges[0], bounds.low)
    ]
    return all(spare) if spare and blank.any() else None


def _orders(start: Start, flat: bool) -> Iterator[tuple[bool, list[int], Array]]:
    """The table as it is, and with its axes reversed. Each comes with the bucket counts that it then has."""
    dimensions = start.world.buckets.dimensions
    table = np.asarray(start.initial)
    yield False, [dimension.count for dimension in dimensions if dimension.high is not None], table
    if len(dimensions) > 1 and all(dimension.high is not None for dimension in dimensions):
        counts = [dimension.count for dimension in dimensions]
        stored = counts[::-1] if flat else counts
        rows = np.arange(len(table)).reshape(stored).T.ravel()
        yield True, stored[::-1], table[rows]


def _ranges(start: Start) -> Iterator[Ranges]:
    """The ranges in the settings. If the user gave none, also the observation's bounds and the usual choices."""
    world = start.world
    pairs = zip(world.buckets.dimensions, dimensions_of(world.space), strict=True)
    cut = [(d, bounds) for d, bounds in pairs if d.high is not None]
    yield tuple((d.low, d.high or 0.0) for d, _ in cut)
    if start.settings.ranges is None:
        bounded = [bounds if max(-bounds.low, bounds.high or 0.0) < UNBOUNDED else d for d, bounds in cut]
        yield tuple((round(d.low, 6), round(d.high or 0.0, 6)) for d in bounded)
        for limits in world.task.usual_limits:
            yield tuple((-limit, limit) for limit in limits)
