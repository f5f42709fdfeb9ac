"""The episode so far, for methods that wait for more rewards."""

import operator
from typing import Any, NamedTuple

from tdgui.compiled.intrinsics import overwrite
from tdgui.compiled.jit import Record, record_type
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.structures.checks import NO_ITEM, checked

KEPT_STEP = record_type(state="i4", action="i4", reward="f8", rho="f8", visits="i8", first="?")


class EpisodeStep(NamedTuple):
    state: int
    action: int
    reward: float  # the one that followed the action


@struct
class Episode:
    """A list of steps, the present one last. The room of those that are popped is used again."""

    now: Record  # its `episode_start` and `episode_length` say which part of `steps` is in use
    room: int
    steps: Pointer

    @does(len)
    def __len__(self) -> int:
        return self.now.episode_length  # type: ignore[no-any-return]

    def kept(self, t: int) -> Record:
        return self.steps[self.now.episode_start + checked(t, self.now.episode_length, NO_ITEM)]

    @does(operator.getitem, int)
    def get(self, t: int) -> EpisodeStep:
        step = self.kept(t)
        return EpisodeStep(int(step.state), int(step.action), step.reward)

    def __getitem__(self, t: int | slice) -> Any:
        return self.contents()[t] if isinstance(t, slice) else self.get(t)

    def visits(self, t: int) -> Any:
        """N for step t's cell, as it was at that step."""
        return self.kept(t).visits

    def rho(self, t: int) -> Any:
        """π(A|S) / b(A|S) for step t, as it was at that step."""
        return self.kept(t).rho

    def is_first_visit(self, t: int) -> Any:
        """Whether step t was the episode's first visit to its cell."""
        return self.kept(t).first

    def pop(self, t: int = -1) -> EpisodeStep:
        step = self.get(t)
        if checked(t, self.now.episode_length, NO_ITEM) == 0:
            self.now.episode_start += 1
        elif t != -1 and t != self.now.episode_length - 1:
            raise IndexError("only the episode's first or last step can be popped")
        self.now.episode_length -= 1
        return step

    def contents(self) -> list[EpisodeStep]:
        return [self.get(t) for t in range(self.now.episode_length)]

    def remember(self, state: int, visits: int, first: bool) -> None:
        """Adds the step under way."""
        now = self.now
        if now.episode_start + now.episode_length == self.room:
            for t in range(now.episode_length):
                overwrite(self.steps[t], self.steps[now.episode_start + t])
            now.episode_start = 0
        step = self.steps[now.episode_start + now.episode_length]
        step.state = state
        step.action = now.action
        step.reward = now.reward
        step.visits = visits
        step.first = first
        now.episode_length += 1
