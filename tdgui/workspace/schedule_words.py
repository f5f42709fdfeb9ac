"""A schedule in words, such as "1 → 0.2 over 20,000 episodes", and back again."""

import math
import re
from typing import Any

from tdgui.settings.schedules import Exponential, Geometric, Linear, Schedule, Visits, extremes

ByEpisode = Linear | Exponential | Geometric
LEFT_OVER = 0.01  # a curve that never reaches its end counts as there with this share of the way to go
NUMBER = r"(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?"
COUNT = r"\d{1,3}(?:[, ]\d{3})+|\d+(?:\.\d+)?(?:e\d+)?"
BY_EPISODE = re.compile(
    rf"(?:from +)?(?P<start>{NUMBER}) *(?:→|->|to) *(?P<end>{NUMBER})"
    rf"(?: +(?:over|in) +(?P<episodes>{COUNT})(?: +episodes?)?)?"
)
BY_VISITS = re.compile(
    rf"\(?(?:1 */ *(?:visits|n)|(?P<n0>{NUMBER}) */ *\((?P=n0) *\+ *(?:earlier )?visits\))\)?"
    rf"(?: *\^ *(?P<power>{NUMBER}))?"
)


def in_words(schedule: Schedule, horizon: int) -> str:
    """`horizon` is the length of a linear schedule that does not state one."""
    if isinstance(schedule, float):
        return f"{schedule:.10g}"
    if isinstance(schedule, Visits):
        n0 = f"{schedule.n0:.10g}"
        share = "1 / visits" if schedule.n0 == 1 else f"{n0} / ({n0} + earlier visits)"
        return share if schedule.power == 1 else f"({share})^{schedule.power:.10g}"
    episodes = _length(schedule, horizon)
    if not episodes:  # it never moves
        return in_words(extremes(schedule)[1] if isinstance(schedule, Geometric) else schedule.start, horizon)
    return f"{schedule.start:.10g} → {schedule.end:.10g} over {episodes:,} episode{'s' * (episodes != 1)}"


def from_words(text: str, present: Schedule, horizon: int) -> Any:
    """The setting that typed words stand for, in the shape of the `present` schedule. Other text is given back.

    Words are rounded, so those that say what `present` says leave it exactly as it is.
    """
    words = " ".join(text.lower().split())
    if found := BY_VISITS.fullmatch(words):
        return {"kind": "visits", "n0": _number(found["n0"] or "1"), "power": _number(found["power"] or "1")}
    found = BY_EPISODE.fullmatch(words)
    if not found:
        return text
    start = _number(found["start"])
    end = _number(found["end"])
    episodes = float(re.sub("[, ]", "", found["episodes"])) if found["episodes"] else horizon
    if not isinstance(present, ByEpisode):
        return _schedule_over("linear", start, end, episodes)
    shown = _number(f"{present.start:.10g}"), _number(f"{present.end:.10g}"), _length(present, horizon)
    if (start, end, episodes) == shown:
        return present.model_dump()
    return _schedule_over(present.kind, start, end, episodes)


def reshaped(schedule: Schedule, kind: str, horizon: int) -> Any:
    """A setting of another kind, as much like this one as it can be."""
    if isinstance(schedule, ByEpisode):
        start = schedule.start
        end = schedule.end
        episodes = _length(schedule, horizon) or horizon
    else:
        start = schedule if isinstance(schedule, float) and schedule > 0 else 0.1
        end = start / 10
        episodes = horizon
    if kind == "constant":
        return start or end
    if kind == "visits":
        return {"kind": kind, "n0": 10.0, "power": 1.0}
    return _schedule_over(kind, start, end, episodes)


def _length(schedule: ByEpisode, horizon: int) -> int:
    """In episodes, or 0 if it never moves. A factor or a rate is usually a rounded number, so its length is rounded."""
    if isinstance(schedule, Linear):
        return schedule.episodes or horizon
    if isinstance(schedule, Exponential):
        exact = -math.log(LEFT_OVER) / schedule.rate if schedule.rate else math.inf
    elif schedule.factor < 1 and schedule.end < schedule.start:
        exact = math.log(_final_share(schedule.start, schedule.end)) / math.log(schedule.factor)
    else:
        exact = math.inf
    if math.isinf(exact):
        return 0
    was_typed = math.isclose(exact, round(exact), rel_tol=1e-8)
    return max(round(exact if was_typed else float(f"{exact:.2g}")), 1)


def _schedule_over(kind: str, start: float, end: float, episodes: float) -> dict[str, Any]:
    """The setting for a schedule of this length. It is linear if `kind` cannot do it, and is validated later."""
    ends = {"kind": kind, "start": start, "end": end}
    if kind == "exponential" and episodes >= 1:
        return ends | {"rate": -math.log(LEFT_OVER) / episodes}
    if kind == "geometric" and episodes >= 1 and end < start:
        return ends | {"factor": _final_share(start, end) ** (1 / episodes)}
    return ends | {"kind": "linear", "episodes": episodes}


def _final_share(start: float, end: float) -> float:
    """What a geometric schedule has been multiplied by when it is over."""
    return end / start or LEFT_OVER


def _number(text: str) -> float:
    return float(text.replace(",", "."))
