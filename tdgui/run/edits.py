"""The copy of the table that a user is given, and what they change in it."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.files.fitting import fit
from tdgui.run.changes import Change
from tdgui.run.timeline import SMALL_TABLE, Timeline
from tdgui.settings import limits
from tdgui.worlds.world import World


class Edits:
    """Lends a copy of the table or the weights. What is changed in it becomes part of the run at its next move."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.copy: Array | None = None
        self._just_lent = False

    def lend(self, replacement: Array | None = None) -> Array:
        if replacement is not None:
            self.copy = np.ascontiguousarray(replacement, float)
        elif self.copy is None:
            self.copy = self.timeline.learners.q[0].copy()
        self._just_lent = True
        return self.copy

    def check(self) -> None:
        if self.copy is not None:
            learners = self.timeline.learners
            world = None if learners.features else learners.world.at(self.timeline.steps)
            _check_edits(self.copy, learners.q[0], world)

    def check_if_just_lent(self) -> None:
        """A cheap `check`: only once after each loan, and only of a small table."""
        if self._just_lent and self.copy is not None and self.copy.size <= SMALL_TABLE:
            self.check()
        self._just_lent = False

    def take(self) -> None:
        """Records any edits as a change to the run."""
        self.check()
        if self.copy is not None and (change := _edits_in(self.copy, self.timeline.learners.q[0])):
            self.timeline.change(change)

    def take_and_end_loan(self) -> None:
        """`take`, and then forget the copy. Call it before the run moves, which would put the copy out of date."""
        self.take()
        self.copy = None


def _check_edits(copy: Array, table: Array, world: World | None) -> None:
    """Refuses edits that are not usable numbers. Those cells are put back, so that the run stays usable.

    `world` is None for weights.
    """
    if np.abs(copy).max() < limits.VALUE:
        return
    usable = np.abs(copy) < limits.VALUE
    unusable_edits = _edited(copy, table) & ~usable
    refused = unusable_edits & ~np.isneginf(copy) if world else unusable_edits
    if refused.any():
        state, action = np.argwhere(refused)[0].tolist()
        value = copy[state, action]
        copy[refused] = table[refused]
        place = f"run.q: state {state}" if world else f"run.weights: feature {state}"
        raise InputError(f"{place}, action {action}: {value} is not a usable number, so it was put back.")
    if world and unusable_edits.any():  # only −inf is left, which rules an action out, as it does in a file
        fitted = fit(np.where(usable | unusable_edits, copy, 0), world, copy.shape[1])
        copy[unusable_edits] = fitted[unusable_edits]


def _edits_in(copy: Array, table: Array) -> Change | None:
    cells = np.flatnonzero(_edited(copy, table))
    return Change(cells=cells, values=copy.ravel()[cells]) if len(cells) else None


def _edited(copy: Array, table: Array) -> Array:
    edited: Array = (copy != table) & ~(np.isnan(copy) & np.isnan(table))
    return edited
