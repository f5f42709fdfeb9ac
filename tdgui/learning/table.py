"""Q, V and other tables, as an algorithm sees them. They read like NumPy arrays, and every index is checked."""

import math
import operator
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.jit import Array, compiled_as, inline, record_type, seldom
from tdgui.compiled.structs import Fixed, Pointer, does, struct

# What a masked action reads as. It never wins a maximum, and unlike −inf it vanishes when its probability is 0.
MASKED = -1e300
TOO_LARGE = 1e200
LEARNED, REMEMBERED, COUNTED, POLICY = range(4)  # kinds of table: Q or V, one of the algorithm's own, N, next_policy

# A change to the learned table, and the tally of them.
MOVE = record_type(state="i8", action="i8", before="f8", after="f8", trace="f8")
MOVES, ROOM, GREEDY_CHANGED = range(3)


def refuse(cause: int, value: Any, count: int) -> None:
    """Raises the error for a bad index or value. Compiled code raises a bare one, and Python is asked for the words."""
    if cause in (NO_STATE, NO_ACTION, NO_ITEM):
        thing = {NO_STATE: "state", NO_ACTION: "action", NO_ITEM: "item"}[cause]
        raise IndexError(
            f"there is no {thing} {value}: " + (f"they go from 0 to {count - 1}" if count else "none are left")
        )
    if cause == READ_ONLY:
        raise ValueError("N and next_policy are kept up to date for you, so they cannot be written to")
    if TOO_LARGE <= abs(value) < math.inf:
        raise ValueError(f"it would store {value:.3g}. Either the values have blown up, or it uses a masked action's")
    raise ValueError(f"it would store {value}, which is not a usable number")


NO_STATE, NO_ACTION, NO_ITEM, READ_ONLY, UNUSABLE = range(5)


@compiled_as(refuse)
def _compiled_refuse(cause: Any, value: Any, count: Any) -> Any:
    def refuse(cause: int, value: Any, count: int) -> None:
        raise ValueError

    return refuse


def is_below(index: int, count: int) -> bool:
    return 0 <= index < count


@compiled_as(is_below)
def _compiled_is_below(index: Any, count: Any) -> Any:
    return lambda index, count: np.uint64(np.int64(index)) < np.uint64(count)  # one comparison does for two


@inline
def checked(index: int, count: int, cause: int) -> int:
    """As in Python, a negative index counts from the end."""
    place = int(index) + count if index < 0 else int(index)
    if not is_below(place, count):
        refuse(cause, index, count)
    return place


@inline
def usable(value: Any) -> Any:
    if not abs(value) < TOO_LARGE:
        refuse(UNUSABLE, value, 0)
    return value


@struct
class Span:
    """Some items in a row, for tdgui's own use: its indices are not checked."""

    items: Pointer
    start: int
    count: Fixed

    @does(len)
    def __len__(self) -> int:
        return int(self.count)

    @does(operator.getitem, int)
    def __getitem__(self, i: int) -> Any:
        return self.items[self.start + i]

    @does(operator.setitem, int, float)
    def __setitem__(self, i: int, value: float) -> None:
        self.items[self.start + i] = value


@struct
class Row(ArrayLike):
    """One state's values. Writing to it writes to its table. Masked actions take no part in its summaries."""

    table: Any
    state: int

    @does(len)
    def length(self) -> int:
        return self.table.actions  # type: ignore[no-any-return]

    @property
    def shape(self) -> tuple[int]:
        return (self.length(),)

    @property
    def size(self) -> Any:
        return self.length()

    @does(operator.getitem, int)
    def get(self, action: int) -> Any:
        return self.table.read(self.state, checked(action, self.table.actions, NO_ACTION))

    @does(operator.setitem, int, float)
    def set(self, action: int, value: float) -> None:
        self.table.write(self.state, checked(action, self.table.actions, NO_ACTION), value)

    def offers(self, action: int) -> Any:
        return self.table.offers(self.state, action)

    def offered(self, action: int) -> Any:
        return self.table.stored(self.state, action) if self.offers(action) else MASKED

    @does(max)
    @does(np.max)
    @does(np.amax)
    def max(self) -> Any:
        best = self.offered(0)
        for action in range(1, self.table.actions):
            value = self.offered(action)
            best = value if value > best else best
        return best

    @does(np.argmax)
    def argmax(self) -> int:
        """The first of the best, as in NumPy."""
        best = 0
        for action in range(1, self.table.actions):
            best = action if self.offered(action) > self.offered(best) else best
        return best

    @does(np.min)
    def min(self) -> Any:
        worst = math.inf
        for action in range(self.table.actions):
            worst = min(worst, self.offered(action)) if self.offers(action) else worst
        return worst

    @does(np.sum)
    def sum(self) -> Any:
        total = 0.0
        for action in range(self.table.actions):
            total += self.offered(action) if self.offers(action) else 0.0
        return total

    @does(np.mean)
    def mean(self) -> Any:
        count = 0
        for action in range(self.table.actions):
            count += 1 if self.offers(action) else 0
        return self.sum() / count

    @does(np.dot, "Row")
    @does(np.dot, np.ndarray, commutes=True)
    @does(operator.matmul, "Row")
    @does(operator.matmul, np.ndarray, commutes=True)
    def dot(self, other: Any) -> Any:
        if len(other) != self.table.actions:
            raise ValueError("the two sides of the dot product differ in length")
        total = 0.0
        for action in range(self.table.actions):
            total += self.get(action) * other[action]
        return total

    def fill(self, value: float) -> None:
        for action in range(self.table.actions):
            self.table.write(self.state, action, value)

    def contents(self) -> Array:
        values = np.empty(self.table.actions)
        for action in range(self.table.actions):
            values[action] = self.offered(action)
        return values

    def _values(self) -> Array:
        return self.contents()

    def _put(self, index: tuple[int, ...], value: float) -> None:
        self.set(index[0], value)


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
    width: Fixed

    @property
    def actions(self) -> int:
        return int(self.width)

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
class Journal:
    """The changes to the learned table, kept only while someone is watching."""

    watching: bool
    moves: Pointer
    tally: Pointer


@struct
class Table(Cells):
    kind: int
    cells: Pointer
    start: int
    states: int
    width: Fixed
    mask: Fixed  # 1 if some actions are masked, else 0
    allowed: Pointer
    visits: Pointer
    journal: Journal

    @staticmethod
    def around(values: Array) -> "Table":
        """A table over a plain array, for use from Python."""
        states, actions = values.shape
        return Table(
            REMEMBERED, values.reshape(-1), 0, states, Fixed(actions), Fixed(0), None, None, Journal(False, None, None)
        )

    @property
    def masked(self) -> bool:
        return int(self.mask) != 0

    def offers(self, state: int, action: int) -> Any:
        return not self.masked or self.allowed[state * self.actions + action] != 0

    def stored(self, state: int, action: int) -> Any:
        return self.cells[self.start + state * self.actions + action]

    def read(self, state: int, action: int) -> Any:
        """A Python environment's mask can change, so an action that was ever taken here keeps its value."""
        if self.offers(state, action) or self.visits[state * self.actions + action] > 0:
            return self.stored(state, action)
        return MASKED

    def write(self, state: int, action: int, value: float) -> None:
        if self.kind >= COUNTED:
            refuse(READ_ONLY, 0, 0)
        if not self.masked or abs(value) < TOO_LARGE or self.read(state, action) != MASKED:
            self.store(state * self.actions + action, usable(value), math.nan)

    def store(self, cell: int, value: float, trace: float) -> None:
        if self.kind == LEARNED and self.journal.watching:
            note_move(self, cell, value, trace)
        self.cells[self.start + cell] = value

    def fill(self, value: float) -> None:
        for state in range(self.states):
            self.fill_row(state, value)

    @does(operator.iadd, Scaled)
    def add(self, change: Scaled) -> "Table":
        if self.kind >= COUNTED:
            refuse(READ_ONLY, 0, 0)
        if change.table.actions != self.actions:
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

    def _values(self) -> Array:
        size = self.states * self.actions
        values = np.reshape(self.cells[self.start : self.start + size], self.shape)
        return np.where(self.allowed.reshape(self.shape), values, MASKED) if self.masked else values


@seldom
def note_move(table: Table, cell: int, after: float, trace: float) -> None:
    """Notes that a cell is about to change, and whether that changes its state's greedy actions."""
    state, action = divmod(cell, table.actions)
    before = table.stored(state, action)
    rival = -math.inf
    for other in range(table.actions):
        if other != action and table.offers(state, other):
            rival = max(rival, table.stored(state, other))
    tally = table.journal.tally
    if (before > rival) != (after > rival) or (before < rival) != (after < rival):
        tally[GREEDY_CHANGED] = 1
    if tally[MOVES] < tally[ROOM]:
        move = table.journal.moves[tally[MOVES]]
        move.state = state
        move.action = action
        move.before = before
        move.after = after
        move.trace = trace
        tally[MOVES] += 1


@struct
class Column(ArrayLike):
    """One number for each state: V, or the traces and visits that go with it."""

    table: Any

    @does(len)
    def length(self) -> Any:
        return self.table.states

    @property
    def shape(self) -> tuple[int]:
        return (self.table.states,)

    @does(operator.getitem, int)
    def get(self, state: int) -> Any:
        return self.table.read(checked(state, self.table.states, NO_STATE), 0)

    @does(operator.setitem, int, float)
    def set(self, state: int, value: float) -> None:
        self.table.write(checked(state, self.table.states, NO_STATE), 0, value)

    def fill(self, value: float) -> None:
        self.table.fill(value)

    def mark(self, state: int) -> None:
        self.table.mark(state, 0)

    def any(self) -> Any:
        return self.table.any()

    @does(operator.mul, float, commutes=True)
    def times(self, factor: float) -> Any:
        return self.table.times(factor)

    @does(operator.iadd, Scaled)
    def add(self, change: Scaled) -> "Column":
        self.table.add(change)
        return self

    @does(operator.isub, Scaled)
    def subtract(self, change: Scaled) -> "Column":
        return self.add(change.times(-1.0))

    @does(operator.imul, float)
    def scale(self, factor: float) -> "Column":
        self.table.scale(factor)
        return self

    def _values(self) -> Array:
        return np.asarray(self.table)[:, 0]

    def _put(self, index: tuple[int, ...], value: float) -> None:
        self.set(index[0], value)


@struct
class Tables:
    """Several tables of one shape, side by side in memory."""

    first: Table
    count: int

    @does(len)
    def __len__(self) -> int:
        return self.count

    @does(operator.getitem, int)
    def __getitem__(self, i: int) -> Table:
        t = self.first
        start = t.start + checked(i, self.count, NO_ITEM) * t.states * t.actions
        return Table(t.kind, t.cells, start, t.states, t.width, t.mask, t.allowed, t.visits, t.journal)
