"""Value iteration: discounted values with no step limit, and the best return within one."""

from collections.abc import Iterator
from threading import Event

import numpy as np

from tdgui.compiled.jit import Array, inline, kernel
from tdgui.errors import InputError
from tdgui.worlds.model import Model

WORK = 2e10  # transitions to look at before giving up: about half a minute
SETTLED = 1e-14  # a sweep's largest change, as a share of the largest value


@inline
def backup(parts: tuple[Array, ...], values: Array, gamma: float, s: int, a: int) -> float:
    """Σ p(s′,r|s,a)·(r + γ V(s′)), with nothing after a terminal transition."""
    rewards, onward, after = parts
    total = 0.0
    for k in range(onward.shape[2]):
        total += onward[s, a, k] * values[after[s, a, k]]
    return float(rewards[s, a] + gamma * total)


@kernel
def sweep(
    parts: tuple[Array, ...],
    states: Array,
    policy: Array,
    share: float,
    gamma: float,
    source: Array,
    target: Array,
    times: int,
) -> float:
    """V(s) ← (1 − share)·max Q(s,·) + share·Σ policy(a|s) Q(s,a), over the actions that `policy` can take.

    Sweeps go to and fro, and swap `source` and `target`, which may be one array. Returns the last one's change.
    """
    change = 0.0
    for time in range(times):
        change = 0.0
        for i in range(len(states)):
            s = states[len(states) - 1 - i if time % 2 else i]
            best, mean = -np.inf, 0.0
            for a in range(policy.shape[1]):
                if policy[s, a] > 0:
                    q = backup(parts, source, gamma, s, a)
                    best, mean = max(best, q), mean + policy[s, a] * q
            value = best + share * (mean - best)
            change = max(change, abs(value - source[s]))
            target[s] = value
        source, target = target, source
    return change


def parts_of(model: Model) -> tuple[Array, ...]:
    return (model.chance * model.reward).sum(axis=2), model.chance * ~model.terminated, model.next


def _rounds(model: Model, cancel: Event | None, most: int = 2**62) -> Iterator[int]:
    """How many sweeps to do next: few at first, and never so many that cancelling has to wait."""
    done, size = 0, model.chance.size
    while done < most:
        if done * size > WORK or (cancel and cancel.is_set()):
            raise InputError("The exact values did not settle in reasonable time. Try a lower gamma or step limit.")
        times = min(max(2, min(done, int(1e7 / size) * 2)), most - done)
        done += times
        yield times


def action_values(
    model: Model, gamma: float, policy: Array, share: float = 0.0, cancel: Event | None = None, everywhere: bool = False
) -> Array:
    """Q for the best agent that must follow `policy` a `share` of the time.

    Share 0 gives Q*; ε with a uniform policy the ε-soft optimum; 1 the policy's own values. Rows that cannot
    be reached are solved only if `everywhere`, and are NaN where they have no answer.
    """
    parts, values = parts_of(model), np.zeros(len(policy))

    def settle(states: Array) -> None:
        largest, earlier = np.abs(model.reward).max(), np.inf
        for times in _rounds(model, cancel):
            change = sweep(parts, states, policy, share, gamma, values, values, times)
            size = np.abs(values).max()
            if change <= SETTLED * size:
                return
            # Past what any path without a loop could collect, and still moving as fast as ever.
            if gamma == 1 and size > largest * max(2 * len(states), 10_000) and change > earlier * (1 - 1e-7):
                raise InputError(
                    "gamma = 1: the values are not finite, because some rewards can or must be collected "
                    "for ever. Use a gamma below 1.",
                    "gamma",
                )
            earlier = change

    settle(np.flatnonzero(model.reachable))
    unsolved = ~model.reachable
    if everywhere:
        try:
            settle(np.flatnonzero(unsolved))
            unsolved[:] = False
        except InputError:
            values[unsolved] = 0.0
    rewards, onward, after = parts
    q: Array = rewards + gamma * (onward * values[after]).sum(axis=2)
    q[unsolved] = np.nan
    return q


def best_return(model: Model, limit: int, offered: Array, cancel: Event | None = None) -> float:
    """The most that any policy can expect within `limit` steps, undiscounted."""
    parts, states = parts_of(model), np.flatnonzero(model.reachable)
    values, spare = np.zeros(len(offered)), np.zeros(len(offered))
    for times in _rounds(model, cancel, limit):
        change = sweep(parts, states, offered, 0.0, 1.0, values, spare, times)
        values, spare = (spare, values) if times % 2 else (values, spare)
        if change <= SETTLED * np.abs(values).max():
            break
    return float(model.start @ values)
