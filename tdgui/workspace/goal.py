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
FLAT_OUT = float("inf")
SLICE_SECONDS = 0.03  # between chances to obey a command
FLAT_OUT_SLICE_SECONDS = 0.05  # each slice costs about a millisecond a run, whatever its length
RECENT_EPISODES = 10  # whose lengths foretell those of the next
LEEWAY = 4  # times a slice's steps, for a run to reach the episode that the others will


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
    is_explained: bool = True  # whether each run's last step is
    by_episode: bool = False  # whether the runs wait for each other at the end of an episode

    def work(self, speed: float, to_be_shown: bool = True) -> float:
        """Does a slice. Returns the seconds until there is more to do.

        Flat out, the last step of a slice that is not `to_be_shown` goes unexplained, unless it reaches the goal.
        """
        if self.activity == "watching":
            speed = min(speed, 30 if next(iter(self.limits)).run.world.buckets.continuous else 5)
        if (wait := self.due - (now := time.perf_counter())) > 0:
            return wait
        is_flat_out = speed == FLAT_OUT or self.activity == "seeking"
        self.pace.seconds = FLAT_OUT_SLICE_SECONDS if is_flat_out else SLICE_SECONDS
        if is_flat_out:
            with self.pace as steps:
                self._advance(steps, to_be_shown)
            return 0.0
        owed = min(int((now - self.due) * speed) + 1, max(int(speed / 20), 1))
        with self.pace as steps:
            self.due = max(self.due, now - 0.05) + min(owed, steps) / speed
            self._advance(min(owed, steps))
        return 0.0 if steps < owed else max(self.due - time.perf_counter(), 0.01)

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
        recent = [run.timeline.log["length"][max(run.episodes - RECENT_EPISODES, 0) : run.episodes] for run in runs]
        longest = max(lengths.mean() if len(lengths) else steps for lengths in recent)
        episodes = int(steps / longest)
        allowed = LEEWAY * steps if episodes > 1 else steps
        if any(run.episodes < furthest for run in runs):
            return furthest, allowed
        return furthest + max(episodes, 1), allowed
