"""Bellman backups on a task's model: of one action, of every action, and in sweeps over the states."""

from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array, inline, kernel
from tdgui.worlds.model import Model

SETTLED = 2e-15  # a sweep's change in a state, as a share of that state's own value: a few roundings
SMALLEST = 1e-290  # below this, a float starts to lose digits


class Transitions(NamedTuple):
    """A model as a backup reads it."""

    rewards: Array  # the mean, by state and action
    onward: Array  # each outcome's chance, or 0 if it ends the episode
    next_states: Array  # by outcome
    offsets: Array  # where the outcomes of each (state, action) pair begin


def transitions_of(model: Model) -> Transitions:
    chance = model.chance / model.total(model.chance).ravel()[model.pair]  # a sum above 1 would let a loop's value grow
    return Transitions(model.total(chance * model.reward), chance * ~model.terminated, model.next, model.offsets)


@inline
def backup(transitions: Transitions, values: Array, gamma: float, s: int, a: int) -> float:
    """Σ p(s′,r|s,a)·(r + γ V(s′)), with nothing after a terminal transition."""
    rewards, onward, next_states, offsets = transitions
    pair = np.uint64(s * rewards.shape[1] + a)  # an index that cannot be negative needs no check
    total = 0.0
    for k in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + np.uint64(1)])):
        total += onward[k] * values[next_states[k]]
    return float(rewards[s, a] + gamma * total)


@kernel
def look_ahead(transitions: Transitions, values: Array, gamma: float, q: Array) -> None:
    """Fills `q` with every action's backup."""
    for s in range(q.shape[0]):
        for a in range(q.shape[1]):
            q[s, a] = backup(transitions, values, gamma, s, a)


@kernel
def sweep(
    transitions: Transitions,
    states: Array,
    policy: Array,
    share: float,
    gamma: float,
    source: Array,
    target: Array,
    costs: Array,
    times: int,
) -> bool:
    """V(s) ← (1 − share)·max Q(s,·) + share·Σ policy(a|s) Q(s,a), over the actions that `policy` can take.

    Sweeps go to and fro, and swap `source` and `target`, which may be one array. Returns whether the last one left
    every value settled. A value may be a small difference of gains and `costs`, so those count towards its size.
    """
    settled = False
    for time in range(times):
        settled = True
        for i in range(len(states)):
            s = states[len(states) - 1 - i if time % 2 else i]
            best = -np.inf
            mean = 0.0
            for a in range(policy.shape[1]):
                if policy[s, a] > 0:
                    q = backup(transitions, source, gamma, s, a)
                    best = max(best, q)
                    mean += policy[s, a] * q
            value = (1 - share) * best + share * mean
            if abs(value) < SMALLEST:
                value = 0.0
            settled &= abs(value - source[s]) <= SETTLED * (abs(value) + costs[s])
            target[s] = value
        source, target = target, source
    return settled
