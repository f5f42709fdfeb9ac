"""Following one chosen state through training: its value, and how often each action is taken in it."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError, InputError, bad_setting, suggest, whole_number
from tdgui.exact.truth import Solution
from tdgui.features.encoding import Active
from tdgui.features.features import linear_values
from tdgui.run.explanation import observation_name
from tdgui.run.start import Start
from tdgui.run.timeline import Timeline, Unrepeatable
from tdgui.run.travel import QUICK_SLICES
from tdgui.worlds.outcomes import state_name
from tdgui.worlds.world import World

GivenState = int | str | Sequence[float] | None
EVEN_READINGS = 500
MOST_READINGS = 4 * EVEN_READINGS  # beyond this, every other one is dropped
EARLY_SHARE = 32  # early readings are no further apart than the training so far, divided by this
MOST_NAMED = 20_000  # states that are searched for a name
MOST_SUGGESTED = 1000  # states among which a misspelt name is looked for


def reading_points(length: int) -> Array:
    """The episodes, or steps, after which a state is read. They are closer at first, to suit a log axis."""
    widest = max(length // EVEN_READINGS, 1)
    points = [0]
    while points[-1] < length:
        gap = min(max(points[-1] // EARLY_SHARE, 1), widest)
        points.append(min(points[-1] + gap, length))
    return np.array(points[1:], int)


@dataclass(frozen=True, eq=False)
class Watched:
    """A state of one run's task."""

    start: Start
    row: int
    observation: Array | None = None  # the point within the row, on a continuous task

    @classmethod
    def of(cls, start: Start, given: GivenState) -> "Watched":
        """From a row, a name, or its parts, such as (row, column) or an observation. None is the start state."""
        world = start.world
        if given is None:
            return cls._where_episodes_start(start)
        if isinstance(given, str):
            return cls(start, _row_named(world, given))
        if not np.ndim(given):
            return cls(start, whole_number("state", given, world.shape[0] - 1))
        parts = np.array(given, float)
        if not world.buckets.continuous:
            return cls(start, _row_with_parts(world, parts))
        if parts.shape != (len(world.buckets.dimensions),):
            raise bad_setting("state", given, f"this task's observations have {len(world.buckets.dimensions)} numbers.")
        world.buckets.check(parts.tolist())
        return cls(start, int(world.buckets.rows_of(parts[None])[0]), parts)

    @classmethod
    def _where_episodes_start(cls, start: Start) -> "Watched":
        """The likeliest start, or without a model one that is drawn from a fixed seed."""
        if model := start.world.model:
            return cls(start, int(model.start.argmax()))
        learners = start.with_own_env().learners([0])
        now = learners.upcoming()
        observation = learners.world.observation(now)
        return cls(start, int(now.state), None if observation is None else np.array(observation))

    @property
    def name(self) -> str:
        features = self.start.features
        if self.observation is not None and features and not features.listed:
            return f"({observation_name(self.start.world, self.observation)})"
        return state_name(self.start.world, self.row)

    def values(self, weights: Array) -> Array:
        """The state's value in each of a stack of tables, or of weights."""
        return self._value_of(linear_values(self._active, weights)[:, 0] if self._active else weights[:, self.row])

    def true_value(self, truth: Solution) -> float:
        """What `values` converges to, or NaN where that is not known."""
        if truth.unmeasured or truth.differential or not truth.reachable[self.row]:
            return np.nan
        return float(truth.v[self.row] if truth.predicted else self._value_of(truth.q[None, self.row])[0])

    def _value_of(self, rows: Array) -> Array:
        """The best action's value, or the mean under a fixed policy."""
        world = self.start.world
        if rows.shape[1] == 1:
            return np.array(rows[:, 0])
        if self._chances is not None:
            taken = self._chances > 0
            return np.asarray(rows[:, taken] @ self._chances[taken])
        return np.asarray((rows if world.allowed is None else rows[:, world.allowed[self.row]]).max(axis=1))

    @cached_property
    def _chances(self) -> Array | None:
        policy = self.start.policy
        return None if policy is None else self.start.world.chances(policy)[self.row]

    @cached_property
    def _active(self) -> Active | None:
        features = self.start.features
        if features is None:
            return None
        if self.observation is None:
            return features.active(features.buckets.centres(np.array([self.row])))
        return features.active(np.array([self.observation], float))


def _row_named(world: World, name: str) -> int:
    rows = {state_name(world, row): row for row in range(min(world.shape[0], MOST_NAMED))}
    if name not in rows:
        remedy = suggest(name, list(rows)[:MOST_SUGGESTED])
        raise bad_setting("state", name, f"this task has no state of that name. {remedy}")
    return rows[name]


def _row_with_parts(world: World, parts: Array) -> int:
    shown = world.buckets.shown
    if parts.shape == (len(shown),):
        places = parts - [dimension.low for dimension in shown]
        if ((places >= 0) & (places < world.buckets.counts) & (places % 1 == 0)).all():
            return int(np.ravel_multi_index(tuple(places.astype(int)), world.buckets.counts))
    ranges = ", ".join(f"{each.name} {each.low:g} to {each.low + each.count - 1:g}" for each in shown)
    raise bad_setting("state", parts.tolist(), f"give a state's number, its name, or a list of: {ranges}.")


class Reading(NamedTuple):
    steps: int
    episodes: int
    value: float
    visits: Array  # so far, by action


@dataclass(frozen=True)
class History:
    """The readings of one state along a run's record."""

    watched: Watched
    readings: list[Reading]
    by_step: bool  # or else by episode

    def extended(self, steps: int, episodes: int, weights: Array, visits: Array) -> "History":
        """With one more reading, if the run has gone past the last. Old ones are thinned, so there are never many."""
        last = self.readings[-1]
        if steps <= last.steps or (episodes <= last.episodes and not self.by_step):
            return self
        earlier = self.readings if len(self.readings) < MOST_READINGS else self.readings[::2]
        return replace(self, readings=[*earlier, _read(self.watched, steps, episodes, weights, visits)])


def counts_steps(world: World, episodes: int) -> bool:
    """Whether a history goes by step, for want of episodes."""
    return world.continuing or episodes == 0


def history_of(timeline: Timeline, watched: Watched, seconds: float = math.inf) -> History:
    """Reads a state along the record. A short record is replayed for up to `seconds`; checkpoints give the rest."""
    by_step = counts_steps(timeline.start.world, timeline.end.episodes)
    deadline = time.perf_counter() + seconds
    readings = []
    if timeline.end.steps <= QUICK_SLICES * timeline.slice_steps and timeline.learners.algorithm.trusted:
        try:
            for reading in _replayed(timeline, watched, by_step):
                readings.append(reading)
                if time.perf_counter() > deadline:
                    break
            else:
                return History(watched, readings, by_step)
        except (InputError, EnvError):  # the task does not repeat itself
            readings = []
    later = [each for each in _from_checkpoints(timeline, watched) if not readings or each.steps > readings[-1].steps]
    return History(watched, readings + later, by_step)


def _replayed(timeline: Timeline, watched: Watched, by_step: bool) -> Iterator[Reading]:
    if not timeline.learners.world.repeats_itself():
        raise Unrepeatable(timeline.learners.world)
    replica = timeline.replica()
    replica.replaying = True
    end = timeline.end
    for point in [0, *reading_points(end.steps if by_step else end.episodes).tolist()]:
        if by_step:
            replica.forward(steps=point)
        else:
            replica.forward(episodes=point)
        yield _read(watched, *replica.position, replica.learners.q[0], replica.learners.visits[0])


def _from_checkpoints(timeline: Timeline, watched: Watched) -> list[Reading]:
    learners = timeline.learners
    initial = np.broadcast_to(timeline.start.initial, learners.q[0].shape)
    readings = {0: _read(watched, 0, 0, initial, np.broadcast_to(0, learners.visits[0].shape))}
    for each in timeline.checkpoints:
        readings[each.steps] = _read(watched, each.steps, each.episodes, each.arrays["q"], each.arrays["visits"])
    readings[timeline.steps] = _read(watched, *timeline.position, learners.q[0], learners.visits[0])
    return [readings[steps] for steps in sorted(readings)]


def _read(watched: Watched, steps: int, episodes: int, weights: Array, visits: Array) -> Reading:
    return Reading(steps, episodes, float(watched.values(weights[None])[0]), np.array(visits[watched.row]))


def shares(taken: Array, visits: Array) -> Array:
    """An action's share of a state's visits. NaN where the state was not visited."""
    return np.asarray(taken / np.where(visits > 0, visits, np.nan))
