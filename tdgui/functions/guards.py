"""Calls that are added to a user's function, so that it cannot hang or quietly differ from Python."""

import ctypes
import threading
import time
from typing import Any

import llvmlite.binding
from numba import types

from tdgui.compiled.jit import compiled_as, inline, inline_allocating

COMPILED_SECONDS = 3  # of the processor's time, for the loops of one call
PYTHON_SECONDS = 10
FIRST_LOOK = 4096  # turns of a compiled loop before the clock is first read
_types: Any = types

closing = threading.Event()  # set when the program wants every loop to give up now
_stopped = threading.local()  # its `line` is that of the compiled loop that this thread last stopped


def take_stopped_line() -> int | None:
    """The line of the compiled loop that this thread stopped, if it has stopped one since it last asked."""
    line: int | None = vars(_stopped).pop("line", None)
    return line


def endless(seconds: float) -> TimeoutError:
    return TimeoutError(f"this loop was still going after {seconds} s, so it was stopped. Does it ever end?")


def watch(turns: int, began: float, line: int) -> float:
    """Called at each turn of a loop. `began` is 0 until this has returned the time."""
    now = time.monotonic()
    if began and (now - began > PYTHON_SECONDS or closing.is_set()):
        raise endless(PYTHON_SECONDS)
    return began or now


@ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int64)  # type: ignore[untyped-decorator]
def _look_at_the_clock(began: float, line: int) -> float:
    now = time.thread_time() + 1  # never 0
    if began and (now - began > COMPILED_SECONDS or closing.is_set()):
        _stopped.line = line
        return -1.0
    return began or now


# Compiled code finds the callback by name, so it can be cached.
llvmlite.binding.add_symbol("tdgui_look_at_the_clock", ctypes.cast(_look_at_the_clock, ctypes.c_void_p).value)
_look = _types.ExternalFunction("tdgui_look_at_the_clock", _types.float64(_types.float64, _types.int64))


@compiled_as(watch)
def _compiled_watch(turns: Any, began: Any, line: Any) -> Any:
    def watch(turns: int, began: float, line: int) -> float:
        """The clock needs Python, so it is read only when the count of turns has doubled."""
        is_a_power_of_two = turns & (turns - 1) == 0
        if turns >= FIRST_LOOK and is_a_power_of_two:
            began = _look(began, line)
            if began < 0:
                raise TimeoutError
        return began

    return watch


@inline_allocating
def assigned(value: Any, is_assigned: bool) -> Any:
    """Raises as Python does for a variable that has no value yet. numba would read it as 0."""
    if not is_assigned:
        raise UnboundLocalError
    return value


def size(value: Any) -> float:
    """A number's absolute value, and 0 for anything else."""
    return abs(float(value)) if hasattr(value, "real") and getattr(value, "ndim", 0) == 0 else 0.0


@compiled_as(size)
def _compiled_size(value: Any) -> Any:
    return (lambda value: abs(float(value))) if isinstance(value, types.Number) else (lambda value: 0.0)


def backwards(items: Any) -> Any:
    """`reversed`, which numba lacks."""
    return reversed(items)


@inline
def _range_backwards(items: Any) -> Any:
    return range(items.start + (len(items) - 1) * items.step, items.start - items.step, -items.step)


@compiled_as(backwards)
def _compiled_backwards(items: Any) -> Any:
    return _range_backwards if isinstance(items, _types.RangeType) else (lambda items: items[::-1])
