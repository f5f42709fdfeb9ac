"""A task's features, and the values that weights give through them."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.features import encoding
from tdgui.features.encoding import Active, Encoding
from tdgui.features.functions import INDICES_WANTED, ObservationFunction, are_indices
from tdgui.features.projection import projected
from tdgui.worlds.buckets import Buckets, Dimension
from tdgui.worlds.spaces import observation_from

GRID_ROWS = 2**18  # at most, in the grid on which a continuous task's values are given
GRID_TERMS = 2**24  # active features at most, over all of that grid's rows
CHUNK_TERMS = 2**20  # active features that are encoded at once
SMOOTH_FINENESS = 8  # for features that are not tilings, and so have no finest cell
PROBES = 64  # observations at which a continuous task's function is tried before a run begins


@dataclass(eq=False)
class Features:
    """x(s). It is either `listed` once for each state, or computed from each observation of a continuous task."""

    setting: str  # the name of the setting that asked for them
    name: str  # such as "8 tilings of 8×8"
    count: int
    width: int  # the most that are active at once
    buckets: Buckets  # the task's rows
    space: Any  # of its observations
    binary: bool  # whether each is always 0 or 1
    tilings: int = 0
    listed: Active | None = None
    encoding: Encoding | None = None  # of tiles, a basis or a continuous task's function
    function: ObservationFunction | None = None
    constant: Array | None = None  # weights that give 1 everywhere, where those are known exactly

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def share(self) -> float:
        """Each tiling's share of an update."""
        return 1 / max(self.tilings, 1)

    @cached_property
    def callable_encoding(self) -> Encoding:
        """The encoding, with the address that a user's function has in this process."""
        assert self.encoding
        if self.function is None:
            return self.encoding
        method = self.encoding.method.copy()
        method["address"] = self.function.address(self.space, len(self.encoding.axes), self.width)
        return self.encoding._replace(method=method)

    def active(self, observations: Array) -> Active:
        """The active features of some observations, which are given as rows of numbers."""
        if self.listed:
            rows = self.buckets.rows_of(observations)
            return Active(*(part[rows] for part in self.listed))
        return self.encoded(observations)

    def encoded(self, observations: Array) -> Active:
        """Like `active`, but always computed, even if they are `listed`."""
        observations = np.array(observations, float, order="C")
        active = encoding.blank((len(observations),), self.width)
        scratch = np.zeros(observations.shape[1] + self.width)
        done = encoding.encode_all(self.callable_encoding, observations, scratch, active)
        if done < len(observations):
            self.fail(observations[done])
        return active

    def fail(self, values: Any) -> NoReturn:
        """Raises the error for an observation at which the user's function failed."""
        function = self.function
        assert function and self.encoding
        answer = function.numbers(self.space, values, self.width)
        if self.encoding.method[0].kind == encoding.INDICES and not are_indices(answer, self.count):
            cause = INDICES_WANTED.format(size=self.count, last=self.count - 1)
        else:
            cause = "it was interrupted, or it does not always give the same answer"
        raise function.error(function.fault(cause), observation_from(self.space, values))

    def values(self, weights: Array, observations: Array) -> Array:
        """w·x for each observation and action. `weights` may be a stack, with one for each run."""
        chunk = max(CHUNK_TERMS // self.width, 1)
        parts = [
            linear_values(self.active(observations[i : i + chunk]), weights) for i in range(0, len(observations), chunk)
        ]
        return np.concatenate(parts, axis=-2)

    def by_row(self, weights: Array) -> Array:
        """The values as a table of the task's shape. A bucket has those of its centre."""
        return linear_values(self.listed, weights) if self.listed else self.values(weights, self.buckets.centres())

    def on_grid(self, weights: Array) -> Array:
        return self.by_row(weights) if self.listed else self.values(weights, self.grid.centres())

    @cached_property
    def grid(self) -> Buckets:
        """The rows in which values are given: the states, or as fine a grid as is affordable."""
        if self.listed:
            return self.buckets
        most_rows = min(GRID_ROWS, GRID_TERMS // self.width)
        grids = (self.finer(times) for times in range(self.fineness, 0, -1))
        affordable = (grid for grid in grids if math.prod(d.count for d in grid) <= most_rows)
        return Buckets(next(affordable, self.buckets.dimensions), self.buckets.flatten)

    @cached_property
    def grid_rows(self) -> Array:
        """The task's row for each of the grid's."""
        return self.buckets.rows_of(self.grid.centres())

    @property
    def fineness(self) -> int:
        """Into how many parts a bucket is cut, each way, to show all that the features can tell apart."""
        return 1 if self.listed else self.tilings or SMOOTH_FINENESS

    def finer(self, times: int) -> tuple[Dimension, ...]:
        """The task's dimensions, with so many `times` the buckets along each continuous one."""
        return tuple(
            d if d.high is None or times == 1 else replace(d, count=d.count * times, rule="equal", labels=())
            for d in self.buckets.dimensions
        )

    def matrix(self) -> Any:
        """X as a sparse matrix, with a row for each of the task's."""
        from scipy.sparse import csr_array

        counts, indices, values = self.listed or self.encoded(self.buckets.centres())
        used = np.arange(self.width) < counts[:, None]
        starts = np.concatenate([[0], np.cumsum(counts)])
        return csr_array((values[used], indices[used].astype("i8"), starts), shape=(len(counts), self.count))

    def fit(self, table: Array, counted: Array | bool = True) -> Array:
        """The weights whose values are nearest to a table's in the rows that are `counted`, by least squares."""
        return projected(self.matrix(), np.ones(len(table)) * counted, table)

    def weights_for(self, value: float) -> Array:
        """As one column, the weights that give every state this value."""
        if value == 0:
            return np.zeros((self.count, 1))
        if self.constant is not None:
            return value * self.constant[:, None]
        weights = self.fit(np.full((self.buckets.rows, 1), value))
        if self.listed:
            found = self.by_row(weights)[self.listed.counts > 0]  # a terminal state may have no features
        else:
            found = self.values(weights, probes_in(self.buckets))
        if not (found.size and np.allclose(found, value)):
            reason = "no weights give every state this value. Add a feature that is always 1, or set initial_weights."
            raise bad_setting("initial_q", value, reason)
        return weights

    @cached_property
    def digest(self) -> str:
        """A hash that two sets of features share only if weights mean the same in both."""
        digest = hashlib.sha256(f"{self.count} {self.buckets.rows if self.listed else 0}".encode())
        if self.function and not self.listed:
            digest.update(self.function.meaning.encode())
        elif self.encoding:
            axes = self.encoding.axes
            numbers = [self.encoding.method["kind"], axes["scale"], axes["offset"], axes["top"], self.encoding.terms]
            digest.update(b"".join(np.asarray(part, "<f8").tobytes() for part in numbers))
        else:
            x = self.matrix()
            digest.update(b"".join(np.asarray(part, "<f8").tobytes() for part in (x.indptr, x.indices, x.data)))
        return digest.hexdigest()[:16]

    def at(self, weights: Array, values: Sequence[float]) -> Array:
        """Each action's value for one observation."""
        row: Array = linear_values(self.active(np.array([values], float)), weights)[0]
        return row


def probes_in(buckets: Buckets) -> Array:
    """Some observations from all over the ranges, the same each time."""
    places = np.random.default_rng(0).random((len(buckets.dimensions), PROBES))
    columns = []
    for dimension, place in zip(buckets.dimensions, places, strict=True):
        if dimension.high is None:  # it is discrete
            columns.append(dimension.low + np.floor(place * dimension.count))
        else:
            columns.append(dimension.low + place * (dimension.high - dimension.low))
    return np.stack(columns, axis=1)


def linear_values(active: Active, weights: Array) -> Array:
    """w·x for each state of `active` and each action. `weights` may be a stack, with one for each run."""
    # A read-only array is copied, since numba would compile the kernel again for it.
    stack = np.array(weights, float, order="C", ndmin=3, copy=None if weights.flags.writeable else True)
    found = np.empty((len(stack), len(active.counts), stack.shape[2]))
    encoding.weighted_sums(active, stack, found)
    return found.reshape(*weights.shape[:-2], *found.shape[1:])
