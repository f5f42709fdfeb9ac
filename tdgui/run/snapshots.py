"""All that this package knows of what a learner keeps: how to read, compare and check its snapshots and its log."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.learning import state
from tdgui.learning.learners import Learners
from tdgui.worlds.answers import ASKED

Snapshot = dict[str, Array]


def chooses_ahead(learners: Learners) -> bool:
    """Whether an update depends on the next action, as SARSA's does."""
    return bool(learners.plans[0].rule == state.SARSA)


def position_of(snapshot: Snapshot) -> tuple[int, int]:
    """The steps and episodes done."""
    now = snapshot["cursor"][0]
    return int(now["steps"]), int(now["episodes"])


def agree(one: Snapshot, other: Snapshot, columns: int) -> bool:
    """Whether two runs stand in the same place with the same table, which has this many columns."""
    return (
        position_of(one) == position_of(other)
        and _unfinished_episode(one) == _unfinished_episode(other)
        and np.array_equal(one["q"][:, :columns], other["q"][:, :columns], equal_nan=True)
    )


def _unfinished_episode(snapshot: Snapshot) -> tuple[Any, ...]:
    now = snapshot["cursor"][0]
    return () if now["over"] or not now["t"] else (now["t"], now["total"], now["state"], now["first"])


def same_episodes(one: Array, other: Array) -> bool:
    return all(np.array_equal(one[name], other[name]) for name in ("total", "length", "first"))


def copy_of_log(log: Array) -> Array:
    copy: Array = log.view("u1").copy().view(log.dtype)  # as bytes: far quicker than by field
    return copy


def require(holds: Any, fault: str = "its parts do not fit together") -> None:
    if not holds:
        raise InputError(f"this run cannot be used: {fault}.")


def checked_log(log: Array) -> Array:
    require(log.dtype == state.EPISODE and log.ndim == 1)
    return log.view(state.EPISODE)


def check(snapshot: Snapshot, learners: Learners) -> None:
    """The loop does not check its indices, so every one that a file supplies is checked here."""
    for name, model in learners.snapshot().items():
        free = name in ("entries", "tape")  # of any length
        require(snapshot[name].dtype == model.dtype and snapshot[name].shape[free:] == model.shape[free:])
        require(snapshot[name].ndim == model.ndim)
    states, actions = learners.world.shape
    now = snapshot["cursor"][0]
    entries = snapshot["entries"]
    visits = snapshot["visits"]
    require(now["episodes"] >= 0 and 0 <= now["t"] <= now["steps"])
    require(now["state"] < states and state.NONE <= now["held"] < actions and now["used"] == len(entries))
    require(now["status"] in (state.RUNNING, state.DIVERGED) and np.isfinite(now["pose"]).all())
    require((entries["state"] < states).all() and (entries["action"] < actions).all())
    require((entries["cell"] < states * actions).all() and (visits >= 0).all())
    if learners.settings.planning_steps:
        seen = entries["seen"][: max(now["states_seen"], 0)]
        require(len(seen) == now["states_seen"] == visits.any(axis=1).sum())
        require((entries["next"] < states).all() and (seen < states).all() and visits[seen].any(axis=1).all())
        require((entries["link"] <= np.arange(len(entries))).all() and (snapshot["lookup"] <= len(entries)).all())
        require(((snapshot["lookup"] > 0) == (visits.ravel() > 0)).all())
    elif learners.settings.lambda_:
        require((entries["link"] < states * actions).all())
    if "tape" in snapshot:
        require((np.abs(snapshot["tape"][:, ASKED]) < 2**32).all())
