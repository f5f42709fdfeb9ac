"""Checks on each index and value that an algorithm uses, so that no mistake can crash the process or spoil a run."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import compiled_as, inline

# What a masked action reads as. It never wins a maximum, and unlike −inf it vanishes when its probability is 0.
MASKED = -1e300
TOO_LARGE = 1e200
NO_STATE, NO_ACTION, NO_ITEM, READ_ONLY, UNUSABLE, FORGOTTEN, NO_TABLE = range(7)


def refuse(cause: int, value: Any, count: int) -> None:
    """Raises the error for a bad index or value. Compiled code raises a bare one, and Python is asked for the words."""
    if cause in (NO_STATE, NO_ACTION, NO_ITEM):
        thing = {NO_STATE: "state", NO_ACTION: "action", NO_ITEM: "item"}[cause]
        raise IndexError(
            f"there is no {thing} {value}: " + (f"they go from 0 to {count - 1}" if count else "none are left")
        )
    if cause == READ_ONLY:
        raise ValueError("N and next_policy are kept up to date for you, so they cannot be written to")
    if cause == FORGOTTEN:
        raise IndexError(
            f"the features of the episode's state {value} are no longer kept. Ask for episode to keep them"
        )
    if cause == NO_TABLE:
        raise ValueError("with features there is no whole table. Use one state at a time, or Q += step * e")
    if TOO_LARGE <= abs(value) < math.inf:
        raise ValueError(f"it would store {value:.3g}. Either the values have blown up, or it uses a masked action's")
    raise ValueError(f"it would store {value}, which is not a usable number")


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
