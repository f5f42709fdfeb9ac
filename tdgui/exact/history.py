"""An exact answer, with the way that dynamic programming comes to it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.plan_record import PlanRecord
from tdgui.exact.planning import POLICY_ITERATION, Moment, Planner
from tdgui.exact.truth import Solution

MOST_BYTES = 128 * 2**20  # of a history that is kept whole
NO_BONUS = "Backups leave out what a state pays only when it opens an episode, as a natural does in Blackjack."
OTHER_SOLUTION = (
    "At γ = 1 a loop that pays nothing lets Bellman's equation have many solutions, and this is not the true one."
)


class Sweeps(NamedTuple):
    """A planner's whole way to the answer."""

    record: PlanRecord
    moves: list[int]  # how many had been made at each entry of the history
    moments: list[Moment]  # at each entry, if there was room for them all
    end: Moment


class Replayed(Sequence[Array]):
    """A history that is too large to keep. Each entry is worked out again when it is asked for."""

    def __init__(self, record: PlanRecord, moves: list[int], entry: Callable[[Moment], Array]) -> None:
        self.record = record
        self.moves = moves
        self.entry = entry

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Replayed(self.record, self.moves[index], self.entry)
        return next(iter(Replayed(self.record, [self.moves[index]], self.entry)))

    def __iter__(self) -> Iterator[Array]:
        moment = self.record.planner.start
        for moves in self.moves:
            checkpoint = self.record.checkpoint_by(moves)
            if not checkpoint.moves <= moment.moves <= moves:
                moment = checkpoint
            while moment.moves < moves:
                moment = self.record.after(moment)
            yield self.entry(moment)


@dataclass(frozen=True, eq=False, kw_only=True)
class Planned(Solution):
    """`q` and `v` are exact whatever the method. The sweeps are made only when they are first asked about."""

    method: str
    make_planner: Callable[[], Planner]

    @property
    def unit(self) -> str:
        """What each entry of `history` comes after."""
        return "policy" if self.method == POLICY_ITERATION else "sweep"

    @cached_property
    def history(self) -> Any:
        """V after each sweep; in policy iteration, after each policy's evaluation. NaN where `v` is."""
        return self._entries(lambda moment: np.where(np.isnan(self.v), np.nan, moment.values + 0.0))  # −0 becomes 0

    @cached_property
    def policies(self) -> Any:
        """Probabilities for each entry of `history`: of the policy that was evaluated, or else of the greedy one."""
        planner = self._planner

        def policy(moment: Moment) -> Array:
            if planner.method == POLICY_ITERATION:
                return moment.policy.copy()
            return planner.greedy_policy(moment.values)

        return self._entries(policy)

    @property
    def sweeps(self) -> int:
        return self._sweeps.end.sweeps

    @property
    def notes(self) -> list[str]:
        """What a reader of `history` should know."""
        return notes_on(self._planner, self._sweeps.end, self)

    @cached_property
    def _planner(self) -> Planner:
        return self.make_planner()

    @cached_property
    def _sweeps(self) -> Sweeps:
        planner = self._planner
        record = PlanRecord(planner)
        room = MOST_BYTES // record.moment_bytes
        moves = []
        kept: list[Moment] = []
        moment = planner.start
        for moment in record.onward(planner.start):
            if moment.settled or planner.method != POLICY_ITERATION:
                moves.append(moment.moves)
                if len(kept) < room:
                    kept.append(moment)
        if ends_elsewhere(planner, moment, self):
            warnings.warn(f"The history does not end at v. {OTHER_SOLUTION}", RuntimeWarning, stacklevel=6)
        return Sweeps(record, moves, kept if len(kept) == len(moves) else [], moment)

    def _entries(self, entry: Callable[[Moment], Array]) -> Array | Replayed:
        record, moves, kept, end = self._sweeps
        replayed = Replayed(record, moves, entry)
        last = entry(end)
        if len(moves) * last.nbytes > MOST_BYTES:
            return replayed
        return np.fromiter(map(entry, kept) if kept else replayed, (float, last.shape), len(moves))


def notes_on(planner: Planner, moment: Moment, truth: Solution | None) -> list[str]:
    notes = list(planner.notes)
    if truth and np.any(truth.bonus):
        notes.append(NO_BONUS)
    if truth and planner.is_finished(moment) and ends_elsewhere(planner, moment, truth):
        notes.append(OTHER_SOLUTION)
    return notes


def ends_elsewhere(planner: Planner, end: Moment, truth: Solution) -> bool:
    """Whether sweeps have settled far from the true values, which a loose tolerance does not explain."""
    if planner.gamma < 1 or (planner.tolerance is not None and end.change > 0):
        return False
    gaps = np.abs(end.values + truth.bonus - truth.v)[planner.states]
    return bool((gaps > 1e-5 * np.abs(end.values).max()).any())
