"""Small classes that are written once, and work both in Python and in compiled code.

A compiled struct is passed by value and holds only numbers, records, pointers and other structs. So it costs nothing:
after inlining, `Q[state, action] += x` is one load and one store.
"""

import dataclasses
import inspect
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar, dataclass_transform

import numba.extending
import numpy as np
from numba.core import cgutils, imputils
from numba.core import types as numba_types
from numba.core.typing import templates

from tdgui.compiled.jit import ALLOCATING, PART, Array, Function, inline_allocating

Pointer: TypeAlias = Any  # compiled, an address that is indexed without checks; in Python, a flat array
Class = TypeVar("Class", bound=type)
_types: Any = numba_types
_numba: Any = numba.extending
_cgutils: Any = cgutils
_imputils: Any = imputils
_templates: Any = templates
_METHOD = {"jit_options": PART | ALLOCATING, "strict": False}

# For each operator or function: the kinds of its operands, and the method that does it.
_operations: dict[Any, list[tuple[tuple[Any, ...], Callable[..., Any]]]] = {}
# The usual operands in the interpreter, where asking numba's types about each would take most of the time.
_PLAIN_KINDS: dict[type, type] = {int: int, np.int64: int, float: float, np.float64: float}
METHODS: set[str] = set()  # the names of all structs' methods


class PointerType(_types.CPointer):  # type: ignore[misc]
    pass


_numba.register_model(PointerType)(_numba.models.PointerModel)


def pointer(array: Array) -> Pointer:
    """A contiguous array's items, in a row."""
    return array.reshape(-1)


@_numba.type_callable(pointer)  # type: ignore[untyped-decorator]
def _type_pointer(_: Any) -> Any:
    return lambda array: PointerType(array.dtype)


@_numba.lower_builtin(pointer, _types.Array)  # type: ignore[untyped-decorator]
def _lower_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


@_numba.lower_builtin(operator.getitem, PointerType, _types.Integer)  # type: ignore[untyped-decorator]
def _lower_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """numba's own pointers cannot give records."""
    kind = signature.return_type
    address = _address(context, builder, signature, arguments)
    if isinstance(kind, _types.Number):
        return _of_its_own_type(builder.load(address), kind)
    return context.unpack_value(builder, kind, address)


@_numba.lower_builtin(operator.setitem, PointerType, _types.Integer, _types.Number)  # type: ignore[untyped-decorator]
def _lower_store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kind = signature.args[0].dtype
    value = context.cast(builder, arguments[2], signature.args[2], kind)
    _of_its_own_type(builder.store(value, _address(context, builder, signature, arguments)), kind)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [context.cast(builder, arguments[1], signature.args[1], _types.intp)])


def _of_its_own_type(access: Any, kind: Any) -> Any:
    """Tells LLVM that no array holds numbers of two types. So storing a weight does not make it read an index again."""
    module = access.module
    zero = _cgutils.int32_t(0)
    numbers = module.add_metadata([str(kind), module.add_metadata(["tdgui's arrays"]), zero])
    access.set_metadata("tbaa", module.add_metadata([numbers, numbers, zero]))
    return access


class StructType(_types.Type):  # type: ignore[misc]
    mutable = True  # or numba would turn += into +
    python_class: Any
    reference_type: Any

    def __init__(self, members: Sequence[Any]) -> None:
        self.members = tuple(members)
        super().__init__(f"{type(self).__name__}({', '.join(map(str, members))})")


def _as_stored(member: Any) -> Any:
    """A truth value takes a whole byte. LLVM cannot follow a single bit through memory, and would lose constants."""
    return _types.uint8 if member == _types.boolean else member


class _StructModel(_numba.models.StructModel):  # type: ignore[misc]
    """A struct has one form wherever it goes. numba's own would copy the records that it points to."""

    def __init__(self, manager: Any, kind: StructType) -> None:
        names = [field.name for field in dataclasses.fields(kind.python_class)]
        super().__init__(manager, kind, list(zip(names, map(_as_stored, kind.members), strict=True)))

    def _type(self) -> Any:
        return self.get_value_type()

    def _same(self, _: Any, value: Any) -> Any:
        return value

    def load_from_data_pointer(self, builder: Any, address: Any, align: Any = None) -> Any:
        return builder.load(address, align=align)

    get_data_type = get_return_type = _type
    as_data = from_data = as_return = from_return = _same


def _kind(operand: Any) -> Any:
    """The class that stands for an operand, given the operand itself or its numba type."""
    if kind := _PLAIN_KINDS.get(type(operand)):
        return kind
    if type(operand) is tuple and len(operand) == 2 and type(operand[0]) is type(operand[1]) is int:
        return tuple
    if isinstance(operand, StructType):
        return operand.python_class
    if isinstance(operand, int | np.integer | _types.Integer):
        return int
    if isinstance(operand, float | np.floating | np.bool_ | _types.Float | _types.Boolean):
        return float
    if isinstance(operand, tuple | _types.BaseTuple):
        return tuple if len(operand) == 2 and _kind(operand[0]) is _kind(operand[1]) is int else object
    if isinstance(operand, np.ndarray | _types.Array):
        return np.ndarray if operand.ndim == 1 else object
    return type(operand)


def _fits(kind: Any, wanted: Any) -> bool:
    return issubclass(kind, wanted) or (kind is int and wanted is float)


def implementation(operation: Any, operands: Sequence[Any]) -> Callable[..., Any] | None:
    """The method that does an operation on these operands, if a struct has one."""
    return _implementation(operation, *map(_kind, operands))


@cache
def _implementation(operation: Any, *kinds: Any) -> Callable[..., Any] | None:
    for wanted, method in _operations.get(operation, ()):
        if len(wanted) == len(kinds) and all(map(_fits, kinds, wanted)):
            return method
    return None


def is_done_by_structs(operation: Any) -> bool:
    return any(operation is known for known in _operations)


def does(operation: Any, *others: Any, commutes: bool = False) -> Callable[[Function], Function]:
    """Makes a method the meaning of an operator or function, when the operands after `self` are of these kinds.

    A kind is `int`, `float` (any number), `tuple` (two ints), `np.ndarray` (of one dimension) or a struct's name.
    """

    def mark(method: Any) -> Any:
        method.operations = [*getattr(method, "operations", []), (operation, others, commutes)]
        return method

    return mark


def _add_operation(operation: Any, kinds: tuple[Any, ...], method: Callable[..., Any]) -> None:
    if operation not in _operations:
        _operations[operation] = []
        _numba.overload(operation, **_METHOD)(lambda *operands: implementation(operation, operands))
    _operations[operation].append((kinds, method))
    _implementation.cache_clear()


def _add_method(cls: type, numba_type: type, name: str, method: Any) -> None:
    if isinstance(method, property):
        _numba.overload_attribute(numba_type, name, **_METHOD)(lambda _: method.fget)
        return

    def choose(*_: Any, **__: Any) -> Any:
        return method

    METHODS.add(name)
    choose.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    _numba.overload_method(numba_type, name, **_METHOD)(choose)
    for operation, others, commutes in getattr(method, "operations", ()):
        kinds = [cls if kind == cls.__name__ else kind for kind in others]
        _add_operation(operation, (cls, *kinds), method)
        if commutes:
            _add_operation(operation, (*kinds, cls), _swapped(inline_allocating(method)))


def _swapped(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda other, self: method(self, other)


def by_reference(value: Any) -> Any:
    """The same struct, kept in the caller's frame and passed by its address. A large one then compiles far sooner."""
    return value


@_numba.type_callable(by_reference)  # type: ignore[untyped-decorator]
def _type_reference(_: Any) -> Any:
    return lambda value: value.reference_type(value.members)


@_numba.lower_builtin(by_reference, StructType)  # type: ignore[untyped-decorator]
def _lower_reference(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _cgutils.alloca_once_value(builder, arguments[0])
    return builder.bitcast(address, context.get_value_type(signature.return_type))


def _add_field(numba_type: Any, place: int, name: str) -> None:
    class Field(_templates.AttributeTemplate):  # type: ignore[misc]
        key = numba_type

        def generic_resolve(self, kind: StructType, attribute: str) -> Any:
            return kind.members[place] if attribute == name else None

    def as_member(context: Any, builder: Any, kind: StructType, stored: Any) -> Any:
        member = kind.members[place]
        return context.cast(builder, stored, _as_stored(member), member)

    def from_value(context: Any, builder: Any, kind: StructType, value: Any) -> Any:
        member = as_member(context, builder, kind, builder.extract_value(value, place))
        return _imputils.impl_ret_borrowed(context, builder, kind.members[place], member)

    def from_reference(context: Any, builder: Any, kind: StructType, address: Any) -> Any:
        whole = builder.bitcast(address, context.get_value_type(numba_type(kind.members)).as_pointer())
        return as_member(context, builder, kind, builder.load(_cgutils.gep_inbounds(builder, whole, 0, place)))

    _templates.infer_getattr(Field)
    _numba.lower_getattr(numba_type, name)(from_value)
    _numba.lower_getattr(numba_type.reference_type, name)(from_reference)


@dataclass_transform()
def struct(cls: Class) -> Class:
    """A dataclass whose fields, properties and public methods can also be used in compiled code."""
    dataclasses.dataclass(eq=False, repr=False)(cls)
    names = [field.name for field in dataclasses.fields(cls)]
    home = {"__module__": cls.__module__, "__qualname__": f"{cls.__name__}.numba_type"}  # where pickle finds it
    numba_type: Any = type(cls.__name__, (StructType,), home | {"python_class": cls})
    cls.numba_type = numba_type  # type: ignore[attr-defined]
    _PLAIN_KINDS[cls] = cls
    home["__qualname__"] += ".reference_type"
    numba_type.reference_type = type(f"{cls.__name__}Reference", (numba_type,), home)

    class Constructor(_templates.AbstractTemplate):  # type: ignore[misc]
        key = cls

        def generic(self, arguments: Any, _: Any) -> Any:
            members = [_types.unliteral(argument) for argument in arguments]
            return numba_type(members)(*members)

    def construct(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made = _cgutils.create_struct_proxy(signature.return_type)(context, builder)
        for name, member, value in zip(names, signature.args, arguments, strict=True):
            setattr(made, name, context.cast(builder, value, member, _as_stored(member)))
        return _imputils.impl_ret_borrowed(context, builder, signature.return_type, made._getvalue())

    _numba.register_model(numba_type)(_StructModel)
    _numba.register_model(numba_type.reference_type)(_numba.models.OpaqueModel)
    _templates.infer_global(cls, _types.Function(Constructor))
    _numba.lower_builtin(cls, _types.VarArg(_types.Any))(construct)
    for place, name in enumerate(names):
        _add_field(numba_type, place, name)
    for name, member in inspect.getmembers_static(cls):
        public = not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
        if public or hasattr(member, "operations"):
            _add_method(cls, numba_type, name, member)
    return cls
