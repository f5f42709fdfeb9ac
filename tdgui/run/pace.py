"""Cutting training into slices of about equal time, so that whoever is waiting gets a turn."""

import math
import time

MOST_OVERHEAD = 0.1  # seconds that a slice may take whatever its size, as to explain its last step
MOST_GROWTH = 4  # from one slice to the next
MOST_STEPS = 2**24


class Pace:
    """`with pace as steps:` gives a number of steps, and learns from how long they take."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.steps = 1
        self._overhead = MOST_OVERHEAD  # the shortest slice so far: fewer steps would not have made it shorter

    def __enter__(self) -> int:
        self._began = time.perf_counter()
        return self.steps

    def __exit__(self, *_: object) -> None:
        taken = max(time.perf_counter() - self._began, 1e-6)
        self._overhead = min(self._overhead, taken)
        ratio = min((self.seconds + self._overhead) / taken, MOST_GROWTH)
        rounded = math.ceil if ratio > 1 else math.floor  # or one step could never grow to two
        self.steps = min(max(rounded(self.steps * ratio), 1), MOST_STEPS)
