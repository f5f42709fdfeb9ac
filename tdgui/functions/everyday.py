"""Everyday calls that numba lacks for single numbers. Importing this module teaches them to it."""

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
