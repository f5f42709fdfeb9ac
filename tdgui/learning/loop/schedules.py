"""α, ε and the temperature as functions of the episode or of visits."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Record, inline
from tdgui.learning.loop.state import CONSTANT, EXPONENTIAL, GEOMETRIC, LINEAR, SCHEDULE, VISITS
from tdgui.settings.schedules import Exponential, Geometric, Linear, Schedule


@inline
def value_at(schedule: Record, k: int) -> Any:
    """The value in episode k, counted from 0; for a visits schedule, after k earlier visits."""
    start = schedule.start
    end = schedule.end
    pace = schedule.pace
    if schedule.kind == CONSTANT:
        return start
    if schedule.kind == LINEAR:
        return end if k >= pace else start + (end - start) * (k / pace)
    if schedule.kind == EXPONENTIAL:
        return end + (start - end) * math.exp(-pace * k)
    if schedule.kind == GEOMETRIC:
        return max(end, start * math.pow(pace, float(k)))
    share = start / (start + k)
    return share if pace == 1 else math.pow(share, pace)


def pack(schedule: Schedule, horizon: int) -> Record:
    """`horizon` is the length of a linear schedule that does not state one."""
    if isinstance(schedule, float):
        fields = CONSTANT, schedule, schedule, 0.0
    elif isinstance(schedule, Linear):
        fields = LINEAR, schedule.start, schedule.end, schedule.episodes or horizon
    elif isinstance(schedule, Exponential):
        fields = EXPONENTIAL, schedule.start, schedule.end, schedule.rate
    elif isinstance(schedule, Geometric):
        fields = GEOMETRIC, schedule.start, schedule.end, schedule.factor
    else:
        fields = VISITS, schedule.n0, 0.0, schedule.power
    return np.array([fields], SCHEDULE)[0]
