"""`Run`, which users hold: stepping, training, going back and saving. `results.py` has what it reports."""

import warnings
from typing import Any, Self

from tdgui.displayed import DisplayedRun
from tdgui.errors import InputError, bad_setting, suggest, whole_number
from tdgui.files.archive import write_archive
from tdgui.files.exports import Learned, export_table
from tdgui.files.writing import PathName
from tdgui.learning.explaining.step import Step
from tdgui.learning.loop.state import EVENTS, NEVER, NONE
from tdgui.learning.registry import algorithm_for
from tdgui.run import storage, travel
from tdgui.run.by_hand import check_allowed, chosen_outcome, column_of
from tdgui.run.changes import Change, blocking
from tdgui.run.diagnoses import DIVERGED
from tdgui.run.exporting import export_settings, format_for
from tdgui.run.periodic_tests import PeriodicTests
from tdgui.run.results import Results
from tdgui.run.start import Start, start_from_source
from tdgui.run.timeline import Timeline
from tdgui.settings import Settings, Source
from tdgui.settings.model import EXTENSIONS, LIVE
from tdgui.worlds.outcomes import WantedOutcome, action_for


class Run(Results, DisplayedRun):
    """An untrained agent in its world. `source` is a preset's name or a TOML path; keywords override it."""

    def __init__(self, source: Source | Start | Timeline = None, /, **overrides: Any) -> None:
        if not isinstance(source, Start | Timeline):
            source = start_from_source(source, overrides)
        super().__init__(source if isinstance(source, Timeline) else Timeline(source))
        self.name = ""  # what the window calls it
        self.given_name = ""  # a name that the user typed in the window, which is shown instead
        # Explaining a step takes as long as many thousands of steps. A caller that trains in slices can set the steps
        # and episodes at which to explain. Otherwise the last step of every `advance` is explained.
        self.explain_at: tuple[int, int] | None = None
        self._tests = PeriodicTests()

    def __repr__(self) -> str:
        return f"<Run: {self.algorithm.name} on {self.world.name}, {self.episodes:,} episodes, {self.steps:,} steps>"

    @property
    def branches(self) -> "list[Run]":
        """A new run for each record that was replaced after going back, oldest first."""
        return [Run(travel.branch(self.timeline, cuts)) for cuts in range(len(self.timeline.tails), 0, -1)]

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
        wanted = WantedOutcome(next_state, reward, terminated)
        if action is None and wanted.is_given:
            action = action_for(self.world, self.state, wanted)
        if action is not None:
            self.choose(action, wanted)
        self.advance(steps=self.steps + 1)
        step = self.last_step
        assert step is not None
        return step

    def choose(self, action: int | str, wanted: WantedOutcome = WantedOutcome()) -> None:  # noqa: B008
        """Makes this the next step's action, with the outcome that `wanted` singles out, if any."""
        column = column_of(self.world, action)
        if self.world.allowed is not None:
            check_allowed(self.world, self.state, action)
        self._edits.take_and_end_loan()
        outcome = chosen_outcome(self.world, self.learners.upcoming(), column, wanted) if wanted.is_given else None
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
            more = Settings().changed({"episodes": episodes, "steps": steps})  # checks them as it would a budget
            last_step = NEVER if more.steps is None else self.steps + more.steps
            last_episode = NEVER if more.episodes is None else self.episodes + more.episodes
            self.advance(last_step, last_episode, until, row)
        if self.diverged:
            warnings.warn(DIVERGED, RuntimeWarning, stacklevel=2)
        return self

    def advance(self, steps: int = NEVER, episodes: int = NEVER, until: str = "", state: int = NONE) -> bool:
        """Trains until `steps` or `episodes` are done in all. Returns whether `until` came first."""
        self._edits.take_and_end_loan()
        stopped = False
        began = self.steps
        explain = self.explain_at or (steps, episodes)
        explain_step, explain_episode = explain
        try:
            while not stopped and self.steps < steps and self.episodes < episodes and not self.diverged:
                every = self.settings.eval_every or NEVER
                next_test = (self.episodes // every + 1) * every
                stopped = self.timeline.forward(steps, min(episodes, next_test), explain, until, state)
                if self.episodes == next_test and next_test not in self.timeline.record.evaluations:
                    self._test()
        finally:
            if self.learners.torn and not travel.retake(self.timeline):
                self.learners.abandon_episode()
            self.timeline.record.evaluations |= self._tests.finish()
        is_last = stopped or self.diverged or self.steps >= explain_step or self.episodes >= explain_episode
        if is_last and self.steps > began and self.last_step is None:
            # The loop could not know beforehand that this step was the last. Take it again to explain it.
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
        # Naming one of λ, n and planning would turn the others off, so all three are named.
        extensions = {key: self.settings.values()[key] for key in EXTENSIONS}
        settings = self.settings.changed(extensions | overrides)
        if blocked := self.blocking(settings):
            name = blocked[0]
            reason = f"it cannot change mid-run. Only these can: {', '.join(LIVE)}."
            raise bad_setting(name, settings.values()[name], reason)
        algorithm_for(settings)  # refuses a setting that the algorithm would ignore
        self._edits.take()
        if settings != self.settings:
            self.timeline.change(Change.between(self.settings, settings))

    def blocking(self, settings: Settings) -> list[str]:
        """The differences from these settings that would need a new run."""
        return blocking(self.settings, settings, self.world)

    def contents(self) -> storage.Contents:
        self._edits.take()
        header, arrays = storage.contents(self.timeline)
        return header | {"name": self.name, "given_name": self.given_name}, arrays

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
