"""A user's function of the observation that returns a list of numbers: read once, and called compiled if it can be."""

import ctypes
import inspect
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numba
import numpy as np
from gymnasium.spaces import Box

from tdgui.compiled.cache import KernelCache
from tdgui.compiled.jit import ALLOCATING, Array, compiled_as
from tdgui.errors import CodeError, InputError, NeedsConsent, bad_setting, brief, notices, suggest
from tdgui.functions.code import Code, error_at, failure, operations_of, undecorated, without_comments
from tdgui.functions.gathering import gather
from tdgui.functions.linking import Linker
from tdgui.settings.algorithms import python_file
from tdgui.settings.functions import OwnFunction
from tdgui.settings.text_files import read_text
from tdgui.worlds.spaces import observation_from

CALLBACK = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_double))
INDICES_WANTED = "with SIZE = {size}, it should return whole numbers from 0 to {last}"
_numba: Any = numba
_making_a_callback = Lock()


@dataclass(eq=False)
class ObservationFunction:
    setting: str  # the one that names it, such as "features"
    code: Code
    entry: str
    operations: Any = None  # its bytecode, if its text cannot be read, as with a lambda

    def __getstate__(self) -> dict[str, Any]:
        return {"setting": self.setting, "code": self.code, "entry": self.entry, "operations": self.operations}

    @cached_property
    def function(self) -> Any:
        """The function object. Asking for it runs the user's code."""
        found = undecorated(self.code.namespace.get(self.entry))
        if not inspect.isfunction(found):
            names = [name for name, value in self.code.namespace.items() if inspect.isfunction(value)]
            reason = f"it has no function {self.entry}(observation). {suggest(self.entry, names)}"
            raise bad_setting(self.setting, self.code.name, reason)
        return found

    @property
    def meaning(self) -> str:
        """Its code, less comments and layout."""
        siblings = {module: without_comments(text) for module, text in sorted(self.code.siblings.items())}
        return repr((self.entry, without_comments(self.code.source) or self.operations, siblings))

    @property
    def runs_as_python(self) -> bool:
        """Whether the loop has had to call back into the interpreter for it."""
        return any(isinstance(callback, CALLBACK) for callback in self._callbacks.values())

    @cached_property
    def _callbacks(self) -> dict[Any, Any]:
        return {}

    @cached_property
    def _in_python(self) -> Any:
        return Linker(compiled=False).link(self.function)

    def numbers(self, space: Any, values: Sequence[float], length: int | None = None) -> Array:
        """What it returns for the observation that has these values."""
        observation = observation_from(space, values)
        try:
            return self._checked(self._in_python(observation), length)
        except (Exception, SystemExit) as raised:
            raise self.error(failure(raised, self.code.name), observation) from None

    def _checked(self, answer: Any, length: int | None) -> Array:
        numbers = np.atleast_1d(answer)
        if numbers.dtype.kind not in "biuf" or numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
            raise self.fault(f"it returned {brief(answer)}, which is not a list of finite numbers")
        if length is not None and len(numbers) != length:
            raise self.fault(f"it returned {len(numbers)} numbers, where it should return {length}")
        return numbers.astype(float)

    def fault(self, cause: str) -> CodeError:
        """An error that points to the function's first line."""
        return error_at(self.function.__code__.co_filename, self.function.__code__.co_firstlineno, cause)

    def error(self, error: CodeError, observation: Any) -> CodeError:
        """The same error, with the observation and the setting added."""
        error.args = (f"{error}\nThe observation was {brief(observation)}.",)
        error.setting = self.setting
        return error

    def address(self, space: Any, dimensions: int, length: int) -> int:
        """The address of a C function that takes one array: an observation's values, and then room for the answer.

        It writes no answer if the function fails. The address is valid for as long as this object is kept.
        """
        key = repr(space), dimensions, length
        with _making_a_callback:
            if key not in self._callbacks:
                self._callbacks[key] = self._callback(space, dimensions, length)
            return int(self._callbacks[key].address)

    def _callback(self, space: Any, dimensions: int, length: int) -> Any:
        if isinstance(space, Box) and len(space.shape) == 1:
            try:
                return self._compiled(space.dtype.type, dimensions, length)
            except Exception:  # numba raises many kinds
                notices.warning("%s runs as Python, which is far slower: numba cannot compile it.", self.entry)

        def answer(numbers: Any) -> None:
            try:
                found = self.numbers(space, numbers[:dimensions], length)
                room = ctypes.addressof(numbers.contents) + found.itemsize * dimensions
                ctypes.memmove(room, found.ctypes.data, found.nbytes)
            except BaseException:  # the loop has to leave in good order. Its caller asks again for the cause.
                return

        callback: Any = CALLBACK(answer)
        callback.address = ctypes.cast(callback, ctypes.c_void_p).value
        return callback

    def _compiled(self, dtype: Any, dimensions: int, length: int) -> Any:
        linker = Linker(compiled=True)
        function = linker.link(self.function)

        def answer(address: Any) -> None:
            numbers = _numba.carray(address, dimensions + length)
            try:
                found = _as_sequence(function(numbers[:dimensions].astype(dtype)))
            except Exception:
                return
            if len(found) == length:
                for k in range(length):
                    numbers[dimensions + k] = found[k]

        answer.__qualname__ = f"answer_{linker.short_digest}_{dtype.__name__}_{dimensions}_{length}"
        signature = _numba.void(_numba.types.CPointer(_numba.float64))
        options = ALLOCATING | {"no_cfunc_wrapper": False}
        compiled = _numba.core.ccallback.CFunc(answer, (signature.args, signature.return_type), {}, options)
        compiled._cache = KernelCache(answer.__qualname__)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # numba's advice on speed
            compiled.compile()
        return compiled


def are_indices(answers: Any, size: int) -> bool:
    numbers = np.asarray(answers)
    return bool(((numbers >= 0) & (numbers < size) & (numbers % 1 == 0)).all())


def _as_sequence(answer: Any) -> Any:
    """One number stands for a list of one."""
    return np.atleast_1d(answer)


@compiled_as(_as_sequence)
def _compiled_as_sequence(answer: Any) -> Any:
    is_one = isinstance(answer, _numba.types.Number | _numba.types.Boolean)
    return (lambda answer: (answer,)) if is_one else (lambda answer: answer)


def function_of(name: OwnFunction, setting: str) -> ObservationFunction:
    """The function that a setting names. Its code is read, and so run, the first time."""
    if not name.agreed:
        raise NeedsConsent.of(setting, str(name))
    if name.read is None:
        name.read = _from_function(name.function, setting) if name.function else _from_file(name, setting)
        name.function = None
    return name.read  # type: ignore[no-any-return]


def _from_file(name: str, setting: str) -> ObservationFunction:
    """From `file.py:name`, or from `file.py`, whose function then has the setting's name."""
    found = python_file(name)
    if found is None:
        raise bad_setting(setting, str(name), f"this was a function. Supply it again, with {setting}=...")
    path, entry = found
    try:
        code = Code(str(path), read_text(path), folder=path.resolve().parent)
        function = ObservationFunction(setting, code, entry or setting)
        _ = function.function
    except InputError as error:
        error.setting = setting
        raise
    return function


def _from_function(function: Any, setting: str) -> ObservationFunction:
    function = undecorated(function)
    if not inspect.isfunction(function):
        raise bad_setting(setting, function, "give a plain function of the observation.")
    entry = function.__name__ if function.__name__.isidentifier() else setting
    module = sys.modules.get(function.__module__)
    is_from_a_file = function.__module__ != "__main__" and getattr(module, setting, None) is function
    beside = (vars(module) if is_from_a_file else {}) | vars(function)  # SIZE may be in its module, or an attribute
    constants = {"SIZE": beside["SIZE"]} if "SIZE" in beside else {}
    code = gather({entry: function}, constants)
    return ObservationFunction(setting, code, entry, None if code.source else operations_of(function.__code__))
