"""The tests that a run takes every `eval_every` episodes."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import EPISODES, Evaluation
from tdgui.exact.testing import Tester, no_numbers
from tdgui.learning.learners import Learners
from tdgui.worlds.world import World


class PeriodicTests:
    """Keeps one `Tester` for the whole run, so that a greedy policy is not solved again while it stays the same."""

    def __init__(self) -> None:
        self._tester: Tester | None = None
        self._begun: dict[int, Array] = {}

    def begin(self, learners: Learners, world: World, table: Array) -> None:
        """Starts a test of the table as it is now. `finish` gives the result."""
        episodes = learners.settings.eval_episodes
        if self._tester is None:
            self._tester = Tester(learners.seeds, episodes, learners.acting_features)
        if self._tester.episodes != episodes:
            self._tester.finish()
            self._tester.episodes = episodes
        numbers = no_numbers(1)
        self._tester.test(world, table[None], np.arange(1), numbers)
        self._begun[int(learners.now.episodes)] = numbers[0]

    def finish(self) -> dict[int, Evaluation]:
        """Completes the tests that were begun since the last call, and returns their results by episode."""
        begun = self._begun
        self._begun = {}
        if self._tester:
            self._tester.finish()
        return {
            episode: Evaluation.of(numbers) for episode, numbers in begun.items() if not np.isnan(numbers[EPISODES])
        }
