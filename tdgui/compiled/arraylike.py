"""Structs that stand in for NumPy arrays.

What a struct's own methods do not cover is done by NumPy on a copy. The copy is read-only, so no write is ever lost.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import imputils
from numba.extending import intrinsic

from tdgui.compiled.jit import Array, inline_allocating
from tdgui.compiled.structs import StructType, implementation

_intrinsic: Any = intrinsic
_imputils: Any = imputils
OPERATORS: dict[Any, Any] = {np.multiply: operator.mul, np.matmul: operator.matmul}
IN_PLACE: dict[Any, Any] = {np.add: operator.iadd, np.subtract: operator.isub, np.multiply: operator.imul}


class ArrayLike(np.lib.mixins.NDArrayOperatorsMixin):
    """The Python side. A subclass gives its values by `_values`, and takes one by `_put`."""

    def _values(self) -> Array:
        raise NotImplementedError

    def _put(self, index: tuple[int, ...], value: float) -> None:
        raise TypeError("this cannot be written to")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        values = np.array(self._values(), dtype)
        values.flags.writeable = bool(copy)
        return values

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        in_place = out is not None and out[0] is inputs[0]
        own = implementation((IN_PLACE if in_place else OPERATORS).get(ufunc), inputs)
        if own and method == "__call__" and not options and (in_place or out is None):
            return own(*inputs)
        result = getattr(ufunc, method)(*map(_plain, inputs), **options)
        if out is None:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if not options and (own := implementation(function, arguments)):
            return own(*arguments)
        return function(*map(_plain, arguments), **{name: _plain(value) for name, value in options.items()})

    def __len__(self) -> int:
        own = implementation(len, [self])
        return int(own(self)) if own else len(self._values())

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if own := implementation(operator.getitem, (self, key)):
            return own(self, key)
        whole = np.asarray(self)
        found = whole[key]
        return _View(self, key) if np.may_share_memory(found, whole) else found

    def __setitem__(self, key: Any, value: Any) -> None:
        if own := implementation(operator.setitem, (self, key, value)):
            own(self, key, value)
            return
        before = np.asarray(self)
        after = before.astype(float)
        after[key] = value
        for index in map(tuple, np.argwhere(after != before).tolist()):
            self._put(index, after[index])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a table has no attribute {name!r}")
        return getattr(np.asarray(self), name)

    def __repr__(self) -> str:
        return str(np.asarray(self))


class _View(ArrayLike):
    """A slice. As in NumPy, writing to it writes to the whole."""

    def __init__(self, whole: ArrayLike, key: Any) -> None:
        self._whole = whole
        self._key = key

    def _values(self) -> Array:
        values: Array = np.asarray(self._whole)[self._key]
        return values

    def __setitem__(self, key: Any, value: Any) -> None:
        after = np.array(self)
        after[key] = value
        self._whole[self._key] = after


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return np.asarray(value) if isinstance(value, ArrayLike) else value


@inline_allocating
def _contents(value: Any) -> Any:
    return value.contents()


@_intrinsic  # type: ignore[untyped-decorator]
def plain(typing: Any, value: Any) -> Any:
    """The compiled side: a read-only copy of a struct that has `contents`, and anything else as it is."""
    if not (isinstance(value, StructType) and hasattr(value.python_class, "contents")):
        return value(value), lambda context, builder, _, given: _imputils.impl_ret_borrowed(
            context, builder, value, given[0]
        )
    function = typing.resolve_value_type(_contents)
    call = function.get_call_type(typing, (value,), {})
    result = call.return_type.copy(readonly=True) if hasattr(call.return_type, "ndim") else call.return_type

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return context.get_function(function, call)(builder, given)

    return result(value), generate
