"""The on-policy distribution: the share of its steps that an agent takes in each state."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from tdgui.compiled.jit import Array
from tdgui.worlds.model import Model
from tdgui.worlds.world import World

WORK = 3e8  # transitions to follow a step at a time: about a second
MOST_STEPS = 20_000
SETTLED = 1e-13


def onward_chances(model: Model) -> Any:
    """A sparse matrix of the chances from each (state, action) pair to each state in which the episode goes on."""
    states, actions = model.shape
    parts = model.chance * ~model.terminated, model.next.astype("i8"), model.offsets.astype("i8")
    return sparse.csr_array(parts, shape=(states * actions, states))


def action_chances(policy: Array) -> Any:
    """A sparse matrix of the policy's chances, from each state to each (state, action) pair."""
    states, actions = policy.shape
    parts = policy.ravel(), np.arange(policy.size), np.arange(states + 1) * actions
    return sparse.csr_array(parts, shape=(states, policy.size))


def share_of_visits(world: World, model: Model, policy: Array, predicted: bool) -> Array:
    """μ by state and action, within the step limit. The discount plays no part in where an agent goes."""
    if world.exploring_starts is None:
        first = model.start[:, None] * policy
    else:  # in control the first action is drawn too
        first = world.exploring_starts[:, None] * (policy if predicted else world.uniform_policy)
    onward = onward_chances(model)
    forward = (action_chances(policy) @ onward).T.tocsr()
    visits = first + _expected_visits(forward, first.ravel() @ onward, world.limit - 1)[:, None] * policy
    return np.asarray(visits / visits.sum())


def _expected_visits(forward: Any, here: Array, limit: int) -> Array:
    """The sum of each state's chance over `limit` steps. `forward` takes those chances from one step to the next."""
    visits = np.zeros(len(here))
    if not here.any():
        return visits
    followed = min(limit, MOST_STEPS, int(WORK / max(forward.nnz, 1)) + 1)
    for step in range(followed):
        ahead = forward @ here
        going_on = min(ahead.sum() / here.sum(), 1.0)
        if np.abs(ahead - going_on * here).sum() <= SETTLED * max(here.sum(), visits.sum() / limit):
            return visits + here * _geometric_sum(going_on, limit - step)  # from here on only the total changes
        visits += here
        here = ahead
    if followed < limit:  # a constant chance of being cut off stands in for the steps that are left
        system = sparse.eye_array(len(here)) - (1 - 1 / (limit - followed)) * forward
        visits += np.maximum(linalg.spsolve(sparse.csc_array(system), here), 0)
    return visits


def _geometric_sum(ratio: float, terms: int) -> float:
    if ratio == 0:
        return 1
    if ratio == 1:
        return terms
    return float(-np.expm1(terms * np.log(ratio)) / (1 - ratio))
