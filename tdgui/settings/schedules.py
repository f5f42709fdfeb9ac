"""How α, ε and the temperature may change over a run. `learning/loop/schedules.py` computes them."""

from typing import Annotated, Literal

from pydantic import Field

from tdgui.settings.validation import Strict

Level = Annotated[float, Field(ge=0)]


class Linear(Strict):
    """a straight line from `start` to `end`, then `end`"""

    kind: Literal["linear"] = "linear"
    start: Level
    end: Level
    episodes: int | None = Field(None, ge=1, le=10**15)  # None: the run's first episode budget


class Exponential(Strict):
    """end + (start − end)·exp(−rate·k)"""

    kind: Literal["exponential"] = "exponential"
    start: Level
    end: Level
    rate: Level


class Geometric(Strict):
    """max(end, start·factor^k)"""

    kind: Literal["geometric"] = "geometric"
    start: Level
    end: Level
    factor: float = Field(gt=0, le=1)


class Visits(Strict):
    """(n0 / (n0 + earlier visits))^power"""

    kind: Literal["visits"] = "visits"
    n0: float = Field(1.0, gt=0)
    power: float = Field(1.0, gt=0)


Schedule = float | Linear | Exponential | Geometric | Visits
KINDS: dict[str, type[Linear | Exponential | Geometric | Visits]] = {
    "linear": Linear,
    "exponential": Exponential,
    "geometric": Geometric,
    "visits": Visits,
}


def extremes(schedule: Schedule) -> tuple[float, float]:
    """The least and the most that a schedule can give."""
    if isinstance(schedule, float):
        return schedule, schedule
    if isinstance(schedule, Visits):
        return 1.0, 1.0
    return min(schedule.start, schedule.end), max(schedule.start, schedule.end)


def describe(schedule: Schedule) -> str:
    if isinstance(schedule, float):
        return f"{schedule:g}"
    return "by visits" if isinstance(schedule, Visits) else f"{schedule.start:g}→{schedule.end:g}"
