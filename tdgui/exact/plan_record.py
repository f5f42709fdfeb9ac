"""A planner's moves so far, to go back to any of them. It keeps a bounded number of moments, and replays the rest."""

from collections.abc import Iterator

import numpy as np

from tdgui.errors import InputError
from tdgui.exact.planning import Moment, Planner
from tdgui.exact.values import WORK

MOST_BYTES = 64 * 2**20
MOST_CHECKPOINTS = 256
MOST_SWEEPS = 10**6
OBJECT_BYTES = 1000  # what a moment takes besides its arrays
IMPROVE = -1  # a chosen move that is no state's backup
TOO_SLOW = "The sweeps did not settle in reasonable time. Try a lower gamma or a larger tolerance."
CYCLING = "The values go round in a cycle, so more sweeps would not settle them. Use a gamma below 1."


class PlanRecord:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.checkpoints = [planner.start]  # each is at the end of a sweep
        self.chosen: dict[int, int] = {}  # the moves made out of turn, by the number of moves before each
        self.moment_bytes = 2 * planner.start.values.nbytes + planner.start.policy.nbytes + OBJECT_BYTES
        self._spacing = 1  # sweeps
        self._most_checkpoints = min(max(MOST_BYTES // self.moment_bytes, 4), MOST_CHECKPOINTS)

    def choose(self, moment: Moment, move: int) -> None:
        """Makes a state's backup, or IMPROVE, the move after `moment`, in place of all that followed it."""
        self.checkpoints = [kept for kept in self.checkpoints if kept.moves <= moment.moves]
        self.chosen = {moves: earlier for moves, earlier in self.chosen.items() if moves < moment.moves}
        self.chosen[moment.moves] = move

    def after(self, moment: Moment, most: int | None = None) -> Moment:
        """Like `Planner.advance`, but it stops before each move that was chosen, and makes that one alone."""
        planner = self.planner
        move = self.chosen.get(moment.moves)
        if move is None:
            gaps = [moves - moment.moves for moves in self.chosen if moves > moment.moves]
            moment = planner.advance(moment, min([*gaps, most or len(planner.order)]))
        elif move == IMPROVE:
            moment = planner.improve(moment)
        else:
            moment = planner.back_up(moment, np.array([move]))
        self._keep(moment)
        return moment

    def onward(self, moment: Moment) -> Iterator[Moment]:
        """The moments that follow, to the end."""
        last_sweep = moment.sweeps + min(MOST_SWEEPS, WORK / self.planner.model.chance.size)
        landmark = moment  # for Brent's method: later values are compared with these, to find a cycle
        while not self.planner.is_finished(moment):
            moment = self.after(moment)
            yield moment
            if moment.sweeps > last_sweep:
                raise InputError(TOO_SLOW)
            if moment.settled or moment.sweeps == landmark.sweeps or moment.policy is not landmark.policy:
                landmark = moment
            elif moment.change == landmark.change and np.array_equal(moment.values, landmark.values):
                raise InputError(CYCLING, "gamma")
            elif moment.sweeps >= 2 * landmark.sweeps:
                landmark = moment

    def checkpoint_by(self, moves: int) -> Moment:
        """The last checkpoint with at most so many moves."""
        return next(kept for kept in reversed(self.checkpoints) if kept.moves <= moves)

    def _keep(self, moment: Moment) -> None:
        if moment.sweeps >= self.checkpoints[-1].sweeps + self._spacing:
            self.checkpoints.append(moment)
        if len(self.checkpoints) > self._most_checkpoints:
            self.checkpoints = self.checkpoints[::2]
            self._spacing *= 2
