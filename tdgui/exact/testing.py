"""Testing the greedy policies of some runs again and again, as they learn."""

import math
from collections import deque
from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.compiled.lanes import LANES
from tdgui.exact.evaluation import COLUMNS, EPISODES, MEAN, QUICK_WORK, play, players
from tdgui.exact.greedy import greedy_actions
from tdgui.exact.returns import ExactReturns
from tdgui.features.features import Features
from tdgui.worlds.world import World

SMALL_MODEL = 10_000  # transitions, up to which many exact returns together do not keep a cancel waiting
WAITING_CELLS = 2_000_000  # in the tables that wait to be played, and in their players' logs
LONG_EPISODE = 1000  # steps. Most tasks with a higher limit end far sooner.
MOST_PLAYERS = 64  # several for each lane, since some finish long before others
WAITING_STEPS = 5e7  # that the waiting tests could take: about a second
WORTH_LANES = 1e6  # the steps that the waiting tests could take, from which it pays to compile for lanes


class Waiting(NamedTuple):
    run: int
    table: Array
    numbers: Array  # where its result goes


class Tester:
    """Gives what `evaluate` gives with QUICK_WORK work, in far less time.

    A policy is tested again only if it has changed in a state that it reaches. Tests that have to be played wait until
    there are many, and then share the lanes.
    """

    def __init__(
        self, seeds: Sequence[int], episodes: int, features: Features | None, cancel: Event | None = None
    ) -> None:
        self.seeds = seeds
        self.episodes = episodes
        self.features = features
        self.cancel = cancel
        self._world: World | None = None
        self._exact: ExactReturns | None = None
        self._waiting: list[Waiting] = []

    def test(self, world: World, tables: Array, runs: Array, numbers: Array) -> None:
        """Puts an `Evaluation`'s numbers in the rows of `numbers` for these `runs`, by the time of `finish`."""
        if world is not self._world:
            self.finish()
            self._world = world
            self._exact = None
        if (model := world.model) is not None:
            self._exact = self._exact or ExactReturns(model, world.allowed, world.limit, QUICK_WORK, len(self.seeds))
            numbers[runs, EPISODES:] = 0  # an exact answer plays none, and has no standard error
            groups = [runs] if model.chance.size <= SMALL_MODEL else runs[:, None]  # all at once, or one by one
            for some in groups:
                if self._is_cancelled:
                    return
                numbers[some, :EPISODES] = self._exact.of(tables, some)
            runs = runs[np.isnan(numbers[runs, MEAN])]
        for run in runs.tolist():
            self._waiting.append(Waiting(run, np.array(tables[run]), numbers[run]))
            if self._must_play(world):
                self.finish()

    def _must_play(self, world: World) -> bool:
        """Whether enough tests wait to be played now. In Python each is played alone, as there is one environment."""
        count = len(self._waiting)
        are_long = count >= LANES and self._likely_steps(world, count) >= WAITING_STEPS
        return world.in_python or are_long or count * self._waiting[0].table.size >= WAITING_CELLS

    def _likely_steps(self, world: World, tests: int) -> int:
        return tests * self.episodes * min(world.limit, LONG_EPISODE)

    def finish(self) -> None:
        """Plays the tests that wait. Each player takes a stretch of them, so that it meets a run's policies in turn."""
        waiting = sorted(self._waiting, key=lambda test: test.run)
        self._waiting = []
        if not (waiting and (world := self._world)):
            return
        in_lanes = self._likely_steps(world, len(waiting)) >= WORTH_LANES
        count = min(len(waiting), MOST_PLAYERS, max(WAITING_CELLS // self.episodes, 1))
        length = math.ceil(len(waiting) / count)
        tables = np.array([test.table for test in waiting])
        choices = tables if self.features else np.moveaxis(greedy_actions(world, tables), 0, -1)
        stretches = [deque(range(len(waiting))[first : first + length]) for first in range(0, len(waiting), length)]
        while stretches and not self._is_cancelled:
            tests = [stretch.popleft() for stretch in stretches]
            seeds = [self.seeds[waiting[test].run] for test in tests]
            agents = players(world.twin(), tables[tests], seeds, self.episodes, self.features)
            agents.program.may_use_lanes &= in_lanes
            found = play(agents, self.episodes, self.cancel)
            for stretch, test, numbers, visits in zip(stretches, tests, found, agents.visits, strict=True):
                waiting[test].numbers[:] = numbers
                # A run's tests all draw the same numbers, so the same choices lead through the same episodes.
                met = slice(None) if self.features else np.flatnonzero(visits) // visits.shape[1]
                chosen = choices[test, met]
                while stretch and waiting[stretch[0]].run == waiting[test].run:
                    if (choices[stretch[0], met] != chosen).any():
                        break
                    waiting[stretch.popleft()].numbers[:] = numbers
            stretches = [stretch for stretch in stretches if stretch]

    @property
    def _is_cancelled(self) -> bool:
        return bool(self.cancel and self.cancel.is_set())


def no_numbers(runs: int) -> Array:
    return np.full((runs, COLUMNS), np.nan)
