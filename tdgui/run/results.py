"""The half of `Run` that reports: its counts, values, curves and evaluations."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, whole_number
from tdgui.exact import evaluation
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.features.features import Features
from tdgui.files.fitting import fit
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.step import Step
from tdgui.learning.loop.rewards import RewardCurve, marked_steps, totals_of
from tdgui.run import travel
from tdgui.run.diagnoses import diagnose
from tdgui.run.edits import Edits
from tdgui.run.playing import Player
from tdgui.run.start import Start
from tdgui.run.timeline import Timeline
from tdgui.run.weights import as_weights
from tdgui.settings import Settings
from tdgui.worlds.world import World


class Results:
    """What a run has done and learned so far. Nothing here takes a step: `Run` adds the methods that do."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.learners = timeline.learners
        self._present = timeline.start
        self._edits = Edits(timeline)

    @property
    def settings(self) -> Settings:
        return self.learners.settings

    @property
    def algorithm(self) -> Algorithm:
        return self.learners.algorithm

    @property
    def world(self) -> World:
        """The task, with the map that is in force at this step."""
        return self.learners.world.at(self.steps)

    @property
    def features(self) -> Features | None:
        return self.learners.features

    @property
    def steps(self) -> int:
        return self.timeline.steps

    @property
    def episodes(self) -> int:
        return self.timeline.episodes

    @property
    def diverged(self) -> bool:
        return self.timeline.diverged

    @property
    def budget(self) -> tuple[int, int]:
        return self.learners.budget

    @property
    def finished(self) -> bool:
        steps, episodes = self.budget
        return self.steps >= steps or self.episodes >= episodes or self.diverged

    @property
    def state(self) -> int:
        """The row in which the next step will act."""
        return int(self.learners.upcoming().state)

    @property
    def last_step(self) -> Step | None:
        return self.learners.last_step

    @property
    def q(self) -> Array:
        """A copy of the table as it is now. Edits to it count if they come before the run's next move.

        With features it holds their values, on a fine grid where states are continuous, and cannot be edited.
        """
        if self.features is None:
            return self.weights
        values = self.features.on_grid(self.weights)
        values.flags.writeable = False
        return values

    @q.setter
    def q(self, table: Any) -> None:
        if self.features:
            raise InputError("run.q: with features, the values follow from the weights. Set run.weights.")
        self.weights = table

    @property
    def weights(self) -> Array:
        """A copy of the weights, with a row for each feature, to edit as `q` is. Without features this is `q`."""
        return self._edits.lend()

    @weights.setter
    def weights(self, given: Any) -> None:
        columns = self.learners.q.shape[2]
        if self.features:
            self._edits.lend(as_weights("weights", given, self.features, columns))
        else:
            self._edits.lend(fit(given, self.world, columns).copy())

    @property
    def v(self) -> Array:
        """Each state's value: its best action's, or else the estimate for the fixed policy."""
        self._edits.check()
        values = self.q
        rows = self.features.grid_rows if self.features else slice(None)
        if self.learners.policy is not None and not self.algorithm.predicts:
            return np.asarray((self.world.chances(self.learners.policy)[rows] * values).sum(axis=1))
        if self.world.allowed is not None and not self.algorithm.predicts:
            values = np.where(self.world.allowed[rows], values, -np.inf)
        return np.asarray(values.max(axis=1))

    @property
    def visits(self) -> Array:
        return np.array(self.learners.visits[0, :, : self.learners.q.shape[2]])

    @property
    def memory(self) -> dict[str, Array]:
        """Copies of the algorithm's own tables and numbers, by the names of its parameters."""
        return {name: part[0].copy() for name, part in self.learners.memory.items()}

    @property
    def returns(self) -> Array:
        return np.array(self.learners.log[0, : self.episodes]["total"])

    @property
    def lengths(self) -> Array:
        return np.array(self.learners.log[0, : self.episodes]["length"], np.int64)

    @property
    def reward_curve(self) -> RewardCurve:
        """The reward by step: `total` and `per_step`, at up to 1,024 evenly spaced `steps`."""
        totals = totals_of(self.learners.now, self.learners.arrays.reward_totals[0])
        return RewardCurve(marked_steps(self.steps), totals)

    @property
    def evaluations(self) -> dict[int, Evaluation]:
        """The greedy policy every `eval_every` episodes, by episode."""
        tests = sorted(self.recorded_evaluations().items())
        return {episode: test for episode, test in tests if episode <= self.episodes}

    def recorded_evaluations(self) -> dict[int, Evaluation]:
        """The whole record's evaluations. Exact ones are left out if the task's model has proved wrong since."""
        tests = self.timeline.record.evaluations
        if self.world.model is None:
            return {episode: test for episode, test in tests.items() if not test.exact}
        return dict(tests)

    def state_of(self, observation: Any) -> int:
        """A Gymnasium observation's row of `q`."""
        return (self.features.grid if self.features else self.world.buckets).row(observation)

    def values(self, observation: Any) -> Array:
        """Q for each action, or V as one number, at just this observation."""
        return self._player.values(observation)

    def act(self, observation: Any) -> Any:
        """A greedy action, ready for `env.step`."""
        return self._player.act(observation)

    def evaluate(self, episodes: int | None = None) -> Evaluation:
        """The greedy policy's return: exact where a model exists, else the mean of `episodes` episodes.

        It is sampled too where the exact answer would take seconds.
        """
        self.world.touched()
        return self._evaluate(episodes, evaluation.FULL_WORK)

    def evaluate_quickly(self, episodes: int | None = None) -> Evaluation:
        """Like `evaluate`, but sampled wherever the exact answer would take over a few hundredths of a second."""
        return self._evaluate(episodes, evaluation.QUICK_WORK)

    def _evaluate(self, episodes: int | None, work: float) -> Evaluation:
        count = self.settings.eval_episodes
        if episodes is not None:
            count = whole_number("episodes", episodes, least=1, most=10**9)
        self._edits.check()
        policy = self.settings.policy
        features = self.learners.acting_features
        return evaluation.evaluate(self.world, self._acting, self.settings.seed, count, work, policy, features)

    def truth(self) -> Solution:
        """What this learner converges to: Q*, the ε-soft optimum, or the predicted policy's values."""
        self._edits.check()
        self.world.touched()
        return self.present().truth()

    def diagnoses(self) -> list[str]:
        self._edits.check()
        self.world.touched()
        return diagnose(self.timeline, self.evaluate_quickly() if self.world.model else None)

    def history(self, points: int = 100, geometric: bool = False) -> Iterator[tuple[int, int, Array]]:
        """(steps, episodes, table) at up to about `points` moments so far; closer at first if `geometric`."""
        for steps, episodes, weights in self.weight_history(points, geometric):
            yield steps, episodes, self.features.on_grid(weights) if self.features else weights

    def weight_history(self, points: int = 100, geometric: bool = False) -> Iterator[tuple[int, int, Array]]:
        """Like `history`, with the weights in place of their values."""
        points = whole_number("points", points, least=1)
        self._edits.take()
        for steps, episodes, weights in travel.history(self.timeline, points, geometric):
            yield steps, episodes, weights.copy()

    def present(self) -> Start:
        """The start of a run with the settings and the world as they are now."""
        if self._present.settings is not self.settings or self._present.world is not self.world:
            self._present = replace(self.timeline.start, settings=self.settings, world=self.world)
        return self._present

    @cached_property
    def _player(self) -> Player:
        return Player(self.learners, self._edits)

    @property
    def _acting(self) -> Array:
        """The table or weights whose greedy policy is evaluated, with any edits that the user has made."""
        edited = self._edits.copy is not None and self.settings.policy is None
        if not edited:
            return self.learners.acting[0]  # type: ignore[no-any-return]
        return self.weights if self.learners.acting_features else self.q
