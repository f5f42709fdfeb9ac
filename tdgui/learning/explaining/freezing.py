"""Copies of the values that an algorithm's lines meet, since tables change before the explanation is shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.jit import Array
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.updates import Values, Whole
from tdgui.learning.structures.column import Column
from tdgui.learning.structures.linear import Weighted
from tdgui.learning.structures.row import Row
from tdgui.learning.structures.table import COUNTED, LEARNED, REMEMBERED, Cells, Scaled
from tdgui.learning.structures.traces import Alphas, Traces

MOST_KEPT = 1000  # numbers of an array
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass
class Freezer:
    algorithm: Algorithm
    starts: Array  # where each part of the algorithm's own memory begins
    cell: tuple[int, ...]  # this step's state, and its action if Q is learned
    alpha: float

    @property
    def learned(self) -> str:
        return "V" if self.algorithm.predicts else "Q"

    def freeze(self, value: Any) -> Any:
        """What a value is now, for the explanation to show later."""
        if isinstance(value, int | float | str):
            return value
        if isinstance(value, Row):
            return Values(self._whole(value.table), value.state, value.contents())
        if isinstance(value, Cells):
            return self._whole(value)
        if isinstance(value, Column):
            whole = self._whole(value.table)
            return whole._replace(cell=whole.cell[:1])
        if isinstance(value, Scaled):
            whole = self._whole(value.table)
            return Whole("", whole.value * value.factor * (self.alpha if value.own_alphas else 1), whole.cell)
        if isinstance(value, Alphas):
            return self.alpha * value.factor
        if isinstance(value, np.ndarray | ArrayLike):
            return np.array(value) if value.size <= MOST_KEPT else None
        return value.item() if isinstance(value, np.generic) else value

    def _whole(self, table: Any) -> Whole:
        state = min(self.cell[0], table.states - 1)
        action = min((*self.cell, 0)[1], table.actions - 1)
        value = float(table.stored(state, action))
        table = table.weights if isinstance(table, Weighted) else table
        if isinstance(table, Traces):
            return Whole("e", value, self.cell)
        if table.kind != REMEMBERED:
            name = {LEARNED: self.learned, COUNTED: "N"}.get(table.kind, "π")
            return Whole(name, value, self.cell, table.kind == LEARNED)
        part = int(np.searchsorted(self.starts, table.start, "right")) - 1
        name, memory = list(self.algorithm.declared.memory.items())[part]
        if memory.kind == "tables":
            place = (table.start - self.starts[part]) // (table.states * table.actions)
            name = f"{name[0]}{place + 1}" if name[1:] == "s" else f"{name}[{place}]"  # Qs[0] is the book's Q₁
        if len(name.rstrip("0123456789")) == 1:
            name = name.translate(SUBSCRIPTS)
        return Whole(name, value, self.cell, memory.start is None)
