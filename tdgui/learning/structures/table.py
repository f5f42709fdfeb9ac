"""Q, V and other tables, as an algorithm sees them. They read like NumPy arrays, and every index is checked."""

import math
import operator
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.intrinsics import rarely
from tdgui.compiled.jit import Array
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.structures.checks import (
    MASKED,
    NO_ACTION,
    NO_ITEM,
    NO_STATE,
    READ_ONLY,
    TOO_LARGE,
    checked,
    refuse,
    usable,
)
from tdgui.learning.structures.journal import Journal, note_move
from tdgui.learning.structures.row import Row

LEARNED, REMEMBERED, COUNTED, POLICY = range(4)  # kinds of table: Q or V, one of the algorithm's own, N, next_policy


@struct
class Scaled(ArrayLike):
    """`factor * table`, not yet worked out, so that adding it to Q visits only the live traces."""

    table: Any
    factor: float
    own_alphas: bool  # whether each trace's own α is a further factor

    @does(operator.mul, float, commutes=True)
    def times(self, factor: float) -> "Scaled":
        return Scaled(self.table, self.factor * factor, self.own_alphas)

    def _values(self) -> Array:
        shape = self.table.shape
        cells = np.zeros(shape)
        self.table.add_to(Table.around(cells), self.factor, self.own_alphas)
        return cells[:, 0] if shape[1] == 1 else cells


class Cells(ArrayLike):
    """Indexing, for anything with `states`, `width`, `stored`, `read`, `write` and `offers`."""

    states: int
    width: int

    @property
    def actions(self) -> int:
        return self.width

    @does(len)
    def length(self) -> int:
        return self.states

    @property
    def shape(self) -> tuple[int, int]:
        return self.states, self.actions

    @does(operator.getitem, int)
    def row(self, state: int) -> Row:
        return Row(self, checked(state, self.states, NO_STATE))

    @does(operator.getitem, tuple)
    def get(self, pair: tuple[int, int]) -> Any:
        return self.read(checked(pair[0], self.states, NO_STATE), checked(pair[1], self.actions, NO_ACTION))

    @does(operator.setitem, tuple, float)
    def set(self, pair: tuple[int, int], value: float) -> None:
        self.write(checked(pair[0], self.states, NO_STATE), checked(pair[1], self.actions, NO_ACTION), value)

    @does(operator.setitem, int, float)
    def fill_row(self, state: int, value: float) -> None:
        self.row(state).fill(value)

    @does(operator.setitem, int, np.ndarray)
    def set_row(self, state: int, values: Array) -> None:
        row = self.row(state)
        if len(values) != self.actions:
            raise ValueError("a row needs one value for each action")
        for action in range(self.actions):
            if row.offers(action):
                row.set(action, values[action])

    @does(operator.mul, float, commutes=True)
    def times(self, factor: float) -> Scaled:
        return Scaled(self, 1.0 * factor, False)

    def _put(self, index: tuple[int, ...], value: float) -> None:
        if self.offers(*index):
            self.write(*index, value)


@struct
class Table(Cells):
    kind: int
    cells: Pointer
    start: int
    states: int
    width: int
    masked: bool  # whether some actions are
    allowed: Pointer
    visits: Pointer
    journal: Journal

    @staticmethod
    def around(values: Array) -> "Table":
        """A table over a plain array, for use from Python."""
        states, actions = values.shape
        return Table(REMEMBERED, values.reshape(-1), 0, states, actions, False, None, None, Journal(False, None, None))

    def offers(self, state: int, action: int) -> Any:
        return not self.masked or self.allowed[state * self.actions + action] != 0

    def stored(self, state: int, action: int) -> Any:
        return self.cells[self.start + state * self.actions + action]

    def was_offered(self, state: int, action: int) -> Any:
        """A Python environment's mask can change, so an action that was ever taken here keeps its value."""
        return self.offers(state, action) or self.visits[state * self.actions + action] > 0

    def read(self, state: int, action: int) -> Any:
        return self.stored(state, action) if self.was_offered(state, action) else MASKED

    def write(self, state: int, action: int, value: float) -> None:
        if self.kind >= COUNTED:
            refuse(READ_ONLY, 0, 0)
        if not self.masked or abs(value) < TOO_LARGE or self.read(state, action) != MASKED:
            self.store(state * self.actions + action, usable(value), math.nan)

    def increase(self, state: int, action: int, change: float) -> None:
        self.store(state * self.actions + action, self.stored(state, action) + change, math.nan)

    def store(self, cell: int, value: float, trace: float) -> None:
        if self.kind == LEARNED and rarely(self.journal.watching):
            note_move(self, cell, value, trace)
        self.cells[self.start + cell] = value

    def fill(self, value: float) -> None:
        for state in range(self.states):
            self.fill_row(state, value)

    @does(operator.iadd, Scaled)
    def add(self, change: Scaled) -> "Table":
        if self.kind >= COUNTED:
            refuse(READ_ONLY, 0, 0)
        if change.table.actions != self.actions or change.table.states != self.states:
            raise ValueError("the two tables differ in shape")
        change.table.add_to(self, usable(change.factor), change.own_alphas)
        return self

    @does(operator.isub, Scaled)
    def subtract(self, change: Scaled) -> "Table":
        return self.add(change.times(-1.0))

    @does(operator.imul, float)
    def scale(self, factor: float) -> "Table":
        for state in range(self.states):
            for action in range(self.actions):
                self.write(state, action, self.stored(state, action) * factor)
        return self

    def add_to(self, table: "Table", factor: float, _: bool) -> None:
        for cell in range(self.states * self.actions):
            value = self.cells[self.start + cell]
            if value != 0:
                table.store(cell, usable(table.cells[table.start + cell] + factor * value), math.nan)

    def unmasked(self) -> "Table":
        return Table(
            self.kind, self.cells, self.start, self.states, self.width, False, self.allowed, self.visits, self.journal
        )

    def unwatched(self) -> "Table":
        journal = Journal(False, self.journal.moves, self.journal.tally)
        return Table(
            self.kind, self.cells, self.start, self.states, self.width, self.masked, self.allowed, self.visits, journal
        )

    def sibling(self, place: int) -> "Table":
        """Another of the tables that lie side by side with this one."""
        start = self.start + place * self.states * self.actions
        return Table(
            self.kind, self.cells, start, self.states, self.width, self.masked, self.allowed, self.visits, self.journal
        )

    def _values(self) -> Array:
        size = self.states * self.actions
        values = np.reshape(self.cells[self.start : self.start + size], self.shape)
        return np.where(self.allowed.reshape(self.shape), values, MASKED) if self.masked else values


@struct
class Tables:
    """Several tables of one shape, side by side in memory."""

    first: Any
    count: int

    @does(len)
    def __len__(self) -> int:
        return self.count

    @does(operator.getitem, int)
    def __getitem__(self, i: int) -> Any:
        return self.first.sibling(checked(i, self.count, NO_ITEM))
