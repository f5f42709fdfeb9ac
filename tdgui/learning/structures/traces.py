"""Eligibility traces. Only live ones are kept, as a list, so a step's cost ignores the table's size."""

import operator
from typing import Any

import numpy as np

from tdgui.compiled.intrinsics import rarely
from tdgui.compiled.jit import Array, Record, inline
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.loop.schedules import value_at
from tdgui.learning.loop.state import ACCUMULATING, CLEARING, DUTCH, NONE, VISITS
from tdgui.learning.structures.checks import NO_ACTION, NO_STATE, checked, usable
from tdgui.learning.structures.column import Column
from tdgui.learning.structures.table import Cells, Scaled, Table

FADED = 1e-20  # a trace below this is dropped. Tiny values still break ties: 1e-12 slows learning in a maze.
SWEEP = 16  # steps between looks for faded traces


@inline
def marked(kind: int, trace: float, alpha: float) -> float:
    """e(S,A) on a visit. A clearing trace is a replacing one that also zeroes the state's other actions."""
    if kind == ACCUMULATING:
        return trace + 1
    if kind == DUTCH:
        return (1 - alpha) * trace + 1
    return 1.0


class TraceCells(Cells):
    """Traces of either kind: a table's, or those of features."""


@struct
class Traces(TraceCells):
    now: Record  # its `traces` counts the live ones
    kind: int  # of the `trace` setting
    states: int
    width: int
    room: int
    cells: Pointer  # of each live trace
    values: Pointer
    alphas: Pointer  # the α of the step that last set it
    places: Pointer  # of each cell in that list. It is never cleared, so it can be out of date.

    def place_of(self, cell: int) -> Any:
        place = np.int64(self.places[cell])
        return place if place < self.now.traces and self.cells[place] == cell else NONE

    def offers(self, state: int, action: int) -> bool:
        return True

    def read(self, state: int, action: int) -> Any:
        place = self.place_of(state * self.actions + action)
        return 0.0 if place == NONE else self.values[place]

    def stored(self, state: int, action: int) -> Any:
        return self.read(state, action)

    def write(self, state: int, action: int, value: float) -> None:
        cell = state * self.actions + action
        place = self.place_of(cell)
        if place == NONE:
            if value == 0:
                return
            place = self.append(cell)
        self.values[place] = usable(value)
        if cell == self.now.state * self.actions + (self.now.action if self.actions > 1 else 0):
            self.alphas[place] = self.now.step_alpha

    def increase(self, state: int, action: int, change: float) -> None:
        cell = state * self.actions + action
        place = self.place_of(cell)
        if place == NONE:
            place = self.append(cell)
        self.values[place] += change
        self.alphas[place] = self.now.step_alpha

    def mark(self, state: int, action: int) -> None:
        """Notes a visit in the way that the `trace` setting says."""
        first = checked(state, self.states, NO_STATE) * self.actions
        cell = first + checked(action, self.actions, NO_ACTION)
        if self.kind == CLEARING:  # it keeps one trace for a state, which it finds under the first action
            place = np.int64(self.places[first])
            if place < self.now.traces and first <= self.cells[place] < first + self.actions:
                self.cells[place] = cell
                self.places[cell] = place
        place = self.place_of(cell)
        if place == NONE:
            place = self.append(cell)
        self.values[place] = marked(self.kind, self.values[place], self.now.step_alpha)
        self.alphas[place] = self.now.step_alpha

    def append(self, cell: int) -> Any:
        place = self.now.traces
        if place == self.room:
            raise ValueError("one step cannot start this many traces. Use a table: E=tdgui.table(0)")
        self.now.traces += 1
        self.values[place] = 0.0
        self.alphas[place] = self.now.step_alpha
        self.list(cell, place)
        return place

    def list(self, cell: int, place: int) -> None:
        self.cells[place] = cell
        self.places[cell] = place
        if self.kind == CLEARING and self.place_of(cell - cell % self.actions) == NONE:
            self.places[cell - cell % self.actions] = place

    def any(self) -> Any:
        return self.now.traces > 0

    def fill(self, value: float) -> None:
        self.now.traces = 0
        for state in range(self.states if value != 0 else 0):
            self.fill_row(state, value)

    @does(operator.imul, float)
    def scale(self, factor: float) -> "Traces":
        usable(factor)
        for place in range(self.now.traces):
            self.values[place] *= factor
        return self

    def add_to(self, table: Table, factor: float, own_alphas: bool) -> None:
        if rarely(own_alphas) or rarely(table.journal.watching):
            self.add_each(table, factor, own_alphas)
        else:  # the usual case, which is compiled apart so that its loop tests nothing
            self.add_each(table.unwatched(), factor, False)

    def add_each(self, table: Table, factor: float, own_alphas: bool) -> None:
        for place in range(self.now.traces):
            cell: Any = np.int64(self.cells[place])
            trace = self.values[place]
            step = self.alphas[place] * factor if own_alphas else factor
            table.store(cell, table.cells[table.start + cell] + step * trace, trace)

    def drop_faded(self) -> None:
        for place in range(self.now.traces - 1, -1, -1):
            if abs(self.values[place]) < FADED:
                self.now.traces -= 1
                last = self.now.traces
                self.values[place] = self.values[last]
                self.alphas[place] = self.alphas[last]
                if place < last:
                    self.list(self.cells[last], place)

    def _values(self) -> Array:
        values = np.zeros(self.states * self.actions)
        values[self.cells[: self.now.traces]] = self.values[: self.now.traces]
        return values.reshape(self.shape)


@struct
class Alphas:
    """Each cell's own α. They are all `alpha`, unless its schedule counts visits."""

    schedule: Record
    alpha: float  # this episode's
    factor: float  # what it has been multiplied by

    def at(self, count: Any) -> Any:
        """α for a cell's first update, second update, and so on."""
        return value_at(self.schedule, count - 1) if self.schedule.kind == VISITS else self.alpha

    @does(operator.mul, float, commutes=True)
    def times(self, factor: float) -> "Alphas":
        return Alphas(self.schedule, self.alpha, self.factor * factor)

    @does(operator.mul, TraceCells)
    def times_traces(self, traces: TraceCells) -> Scaled:
        by_visits = self.schedule.kind == VISITS
        return Scaled(traces, self.factor if by_visits else self.alpha * self.factor, by_visits)

    @does(operator.mul, Column)
    def times_column(self, traces: Column) -> Scaled:
        return self.times_traces(traces.table)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Column):
            return self.times_column(other)
        return self.times_traces(other) if isinstance(other, TraceCells) else self.times(float(other))

    __rmul__ = __mul__
    __array_ufunc__ = None  # so that NumPy's numbers leave the product to this class
