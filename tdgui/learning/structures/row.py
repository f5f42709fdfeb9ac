"""One state's values."""

import math
import operator
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.jit import Array
from tdgui.compiled.structs import does, struct
from tdgui.learning.structures.checks import (
    MASKED,
    NO_ACTION,
    checked,
)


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
