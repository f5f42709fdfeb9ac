"""The few things that the loop needs and numba has no words for."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import intrinsic

from tdgui.compiled.jit import compiled_as

CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)  # what `call_python` can call
BITS_OF_2_TO_52 = 0x4330000000000000  # the low 52 of them count in ones
_intrinsic: Any = intrinsic
_extending: Any = extending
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
    """Calls the CALLBACK at an address. Unlike a function, an address can be cached."""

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


@_intrinsic  # type: ignore[untyped-decorator]
def as_tuple(_: Any, numbers: Any) -> Any:
    """The items of a record's array field."""
    result = types.UniTuple(numbers.dtype, numbers.nitems)  # type: ignore[no-untyped-call]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(numbers)(context, builder, arguments[0]).data
        items = [builder.load(builder.gep(first, [ir.IntType(64)(i)])) for i in range(numbers.nitems)]
        return context.make_tuple(builder, result, items)

    return result(numbers), generate


@_intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda context, builder, _, given: builder.cttz(given[0], ir.IntType(1)(1))


def either(test: Any, if_so: Any, otherwise: Any) -> Any:
    """`if_so if test else otherwise`, with both worked out first. With no branch, lanes can do it together."""
    return if_so if test else otherwise


def rarely(test: Any) -> Any:
    """`test`, with a hint that it is nearly always false. The compiler then keeps its registers for the other way."""
    return test


# LLVM only heeds the hint in the function that has the branch, so `rarely` is built into its caller.
_extending.type_callable(rarely)(lambda context: lambda test: types.boolean)


@_extending.lower_builtin(rarely, types.Any)  # type: ignore[untyped-decorator]
def _expect_false(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bit = ir.IntType(1)
    expect = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit, bit]))
    return builder.call(expect, [context.is_true(builder, signature.args[0], arguments[0]), bit(0)])


def known_below(index: Any, count: int) -> Any:
    """Promises that an index is from 0 to count − 1, so that the compiler drops the checks on it."""
    return index


def small(number: Any) -> Any:
    """`int(number)`, where that is below 2**31. Vector instructions can convert and multiply such numbers."""
    return int(number)


def as_float(number: Any) -> Any:
    """`float(number)`, where that is from 0 to 2**52, in a way that vector instructions can follow."""
    return float(number)


def is_whole(number: float) -> Any:
    return number % 1 == 0


@_intrinsic  # type: ignore[untyped-decorator]
def _select(typing: Any, test: Any, if_so: Any, otherwise: Any) -> Any:
    kind = if_so if if_so == otherwise else typing.unify_types(if_so, otherwise)
    return kind(types.boolean, kind, kind), lambda context, builder, _, arguments: builder.select(*arguments)


@_intrinsic  # type: ignore[untyped-decorator]
def _assume_below(_: Any, index: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", arguments[0], ir.IntType(64)(0)))
        builder.assume(builder.icmp_unsigned("<", *arguments))
        return arguments[0]

    return types.int64(types.int64, types.int64), generate


@_intrinsic  # type: ignore[untyped-decorator]
def _float_with_bits(_: Any, bits: Any) -> Any:
    return types.float64(types.int64), lambda context, builder, _, given: builder.bitcast(given[0], ir.DoubleType())


compiled_as(as_float)(lambda number: lambda number: _float_with_bits(number | BITS_OF_2_TO_52) - 2.0**52)
compiled_as(either)(lambda test, if_so, otherwise: lambda test, if_so, otherwise: _select(test, if_so, otherwise))
compiled_as(known_below)(lambda index, count: lambda index, count: _assume_below(index, count))
compiled_as(small)(lambda number: lambda number: np.int64(np.int32(number)))
compiled_as(is_whole)(lambda number: lambda number: np.floor(number) == number)
