"""Transition tables: what dynamic programming reads, and the world that steps by sampling them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array, Record, inline, record_type
from tdgui.compiled.random import SPAN, below, draw, normal

# 31 random bits pick the first outcome with a higher `bound`. It takes 16 bytes, so that big grids stay in cache.
OUTCOME = record_type(reward="f8", bound="u4", leads_to="u4")
TERMINATED, NOISY = 1 << 31, 1 << 30  # flags above the next state in `leads_to`


@dataclass(eq=False)
class Model:
    """Arrays of (states, actions, outcomes), padded with outcomes of no chance."""

    chance: Array
    next: Array
    reward: Array
    terminated: Array
    start: Array  # each state's chance of starting an episode
    noisy: Array | bool = False  # where the reward has standard normal noise added

    @classmethod
    def from_gymnasium(cls, env: Any) -> "Model":
        states, actions = int(env.observation_space.n), int(env.action_space.n)
        rows = [[o for o in env.P[s][a] if o[0] > 0] for s in range(states) for a in range(actions)]
        width = max(map(len, rows))
        table = np.array([row + [(0, 0, 0, 0)] * (width - len(row)) for row in rows], float)
        chance, after, reward, terminated = np.moveaxis(table.reshape(states, actions, width, 4), -1, 0).copy()
        return cls(chance, after.astype("u4"), reward, terminated > 0, np.array(env.initial_state_distrib, float))

    @property
    def is_sound(self) -> bool:
        """Whether the chances are chances, the states are states, and the rewards are finite."""
        states = len(self.next)
        adds_up = np.allclose(self.chance.sum(axis=2), 1) and np.isclose(self.start.sum(), 1)
        fits = self.start.shape == (states,) and self.next.max() < states
        return bool(adds_up and fits and (self.start >= 0).all() and np.isfinite(self.reward).all())

    def same_as(self, other: "Model") -> bool:
        return all(np.array_equal(getattr(self, f.name), getattr(other, f.name)) for f in fields(self))

    def to_gymnasium(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        columns = (part.tolist() for part in (self.chance, self.next, self.reward, self.terminated))
        return {
            s: {a: [o for o in zip(*row, strict=True) if o[0] > 0] for a, row in enumerate(zip(*rows, strict=True))}
            for s, rows in enumerate(zip(*columns, strict=True))
        }

    @cached_property
    def reachable(self) -> Array:
        """The states in which an agent can come to act."""
        goes_on = (self.chance > 0) & ~self.terminated
        found: Array = self.start > 0
        frontier = np.flatnonzero(found)
        while len(frontier):
            ahead = self.next[frontier][goes_on[frontier]]
            frontier = np.unique(ahead[~found[ahead]])
            found[frontier] = True
        return found

    @cached_property
    def packed(self) -> tuple[Array, Array]:
        """The data of `reset` and `step`."""
        first, flags = np.flatnonzero(self.start), np.int64(TERMINATED) * self.terminated + NOISY * self.noisy
        return _lottery(self.start[first], first, 0 * first), _lottery(self.chance, self.next + flags, self.reward)


def _lottery(chance: Array, leads_to: Array, reward: Array) -> Array:
    """Outcomes along the last axis, the least likely first."""
    order, outcomes = np.argsort(chance, kind="stable"), np.zeros(chance.shape, OUTCOME)
    total = np.cumsum(np.take_along_axis(chance, order, -1), axis=-1)
    outcomes["bound"] = np.ceil(total / total[..., -1:] * SPAN / 2)
    outcomes["leads_to"], outcomes["reward"] = (np.take_along_axis(part, order, -1) for part in (leads_to, reward))
    return outcomes


@inline
def sample(outcomes: Array, u: int) -> Record:
    """Starts where equally likely outcomes would put the draw. In their order, that is never too far on."""
    k = np.uint64(below(u, len(outcomes)))
    while u >> 1 >= outcomes[k].bound:
        k += np.uint64(1)
    return outcomes[k]


@inline
def reset(data: Any, now: Record) -> Any:
    return sample(data[0], draw(now)[0]).leads_to


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    outcome = sample(data[1][state, action], draw(now)[0])
    reward = outcome.reward + normal(now) if outcome.leads_to & NOISY else outcome.reward
    return outcome.leads_to % NOISY, reward, outcome.leads_to >= TERMINATED, False
