"""When a run that calls Python is due a waypoint: a checkpoint that is spaced by time, since a step can take any."""

import math

SECONDS = 0.1  # of training between two waypoints
TIME_FOR_EACH_COPY = 50  # training takes at least this many times as long as copying does
FIRST_STEPS = 8  # that are taken before anything is known of their time


class WaypointClock:
    def __init__(self) -> None:
        self._seconds_left = SECONDS
        self._step_seconds = SECONDS / FIRST_STEPS

    @property
    def is_due(self) -> bool:
        return self._seconds_left <= 0

    @property
    def steps_left(self) -> int:
        return max(math.ceil(self._seconds_left / self._step_seconds), 1)

    def trained(self, steps: int, seconds: float) -> None:
        self._seconds_left -= seconds
        self._step_seconds = max(seconds, 1e-6) / max(steps, 1)

    def copied(self, seconds: float) -> None:
        self._seconds_left = max(SECONDS, TIME_FOR_EACH_COPY * seconds)
