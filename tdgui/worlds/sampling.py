"""The compiled world that steps by sampling a `Model`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array, Record, inline, record_type, seldom
from tdgui.compiled.random import SPAN, below, draw, normal
from tdgui.worlds.model import Model

# 31 random bits pick the first outcome with a higher `bound`. It takes 16 bytes, so that big grids stay in cache.
OUTCOME = record_type(reward="f8", bound="u4", leads_to="u4")
TERMINATED = 1 << 31  # flags above the next state in `leads_to`
NOISY = 1 << 30
FEW = 16  # outcomes that are quicker to scan than to bisect
unsigned: Any = np.uint64  # an index that cannot be negative needs no check


class SamplingTables(NamedTuple):
    """Models as `reset` and `step` read them, one after another for a task that changes.

    Each pair's outcomes are sorted, the least likely first.
    """

    starts: Array
    start_offsets: Array  # where each model's starts begin, and where the last one's end
    explores: bool  # whether a start is a state and a first action, as an index into the flattened table
    outcomes: Array
    noise: Array  # by outcome; empty if there is none
    offsets: Array
    width: int  # if above 0, every pair has this many outcomes, which saves reading the offsets
    states: int
    actions: int
    changes: Array  # the steps of the run from which the later models are in force


def sampling_tables(
    models: Sequence[Model], starts: Sequence[Array], changes: Sequence[int], explores: bool
) -> SamplingTables:
    def joined(name: str) -> Array:
        return getattr(models[0], name) if len(models) == 1 else np.concatenate([getattr(m, name) for m in models])

    counts = np.concatenate([np.diff(model.offsets) for model in models])
    unpadded = np.append(0, counts.cumsum())
    width = int(counts.max())
    if width > FEW or width * len(counts) > 2 * unpadded[-1]:  # padding may at most double the size
        width = 0
    offsets = np.arange(len(counts) + 1) * width if width else unpadded
    places, bounds = _sorted_bounds(joined("chance"), unpadded, offsets[1:])

    is_noisy = joined("noise") > 0
    outcomes = np.zeros(offsets[-1], OUTCOME)
    outcomes["bound"][places] = bounds
    outcomes["reward"][places] = joined("reward")
    outcomes["leads_to"][places] = joined("next") + np.int64(TERMINATED) * joined("terminated") + NOISY * is_noisy
    noise = np.zeros(len(outcomes) if is_noisy.any() else 0)
    noise[places[is_noisy]] = joined("noise")[is_noisy]
    states, actions = models[0].shape
    return SamplingTables(
        *_starts(starts), explores, outcomes, noise, offsets, width, states, actions, np.array(changes, "i8")
    )


def held_at(tables: SamplingTables, place: int, start: Array) -> SamplingTables:
    """Just one of the models, for ever, with these chances of starting in each state."""
    starts, start_offsets = _starts([start])
    return tables._replace(
        starts=starts,
        start_offsets=np.append(np.zeros(place, "i8"), start_offsets),
        explores=False,
        changes=np.zeros(place, "i8"),
    )


def certain(tables: SamplingTables, next_state: int, reward: float, terminated: bool) -> SamplingTables:
    """For one step whose outcome is chosen by hand. With no states or actions to count, every state reads one row."""
    width = max(tables.width, 1)
    outcomes = np.zeros(tables.actions * width, OUTCOME)
    outcomes["reward"] = reward
    outcomes["bound"] = SPAN / 2
    outcomes["leads_to"] = next_state + TERMINATED * terminated
    offsets = np.arange(tables.actions + 1, dtype=tables.offsets.dtype) * width
    return tables._replace(outcomes=outcomes, offsets=offsets, states=0, actions=0)


def _starts(chances: Sequence[Array]) -> tuple[Array, Array]:
    possible = [np.flatnonzero(each) for each in chances]
    offsets = np.cumsum([0, *map(len, possible)], dtype="i8")
    places, bounds = _sorted_bounds(np.concatenate([each[each > 0] for each in chances]), offsets, offsets[1:])
    starts = np.zeros(offsets[-1], OUTCOME)
    starts["bound"][places] = bounds
    starts["leads_to"][places] = np.concatenate(possible)
    return starts, offsets


def _sorted_bounds(chance: Array, offsets: Array, ends: Array) -> tuple[Array, Array]:
    """Each outcome's place and its bound, when each pair's are sorted and laid out so as to stop at `ends`."""
    places = np.zeros(len(chance), "i8")
    bounds = np.zeros(len(chance), "u4")
    counts = np.diff(offsets)
    for count in np.unique(counts).tolist():  # pairs with equally many outcomes make a matrix
        pairs = np.flatnonzero(counts == count)
        first = offsets[pairs, None]
        ranked = first + np.argsort(chance[first + np.arange(count)], kind="stable")
        total = np.cumsum(chance[ranked], axis=1)
        bounds[ranked] = np.ceil(total / total[:, -1:] * SPAN / 2)
        places[ranked] = ends[pairs, None] + np.arange(-count, 0)
    return places, bounds


@inline
def guess(first: int, count: int, u: int) -> Any:
    """The index that a draw picks if the chances are equal. With the least likely first, it is never too far on."""
    return first + below(u, count)


@inline
def scan(outcomes: Array, guessed: int, u: int) -> Any:
    """The index of the outcome that a draw picks, going forward from a guess."""
    k = unsigned(guessed)
    while u >> 1 >= outcomes[k].bound:
        k += unsigned(1)
    return k


@seldom
def bisect(outcomes: Array, first: int, count: int, u: int) -> Any:
    """The same index, among many outcomes."""
    low = guess(first, count, u)
    high = first + count - 1
    if u >> 1 < outcomes[low].bound:
        return unsigned(low)
    while low < high:
        middle = (low + high) >> 1
        if u >> 1 >= outcomes[middle].bound:
            low = middle + 1
        else:
            high = middle
    return unsigned(low)


@inline
def sample(outcomes: Array, first: int, count: int, u: int) -> Any:
    return scan(outcomes, guess(first, count, u), u) if count <= FEW else bisect(outcomes, first, count, u)


@inline
def in_force(data: SamplingTables, now: Record) -> int:
    """Which of the models."""
    place = 0
    while place < len(data.changes) and now.steps >= data.changes[unsigned(place)]:
        place += 1
    return place


@inline
def reset(data: SamplingTables, now: Record) -> Any:
    place = unsigned(in_force(data, now))
    first = data.start_offsets[place]
    count = data.start_offsets[place + unsigned(1)] - first
    start = np.int64(data.starts[sample(data.starts, first, count, draw(now)[0])].leads_to)
    if data.explores:
        now.held = start % data.actions
        return start // data.actions
    return start


@inline
def aim(data: SamplingTables, now: Record, state: int) -> None:
    now.step_draw = draw(now)[0]


@inline
def step(data: SamplingTables, now: Record, state: int, action: int, alone: bool) -> tuple[int, float, bool, bool]:
    pair = unsigned((in_force(data, now) * data.states + state) * data.actions + action)
    first = data.offsets[pair]
    k = sample(data.outcomes, first, data.offsets[pair + unsigned(1)] - first, now.step_draw)
    outcome = data.outcomes[k]
    reward = outcome.reward + data.noise[k] * normal(now) if outcome.leads_to & NOISY else outcome.reward
    return answer(outcome, reward)


@inline
def short_aim(data: SamplingTables, now: Record, state: int) -> None:
    """The short way is for one model, without noise, whose pairs all have `width` outcomes."""
    aim(data, now, state)
    now.guess = guess(state * data.actions * data.width, data.width, now.step_draw)


@inline
def short_step(
    data: SamplingTables, now: Record, state: int, action: int, alone: bool
) -> tuple[int, float, bool, bool]:
    if data.width == 1:  # there is nothing to guess
        k = unsigned(state * data.actions + action)
    else:
        k = scan(data.outcomes, now.guess + action * data.width, now.step_draw)
    return answer(data.outcomes[k], data.outcomes[k].reward)


@inline
def answer(outcome: Record, reward: float) -> tuple[int, float, bool, bool]:
    return outcome.leads_to % NOISY, reward, outcome.leads_to >= TERMINATED, False
