"""Cutting training into slices of about equal time, so that whoever is waiting gets a turn."""

import time


class Pace:
    """`with pace as steps:` gives a number of steps, and learns from how long they take."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.steps = seconds, 1

    def __enter__(self) -> int:
        self._began = time.perf_counter()
        return self.steps

    def __exit__(self, *_: object) -> None:
        ratio = self.seconds / max(time.perf_counter() - self._began, 1e-6)
        self.steps = min(max(int(self.steps * min(ratio, 4)), 1), 2**24)
