"""Tables and traces as an algorithm sees them through features. Its text stays the same.

`Q[s, a]` reads w·x(s), and `Q[s, a] += d` steps w by d·x(s). That makes any rule its own semi-gradient form.
"""

import operator
from functools import wraps
from typing import Any, cast

import numpy as np
from numba import types

from tdgui.compiled.intrinsics import rarely
from tdgui.compiled.jit import Array, Function, compiled_as
from tdgui.compiled.structs import does, struct
from tdgui.learning.loop.state import ACCUMULATING, DUTCH
from tdgui.learning.structures.active import ActiveFeatures
from tdgui.learning.structures.checks import (
    MASKED,
    NO_ACTION,
    NO_STATE,
    NO_TABLE,
    READ_ONLY,
    TOO_LARGE,
    checked,
    refuse,
    usable,
)
from tdgui.learning.structures.table import COUNTED, Cells, Scaled, Table
from tdgui.learning.structures.traces import TraceCells, Traces


class Weighted(Cells):
    """What is common to weights and their traces. Both have a row for each feature."""

    weights: Any
    features: ActiveFeatures

    @property
    def states(self) -> Any:  # type: ignore[override]
        return self.features.known

    @property
    def width(self) -> int:  # type: ignore[override]
        return self.weights.width  # type: ignore[no-any-return]

    def dot(self, state: int, action: int) -> Any:
        """w·x"""
        x = self.features
        total = 0.0
        for k in x.places(state):
            total += self.weights.stored(np.int64(x.indices[k]), action) * x.value(k)
        return total

    def step(self, state: int, action: int, size: float) -> None:
        """w ← w + size·x"""
        x = self.features
        for k in x.places(state):
            self.weights.increase(np.int64(x.indices[k]), action, size * x.value(k))

    @does(operator.imul, float)
    def scale(self, factor: float) -> Any:
        self.weights.scale(factor)
        return self

    def fill(self, value: float) -> None:
        if value != 0:
            refuse(NO_TABLE, 0, 0)
        self.weights.fill(0.0)

    def add_to(self, table: Table, factor: float, own_alphas: bool) -> None:
        refuse(NO_TABLE, 0, 0)

    def _values(self) -> Array:
        raise refuse(NO_TABLE, 0, 0)  # type: ignore[func-returns-value, misc]


@struct
class Linear(Weighted):
    weights: Table
    features: ActiveFeatures
    masks: Table  # the same table with its mask, which goes by row
    by_row: bool  # whether `weights` is really a table with the task's rows, as visits and a fixed policy are
    assigned: bool  # whether the algorithm only ever assigns to it

    def offers(self, state: int, action: int) -> Any:
        return not self.masks.masked or self.masks.offers(self.features.row(state), action)

    def stored(self, state: int, action: int) -> Any:
        if self.by_row:
            return self.weights.stored(self.features.row(state), action)
        return self.dot(state, action)

    def read(self, state: int, action: int) -> Any:
        if self.masks.masked and not self.masks.was_offered(self.features.row(state), action):
            return MASKED
        return self.stored(state, action)

    def write(self, state: int, action: int, value: float) -> None:
        if self.weights.kind >= COUNTED:
            refuse(READ_ONLY, 0, 0)
        if self.masks.masked and not abs(value) < TOO_LARGE and self.read(state, action) == MASKED:
            return
        change = usable(value) - self.dot(state, action)
        if self.assigned:  # the least change of the weights that gives just this value
            size = change / max(self.features.squared_length(state), 1e-300)
        else:
            size = change * self.features.share
        if rarely(self.weights.journal.watching):
            self.step(state, action, size)
        else:  # the usual case, which is compiled apart so that its loop tests nothing
            self.unwatched().step(state, action, size)

    @does(operator.iadd, Scaled)
    def add(self, change: Scaled) -> "Linear":
        self.weights.add(Scaled(change.table.weights, change.factor, change.own_alphas))
        return self

    @does(operator.isub, Scaled)
    def subtract(self, change: Scaled) -> "Linear":
        return self.add(change.times(-1.0))

    def unwatched(self) -> "Linear":
        return Linear(self.weights.unwatched(), self.features, self.masks, self.by_row, self.assigned)

    def sibling(self, place: int) -> "Linear":
        return Linear(self.weights.sibling(place), self.features, self.masks, self.by_row, self.assigned)


@struct
class Counted(Linear):
    """N. It counts a state's visits, or its bucket's, so it reads whole numbers."""

    def stored(self, state: int, action: int) -> Any:
        return self.weights.stored(self.features.row(state), action)


@struct
class LinearTraces(Weighted, TraceCells):
    """Each is kept times the tilings' share, so that they read and add like weights."""

    weights: Traces
    features: ActiveFeatures
    replaces: bool  # whether the algorithm has a line such as `e[state, action] = 1`

    def offers(self, state: int, action: int) -> bool:
        return True

    def stored(self, state: int, action: int) -> Any:
        return self.dot(state, action)

    def read(self, state: int, action: int) -> Any:
        return self.dot(state, action)

    def write(self, state: int, action: int, value: float) -> None:
        if self.replaces and (value == 0 or value == 1):
            self.replace(state, action, value, False)
        else:
            self.step(state, action, (usable(value) - self.dot(state, action)) * self.features.share)

    def replace(self, state: int, action: int, value: float, as_a_mark: bool) -> None:
        """z ← value·x, for the active features."""
        x = self.features
        for k in x.places(state):
            feature: Any = np.int64(x.indices[k])
            if as_a_mark:
                self.weights.mark(feature, action)  # a clearing trace drops the feature's other actions
            self.weights.write(feature, action, value * x.share * x.value(k))

    def mark(self, state: int, action: int) -> None:
        state = checked(state, self.states, NO_STATE)
        action = checked(action, self.actions, NO_ACTION)
        kind = self.weights.kind
        if kind in (ACCUMULATING, DUTCH):
            faded = self.weights.now.step_alpha * self.dot(state, action) if kind == DUTCH else 0.0
            self.step(state, action, (1 - faded) * self.features.share)
        else:
            self.replace(state, action, 1.0, True)

    def any(self) -> Any:
        return self.weights.any()


def _where_there_are_features(view: Function) -> Function:
    """Makes a function give back its first argument where its second is None, in Python and in compiled code."""

    @wraps(view)
    def chosen(plain: Any, features: Any, *more: Any) -> Any:
        return plain if features is None else view(plain, features, *more)

    def as_it_is(plain: Any, features: Any, *more: Any) -> Any:
        return plain

    compiled_as(chosen)(lambda plain, features, *more: as_it_is if features == types.none else view)
    return cast(Function, chosen)


@_where_there_are_features
def seen(table: Table, features: Any, by_row: bool, assigned: bool) -> Any:
    return Linear(table.unmasked(), features, table, by_row, assigned)


@_where_there_are_features
def seen_visits(visits: Table, features: Any) -> Any:
    return Counted(visits, features, visits, True, False)


@_where_there_are_features
def seen_traces(traces: Traces, features: Any, replaces: bool) -> Any:
    return LinearTraces(traces, features, replaces)
