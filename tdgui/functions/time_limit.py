"""Stopping a user's Python at the line where it runs out of time."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def time_limit(
    seconds: float,
    error: TimeoutError,
    is_watched: Callable[[FrameType], bool],
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[None]:
    """Raises `error` inside any watched function that is still running on this thread after `seconds`."""
    deadline = clock() + seconds

    def trace_call(frame: FrameType, event: str, _: Any) -> Any:
        if not is_watched(frame):
            return None
        frame.f_trace_opcodes = True  # `while True: pass` never starts a new line
        return trace_step

    def trace_step(frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "opcode") and clock() > deadline:
            raise error
        return trace_step

    earlier = sys.gettrace()
    sys.settrace(trace_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
