"""The compiled world that steps by sampling a `Model`."""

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


class Lotteries(NamedTuple):
    """A model as `reset` and `step` read it. Each pair's outcomes are sorted, the least likely first."""

    starts: Array
    outcomes: Array
    noise: Array  # by outcome; empty if there is none
    offsets: Array
    actions: int
    width: int  # if above 0, every pair has this many outcomes, which saves reading the offsets


def lotteries_of(model: Model) -> Lotteries:
    counts = np.diff(model.offsets)
    width = int(counts.max())
    if width > FEW or width * len(counts) > 2 * len(model.chance):  # padding may at most double the size
        width = 0
    offsets = np.arange(len(counts) + 1) * width if width else model.offsets
    places, bounds = _sorted_bounds(model.chance, model.offsets, offsets[1:])

    outcomes = np.zeros(offsets[-1], OUTCOME)
    outcomes["bound"][places] = bounds
    outcomes["reward"][places] = model.reward
    outcomes["leads_to"][places] = model.next + np.int64(TERMINATED) * model.terminated + NOISY * (model.noise > 0)
    noise = np.zeros(len(outcomes) if model.noise.any() else 0)
    if len(noise):
        noise[places] = model.noise
    return Lotteries(_starts(model.start), outcomes, noise, offsets, model.shape[1], width)


def _starts(chances: Array) -> Array:
    states = np.flatnonzero(chances)
    offsets = np.array([0, len(states)])
    places, bounds = _sorted_bounds(chances[states], offsets, offsets[1:])
    starts = np.zeros(len(states), OUTCOME)
    starts["bound"][places] = bounds
    starts["leads_to"][places] = states
    return starts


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
def scan(outcomes: Array, first: int, count: int, u: int) -> Any:
    """Samples an outcome's index. Guesses it from the draw, then scans forward: sorted so, no guess is too far on."""
    k = unsigned(first) + unsigned(below(u, count))
    while u >> 1 >= outcomes[k].bound:
        k += unsigned(1)
    return k


@seldom
def bisect(outcomes: Array, first: int, count: int, u: int) -> Any:
    """The same index, among many outcomes."""
    low = first + below(u, count)
    high = first + count - 1
    if u >> 1 < outcomes[low].bound:  # the guess is right where the chances are equal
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
    return scan(outcomes, first, count, u) if count <= FEW else bisect(outcomes, first, count, u)


@inline
def reset(data: Lotteries, now: Record) -> Any:
    return data.starts[sample(data.starts, 0, len(data.starts), draw(now)[0])].leads_to


@inline
def step(data: Lotteries, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    pair = unsigned(state * data.actions + action)
    u = draw(now)[0]
    if data.width:
        k = scan(data.outcomes, pair * unsigned(data.width), data.width, u)
    else:
        first = data.offsets[pair]
        k = sample(data.outcomes, first, data.offsets[pair + unsigned(1)] - first, u)
    outcome = data.outcomes[k]
    reward = outcome.reward + data.noise[k] * normal(now) if outcome.leads_to & NOISY else outcome.reward
    return outcome.leads_to % NOISY, reward, outcome.leads_to >= TERMINATED, False
