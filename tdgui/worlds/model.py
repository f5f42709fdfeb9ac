"""Transition tables: what dynamic programming reads, and the world that steps by sampling them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array, Record, inline, record_type
from tdgui.compiled.random import SPAN, below, draw, normal

# An outcome happens when a draw is at least `low` and below `high`.
OUTCOME = record_type(low="i8", high="i8", reward="f8", next="u4", terminated="?", noisy="?")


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
        first = np.flatnonzero(self.start)
        starts, outcomes = _spans(self.start[first]), _spans(self.chance)
        starts["next"] = first
        for name in ("next", "reward", "terminated", "noisy"):
            outcomes[name] = getattr(self, name)
        return starts, outcomes


def _spans(chance: Array) -> Array:
    outcomes = np.zeros(chance.shape, OUTCOME)
    total = np.cumsum(chance, axis=-1)
    outcomes["high"] = np.ceil(total / total[..., -1:] * SPAN)
    outcomes["low"][..., 1:] = outcomes["high"][..., :-1]
    return outcomes


@inline
def sample(outcomes: Array, u: int) -> Record:
    """Starts where equally likely outcomes would put the draw, so that there is seldom a search."""
    k = np.uint64(below(u, len(outcomes)))
    while u < outcomes[k].low:
        k -= np.uint64(1)
    while u >= outcomes[k].high:
        k += np.uint64(1)
    return outcomes[k]


@inline
def reset(data: Any, now: Record) -> Any:
    return sample(data[0], draw(now)[0]).next


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    outcome = sample(data[1][state, action], draw(now)[0])
    reward = outcome.reward + normal(now) if outcome.noisy else outcome.reward
    return outcome.next, reward, outcome.terminated, False
