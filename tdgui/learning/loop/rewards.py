"""The total reward at evenly spaced steps. It gives curves by step, even where no episode ever ends.

There are never more than MARKS totals: when they run out, every other one is dropped and their spacing doubles.
"""

from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import lowest_bit
from tdgui.compiled.jit import Array, Record, inline
from tdgui.compiled.structs import Pointer

MARKS = 1024


class RewardCurve(NamedTuple):
    steps: Array
    total: Array  # the reward so far, after each of those steps

    @property
    def per_step(self) -> Array:
        """The mean reward of the steps since the point before."""
        return np.diff(self.total, prepend=0) / np.diff(self.steps, prepend=0)


@inline
def is_marked(now: Record) -> Any:
    return now.steps & (now.spacing - 1) == 0  # the spacing is a power of two


@inline
def mark_reward(now: Record, totals: Pointer) -> None:
    """For the step that has just been counted. `totals[k]` is the total after k × spacing steps."""
    if now.steps == MARKS * now.spacing:
        for mark in range(MARKS // 2):
            totals[mark] = totals[2 * mark]
        now.spacing *= 2
    totals[now.steps >> lowest_bit(now.spacing)] = now.earned  # quicker than dividing


def spacing_after(steps: int) -> int:
    return 1 << (steps // MARKS).bit_length()


def marked_steps(steps: int) -> Array:
    """Where a run of this many steps has its totals. The last is at its end."""
    spacing = spacing_after(steps)
    return np.minimum(np.arange(spacing, steps + spacing, spacing), steps)


def totals_of(now: Record, totals: Array) -> Array:
    """A copy of one run's totals at its `marked_steps`."""
    earlier = totals[1 : -(-now.steps // now.spacing)]
    return np.append(earlier, now.earned) if now.steps else np.zeros(0)


def restore_totals(now: Record, totals: Array, kept: Array | None, log: Array) -> None:
    """Takes up what `totals_of` gave. An older run file has none, and then only the present total is known."""
    now.spacing = spacing_after(int(now.steps))
    count = len(marked_steps(int(now.steps)))
    if kept is None or kept.shape != (count,):
        kept = np.full(count, np.nan)
        kept[-1:] = log["total"][: now.episodes].sum() + (0 if now.over else now.total)
    now.earned = kept[-1] if count else 0.0
    totals[1 : count + 1] = kept[: len(totals) - 1]
