"""The commands that move the runs on stage. In a window, only the worker's thread gives them."""

import time
from collections.abc import Callable
from typing import Any

from tdgui.errors import InputError
from tdgui.learning.state import NEVER, NONE
from tdgui.run.diagnoses import DIVERGED
from tdgui.settings.model import DEFAULT_EPISODES
from tdgui.workspace.goal import FLAT_OUT, Goal, Limits
from tdgui.workspace.run_list import RunList

IDLE_SECONDS = 0.1


class Workspace(RunList):
    def __init__(self) -> None:
        super().__init__()
        self.speed = FLAT_OUT  # steps a second

    def obey(self, command: "Callable[[Workspace], Any]") -> Any:
        """Whatever a command cuts from a record ends up in the list."""
        try:
            return command(self)
        finally:
            self.list_branches()

    def play(self) -> None:
        self.pause()
        self.goal = Goal("playing", self._further())

    def play_or_pause(self) -> None:
        if self.goal and self.goal.activity != "watching":
            self.pause()
        else:
            self.play()

    def _further(self) -> Limits:
        """To the end of the budget; from there, to the end of the record; and from there, for another budget."""
        if not all(live.run.finished for live in self.group):
            return dict.fromkeys(self.group)
        if behind := [live for live in self.group if live.run.steps < live.run.timeline.end.steps]:
            return {live: (live.run.timeline.end.steps, NEVER) for live in behind}
        if any(live.run.diverged for live in self.group):
            raise InputError(DIVERGED)
        for run in (live.run for live in self.group):
            first = run.timeline.start.settings
            if first.steps is None:
                run.change(episodes=run.episodes + (first.episode_budget or DEFAULT_EPISODES))
            else:
                run.change(steps=run.steps + first.steps)
        self.notices.append("The budget was spent, so it has been extended.")
        return dict.fromkeys(self.group)

    def step(self) -> None:
        self.pause()
        for live in self.group:
            live.advance(live.run.steps + 1, NEVER)

    def drive(self, action: int) -> None:
        self.pause()
        live = self.current
        if live.run.learners.now.over and live.run.steps and not live.peeking:
            live.peeking = True  # first show where the new episode starts
        elif action < live.run.world.shape[1]:
            live.run.choose(action)
            live.advance(live.run.steps + 1, NEVER)

    def back(self) -> None:
        self.pause()
        for live in self.group:
            live.run.back()
            live.peeking = False

    def go_to(self, episode: int) -> None:
        self.pause()
        for live in self.group:
            live.run.go_to(min(max(episode, 0), live.run.timeline.end.episodes))
            live.peeking = False

    def finish_episode(self) -> None:
        self.pause()
        self.goal = Goal("seeking", {live: (NEVER, live.run.episodes + 1) for live in self.group})

    def run_to(self, episode: int) -> None:
        self.pause()
        for live in self.group:
            end = live.run.timeline.end
            if episode <= end.episodes:
                live.run.go_to(episode)
            elif not live.run.timeline.undone:
                live.run.go_to(step=end.steps)
            live.peeking = False
        self.goal = Goal("seeking", dict.fromkeys(self.group, (NEVER, episode)))

    def run_until(self, event: str, state: int = NONE) -> None:
        self.pause()
        self.goal = Goal("seeking", self._further(), event, state)

    def watch(self) -> None:
        self.pause()
        for live in self.group:
            live.watch(True)
        self.goal = Goal("watching", dict.fromkeys(self.group))

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        if self.goal:
            self.goal.due = time.perf_counter()

    def work(self) -> float:
        """Does a slice of the goal, or failing that of a chore. Returns the seconds until there is more to do."""
        if (goal := self.goal) is None:
            worked = any(live.measure_earlier() for live in reversed(self.runs.values()) if live.unmeasured)
            return 0.0 if worked else IDLE_SECONDS
        wait: float = self.obey(lambda _: goal.work(self.speed))
        if not goal.limits:
            self.goal = None
            if goal.missed:
                self.notices.append("The budget ran out before that happened.")
        return wait
