"""The commands that move the runs on stage. In a window, only the worker's thread gives them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tdgui.errors import CodeError, InputError, NeedsConsent
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.loop.state import NEVER, NONE
from tdgui.run import Run
from tdgui.run.diagnoses import DIVERGED
from tdgui.run.snapshots import chooses_ahead
from tdgui.settings.model import BUDGETS, DEFAULT_EPISODES
from tdgui.workspace.frame import Offer
from tdgui.workspace.goal import FULL_SPEED, Goal, Limits
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.own_files import files_of
from tdgui.workspace.quiz import Quiz
from tdgui.workspace.restarts import restarted, with_task
from tdgui.workspace.run_list import RunList
from tdgui.workspace.switching import with_algorithm_changes
from tdgui.worlds.outcomes import WantedOutcome, possible_outcomes
from tdgui.worlds.world import World

IDLE_SECONDS = 0.1


class Workspace(RunList):
    def __init__(self) -> None:
        super().__init__()
        self.speed = FULL_SPEED  # steps a second
        self.quiz = Quiz()
        self.by_episode = False  # whether runs side by side wait for each other at the end of an episode
        self.follow_ups: list[Callable[[Workspace], None]] = []  # commands that have fallen due, for the worker
        self.errors: list[InputError] = []  # that stopped one run, or one save, and nothing else

    def obey(self, command: "Callable[[Workspace], Any]") -> Any:
        """Carries out a command. Whatever it cuts from a run's record is added to the list as a run of its own."""
        try:
            return command(self)
        finally:
            self.list_branches()

    def trust(self, algorithms: list[Algorithm]) -> None:
        """The user agrees to run the code that a run file or a study's folder holds."""
        for algorithm in algorithms:
            algorithm.trusted = True
        for live in self.runs.values():
            if live.run.algorithm in algorithms:
                live.plan_measuring()

    def _pause_before_moving(self) -> None:
        """Pauses, and asks for consent if any run on stage has code that the user has not agreed to run."""
        self.pause()
        for live in self.on_stage:
            if not live.run.algorithm.trusted:
                self.select(live.number)
                raise NeedsConsent.of("algorithm", live.run.algorithm.setting)

    @property
    def _movable(self) -> list[LiveRun]:
        """The runs on stage, less those whose next step is known to fail, unless that is all of them."""
        return [live for live in self.on_stage if not live.stuck] or self.on_stage

    def add_beside(self, algorithm: str) -> None:
        """An untrained run of a user's file, beside the runs on stage and otherwise like the current one."""
        run = self.current.run
        overrides = with_algorithm_changes(run.settings, {"algorithm": self.files.read(algorithm)}, same_file=True)
        self.stage_beside(restarted(run, overrides), self.on_stage)

    def revise(self, path: Path) -> None:
        """Starts a run of a file that has been saved, beside the last run of it that got anywhere."""
        watched = self.files.watched.get(path)
        listed = [live for live in self.runs.values() if path in files_of(live.run)]
        on_stage = [live for live in self.on_stage if live in listed]
        previous = (on_stage or listed or [self.current])[-1].run
        if watched and watched.is_task:
            new = with_task(previous, watched.setting, self.files.read_task(path))
        else:
            setting = self.files.read(watched.setting if watched else str(path))
            new = restarted(
                previous, with_algorithm_changes(previous.settings, {"algorithm": setting}, same_file=bool(listed))
            )

        alike = [live for live in listed if live.run.world.name == new.world.name]
        earlier = [live for live in (*alike, *on_stage) if live.run.timeline.end.steps and live.failed_at is None]
        others = [live for live in self.on_stage if live not in listed] if on_stage else []
        was_playing = self.goal is not None and self.goal.activity == "playing"
        companions = [live for live in (*others, *earlier[-1:]) if live.run.algorithm.trusted]
        if watched and watched.is_task:  # the runs beside it have to be of this file, and to fit one map
            companions = [live for live in companions if live in listed and _same_cells(live.run.world, new.world)]
        live = self.stage_beside(new, companions)
        self._drop_empty([old for old in listed if old not in self.on_stage])
        self.notices.append(f"{path.name} was saved, so a new run of it has started.")
        self._catch_up(live, was_playing)

    def _catch_up(self, new: LiveRun, was_playing: bool) -> None:
        """A new run goes flat out to where those beside it have paused. Otherwise they all play."""
        furthest = max(self.on_stage, key=lambda live: live.run.steps).run
        if was_playing or not furthest.steps:
            self.goal = Goal("playing", dict.fromkeys(self._movable))
        else:
            self.goal = Goal("seeking", {new: None if furthest.finished else (furthest.steps, NEVER)})

    def look_at_files(self) -> bool:
        """Starts a new run of a user's file if it has been saved since the last look. Returns whether one had."""
        if not (self.on_stage and self.files.due()):
            return False
        self.files.follow(live.run for live in self.runs.values())
        if path := self.files.saved():
            self.explain()
            try:
                self.revise(path)
            except InputError as error:  # whatever was training goes on
                self.errors.append(error)
        return path is not None

    def play(self) -> None:
        self._pause_before_moving()
        self.goal = Goal("playing", self._next_limits())

    def play_or_pause(self) -> None:
        if self.goal and self.goal.activity != "watching":
            self.pause()
        else:
            self.play()

    def _next_limits(self) -> Limits:
        """Where Play stops: at the budget's end; if it is there, at the record's end; and then a budget further on."""
        movable = self._movable
        if not all(live.run.finished for live in movable):
            return dict.fromkeys(movable)
        if behind := [live for live in movable if live.run.steps < live.run.timeline.end.steps]:
            return {live: (live.run.timeline.end.steps, NEVER) for live in behind}
        if any(live.run.diverged for live in movable):
            raise InputError(DIVERGED)
        for live in movable:
            run = live.run
            live.given_budget = live.given_budget or {key: getattr(run.settings, key) for key in BUDGETS}
            first = run.timeline.start.settings
            if first.steps is None:
                run.change(episodes=run.episodes + (first.episode_budget or DEFAULT_EPISODES))
            else:
                run.change(steps=run.steps + first.steps)
        self.notices.append("Training had finished, so it goes on for as long again.")
        return dict.fromkeys(movable)

    def step(self) -> None:
        self._pause_before_moving()
        for live in dict.fromkeys([*self._movable, self.current]):  # a stuck current run repeats its error
            try:
                live.advance(live.run.steps + 1, NEVER)
            except CodeError as error:
                self.errors.append(error)

    def drive(self, action: int, asks: bool = False) -> None:
        """Takes an action. If it `asks` for the outcome, the step waits for `choose_outcome`."""
        self._pause_before_moving()
        live = self.current
        if live.run.learners.now.over and live.run.steps and not live.shows_next_start:
            live.shows_next_start = True  # first show where the new episode starts
        elif action >= live.run.world.shape[1]:
            return
        elif asks and _should_offer_outcomes(live.run, action):
            live.offer_outcomes(action)
        else:
            live.run.choose(action)
            live.advance(live.run.steps + 1, NEVER)

    def choose_outcome(self, offer: Offer, wanted: WantedOutcome) -> None:
        """Takes the step that was offered, unless the run has moved on since."""
        self._pause_before_moving()
        live = self.current
        if live.offer is offer:
            live.run.choose(offer.action, wanted)
            live.advance(live.run.steps + 1, NEVER)

    def back(self) -> None:
        self._pause_before_moving()
        for live in self.on_stage:
            live.back()

    def go_to(self, episode: int) -> None:
        self._pause_before_moving()
        for live in self.on_stage:
            live.go_to(min(max(episode, 0), live.run.timeline.end.episodes))

    def go_to_step(self, step: int) -> None:
        self._pause_before_moving()
        for live in self.on_stage:
            live.go_to(step=min(max(step, 0), live.run.timeline.end.steps))

    def finish_episode(self) -> None:
        self._pause_before_moving()
        ends = {live: live.run.episodes + 1 for live in self._movable}
        if self._goes_by_episode:
            # Runs that are behind catch up with the furthest. If none is, they all go one episode on.
            together = max(min(ends.values()), max(ends.values()) - 1)
            ends = {live: together for live in ends if live.run.episodes < together}
        self.goal = Goal("seeking", {live: (NEVER, end) for live, end in ends.items()})

    def run_to(self, episode: int) -> None:
        self._pause_before_moving()
        for live in self.on_stage:
            end = live.run.timeline.end
            if episode <= end.episodes:
                live.go_to(episode)
            elif not live.run.timeline.undone:
                live.go_to(step=end.steps)
            live.shows_next_start = False
        self.goal = Goal("seeking", dict.fromkeys(self._movable, (NEVER, episode)))

    def train_then_go_to(self, episode: int | None, step: int | None) -> None:
        """Trains flat out to the end of the budget, and then goes back to an episode or a step, if one is given."""

        def go_back(_: Workspace) -> None:
            if step is not None:
                self.go_to_step(step)
            elif episode is not None:
                self.go_to(episode)

        self._pause_before_moving()
        self.goal = Goal("seeking", dict.fromkeys(self._movable), then=go_back)

    def run_until(self, event: str, state: int = NONE) -> None:
        if event == "policy" and any(live.run.features for live in self.on_stage):
            raise InputError("With features, nearly every step changes the greedy policy somewhere. Press Step.")
        self._pause_before_moving()
        self.goal = Goal("seeking", self._next_limits(), event, state)

    def watch(self) -> None:
        self.pause()
        for live in self.on_stage:
            live.watch(True)
        self.goal = Goal("watching", dict.fromkeys(self.on_stage))

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        if self.goal:
            self.goal.due = time.perf_counter()

    def set_by_episode(self, by_episode: bool) -> None:
        self.by_episode = by_episode

    @property
    def _goes_by_episode(self) -> bool:
        return (
            self.by_episode and len(self.on_stage) > 1 and not any(live.run.world.continuing for live in self.on_stage)
        )

    def work(self, to_be_shown: bool = True) -> float:
        """Does a slice of the goal, or else of measuring earlier episodes. Returns the seconds until more is due."""
        goal = self.goal
        if goal is None:
            worked = any(live.measure_earlier() for live in reversed(self.runs.values()) if live.unmeasured)
            return 0.0 if worked else IDLE_SECONDS
        goal.by_episode = self._goes_by_episode and goal.activity == "playing"
        wait: float = self.obey(lambda _: goal.work(self.speed, to_be_shown))
        self._collect_results(goal)
        return wait

    @property
    def is_explained(self) -> bool:
        return self.goal is None or self.goal.is_explained

    def explain(self) -> None:
        """Makes the runs fit to be shown or stopped, after a slice that was not to be shown."""
        if goal := self.goal:
            self.obey(lambda _: goal.explain())
            self._collect_results(goal)

    def _collect_results(self, goal: Goal) -> None:
        self.errors += goal.errors
        goal.errors.clear()
        if not goal.limits:
            self.goal = None
            if goal.then:
                self.follow_ups.append(goal.then)
            if goal.missed:
                self.notices.append("Training finished before that happened.")


def _should_offer_outcomes(run: Run, action: int) -> bool:
    """Whether the action has several outcomes, or a noisy reward.

    Under SARSA one outcome is enough, since the pause shows the last update with this action as its A′.
    """
    first, *others = possible_outcomes(run.world, run.state, action)
    return bool(others or first.noise or (chooses_ahead(run.learners) and run.learners.upcoming().t))


def _same_cells(one: World, other: World) -> bool:
    return one.buckets.counts == other.buckets.counts and one.shape == other.shape
