"""Copies of a run's state, from which its steps can be taken again. There are never many, however long the run."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.settings import Settings

MOST_CHECKPOINTS = 256
FEWEST_CHECKPOINTS = 2  # that are kept, however large the table
MOST_BYTES = 256e6
MOST_WAYPOINT_BYTES = 64e6
STEPS = attrgetter("steps")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    steps: int
    episodes: int
    settings: Settings
    arrays: dict[str, Array]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


class Checkpoints:
    """One every `spacing` steps, one near the last jump's target, and one at the record's end.

    A slow run also has waypoints. Where they fall depends on the clock, so only replays use them: they are left out of
    iteration, and so of files and plots.
    """

    def __init__(self, spacing: int) -> None:
        self.spacing = spacing
        self.regular: list[Checkpoint] = []  # in order
        self.near: Checkpoint | None = None  # shortly before the last place gone to
        self.end: Checkpoint | None = None  # the record's end, as it was when the run last left it
        self.waypoints: list[Checkpoint] = []  # in order

    def __iter__(self) -> Iterator[Checkpoint]:
        return iter(sorted(filter(None, [*self.regular, self.near, self.end]), key=STEPS))

    def copy(self) -> "Checkpoints":
        other = Checkpoints(self.spacing)
        other.regular = list(self.regular)
        other.near = self.near
        other.end = self.end
        other.waypoints = list(self.waypoints)
        return other

    def at(self, step: int) -> Checkpoint | None:
        place = bisect_left(self.regular, step, key=STEPS)
        found = (self.end, *self.regular[place : place + 1])
        return next((checkpoint for checkpoint in found if checkpoint and checkpoint.steps == step), None)

    def next_step(self, step: int) -> int:
        """The first later step that has a regular checkpoint, or is due one."""
        place = bisect_right(self.regular, step, key=STEPS)
        due = step - step % self.spacing + self.spacing
        return min(due, self.regular[place].steps) if place < len(self.regular) else due

    def add(self, checkpoint: Checkpoint) -> None:
        insort(self.regular, checkpoint, key=STEPS)
        room = min(MOST_CHECKPOINTS, MOST_BYTES / checkpoint.size)
        if len(self.regular) > max(room, FEWEST_CHECKPOINTS):
            self.spacing *= 2
            self.regular = [kept for kept in self.regular if kept.steps % self.spacing == 0]

    def add_waypoint(self, new: Checkpoint) -> None:
        """Makes room by dropping those that leave the smallest gaps for their distance from the new one."""
        self.waypoints = [kept for kept in self.waypoints if kept.steps != new.steps]
        insort(self.waypoints, new, key=STEPS)
        while len(self.waypoints) > min(MOST_CHECKPOINTS, MOST_WAYPOINT_BYTES / new.size):
            steps = np.array([kept.steps for kept in self.waypoints])
            around = np.pad(steps, 1, constant_values=(0, 2 * steps[-1]))
            gaps = around[2:] - around[:-2]
            del self.waypoints[np.argmin(gaps / (np.abs(steps - new.steps) + 1))]

    def with_waypoints(self) -> list[Checkpoint]:
        return [*self, *self.waypoints]

    def remove_from(self, step: int) -> list[Checkpoint]:
        """Removes the checkpoints at this step or later. Returns them, except for `near` and the waypoints."""
        place = bisect_left(self.regular, step, key=STEPS)
        removed = self.regular[place:]
        del self.regular[place:]
        self.waypoints = [kept for kept in self.waypoints if kept.steps < step]
        if self.near and self.near.steps >= step:
            self.near = None
        if self.end and self.end.steps >= step:
            removed = sorted({*removed, self.end}, key=STEPS)
            self.end = None
        return removed
