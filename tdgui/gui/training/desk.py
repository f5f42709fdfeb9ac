"""The runs of a window, and what can be done with them. Only the worker's thread touches it."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from tdgui.errors import InputError
from tdgui.gui.training.goal import FLAT_OUT, Goal
from tdgui.gui.training.trainee import Trainee
from tdgui.learning.state import NEVER, NONE
from tdgui.run import Run
from tdgui.run.api import restored
from tdgui.run.diagnoses import DIVERGED
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.settings import Settings
from tdgui.settings.model import DEFAULT_EPISODES
from tdgui.settings.schedules import describe
from tdgui.studies.labels import label

MOST_SIDE_BY_SIDE = 4
TELLING = ("lambda", "trace", "n_step", "planning_steps", "alpha", "epsilon", "gamma", "exploration", "seed", "buckets")


class Desk:
    def __init__(self) -> None:
        self.trainees: dict[int, Trainee] = {}
        self.group: list[Trainee] = []  # on stage, advancing together
        self.chosen: Trainee | None = None
        self.removed: Run | None = None
        self.goal: Goal | None = None
        self.speed = FLAT_OUT  # steps a second
        self.notices: list[str] = []
        self.helpers = ThreadPoolExecutor(2, "tdgui-solver")
        self._made = 0

    @property
    def current(self) -> Trainee:
        if self.chosen is None:
            raise InputError("There is no run yet. Choose a preset.")
        return self.chosen

    def stage(self, runs: list[Run], names: list[str] | None = None, precious: bool = False) -> None:
        """Puts new runs on stage. Those that they displace stay in the list if they hold anything."""
        self.pause()
        leaving = self.group
        self.group = [self.keep(run, name) for run, name in zip(runs, names or [""] * len(runs), strict=True)]
        self.chosen = self.group[0]
        for trainee in self.group:
            trainee.precious |= precious
        for trainee in leaving:
            if not trainee.precious:
                self._drop(trainee)

    def keep(self, run: Run, name: str = "") -> Trainee:
        self._made += 1
        name = re.sub(r" \(\d+\)$", "", name or run.name or self._name_for(run.settings))
        taken = [t.name for t in self.trainees.values() if t.precious and t.run.world.name == run.world.name]
        name = next(n for i in count(1) if (n := name + f" ({i})" * (i > 1)) not in taken)
        self.trainees[self._made] = Trainee(self._made, name, run)
        return self.trainees[self._made]

    def select(self, number: int) -> None:
        if trainee := self.trainees.get(number):
            if trainee not in self.group:
                self.pause()
                self.group = [trainee]
            self.chosen, trainee.stale = trainee, True

    def remove(self, number: int) -> None:
        if trainee := self.trainees.get(number):
            self.pause()
            if len(self.trainees) == 1:
                self.reset()
            self._drop(trainee)
            self.removed = trainee.run
            self.notices.append(f"Removed {trainee.name}. Run > Undo remove brings it back.")
            self.group = [t for t in self.group if t is not trainee] or [*self.trainees.values()][-1:]
            self.select(self.current.number if self.chosen in self.group else self.group[0].number)

    def undo_remove(self) -> None:
        if self.removed:
            self.stage([self.removed], precious=True)
            self.removed = None

    def apply(self, overrides: dict[str, Any]) -> None:
        """Changes the current run's settings: in place if it can go on, else as a new run."""
        trainee = self.current
        run, settings = trainee.run, settings_and_env(trainee.run.settings, overrides)[0]
        if settings == run.settings:
            return
        redrawn = run.world.board is not None and "map" in overrides.get("env_options", {})
        if run.timeline.end[0] and not run.blocking(settings):
            self._keep_future(trainee)
            run.change(**overrides)
            trainee.stale = True
            return
        fresh = Run(start_from_settings(settings, drawn=True, like=run.present()))
        if redrawn and run.steps:
            _carry_over(run, fresh)
        # A drawn map is work too, so a run with one is replaced only by a run that has it as well.
        if not run.timeline.end[0] and (redrawn or settings.env_options == run.settings.env_options):
            redrawn, trainee.precious = redrawn or trainee.precious, False
        others = [t for t in self.group if t is not trainee and t.run.world.name == fresh.world.name]
        self.stage([fresh, *(_restarted(t) for t in others)], ["", *(t.name for t in others)], redrawn)

    def reset(self) -> None:
        if any(trainee.run.timeline.end[0] for trainee in self.group) or len(self.trainees) == 1:
            self.stage([_restarted(trainee) for trainee in self.group], [t.name for t in self.group])

    def side_by_side(self, numbers: list[int], overrides: dict[str, Any] | None = None) -> None:
        """Those runs, and the current one with `overrides`, from the start and on the current one's seed."""
        members, seed = [self.trainees[n] for n in numbers if n in self.trainees], self.current.run.settings.seed
        if not 2 <= len(members) + bool(overrides) <= MOST_SIDE_BY_SIDE:
            raise InputError(f"Side by side takes two to {MOST_SIDE_BY_SIDE} runs. Tick them in the list of runs.")
        runs = [_restarted(trainee, {"seed": seed}) for trainee in members]
        runs += [_restarted(self.current, overrides)] if overrides else []
        self.stage(runs, [t.name for t in members] + [run.settings.name for run in runs[len(members) :]])

    def pause(self) -> None:
        self.goal = None
        for trainee in self.group:
            trainee.watch(False)

    def play(self) -> None:
        self.pause()
        if all(trainee.run.finished for trainee in self.group):
            for run in (trainee.run for trainee in self.group):
                if run.diverged:
                    raise InputError(DIVERGED)
                first = run.timeline.start.settings
                if first.steps is None:
                    run.change(episodes=run.episodes + (first.episode_budget or DEFAULT_EPISODES))
                else:
                    run.change(steps=run.steps + first.steps)
            self.notices.append("The budget was spent, so it has been extended.")
        self.goal = Goal("playing", dict.fromkeys(self.group))

    def step(self) -> None:
        self.pause()
        for trainee in self.group:
            trainee.advance(trainee.run.steps + 1, NEVER)

    def drive(self, action: int) -> None:
        self.pause()
        trainee = self.current
        if trainee.run.learners.now.over and trainee.run.steps and not trainee.peeking:
            trainee.peeking = True  # first show where the new episode starts
        elif action < trainee.run.world.shape[1]:
            self._keep_future(trainee)
            trainee.run.choose(action)
            trainee.advance(trainee.run.steps + 1, NEVER)

    def back(self) -> None:
        self.pause()
        for trainee in self.group:
            trainee.run.back()
            trainee.peeking = False

    def go_to(self, episode: int) -> None:
        self.pause()
        for trainee in self.group:
            trainee.run.go_to(min(max(episode, 0), trainee.run.timeline.end[1]))
            trainee.peeking = False

    def finish_episode(self) -> None:
        self.pause()
        self.goal = Goal("seeking", {t: (NEVER, t.run.episodes + 1) for t in self.group})

    def run_to(self, episode: int) -> None:
        self.go_to(episode)
        self.goal = Goal("seeking", dict.fromkeys(self.group, (NEVER, episode)))

    def run_until(self, event: str, state: int = NONE) -> None:
        self.play()
        self.goal = Goal("seeking", dict.fromkeys(self.group), event, state)

    def watch(self) -> None:
        self.pause()
        for trainee in self.group:
            trainee.watch(True)
        self.goal = Goal("watching", dict.fromkeys(self.group))

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        if self.goal:
            self.goal.due = time.perf_counter()

    def work(self) -> float:
        """Does a slice of the goal. Returns the seconds until there is more to do."""
        if (goal := self.goal) is None:
            return 0.1
        wait = goal.work(self.speed)
        if not goal.limits:
            self.goal = None
            self.notices += ["The budget ran out before that happened."] * goal.missed
        return wait

    def close(self) -> None:
        for trainee in self.trainees.values():
            trainee.stop_solving()
        self.helpers.shutdown(cancel_futures=True)

    def _keep_future(self, trainee: Trainee) -> None:
        """A change after going back starts a new future. The old one stays in the list."""
        if (run := trainee.run).timeline.end[1] > run.episodes:
            copy = self.keep(restored(run.contents(), run.settings.env, drawn=True), f"{trainee.name}, as it was")
            copy.errors, copy.precious = dict(trainee.errors), True
            self.notices.append("The episodes after this point are kept as a run of their own.")

    def _drop(self, trainee: Trainee) -> None:
        trainee.stop_solving()
        self.trainees.pop(trainee.number, None)

    def _name_for(self, settings: Settings) -> str:
        """The algorithm, and what tells this run from the last one kept that had the same."""
        alike = [t.run.settings for t in self.trainees.values() if t.precious and t.run.settings.name == settings.name]
        if not alike or alike[-1].env != settings.env:
            return settings.name
        mine, theirs = settings.values(), alike[-1].values()
        shown = mine | {"alpha": describe(settings.alpha), "epsilon": describe(settings.epsilon)}
        return ", ".join([settings.name, *[label(key, shown[key]) for key in TELLING if mine[key] != theirs[key]][:2]])


def _restarted(trainee: Trainee, overrides: dict[str, Any] | None = None) -> Run:
    start: Start = trainee.run.present().apart()
    return Run(replace(start, settings=start.settings.changed(overrides or {})))


def _carry_over(old: Run, new: Run) -> None:
    """A grid that is resized, or was a lake, keeps what was learned about the cells that remain."""
    same_actions = [old.world.action_names.index(name) for name in new.world.action_names]
    before, after = (run.q.reshape(*run.world.buckets.counts, -1) for run in (old, new))
    rows, columns = np.minimum(before.shape[:2], after.shape[:2])
    after[:rows, :columns] = before[:rows, :columns, same_actions if old.settings.policy is None else [0]]
    new.advance(steps=0)  # takes up the edit
