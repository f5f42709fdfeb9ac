"""Something that runs are working towards, a slice at a time and at the speed asked for."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tdgui.errors import CodeError
from tdgui.learning.loop.state import NEVER, NONE
from tdgui.run.pace import Pace
from tdgui.workspace.live_run import LiveRun

Limits = dict[LiveRun, tuple[int, int] | None]  # steps and episodes, or None for the budget
FULL_SPEED = float("inf")
SLICE_SECONDS = 0.03  # between chances to obey a command
FULL_SPEED_SLICE_SECONDS = 0.05  # each slice costs about a millisecond a run, whatever its length
BACKLOG_SECONDS = 0.05  # at a set speed, steps that are overdue by more than this are not made up
SHORTEST_WAIT = 0.01  # seconds
WATCHING_SPEED = 5  # steps a second, at most, so that the eye can follow
CONTINUOUS_WATCHING_SPEED = 30
RECENT_EPISODES = 10  # the mean length of so many is the guess for the next
LEEWAY = 4  # a run may take this many times a slice's steps to reach the episode where the runs meet


@dataclass
class Goal:
    activity: str  # "playing", "seeking" (always flat out) or "watching"
    limits: Limits  # of the runs that are not there yet
    until: str = ""
    state: int = NONE
    then: Callable[[Any], None] | None = None  # a command for the workspace, on getting there
    missed: bool = False  # a run came to its limit before `until`
    steps_taken: int = 0
    errors: list[CodeError] = field(default_factory=list)  # of runs that dropped out, until they are reported
    due: float = field(default_factory=time.perf_counter)  # when the next paced step is
    pace: Pace = field(default_factory=lambda: Pace(SLICE_SECONDS))
    is_explained: bool = True  # whether each run's last step has an explanation
    by_episode: bool = False  # whether the runs wait for each other at the end of an episode

    def work(self, speed: float, to_be_shown: bool = True) -> float:
        """Does a slice. Returns the seconds until there is more to do.

        Flat out, the last step of a slice that is not `to_be_shown` goes unexplained, unless it reaches the goal.
        """
        if self.activity == "watching":
            world = next(iter(self.limits)).run.world
            speed = min(speed, CONTINUOUS_WATCHING_SPEED if world.buckets.continuous else WATCHING_SPEED)
        now = time.perf_counter()
        if now < self.due:
            return self.due - now
        is_flat_out = speed == FULL_SPEED or self.activity == "seeking"
        self.pace.seconds = FULL_SPEED_SLICE_SECONDS if is_flat_out else SLICE_SECONDS
        if is_flat_out:
            with self.pace as steps:
                self._advance(steps, to_be_shown)
            return 0.0
        overdue = int((now - self.due) * speed) + 1
        largest_backlog = max(int(speed * BACKLOG_SECONDS), 1)
        owed = min(overdue, largest_backlog)
        with self.pace as affordable:
            steps = min(owed, affordable)
            self.due = max(self.due, now - BACKLOG_SECONDS) + steps / speed
            self._advance(steps)
        return 0.0 if steps < owed else max(self.due - time.perf_counter(), SHORTEST_WAIT)

    def explain(self) -> None:
        """Takes one more step if the last is unexplained. That is quicker than taking the slice again."""
        if not self.is_explained:
            self._advance(1)

    def _advance(self, steps: int, explained: bool = True) -> None:
        meeting = NEVER
        if self.by_episode:
            meeting, steps = self._next_meeting(steps)
            explained = True  # a run that then waits would have no further step to be explained by
        self.is_explained = explained
        for live, limits in list(self.limits.items()):
            if watcher := live.watcher:
                next_step = int(watcher.now.steps) + 1
                watcher.advance(next_step, explain=(next_step, NEVER))
                live.stale = True
                continue
            run = live.run
            if run.episodes >= meeting:
                continue
            last_step, last_episode = limits or run.budget
            before = run.steps
            stop = min(before + steps, last_step)
            explain_at = None if explained else (last_step, last_episode)
            try:
                stopped = live.advance(stop, min(last_episode, meeting), self.until, self.state, explain_at)
            except CodeError as error:  # the runs beside it go on
                self.errors.append(error)
                del self.limits[live]
                continue
            self.steps_taken += run.steps - before
            if stopped or run.steps >= last_step or run.episodes >= last_episode or run.diverged:
                del self.limits[live]
                self.missed |= bool(self.until) and not stopped

    def _next_meeting(self, steps: int) -> tuple[int, int]:
        """The episode at whose end the runs meet next, and the steps that each may take towards it in this slice.

        At speed that is many episodes on, since stopping after each would be slow.
        """
        runs = [live.run for live in self.limits]
        furthest = max(run.episodes for run in runs)
        recent = [run.timeline.log["length"][: run.episodes][-RECENT_EPISODES:] for run in runs]
        longest = max(lengths.mean() if len(lengths) else steps for lengths in recent)
        episodes = int(steps / longest)
        allowed = LEEWAY * steps if episodes > 1 else steps
        if any(run.episodes < furthest for run in runs):
            return furthest, allowed
        return furthest + max(episodes, 1), allowed
