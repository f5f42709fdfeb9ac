"""Records laid out field by field, so that a loop over several of them can use vector instructions.

A lane reads and writes like the record that it was loaded from, so the same function serves both.
"""

import operator
import zlib
from functools import cache
from typing import Any

import numba.extending
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing import templates

from tdgui.compiled.structs import Pointer, PointerType, does, struct

LANES = 32  # with more, their tables crowd the cache
NUMBERS = 64
WORD = ir.IntType(64)  # every number has one, whatever its type
_numba: Any = numba.extending
_cgutils: Any = cgutils
_templates: Any = templates
_types: Any = types


@cache
def have_wide_vectors() -> bool:
    """Whether lanes pay on the processor that is compiled for. On x86 they need AVX2."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    return "x86" not in triple or "+avx2" in features


@struct
class Span:
    """Evenly spaced items, for tdgui's own use: its indices are not checked."""

    items: Pointer
    start: int
    count: int
    stride: int

    @does(len)
    def __len__(self) -> int:
        return self.count

    @does(operator.getitem, int)
    def __getitem__(self, i: int) -> Any:
        return self.items[self.start + i * self.stride]

    @does(operator.setitem, int, float)
    def __setitem__(self, i: int, value: float) -> None:
        self.items[self.start + i * self.stride] = value


class LaneType(_types.Type):  # type: ignore[misc]
    """The address of a lane's first word. Its next word is LANES further on."""

    def __init__(self, record: Any) -> None:
        self.record = record
        self.first_word: dict[str, int] = {}
        self.words = 0
        for name, kind in record.members:
            self.first_word[name] = self.words
            self.words += getattr(kind, "nitems", 1)
        super().__init__(f"Lane{self.words}_{zlib.crc32(str(record).encode())}")


@_numba.register_model(LaneType)
class _LaneModel(_numba.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LaneType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


def _word(builder: Any, lane: Any, word: int) -> Any:
    return builder.gep(lane, [WORD(word * LANES)], inbounds=True)


def _read(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    if kind == _types.boolean:
        return builder.icmp_unsigned("!=", builder.load(address), WORD(0))
    return builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()))


def _write(builder: Any, address: Any, kind: Any, value: Any) -> None:
    value = builder.zext(value, WORD) if kind == _types.boolean else value
    builder.store(value, builder.bitcast(address, value.type.as_pointer()))


@_templates.infer_getattr
class _Fields(_templates.AttributeTemplate):  # type: ignore[misc]
    key = LaneType

    def generic_resolve(self, lane: LaneType, name: str) -> Any:
        kind = lane.record.typeof(name) if name in lane.first_word else None
        if isinstance(kind, _types.NestedArray):
            return Span.numba_type([PointerType(kind.dtype), _types.int64, _types.int64, _types.int64])  # type: ignore[attr-defined]
        return kind


@_numba.lower_getattr_generic(LaneType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, lane: LaneType, value: Any, name: str) -> Any:
    address = _word(builder, value, lane.first_word[name])
    kind = _Fields.generic_resolve(None, lane, name)  # type: ignore[arg-type]
    if kind == lane.record.typeof(name):
        return _read(context, builder, address, kind)
    span = _cgutils.create_struct_proxy(kind)(context, builder)
    span.items = builder.bitcast(address, span.items.type)
    span.count = WORD(lane.record.typeof(name).nitems)
    span.stride = WORD(LANES)
    return span._getvalue()


@_numba.lower_setattr_generic(LaneType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    lane, given = signature.args
    kind = lane.record.typeof(name)
    value = context.cast(builder, arguments[1], given, kind)
    _write(builder, _word(builder, arguments[0], lane.first_word[name]), kind, value)


@_numba.intrinsic  # type: ignore[untyped-decorator]
def new_lanes(_: Any, records: Any) -> Any:
    """The first of LANES lanes for an array's records. They are on the stack, where no array can alias them."""
    lane = LaneType(records.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _on_the_stack(builder, WORD, lane.words * LANES)

    return lane(records), generate


@_numba.intrinsic  # type: ignore[untyped-decorator]
def new_numbers(_: Any) -> Any:
    """Room on the stack for NUMBERS numbers in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _on_the_stack(builder, ir.DoubleType(), NUMBERS * LANES)

    return PointerType(_types.float64)(), generate


def _on_the_stack(builder: Any, item: Any, count: int) -> Any:
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(item, count))
    room.align = 64
    return builder.bitcast(room, item.as_pointer())


@_numba.intrinsic  # type: ignore[untyped-decorator]
def lane_at(_: Any, first: Any, place: Any) -> Any:
    """The lane, or a lane's numbers, so many on from the first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]], inbounds=True)

    return first(first, _types.int64), generate


@_numba.intrinsic  # type: ignore[untyped-decorator]
def copy_fields(_: Any, target: Any, source: Any) -> Any:
    """`target = source`, where one is a lane and the other is a lane or a record."""
    lane = target if isinstance(target, LaneType) else source

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def place(side: int, name: str, item: int) -> Any:
            holder = signature.args[side]
            start = arguments[side]
            if isinstance(holder, LaneType):
                return _word(builder, start, lane.first_word[name] + item)
            byte = builder.gep(builder.bitcast(start, _cgutils.voidptr_t), [WORD(holder.offset(name) + 8 * item)])
            return byte if holder.typeof(name) == _types.boolean else builder.bitcast(byte, WORD.as_pointer())

        for name, kind in lane.record.members:
            for item in range(getattr(kind, "nitems", 1)):
                to = place(0, name, item)
                value = builder.load(place(1, name, item))
                is_wider = value.type.width > to.type.pointee.width
                builder.store((builder.trunc if is_wider else builder.zext)(value, to.type.pointee), to)
        return context.get_dummy_value()

    return _types.void(target, source), generate
