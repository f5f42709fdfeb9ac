"""Dynamic programming as a window holds it: commands that work in slices, and a frame of where it stands."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.history import notes_on
from tdgui.exact.plan_record import IMPROVE, PlanRecord
from tdgui.exact.planning import POLICY_ITERATION, Moment, Planner
from tdgui.exact.truth import Solution, model_of
from tdgui.run.backups import Backup, backup_of
from tdgui.worlds.world import World

# A command does its work as it is iterated, and can be dropped at any point. It yields True where it wants to be seen.
Command = Iterator[bool]
SLICE_SECONDS = 0.05
SEEN_SINGLY = 8  # Play shows twice this many sweeps of a policy one by one, and then speeds up
CURVE_GAP = 1.02  # each point of the error curve has at least this many times the backups of the one before
EARLY_SWEEPS = (1, 2, 3)  # whose values stay on the plot, as in the book's figures


@dataclass(frozen=True, eq=False)
class PlanFrame:
    planner: Planner
    moment: Moment
    q: Array  # one step ahead of the values that the next backup reads
    policy: Array  # which actions are drawn: in policy iteration the policy's, and else the greedy ones
    backup: Backup | None
    furthest: int  # sweeps
    errors: Array  # rows of backups and RMS error
    early: dict[int, Array]  # V after the first sweeps
    notes: list[str]


def states_to_plan(world: World) -> Array:
    """The states in which an agent could act. Walls, and cells that end the episode or send it back, are left out."""
    states: Array = ~model_of(world).terminal
    if world.board is not None:
        states &= ~np.isin(world.board.cells.ravel(), list("#HCG"))
    return states


class Plan:
    """A planner, its record and the moment on show. One thread at a time may use it."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.record = PlanRecord(planner)
        self.moment = planner.start
        self._furthest = planner.start
        self._truth: Solution | None = None
        self._errors: dict[int, float] = {}
        self._next_measured = 0  # backups
        self._early: dict[int, Moment] = {}

    def backup(self, state: int | None = None) -> Command:
        """Backs up this state, or else makes the next move."""
        if state is not None:
            self._choose(state)
        self._arrive(self.record.after(self.moment, 1))
        yield False

    def sweep(self) -> Command:
        """Finishes the sweep, or makes the improvement that is due."""
        self._arrive(self.record.after(self.moment))
        while not self.moment.between_sweeps:
            self._arrive(self.record.after(self.moment))
        yield False

    def improve(self) -> Command:
        if not self.planner.must_improve(self.moment):
            self._choose(IMPROVE)
        self._arrive(self.record.after(self.moment))
        yield False

    def evaluate(self) -> Command:
        """Sweeps until the values settle, after the improvement that is due."""
        for moment in self.record.onward(self.moment):
            self._arrive(moment)
            if self.planner.must_improve(moment):
                return
            yield False

    def finish(self) -> Command:
        for moment in self.record.onward(self.moment):
            self._arrive(moment)
            yield False

    def play(self) -> Command:
        """Like `finish`, at a pace that can be followed. The early sweeps change most, so they are the slowest."""
        began = self.moment.sweeps  # when the present policy's evaluation did
        shown = self.moment.sweeps
        for moment in self.record.onward(self.moment):
            self._arrive(moment)
            if moment.switched is not None:
                began = moment.sweeps
            stride = (shown - began) // SEEN_SINGLY
            wants_showing = moment.settled or moment.sweeps >= shown + stride
            if wants_showing:
                shown = moment.sweeps
            yield wants_showing

    def back(self) -> Command:
        """Undoes one backup or improvement."""
        moves = max(self.moment.moves - 1, 0)
        moment = self.record.checkpoint_by(moves)
        while moment.moves < moves:
            moment = self.record.after(moment, moves - moment.moves)
            yield False
        self.moment = moment

    def back_a_sweep(self) -> Command:
        """Goes to where this sweep began; between sweeps, undoes the last sweep or improvement."""
        moves = max(self.moment.moves - 1, 0)
        moment = self.record.checkpoint_by(moves)
        found = moment
        while moment.moves < moves:
            moment = self.record.after(moment, moves - moment.moves)
            if moment.between_sweeps:
                found = moment
            yield False
        self.moment = found

    def go_to(self, sweeps: int) -> Command:
        moment = next(kept for kept in reversed(self.record.checkpoints) if kept.sweeps <= sweeps)
        while moment.sweeps < min(sweeps, self._furthest.sweeps):
            moment = self.record.after(moment)
            yield False
        self.moment = moment

    def reset(self) -> Command:
        """Goes to the start, and forgets the moves that were made out of turn."""
        self.moment = self.planner.start
        if self.record.chosen:
            self._forget_later()
            self.record = PlanRecord(self.planner)
        yield False

    def work(self, command: Command) -> bool | None:
        """Does a slice of a command. Returns whether it now wants to be seen, or None if it is done."""
        deadline = time.perf_counter() + SLICE_SECONDS
        for seen in command:
            if seen or time.perf_counter() > deadline:
                return seen
        return None

    def measure_against(self, truth: Solution | None) -> None:
        """Takes the truth once it is solved. The sweeps that were made before then are measured at the checkpoints."""
        if truth is not None and self._truth is None:
            self._truth = truth
            for moment in [*self.record.checkpoints, self._furthest]:
                self._measure(moment)

    def frame(self, selected: int | None) -> PlanFrame:
        planner = self.planner
        moment = self.moment
        improves = planner.method == POLICY_ITERATION
        values = planner.to_be_read(moment)
        return PlanFrame(
            planner=planner,
            moment=moment,
            q=planner.action_values(values),
            policy=moment.policy > 0 if improves else planner.greedy(values),
            backup=self._backup(selected),
            furthest=self._furthest.sweeps,
            errors=self._curve(),
            early={sweeps: early.values for sweeps, early in self._early.items() if sweeps < moment.sweeps},
            notes=notes_on(planner, moment, self._truth),
        )

    def _backup(self, selected: int | None) -> Backup | None:
        """The last backup made; or if another state is selected, the backup that this state would get."""
        planner = self.planner
        moment = self.moment
        if selected is not None and selected != moment.state:
            if not planner.states[selected]:
                return None
            values = planner.to_be_read(moment)
            return backup_of(planner, selected, values, moment.policy, moment.values[selected], made=False)
        if moment.state is None:
            return None
        return backup_of(planner, moment.state, planner.read_by(moment), moment.policy, moment.before, made=True)

    def _choose(self, move: int) -> None:
        self.record.choose(self.moment, move)
        self._forget_later()

    def _forget_later(self) -> None:
        moment = self.moment
        self._furthest = moment
        self._errors = {backups: error for backups, error in self._errors.items() if backups <= moment.backups}
        self._next_measured = 0
        self._early = {sweeps: early for sweeps, early in self._early.items() if early.moves <= moment.moves}

    def _arrive(self, moment: Moment) -> None:
        self.moment = moment
        if moment.moves <= self._furthest.moves:
            return
        self._furthest = moment
        if moment.sweeps in EARLY_SWEEPS:
            self._early.setdefault(moment.sweeps, moment)
        if moment.backups >= self._next_measured:
            self._measure(moment)

    def _measure(self, moment: Moment) -> None:
        if self._truth is not None:
            self._errors[moment.backups] = self._truth.value_error(moment.values + self._truth.bonus)
            self._next_measured = math.ceil(CURVE_GAP * moment.backups)

    def _curve(self) -> Array:
        if self._truth is None:
            return np.zeros((0, 2))
        last = {self._furthest.backups: self._truth.value_error(self._furthest.values + self._truth.bonus)}
        return np.array(sorted((self._errors | last).items()))
