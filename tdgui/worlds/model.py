"""A task's transition table: what dynamic programming reads, and what a table's world samples."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from tdgui.compiled.jit import Array

LARGEST_REWARD = 1e15  # in size, for one that a user gives in a map, a table or an option


class Outcomes(NamedTuple):
    """What can follow one action in one state."""

    chance: Array
    next: Array
    reward: Array
    terminated: Array
    noise: Array


@dataclass(eq=False)
class Model:
    """Flat arrays with an entry for each outcome, in order of state and then of action.

    Every pair of a state and an action has an outcome, and every outcome has a chance above 0.
    """

    offsets: Array  # where each pair's outcomes begin, and where the last one's end
    chance: Array
    next: Array
    reward: Array
    terminated: Array
    noise: Array  # the standard deviation of normal noise on the reward
    start: Array  # each state's chance of starting an episode
    allowed: Array | None = None  # (states, actions), if some state lacks an action
    opening_bonus: Array | None = None  # (states, actions): the mean reward added on an episode's first step

    @classmethod
    def from_outcomes(
        cls,
        start: Array,
        actions: int,
        *,
        state: Any,
        action: Any,
        next_state: Any,
        chance: Any = 1.0,
        reward: Any = 0.0,
        terminated: Any = False,
        noise: Any = 0.0,
    ) -> "Model":
        """A model from arrays that broadcast together to give an entry for each outcome, in any order.

        A state with no outcomes is terminal. Elsewhere an action with none is masked: it stays put and pays 0.
        """
        given = np.broadcast_arrays(state, action, next_state, chance, reward, terminated, noise)
        possible = np.broadcast_to(np.asarray(chance) > 0, given[0].shape)
        state, action, next_state, chance, reward, terminated, noise = (part[possible] for part in given)

        pair = state.astype("i8") * actions + action
        counts = np.bincount(pair, minlength=len(start) * actions)
        offered = counts.reshape(-1, actions) > 0
        terminal = np.asarray(~offered.any(axis=1))
        offered[terminal] = True
        lacking = np.flatnonzero(counts == 0)
        lacking_state = lacking // actions
        order = np.argsort(np.append(pair, lacking), kind="stable")

        def column(values: Array, if_lacking: Any, dtype: Any) -> Array:
            """The given values, and one more for each pair that lacks an outcome, in the model's order."""
            filled = np.append(values, np.broadcast_to(if_lacking, lacking.shape))
            return filled.astype(dtype, copy=False)[order]

        return cls(
            offsets=np.append(0, np.maximum(counts, 1).cumsum()),
            chance=column(chance, 1.0, float),
            next=column(next_state, lacking_state, "u4"),
            reward=column(reward, 0.0, float),
            terminated=column((terminated != 0) | terminal[next_state], terminal[lacking_state], bool),
            noise=column(noise, 0.0, float) if noise.any() else np.broadcast_to(0.0, order.shape),
            start=np.asarray(start, float),
            allowed=None if offered.all() else offered,
        )

    @classmethod
    def from_gymnasium(cls, env: Any) -> "Model":
        states = int(env.observation_space.n)
        actions = int(env.action_space.n)
        possible: list[Any] = []
        counts = []
        for state, action in product(range(states), range(actions)):
            outcomes = [outcome for outcome in env.P[state][action] if outcome[0] > 0]
            possible += outcomes
            counts.append(len(outcomes))
        chance, next_state, reward, terminated = np.array(possible, float).T.copy()
        start = np.array(env.initial_state_distrib, float)
        if start.shape != (states,) or not all(counts):
            raise ValueError("every state needs a chance of starting, and every action an outcome")
        offsets = np.cumsum([0, *counts])
        return cls(offsets, chance, next_state.astype("u4"), reward, terminated > 0, np.zeros(len(chance)), start)

    @property
    def shape(self) -> tuple[int, int]:
        """States and actions."""
        return len(self.start), (len(self.offsets) - 1) // len(self.start)

    def span(self, state: int, action: int) -> slice:
        """Where this pair's outcomes are in the arrays."""
        pair = int(state) * self.shape[1] + int(action)
        return slice(int(self.offsets[pair]), int(self.offsets[pair + 1]))

    def outcomes(self, state: int, action: int) -> Outcomes:
        span = self.span(state, action)
        return Outcomes(self.chance[span], self.next[span], self.reward[span], self.terminated[span], self.noise[span])

    @cached_property
    def pair(self) -> Array:
        """Each outcome's state and action, as an index into a flattened table."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype="i4"), np.diff(self.offsets))

    @property
    def state(self) -> Array:
        """The state that each outcome comes from."""
        return self.pair // self.shape[1]

    def total(self, by_outcome: Array) -> Array:
        """The sum over each pair's outcomes, as (states, actions)."""
        return np.bincount(self.pair, by_outcome).reshape(self.shape)

    def any(self, by_outcome: Array) -> Array:
        """Whether any of each pair's outcomes is marked True, as (states, actions)."""
        return np.logical_or.reduceat(by_outcome, self.offsets[:-1]).reshape(self.shape)

    @cached_property
    def terminal(self) -> Array:
        """The states in which nothing can happen: every action stays put, pays nothing and ends the episode."""
        idle = self.terminated & (self.next == self.state) & (self.reward == 0) & (self.noise == 0)
        does_something = self.any(~idle)
        return np.asarray(~does_something.any(axis=1))

    @cached_property
    def reachable(self) -> Array:
        """The states in which an agent can come to act."""
        goes_on = ~self.terminated
        return search(self.state[goes_on], self.next[goes_on], self.start > 0)

    @cached_property
    def continuing(self) -> bool:
        """Whether no episode can end."""
        return not (self.terminated & self.reachable[self.state]).any()

    @property
    def is_sound(self) -> bool:
        """Whether the chances sum to 1, every next state exists, and the rewards are finite."""
        adds_up = np.allclose(self.total(self.chance), 1) and np.isclose(self.start.sum(), 1)
        fits = self.next.max() < len(self.start)
        return bool(adds_up and fits and (self.start >= 0).all() and np.isfinite(self.reward).all())

    def same_as(self, other: "Model") -> bool:
        return all(np.array_equal(getattr(self, f.name), getattr(other, f.name)) for f in fields(self))

    def to_gymnasium(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        columns = (part.tolist() for part in (self.chance, self.next, self.reward, self.terminated))
        outcomes = list(zip(*columns, strict=True))
        states, actions = self.shape
        return {s: {a: outcomes[self.span(s, a)] for a in range(actions)} for s in range(states)}


def graph(tails: Array, heads: Array, size: int) -> "csr_array[np.float64, tuple[int, int]]":
    """The adjacency matrix of `size` nodes, with an edge from each tail to its head."""
    return csr_array((np.ones(len(tails)), (tails.astype("i4"), heads.astype("i4"))), shape=(size, size))


def search(tails: Array, heads: Array, sources: Array) -> Array:
    """A mask of the states that edges from `tails` to `heads` can reach from the mask `sources`, which count too."""
    root = len(sources)  # scipy searches from one node, so an extra node points at every source
    firsts = np.flatnonzero(sources)
    edges = graph(np.append(tails, np.full(len(firsts), root)), np.append(heads, firsts), root + 1)
    found = np.zeros(root + 1, bool)
    found[csgraph.breadth_first_order(edges, root, return_predecessors=False)] = True
    return found[:root]
