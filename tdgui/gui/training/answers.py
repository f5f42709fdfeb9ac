"""Exact answers that only a view asks for. They are found in the background, and the latest few are kept."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.solving import Aim, solution
from tdgui.exact.truth import Solution
from tdgui.workspace.measuring import SOLVING
from tdgui.worlds.world import World

if TYPE_CHECKING:
    from tdgui.gui.training.session import Session

MOST_KEPT = 6  # all that can be on show at once: one for each of four runs, and two for a plan


@dataclass
class Answer:
    policy: Array | None  # held, so that no other table can take its id
    truth: Solution | None = None
    why_missing: str = SOLVING
    cancel: Event = field(default_factory=Event)


class Answers:
    def __init__(self, session: "Session") -> None:
        self.session = session
        self._kept: dict[Hashable, Answer] = {}

    def get(self, world: World, gamma: float, policy: Array | None = None) -> Answer:
        """The optimum, or a policy's values, as far as known. The session says `changed` when it has been found."""
        key = world, gamma, None if policy is None else id(policy)
        answer = self._kept.pop(key, None) or self._start(world, gamma, policy)
        self._kept[key] = answer
        if len(self._kept) > MOST_KEPT:
            self._kept.pop(next(iter(self._kept))).cancel.set()
        return answer

    def close(self) -> None:
        for answer in self._kept.values():
            answer.cancel.set()

    def _start(self, world: World, gamma: float, policy: Array | None) -> Answer:
        answer = Answer(policy)

        def solve() -> tuple[Solution | None, str]:
            try:
                aim = Aim(gamma, predicts=policy is not None)
                return solution(world, aim, policy, answer.cancel, everywhere=True), ""
            except InputError as error:
                return None, str(error)

        def solved(found: tuple[Solution | None, str]) -> None:
            answer.truth, answer.why_missing = found
            self.session.changed.emit()

        self.session.in_background(solve, solved)
        return answer
