"""What happened in a run, besides its log of episodes: all that is needed to take the same steps again."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import Evaluation
from tdgui.learning.loop.state import NEVER
from tdgui.run.changes import Change
from tdgui.run.checkpoints import Checkpoint
from tdgui.worlds.world import ChosenOutcome

# The fields of a record, by what their keys count.
BY_STEP = ("changes", "actions", "next_actions", "outcomes", "samples")
BY_EPISODE = ("evaluations", "errors", "weighted_errors")


class Position(NamedTuple):
    steps: int
    episodes: int


START = Position(0, 0)
FOREVER = Position(NEVER, NEVER)


class Sample(NamedTuple):
    """What is measured at a step, for the curves that need no episode to end."""

    error: float | None
    weights: list[float]  # empty unless the run has only a few
    weighted_error: float | None = None  # by visits


@dataclass
class Record:
    end: Position = START
    changes: dict[int, list[Change]] = field(default_factory=dict)  # by the steps done when they were made
    actions: dict[int, int] = field(default_factory=dict)  # chosen by hand, by step
    next_actions: dict[int, int] = field(default_factory=dict)  # the A′ that such a choice gave the step before
    evaluations: dict[int, Evaluation] = field(default_factory=dict)  # of the greedy policy, by episode
    errors: dict[int, float] = field(default_factory=dict)  # the table's RMS error, by episode
    outcomes: dict[int, ChosenOutcome] = field(default_factory=dict)  # of those `actions` whose outcome was chosen too
    samples: dict[int, Sample] = field(default_factory=dict)  # by step
    weighted_errors: dict[int, float] = field(default_factory=dict)  # like `errors`, with states weighted by visits

    def __post_init__(self) -> None:
        self._interventions = sorted({*self.changes, *self.actions, *self.next_actions})

    def next_intervention(self, step: int) -> int:
        """The first later step with a change or an action chosen by hand. A replay has to stop there."""
        place = bisect_right(self._interventions, step)
        return self._interventions[place] if place < len(self._interventions) else NEVER

    def add_change(self, step: int, change: Change) -> None:
        self.changes[step] = [*self.changes.get(step, ()), change]  # a new list, since copies share the old one
        self._add_intervention(step)

    def add_action(self, step: int, action: int, outcome: ChosenOutcome | None = None) -> None:
        self.actions[step] = action
        self.outcomes.pop(step, None)
        if outcome:
            self.outcomes[step] = outcome
        self._add_intervention(step)

    def add_next_action(self, step: int, action: int) -> None:
        self.next_actions[step] = action
        self._add_intervention(step)

    def _add_intervention(self, step: int) -> None:
        place = bisect_left(self._interventions, step)
        if self._interventions[place : place + 1] != [step]:
            self._interventions.insert(place, step)

    def part(self, first: Position, last: Position) -> "Record":
        """A copy of what lies from `first` up to, but not including, `last`."""
        steps = range(first.steps, last.steps)
        episodes = range(first.episodes, last.episodes)
        parts = {name: _within(getattr(self, name), steps) for name in BY_STEP}
        parts |= {name: _within(getattr(self, name), episodes) for name in BY_EPISODE}
        return Record(self.end, **parts)

    def copy(self) -> "Record":
        return self.part(START, FOREVER)

    def until(self, end: Position) -> "Record":
        """A copy that ends sooner. Changes made at that very step stay; an action chosen for the next one goes."""
        head = self.part(START, Position(end.steps + 1, end.episodes + 1))
        head.actions.pop(end.steps, None)
        head.outcomes.pop(end.steps, None)
        head.next_actions.pop(end.steps, None)
        head.end = end
        return head

    def joined(self, tail: "Tail") -> "Record":
        """The record as it was before `tail` was cut from it."""
        head = self.part(START, tail.start)
        parts = {name: getattr(head, name) | getattr(tail.record, name) for name in (*BY_STEP, *BY_EPISODE)}
        return Record(tail.record.end, **parts)


def _within(entries: dict[int, Any], keys: range) -> dict[int, Any]:
    return {key: entry for key, entry in entries.items() if key in keys}


@dataclass
class Tail:
    """The part of a record that a change replaced."""

    start: Position
    record: Record  # from `start` on
    log: Array  # the episodes from `start` on
    checkpoints: list[Checkpoint]
    repeatable: bool = True  # if not, only its checkpoints can bring it back
