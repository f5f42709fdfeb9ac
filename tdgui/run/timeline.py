"""A run's record, and travel along it. Going back restores a checkpoint and replays from there."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError, InputError
from tdgui.learning.state import DIVERGED, NEVER, NONE, SARSA
from tdgui.run.start import Start
from tdgui.settings import Settings
from tdgui.worlds.world import World

MOST_CHECKPOINTS, CHECKPOINT_BYTES = 256, 256e6
SMALL_TABLE = 100_000  # cells: quick enough to copy at every step
UNREPEATABLE = (
    "This environment does not repeat itself when it is reset with the same seed and given the same actions, "
    "so the run cannot go back. Draw all of its randomness from self.np_random."
)


class Change(NamedTuple):
    """Settings taken up mid-run, or a table put in by hand."""

    settings: Settings
    world: World
    table: Array | None = None


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    episodes: int
    settings: Settings
    world: World
    arrays: dict[str, Array]


class Timeline:
    def __init__(self, start: Start) -> None:
        self.start = start
        self.learners = start.learners([start.settings.seed])
        self.changes: dict[int, list[Change]] = {}  # by the steps done when they were made
        self.actions: dict[int, int] = {}  # chosen by hand
        self.next_actions: dict[int, int] = {}  # the A′ that such a choice gave SARSA's step before
        self.marks: list[int] = []  # the steps with any of those
        self.checkpoints: list[Checkpoint] = []
        self.near: Checkpoint | None = None  # shortly before the last place gone back to
        self.before: Checkpoint | None = None  # one step back
        self.reached = 0, 0  # the steps and episodes at the record's end, if that is ahead
        self.revision = 0  # counts the times that recorded episodes were dropped
        self._redoing = False
        self.edits = 0  # counts every change to the record

        settings, slow = start.settings, start.world.in_python
        cost = settings.n_step + settings.planning_steps + 3 * (settings.lambda_ > 0)
        self.slice = max(2**11 if slow else 2**18 // cost, 16)  # steps in one call of the loop
        self.spacing = self.slice * max(1, self.learners.q.size * (1 if slow else 16) // 2**18)
        self.lead = min(32 if slow else 1024, self.slice)  # steps explained on the way to a place

    @property
    def steps(self) -> int:
        return int(self.learners.cursors["steps"][0])

    @property
    def episodes(self) -> int:
        return int(self.learners.cursors["episodes"][0])

    @property
    def diverged(self) -> bool:
        return bool(self.learners.cursors["status"][0] == DIVERGED)

    @property
    def end(self) -> tuple[int, int]:
        return max(self.reached, (self.steps, self.episodes))

    def forward(
        self, steps: int = NEVER, episodes: int = NEVER, lead: int = 2, until: str = "", state: int = NONE
    ) -> bool:
        """Follows the record, then goes beyond it. Returns whether `until` came first."""
        while (t := self.steps) < steps and self.episodes < episodes and not self.diverged:
            action, next_action = self.actions.get(t, NONE), self.next_actions.get(t, NONE)
            mark = bisect_right(self.marks, t)
            stop = min(steps, t - t % self.slice + self.slice, *self.marks[mark : mark + 1])
            if action != NONE or next_action != NONE:
                stop = t + 1
            if stop == t + 1:
                self._prepare_to_redo()
            # Two steps are always explained: under SARSA the first holds the choice of the second's action.
            explain_from = 0 if until else min(stop - 2, steps - lead)
            try:
                stopped = self.learners.advance(stop, episodes, explain_from, until, state, action, next_action)
            finally:
                if self.steps > t:
                    self._arrive()
            if stopped:
                return True
        return False

    def _prepare_to_redo(self) -> None:
        """A Python environment may not be able to go back. From here, SARSA's update can be redone without it."""
        learners, world = self.learners, self.learners.world
        worth_it = learners.plans[0].rule == SARSA and (self.actions or learners.q.size <= SMALL_TABLE)
        if worth_it and world.in_python and not self._redoing:
            learners.advance(self.steps)  # begins an episode, if one is due
            self.before = self.checkpoint()

    def _arrive(self) -> None:
        for change in self.changes.get(self.steps, ()):
            self._apply(change)
        t = self.steps
        if t and t % self.spacing == 0 and all(checkpoint.steps != t for checkpoint in self.checkpoints):
            insort(self.checkpoints, checkpoint := self.checkpoint(), key=lambda c: c.steps)
            size = sum(array.nbytes for array in checkpoint.arrays.values())
            if len(self.checkpoints) > max(min(MOST_CHECKPOINTS, CHECKPOINT_BYTES / size), 2):
                self.spacing *= 2
                self.checkpoints = [c for c in self.checkpoints if c.steps % self.spacing == 0]

    def _apply(self, change: Change) -> None:
        self.learners.configure(change.world, change.settings)
        if change.table is not None:
            self.learners.set_table(change.table)

    def checkpoint(self) -> Checkpoint:
        learners = self.learners
        return Checkpoint(self.steps, self.episodes, learners.settings, learners.world, learners.snapshot())

    def restore(self, checkpoint: Checkpoint | None) -> None:
        """None is the start."""
        self.reached = self.end
        if checkpoint is None:
            self.learners.restart(self.start.world, self.start.settings)
            self._arrive()
        else:
            self.learners.configure(checkpoint.world, checkpoint.settings)
            self.learners.restore(checkpoint.arrays)

    def seek(self, steps: int = NEVER, episodes: int = NEVER) -> None:
        """Goes to a step or an episode's end, before or after the present. A refusal changes nothing."""
        earlier = [c for c in (*self.checkpoints, self.near) if c and c.steps < steps - 1 and c.episodes < episodes]
        base = max(earlier, key=lambda c: c.steps, default=None)
        if self.steps < steps and self.episodes < episodes and self.steps >= (base.steps if base else 0):
            self.forward(steps, episodes, self.lead)
        elif (world := self.learners.world).in_python:
            self._replay_checked(world, base, steps, episodes)
        else:
            self._replay(base, steps, episodes)

    def _replay(self, base: Checkpoint | None, steps: int, episodes: int) -> None:
        self.restore(base)
        if steps != NEVER and steps - self.steps > 3 * self.lead:
            self.forward(steps - 2 * self.lead)
            self.near = self.checkpoint()
        self.forward(steps, episodes, self.lead)

    def _replay_checked(self, world: World, base: Checkpoint | None, steps: int, episodes: int) -> None:
        """A Python environment has to prove that it repeats itself: first a copy, then the real one."""
        if not world.repeats_itself():
            raise InputError(UNREPEATABLE, "env")
        present, near, log = self.checkpoint(), self.near, self.learners.log[0]
        first = base.episodes if base else 0
        recorded = log[first : self.end[1]][: self.spacing + 1].copy()
        try:
            self.restore(base)
            if not (self.learners.now.over or world.resume()):
                raise InputError(UNREPEATABLE, "env")
            self._replay(base, steps, episodes)
            again = self.learners.log[0, first : self.episodes][: len(recorded)]
            if any((again[name] != recorded[name][: len(again)]).any() for name in ("total", "length", "first")):
                raise InputError(UNREPEATABLE, "env")
        except (InputError, EnvError):
            self.restore(present)
            self.learners.log[0, first : first + len(recorded)], self.near = recorded, near
            raise

    def change(self, change: Change) -> None:
        self._drop_future()
        self.changes.setdefault(self.steps, []).append(change)
        insort(self.marks, self.steps)
        self._apply(change)

    def choose(self, action: int) -> None:
        """Records the next action. Under SARSA it is the last update's A′, so that update is done again."""
        t, held = self.steps, int(self.learners.now.held)
        if held not in (NONE, action) and self.learners.plans[0].rule == SARSA and self.learners.now.t:
            self._redo_with(t, action)
        self._drop_future()
        self.actions[t] = action
        insort(self.marks, t)

    def undo(self, steps: int) -> None:
        """Goes back to a step, and forgets the actions chosen by hand since."""
        self.seek(steps)
        if self.actions and max(self.actions) >= steps:
            if steps - 1 in self.next_actions:
                self._redo_with(steps, None)
            self._drop_future()

    def _redo_with(self, t: int, next_action: int | None) -> None:
        world = self.learners.world
        if self.before and self.before.steps == t - 1 and (answer := world.last_answer()):
            self.restore(self.before)
            world.answer_again(answer)
            self._redoing = True
        else:
            self.seek(t - 1)
        self._drop_checkpoints(t)
        self.next_actions.pop(t - 1, None)
        if next_action is not None:
            self.next_actions[t - 1] = next_action
            insort(self.marks, t - 1)
        try:
            self.forward(t)
        finally:
            self._redoing = False

    def _drop_future(self) -> None:
        t, self.edits = self.steps, self.edits + 1
        if self.end[1] > self.episodes:
            self.revision += 1
            self.learners.log = self.learners.log[:, : self.episodes].copy()  # the old one may be in use
        self.reached = t, self.episodes
        for mark in self.marks[bisect_right(self.marks, t - 1) :]:
            self.actions.pop(mark, None)
            self.next_actions.pop(mark, None)
            if mark > t:
                self.changes.pop(mark, None)
        del self.marks[bisect_right(self.marks, t) :]
        self._drop_checkpoints(t)

    def _drop_checkpoints(self, t: int) -> None:
        self.checkpoints = [checkpoint for checkpoint in self.checkpoints if checkpoint.steps < t]
        if self.near and self.near.steps >= t:
            self.near = None
        if self.before and self.before.steps >= t:
            self.before = None

    def history(self, points: int) -> Iterator[tuple[int, int, Array]]:
        """(steps, episodes, table) from the start to now: replayed if that is quick, else from checkpoints."""
        now = self.steps
        if self.start.world.in_python or now > 16 * self.slice:
            yield 0, 0, np.broadcast_to(self.start.initial, self.start.world.shape)
            kept = [checkpoint for checkpoint in self.checkpoints if checkpoint.steps < now]
            for checkpoint in kept[:: -(-len(kept) // points) or 1]:
                yield checkpoint.steps, checkpoint.episodes, checkpoint.arrays["q"]
        else:
            earlier = Timeline(self.start)
            earlier.changes, earlier.marks, earlier.spacing = self.changes, self.marks, NEVER
            earlier.actions, earlier.next_actions = self.actions, self.next_actions
            earlier.restore(None)
            for steps in sorted({now * i // points for i in range(points)} - {now}):
                earlier.forward(steps)
                yield steps, earlier.episodes, earlier.learners.q[0]
        yield now, self.episodes, self.learners.q[0]
