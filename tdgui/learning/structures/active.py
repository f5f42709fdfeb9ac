"""The active features of the states that an algorithm can name.

A discrete task's states are its rows. A continuous task's never recur, so each is named by its step in the episode, and
the features of the latest ones are kept in a ring.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from tdgui.compiled.jit import Array, Record, compiled_as, inline
from tdgui.compiled.structs import Pointer, pointer, struct
from tdgui.features import encoding
from tdgui.features.encoding import FAILED, Encoding
from tdgui.features.features import Features
from tdgui.learning.loop.state import NONE, PATH_STEPS
from tdgui.learning.structures.checks import FORGOTTEN, refuse

FIRST_RING = 16  # states. It doubles when the episode that an algorithm keeps outgrows it.
RING = ("states", "rows", "counts", "indices", "values")


class FeatureArrays(NamedTuple):
    """The first six have a row for each run, or one for all where the features are listed."""

    states: Array  # which state each slot holds
    rows: Array  # that state's bucket
    counts: Array
    indices: Array
    values: Array
    scratch: Array
    trail: Array  # the first run's latest observations
    encoding: Encoding
    share: float
    computed: bool


def feature_arrays(features: Features, runs: int) -> FeatureArrays:
    if features.listed:
        states = np.arange(features.buckets.rows)[None]
        counts, indices, values = (part[None] for part in features.listed)
        nothing = np.zeros((1, 0))
        unused = Encoding(np.zeros(1, encoding.METHOD), np.zeros(0, encoding.AXIS), nothing)
        return FeatureArrays(states, states, counts, indices, values, nothing, nothing, unused, features.share, False)
    dimensions = len(features.buckets.dimensions)
    return FeatureArrays(
        *_ring(runs, FIRST_RING, features.width),
        np.zeros((runs, dimensions + features.width)),
        np.zeros((PATH_STEPS, dimensions)),
        features.callable_encoding,
        features.share,
        True,
    )


def _ring(runs: int, room: int, width: int) -> tuple[Array, Array, Array, Array, Array]:
    return np.full((runs, room), NONE), np.zeros((runs, room), "i8"), *encoding.blank((runs, room), width)


def with_ring_for(arrays: FeatureArrays, kept_steps: int) -> FeatureArrays:
    """The same, with room for the states of that many steps and of two more."""
    runs, room, width = arrays.indices.shape
    if not arrays.computed or kept_steps + 2 < room:
        return arrays
    ring = _ring(runs, 2 * room, width)
    run, slot = np.nonzero(arrays.states != NONE)
    for name, part in zip(RING, ring, strict=True):
        part[run, arrays.states[run, slot] % (2 * room)] = getattr(arrays, name)[run, slot]
    return with_ring_for(FeatureArrays(*ring, *arrays[5:]), kept_steps)


@struct
class ActiveFeatures:
    now: Record
    computed: bool
    tilings: int  # 0 unless tiles are found for each observation. The loop is compiled for it.
    room: int
    width: int
    share: float
    states: Pointer
    rows: Pointer
    counts: Pointer
    indices: Pointer
    values: Pointer
    scratch: Pointer
    trail: Pointer
    method: Record
    axes: Pointer
    terms: Pointer

    @property
    def known(self) -> Any:
        """How many states an algorithm can name."""
        return self.now.t + self.now.taken + 1 if self.computed else self.room

    def slot(self, state: int) -> Any:
        if not self.computed:
            return state
        slot = state & (self.room - 1)
        if self.states[slot] != state:
            refuse(FORGOTTEN, state, 0)
        return slot

    def row(self, state: int) -> Any:
        return self.rows[self.slot(state)] if self.computed else state

    def places(self, state: int) -> range:
        """Where a state's active features are, in `indices` and `values`."""
        slot = self.slot(state)
        return range(slot * self.width, slot * self.width + (self.tilings or self.counts[slot]))

    def value(self, place: int) -> Any:
        return 1.0 if self.tilings else self.values[place]

    def squared_length(self, state: int) -> Any:
        """x·x"""
        total = 0.0
        for k in self.places(state):
            total += self.value(k) * self.value(k)
        return total

    def observe(self, observation: Any, row: int, keeps_trail: bool) -> Any:
        """Works out the latest state's features. Returns whether a user's function gave them."""
        state = self.now.t + self.now.taken
        slot = state & (self.room - 1)
        place = (self.now.steps + self.now.taken) % PATH_STEPS * len(observation)
        for i in range(len(observation) if keeps_trail else 0):
            self.trail[place + i] = observation[i]
        at = slot * self.width
        count = self.tilings
        if self.tilings:
            encoding.tiles(self.tilings, self.axes, observation, self.indices, at)
        else:
            count = encoding.encode(
                self.method, self.axes, self.terms, observation, self.scratch, self.indices, self.values, at
            )
        self.states[slot] = state
        self.rows[slot] = row
        self.counts[slot] = max(count, 0)
        return count != FAILED


def active_features(arrays: Any, lane: int, now: Record, computed: bool, tilings: int) -> Any:
    """None where there is a table."""
    return None if arrays is None else _active_features(arrays, lane, now, computed, tilings)


@compiled_as(active_features)
def _compiled_active_features(arrays: Any, lane: Any, now: Any, computed: Any, tilings: Any) -> Any:
    """Settled by type. An answer that might be None would hide its constants from the compiler."""
    return (lambda arrays, lane, now, computed, tilings: None) if arrays == types.none else _active_features


def _active_features(arrays: Any, lane: int, now: Record, computed: bool, tilings: int) -> Any:
    run = lane if computed else 0
    return ActiveFeatures(
        now,
        computed,
        tilings,
        arrays.indices.shape[1],
        tilings or arrays.indices.shape[2],
        arrays.share,
        pointer(arrays.states[run]),
        pointer(arrays.rows[run]),
        pointer(arrays.counts[run]),
        pointer(arrays.indices[run]),
        pointer(arrays.values[run]),
        pointer(arrays.scratch[run]),
        pointer(arrays.trail),
        arrays.encoding.method[0],
        pointer(arrays.encoding.axes),
        pointer(arrays.encoding.terms),
    )


@inline
def named(features: Any, row: int, t: int) -> Any:
    """What an algorithm calls the state that had this row at step t of the episode."""
    if features is None:
        return row
    return t if int(features.computed) else row
