"""`Run`: what users hold. The work is done by its timeline."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting, suggest, whole_number
from tdgui.exact import evaluation
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.features.features import Features
from tdgui.files.archive import write_archive
from tdgui.files.exports import Learned, export_table
from tdgui.files.fitting import fit
from tdgui.files.writing import PathName
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import algorithm_for
from tdgui.learning.rewards import RewardCurve, marked_steps, totals_of
from tdgui.learning.state import EVENTS, NEVER, NONE
from tdgui.learning.step import Step
from tdgui.run import storage, travel
from tdgui.run.by_hand import chosen_outcome
from tdgui.run.changes import Change, blocking
from tdgui.run.diagnoses import DIVERGED, diagnose
from tdgui.run.edits import Edits
from tdgui.run.exporting import export_settings, format_for
from tdgui.run.periodic_tests import PeriodicTests
from tdgui.run.playing import Player
from tdgui.run.start import Start, start_from_source
from tdgui.run.timeline import Timeline
from tdgui.run.weights import as_weights
from tdgui.settings import Settings, Source
from tdgui.settings.model import EXTENSIONS, LIVE
from tdgui.worlds.outcomes import Wish, action_for, state_name
from tdgui.worlds.world import World


class Run:
    """An untrained agent in its world. `source` is a preset's name or a TOML path; keywords override it."""

    def __init__(self, source: Source | Start | Timeline = None, /, **overrides: Any) -> None:
        if not isinstance(source, Start | Timeline):
            source = start_from_source(source, overrides)
        self.timeline = source if isinstance(source, Timeline) else Timeline(source)
        self.learners = self.timeline.learners
        self.name = ""  # what the window calls it
        # Explaining a step takes as long as many thousands of steps. Whoever trains in slices can name the steps and
        # episodes at which to explain, in place of the end of every `advance`.
        self.explain_at: tuple[int, int] | None = None
        self._present = self.timeline.start
        self._edits = Edits(self.timeline)
        self._tests = PeriodicTests()

    def __repr__(self) -> str:
        return f"<Run: {self.algorithm.name} on {self.world.name}, {self.episodes:,} episodes, {self.steps:,} steps>"

    @property
    def settings(self) -> Settings:
        return self.learners.settings

    @property
    def algorithm(self) -> Algorithm:
        return self.learners.algorithm

    @property
    def world(self) -> World:
        """With the map that is in force."""
        return self.learners.world.at(self.steps)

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
    def features(self) -> Features | None:
        return self.learners.features

    @property
    def weights(self) -> Array:
        """A copy with a row for each feature, which can be edited as `q` can. A table's are its values."""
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
        rows = self.features.grid_rows if self.features else ...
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
        return RewardCurve(
            marked_steps(self.steps), totals_of(self.learners.now, self.learners.arrays.reward_totals[0])
        )

    @property
    def evaluations(self) -> dict[int, Evaluation]:
        """The greedy policy every `eval_every` episodes, by episode."""
        tests = sorted(self.recorded_evaluations().items())
        return {episode: test for episode, test in tests if episode <= self.episodes}

    def recorded_evaluations(self) -> dict[int, Evaluation]:
        """Those of the whole record, less any that came from a model which the task has since ruled out."""
        tests = self.timeline.record.evaluations
        if self.world.model is None:
            return {episode: test for episode, test in tests.items() if not test.exact}
        return dict(tests)

    @property
    def branches(self) -> "list[Run]":
        """A new run for each record that was replaced after going back, oldest first."""
        return [Run(travel.branch(self.timeline, tails)) for tails in range(len(self.timeline.tails), 0, -1)]

    @property
    def state(self) -> int:
        """The row in which the next step will act."""
        return int(self.learners.upcoming().state)

    @property
    def last_step(self) -> Step | None:
        return self.learners.last_step

    def step(
        self,
        action: int | str | None = None,
        next_state: Any = None,
        reward: float | None = None,
        terminated: bool | None = None,
    ) -> Step:
        """Takes one step and learns from it. `action`, a column or its name, overrides the agent's choice.

        On a task with a model, the other three choose the outcome. Give as many as it takes to single one out.
        """
        if self.diverged:
            raise InputError(DIVERGED)
        wish = Wish(next_state, reward, terminated)
        if action is None and wish.is_given:
            action = action_for(self.world, self.state, wish)
        if action is not None:
            self.choose(action, wish)
        self.advance(steps=self.steps + 1)
        step = self.last_step
        assert step is not None
        return step

    def choose(self, action: int | str, wish: Wish = Wish()) -> None:  # noqa: B008
        """Makes this the next step's action, with the outcome that `wish` singles out, if any."""
        column = self._column(action)
        if self.world.allowed is not None and not self.world.allowed[state := self.state, column]:
            offered = [self.world.action_names[a] for a in np.flatnonzero(self.world.allowed[state])]
            place = state_name(self.world, state)
            reason = f"the action mask rules it out in state {place}. Choose from {', '.join(offered)}."
            raise bad_setting("action", action, reason)
        self._edits.take_and_end_loan()
        outcome = chosen_outcome(self.world, self.learners.upcoming(), column, wish) if wish.is_given else None
        travel.choose(self.timeline, column, outcome)

    def train(
        self, episodes: int | None = None, steps: int | None = None, until: str = "", state: int | None = None
    ) -> Self:
        """Trains for this many more episodes or steps; given neither, to the end of the budget.

        `until` stops it sooner: at a "reward", at a "state" (give `state`), or when the greedy "policy" changes.
        """
        if until not in EVENTS:
            raise bad_setting("until", until, f"there is no such event. {suggest(until, EVENTS[1:])}")
        row = NONE if until != "state" else whole_number("state", state, self.world.shape[0] - 1)
        if until == "policy" and self.features:
            raise bad_setting("until", until, "with features, nearly every step changes the greedy policy somewhere.")
        self.world.touched()
        if episodes is None and steps is None:
            self.advance(*self.budget, until, row)
        else:
            more = Settings().changed({"episodes": episodes, "steps": steps})
            self.advance(
                NEVER if more.steps is None else self.steps + more.steps,
                NEVER if more.episodes is None else self.episodes + more.episodes,
                until,
                row,
            )
        if self.diverged:
            warnings.warn(DIVERGED, RuntimeWarning, stacklevel=2)
        return self

    def advance(self, steps: int = NEVER, episodes: int = NEVER, until: str = "", state: int = NONE) -> bool:
        """Trains until `steps` or `episodes` are done in all. Returns whether `until` came first."""
        self._edits.take_and_end_loan()
        stopped = False
        began = self.steps
        explain = self.explain_at or (steps, episodes)
        try:
            while not stopped and self.steps < steps and self.episodes < episodes and not self.diverged:
                every = self.settings.eval_every or NEVER
                test = (self.episodes // every + 1) * every
                stopped = self.timeline.forward(steps, min(episodes, test), explain, until, state)
                if self.episodes == test and test not in self.timeline.record.evaluations:
                    self._test()
        finally:
            if self.learners.torn and not travel.retake(self.timeline):
                self.learners.abandon_episode()
            self.timeline.record.evaluations |= self._tests.finish()
        is_last = stopped or self.diverged or self.steps >= explain[0] or self.episodes >= explain[1]
        if is_last and self.steps > began and self.last_step is None:  # only its own update showed that it was the last
            travel.retake(self.timeline)
        return stopped

    def _test(self) -> None:
        if self.settings.policy is None:
            self._edits.check()
            self._tests.begin(self.learners, self.world, self._acting)
        else:
            self.timeline.record.evaluations[self.episodes] = self.evaluate_quickly()

    def back(self, steps: int = 1) -> None:
        """Undoes steps, random state and actions chosen by hand included. `go_to` can still reach them."""
        target = max(self.steps - whole_number("steps", steps), 0)
        self._edits.take_and_end_loan()
        if target < self.steps:
            travel.undo(self.timeline, target)

    def go_to(self, episode: int | None = None, step: int | None = None) -> None:
        """Goes to the end of an episode, or to a step, anywhere in the record. The record is kept."""
        self._edits.take_and_end_loan()
        steps, episodes = self.timeline.end
        if step is not None:
            travel.seek(self.timeline, steps=whole_number("step", step, steps))
        else:
            travel.seek(self.timeline, episodes=whole_number("episode", episode, episodes))

    def change(self, **overrides: Any) -> None:
        """Changes settings mid-run, keeping the table: schedules, λ, the budget, or a grid's map."""
        settings = self.settings.changed({key: self.settings.values()[key] for key in EXTENSIONS} | overrides)
        for name in self.blocking(settings):
            raise bad_setting(
                name, settings.values()[name], f"it cannot change mid-run. Only these can: {', '.join(LIVE)}."
            )
        algorithm_for(settings)  # refuses a setting that the algorithm would ignore
        self._edits.take()
        if settings != self.settings:
            self.timeline.change(Change.between(self.settings, settings))

    def blocking(self, settings: Settings) -> list[str]:
        """The differences from these settings that would need a new run."""
        return blocking(self.settings, settings, self.world)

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
        return self._evaluate(episodes, evaluation.THOROUGH)

    def evaluate_quickly(self, episodes: int | None = None) -> Evaluation:
        """Like `evaluate`, but sampled wherever the exact answer would take over a few hundredths of a second."""
        return self._evaluate(episodes, evaluation.BRISK)

    def _evaluate(self, episodes: int | None, work: float) -> Evaluation:
        count = self.settings.eval_episodes if episodes is None else whole_number("episodes", episodes, 10**9, 1)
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
        self._edits.take()
        for steps, episodes, weights in travel.history(self.timeline, points, geometric):
            yield steps, episodes, weights.copy()

    def present(self) -> Start:
        """The start of a run with the settings and the world as they are now."""
        if self._present.settings is not self.settings or self._present.world is not self.world:
            self._present = replace(self.timeline.start, settings=self.settings, world=self.world)
        return self._present

    def contents(self) -> storage.Contents:
        self._edits.take()
        header, arrays = storage.contents(self.timeline)
        return header | {"name": self.name}, arrays

    def save(self, path: PathName) -> None:
        """Writes the whole run, to be resumed by `tdgui.load`."""
        write_archive(path, *self.contents())

    def export(self, path: PathName) -> None:
        """Writes the table, the run or its settings, as the extension says."""
        self._edits.check()
        match self.format_for(path):
            case ".tdrun":
                self.save(path)
            case ".toml":
                self._edits.take()
                export_settings(path, self.timeline)
            case _:
                export_table(path, Learned(self.weights, self.world, self.settings, self.episodes, self.features))

    def format_for(self, path: PathName) -> str:
        """The format of a path's extension, unless this run cannot or must not be written there."""
        return format_for(path, self.settings, self.features)

    @cached_property
    def _player(self) -> Player:
        return Player(self.learners, self._edits)

    @property
    def _acting(self) -> Array:
        edited = self._edits.copy is not None and self.settings.policy is None
        if not edited:
            return self.learners.acting[0]  # type: ignore[no-any-return]
        return self.weights if self.learners.acting_features else self.q

    def _column(self, action: int | str) -> int:
        names = self.world.action_names
        if not isinstance(action, str):
            return whole_number("action", action, len(names) - 1)
        if action not in names:
            raise bad_setting("action", action, f"this task has no such action. {suggest(action, names)}")
        return names.index(action)
