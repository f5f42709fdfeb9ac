"""Everyday calls that numba lacks. Importing this module teaches them to it."""

from typing import Any

import numpy as np
from numba import types

from tdgui.compiled.jit import compiled_as

_types: Any = types


@compiled_as(float)
def _float_of_a_bool(value: Any) -> Any:
    return (lambda value: 1.0 if value else 0.0) if isinstance(value, _types.Boolean) else None


@compiled_as(np.clip)
def _clipped_number(value: Any, low: Any, high: Any) -> Any:
    if all(isinstance(each, _types.Integer | _types.Float) for each in (value, low, high)):
        return lambda value, low, high: min(max(value, low), high)
    return None


def _is_a_sequence(items: Any) -> bool:
    return isinstance(items, _types.List | _types.UniTuple | _types.Array) and getattr(items, "ndim", 1) == 1


@compiled_as(any)
def _any(items: Any) -> Any:
    return (lambda items: len([item for item in items if item]) > 0) if _is_a_sequence(items) else None


@compiled_as(all)
def _all(items: Any) -> Any:
    return (lambda items: len([item for item in items if not item]) == 0) if _is_a_sequence(items) else None
