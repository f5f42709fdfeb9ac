"""Reading, comparing and checking a learner's snapshots and its log."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.learning.learners import Learners
from tdgui.learning.loop import state
from tdgui.learning.snapshots import Snapshot, by_name, is_sound
from tdgui.worlds.python_envs.answers import ASKED


def chooses_ahead(learners: Learners) -> bool:
    """Whether an update depends on the next action, as SARSA's does."""
    return learners.algorithm.asks("next_action")


def position_of(snapshot: Snapshot) -> tuple[int, int]:
    """The steps and episodes done."""
    now = snapshot["position"][0]
    return int(now["steps"]), int(now["episodes"])


def agree(one: Snapshot, other: Snapshot) -> bool:
    """Whether two runs stand in the same place with the same table."""
    return (
        position_of(one) == position_of(other)
        and _unfinished_episode(one) == _unfinished_episode(other)
        and np.array_equal(one["q"], other["q"], equal_nan=True)
    )


def _unfinished_episode(snapshot: Snapshot) -> tuple[Any, ...]:
    now = snapshot["position"][0]
    return () if now["over"] or not now["t"] else (now["t"], now["total"], now["state"], now["first"])


def same_episodes(one: Array, other: Array) -> bool:
    return all(np.array_equal(one[name], other[name]) for name in ("total", "length", "first"))


def copy_of_log(log: Array) -> Array:
    copy: Array = log.view("u1").copy().view(log.dtype)  # as bytes: far quicker than by field
    return copy


def joined_logs(first: Array, second: Array) -> Array:
    """Joined as bytes. By field, the padding would hold stray memory, which a run file would then store."""
    return np.concatenate([first.view("u1"), second.view("u1")]).view(first.dtype)


def require(holds: Any, fault: str = "its parts do not fit together") -> None:
    """Refuses a stored run for which a condition does not hold."""
    if not holds:
        raise InputError(f"this run cannot be used: {fault}.")


def checked_log(log: Array) -> Array:
    require(log.ndim == 1 and {"total", "length", "first"} <= set(log.dtype.names or ()))
    if log.dtype != state.EPISODE:
        return by_name(log, state.EPISODE)
    # NumPy reads records by field, which leaves stray memory in the padding at each one's end.
    used = sum(log.dtype[name].itemsize for name in log.dtype.names or ())
    log.view("u1").reshape(len(log), log.itemsize)[:, used:] = 0
    return log.view(state.EPISODE)


def check(snapshot: Snapshot, learners: Learners) -> None:
    """Refuses a stored snapshot with a wrong shape or an index out of range, which the loop would not notice."""
    require(is_sound(snapshot, learners.snapshot()))
    if "tape" in snapshot:
        require((np.abs(snapshot["tape"][:, ASKED]) < 2**32).all())
