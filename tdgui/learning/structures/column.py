"""Tables with one number for each state."""

import operator
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.jit import Array
from tdgui.compiled.structs import does, struct
from tdgui.learning.structures.checks import NO_STATE, checked
from tdgui.learning.structures.table import Scaled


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
