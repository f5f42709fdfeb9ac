"""The exact return of a policy: carry the chance of being in each state forward, a step at a time."""

import numpy as np

from tdgui.compiled.jit import Array, kernel
from tdgui.worlds.model import Model

NEGLIGIBLE = 1e-18


def policy_returns(model: Model, policies: Array, limit: int, work: float) -> Array:
    """For each policy: its return within `limit`, its mean length, and its chance of being cut off.

    A policy that needs more than `work` transitions gets NaN.
    """
    results, states = np.zeros((len(policies), 3)), len(model.start)
    parts = model.offsets, model.chance, model.next, model.reward, model.terminated, model.start
    _carry(
        parts, np.ascontiguousarray(policies), limit, work, np.zeros((3, states)), np.zeros((2, states), "i8"), results
    )
    if model.opening_bonus is not None:
        results[:, 0] += (policies * model.opening_bonus).sum(axis=2) @ model.start
    return results


@kernel
def _carry(
    parts: tuple[Array, ...], policies: Array, limit: int, work: float, masses: Array, lists: Array, results: Array
) -> None:
    offsets, chance, after, reward, terminated, start = parts
    actions = policies.shape[2]
    for i in range(len(policies)):
        here, ahead, noted, occupied, reached = masses[0], masses[1], masses[2], lists[0], lists[1]
        count = 0
        for s in range(len(start)):
            here[s], ahead[s], noted[s], occupied[count] = start[s], 0.0, 0.0, s
            count += start[s] > 0
        t, total, length, left = 0, 0.0, 0.0, work
        noted_t, noted_count, noted_total, noted_length = 0, -1, 0.0, 0.0
        while t < limit and count and left > 0:
            found = 0
            for s in occupied[:count]:
                length += here[s]
                for a in range(actions):
                    if policies[i, s, a] <= 0:
                        continue
                    for k in range(offsets[s * actions + a], offsets[s * actions + a + 1]):
                        mass = here[s] * policies[i, s, a] * chance[k]
                        s2 = after[k]
                        total += mass * reward[k]
                        if mass > NEGLIGIBLE and not terminated[k]:
                            if ahead[s2] == 0:
                                reached[found] = s2
                                found += 1
                            ahead[s2] += mass
                here[s] = 0.0
                left -= offsets[(s + 1) * actions] - offsets[s * actions]
            here, ahead, occupied, reached, count, t = ahead, here, reached, occupied, found, t + 1

            # A policy that loops comes back to the same chances. Skip whole laps, found as Brent finds cycles.
            repeats = count == noted_count
            for s in occupied[: count if repeats else 0]:
                repeats &= abs(here[s] - noted[s]) <= 1e-14 * here[s]
            if repeats:
                laps = (limit - t) // (t - noted_t)
                total, length = total + laps * (total - noted_total), length + laps * (length - noted_length)
                t, noted_count = t + laps * (t - noted_t), -1
            elif t >= 2 * noted_t + 8:
                for s in range(len(start)):
                    noted[s] = here[s]
                noted_t, noted_count, noted_total, noted_length = t, count, total, length
        results[i, 0], results[i, 1] = total if t == limit or not count else np.nan, length
        for s in occupied[:count]:
            results[i, 2] += here[s]
