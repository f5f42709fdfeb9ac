"""The few things that the loop needs and numba has no words for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Any = intrinsic
_cgutils: Any = cgutils


@_intrinsic  # type: ignore[untyped-decorator]
def local_copy(_: Any, record: Any) -> Any:
    """A copy of a record on the stack. No array can alias it, so its fields stay in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = _cgutils.alloca_once(builder, context.get_data_type(record))
        copy.align = 8
        _cgutils.raw_memcpy(builder, copy, arguments[0], ir.IntType(64)(record.size), 1)
        return copy

    return record(record), generate


@_intrinsic  # type: ignore[untyped-decorator]
def overwrite(_: Any, target: Any, record: Any) -> Any:
    """`target = record` in one move. numba's own assignment goes byte by byte."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _cgutils.raw_memcpy(builder, *arguments, ir.IntType(64)(record.size), 1)
        return context.get_dummy_value()

    return types.void(target, record), generate


@_intrinsic  # type: ignore[untyped-decorator]
def call_python(_: Any, address: Any, argument: Any) -> Any:
    """Calls the ctypes callback `void f(int64)` at an address. Unlike a function, an address can be cached."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callback = ir.FunctionType(ir.VoidType(), [ir.IntType(64)])
        builder.call(builder.inttoptr(arguments[0], callback.as_pointer()), [arguments[1]])
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


@_intrinsic  # type: ignore[untyped-decorator]
def call_with_pointer(_: Any, address: Any, pointer: Any) -> Any:
    """The same, for a C function that takes a pointer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), [arguments[1].type])
        builder.call(builder.inttoptr(arguments[0], function.as_pointer()), [arguments[1]])
        return context.get_dummy_value()

    return types.void(types.int64, pointer), generate


@_intrinsic  # type: ignore[untyped-decorator]
def address_of(_: Any, record: Any) -> Any:
    """Where a record is, for a callback to read and write it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return types.int64(record), generate
