"""The form of a task's states. A state is kept as a row of floats, and is put back in its form for each call."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import types

from tdgui.settings import limits
from tdgui.worlds.functional.turns import KINDS, BadResult, state_numbers

_types: Any = types


class StateForm(NamedTuple):
    example: Any  # a state that `reset` gave
    kinds: tuple[type, ...]  # of each of its numbers: one of KINDS

    @classmethod
    def of(cls, example: Any) -> "StateForm":
        numbers = state_numbers("reset", example)
        if len(numbers) > limits.STATE_NUMBERS:
            raise BadResult("reset", f"a state of {len(numbers):,} numbers. The limit is {limits.STATE_NUMBERS}")
        return cls(example, tuple(map(type, numbers)))

    def source(self, names: dict[str, Any]) -> str:
        """An expression for the state that `turn.pose` holds. What it refers to is added to `names`."""
        numbers = (f"as_kind({kind.__name__}, turn.pose[{i}])" for i, kind in enumerate(self.kinds))
        return _source(self.example, numbers, names)

    def widened(self, returned: Any) -> "StateForm":
        """The form that also holds a state of this numba type. `reset` may give 0 for what `step` makes a float."""
        found = _kinds(self.example, returned)
        if len(found) != len(self.kinds):
            return self  # the step itself will be refused
        wider = [max(old, new, key=KINDS.index) for old, new in zip(self.kinds, found, strict=True)]
        return self._replace(kinds=tuple(wider))


def _source(example: Any, numbers: Iterator[str], names: dict[str, Any]) -> str:
    """An expression with the structure of `example`, and the next of `numbers` in place of each of its numbers."""
    has_parts = isinstance(example, tuple | list) or (isinstance(example, np.ndarray) and example.ndim > 0)
    if not has_parts:
        return next(numbers)
    parts = "".join(f"{_source(part, numbers, names)}, " for part in example)
    if isinstance(example, list):
        return f"[{parts}]"
    if type(example) is tuple:
        return f"({parts})"
    if isinstance(example, np.ndarray):
        names["array"] = np.array
        return f"array([{parts}])"
    name = f"named_{type(example).__name__}"
    names[name] = type(example)
    return f"{name}({parts})"


def _kinds(example: Any, returned: Any) -> list[type]:
    """The kind of each number in a numba type. An array's or a list's type has no length, so `example` gives it."""
    returned = _types.unliteral(returned)
    if isinstance(returned, _types.BaseTuple):
        has_parts = isinstance(example, tuple | list | np.ndarray) and len(example) == len(returned)
        examples = example if has_parts else [0] * len(returned)
        parts = zip(examples, returned.types, strict=True)
        return [kind for part, its_type in parts for kind in _kinds(part, its_type)]
    if isinstance(returned, _types.Array | _types.List):
        return _kinds(0, returned.dtype) * len(state_numbers("reset", example))
    if isinstance(returned, _types.Boolean):
        return [bool]
    return [int if isinstance(returned, _types.Integer) else float]
