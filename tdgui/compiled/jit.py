"""How functions are compiled."""

import builtins
from collections.abc import Callable
from operator import itemgetter
from types import CodeType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from tdgui.compiled.cache import KernelCache
from tdgui.compiled.pipeline import KernelCompiler, PackingKernelCompiler, PartCompiler, UserPartCompiler

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Record: TypeAlias = Any  # one element of a structured array, whose fields read as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

# Our own compiled code allocates nothing, so it needs no reference counts. It checks its indices itself.
OPTIONS: dict[str, Any] = {"_nrt": False, "boundscheck": False, "error_model": "numpy", "no_cfunc_wrapper": True}
ALLOCATING = OPTIONS | {"_nrt": True}
PART: dict[str, Any] = {"forceinline": True, "pipeline_class": PartCompiler}
_closures: dict[Any, Any] = {}


def inline(function: Function) -> Function:
    """A plain Python function that a kernel can also call, at no cost."""
    return register_jitable(**PART | OPTIONS)(function)


def inline_once(function: Function) -> Function:
    """`inline` for a closure. Those that close over the same values are one function, and so are compiled once."""
    key = function.__code__, *(cell.cell_contents for cell in function.__closure__ or ())
    if key not in _closures:
        _closures[key] = inline(function)
    return cast(Function, _closures[key])


def inline_allocating(function: Function) -> Function:
    """The same, for one that makes arrays."""
    return register_jitable(**PART | ALLOCATING)(function)


def inline_checked(function: Function) -> Function:
    """The same, for a user's function: it may make arrays, and its indices are checked."""
    return register_jitable(**_for_users(function))(function)


def inline_strict(function: Function) -> Function:
    """The same, and dividing by zero is an error, as in Python."""
    return register_jitable(**_for_users(function) | {"error_model": "python"})(function)


def _for_users(function: Callable[..., Any]) -> dict[str, Any]:
    """`print` and `objmode` need what only numba's own pipeline sets up."""
    pipeline = {} if _calls_python(function.__code__, function.__globals__) else {"pipeline_class": UserPartCompiler}
    return {"forceinline": True, **ALLOCATING, "boundscheck": True, **pipeline}


def _calls_python(code: CodeType, scope: dict[str, Any]) -> bool:
    """Under any name. Functions and comprehensions inside a function are compiled as part of it."""
    used = (scope.get(name, getattr(builtins, name, None)) for name in code.co_names)
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    is_direct = any(value is print or value is numba.objmode for value in used)
    return is_direct or any(_calls_python(each, scope) for each in inner)


def seldom(function: Function) -> Function:
    """A function that a kernel seldom calls. Left out of line and marked as cold, it keeps the hot path short."""
    return register_jitable(**PART | OPTIONS | {"forceinline": False})(function)


def compiled_as(function: Callable[..., Any]) -> Callable[[Function], Function]:
    """Marks what stands for a Python function in compiled code: given its arguments' types, it returns the code."""
    options: Any = PART | ALLOCATING
    return cast(Any, overload(function, jit_options=options, strict=False))  # type: ignore[no-any-return]


def kernel(function: Function, nogil: bool = True, packs_vectors: bool = False) -> Function:
    """An entry from Python into compiled code, compiled on first use and kept on disk under its qualified name."""
    compiler = PackingKernelCompiler if packs_vectors else KernelCompiler
    dispatcher: Any = numba.njit(nogil=nogil, pipeline_class=compiler, **OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__.rpartition('.')[2]}-{function.__qualname__}")
    return cast(Function, dispatcher)


class Fields(np.void):  # type: ignore[misc]
    """A record whose fields read and write as attributes, as in compiled code. `np.record` takes ten times as long."""

    __setattr__ = np.void.__setitem__


def record_type(**fields: Any) -> np.dtype[Any]:
    for name in fields:
        setattr(Fields, name, property(itemgetter(name)))
    return np.dtype((Fields, np.dtype(list(fields.items()), align=True)))
