"""A head start for value iteration on a long, thin task such as a chain, where a sweep moves news by one state.

Policy iteration needs few rounds there, and each round's linear system is cheap to solve by elimination.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from tdgui.compiled.jit import Array
from tdgui.exact import paths
from tdgui.exact.bellman import Transitions
from tdgui.worlds.model import Model, graph

MOST_ROUNDS = 40
MOST_WORK = 5e8  # multiplications in one elimination
TINY = 1e-280  # a gain too near to 0 for a float to be sure of
MOST_MEAN_STEPS = 1e10  # mean steps to an ending, beyond which a policy's system is too near singular to trust


def eliminated(
    model: Model,
    transitions: Transitions,
    states: Array,
    values: Array,
    policy: Array,
    share: float,
    gamma: float,
    improve: Callable[[Array], bool],
) -> Array | None:
    """`values`, with those of `states` nearly solved. None where this way is too costly, or not sure to be right.

    `policy`, `share` and `gamma` are as in `ValueIteration`. At γ = 1 only policies that end are tried, so a
    task in which it can pay to stay on a free loop is refused. `improve` sweeps the values in place, so that a better
    action's news travels far within one round, and returns whether to go on.
    """
    rewards, onward, next_states, _ = transitions
    offered = (policy > 0) & states[:, None]
    inside = offered.ravel()[model.pair] & (onward > 0) & states[next_states]  # the outcomes that stay among `states`
    order = _narrow_order(model.state[inside], next_states[inside], states)
    if order is None:
        return None
    if gamma == 1 and rewards.min() < 0 and paths.looping(model, offered & (rewards >= 0)).any():
        return None

    values = np.where(states, 0.0, values)
    immediate = rewards + gamma * model.total(onward * values[next_states])
    chosen = _towards_an_exit(model, inside, offered)
    every_state = np.arange(len(states))
    for _ in range(MOST_ROUNDS):
        followed = share * policy
        followed[every_state, chosen] += 1 - share
        chances = (followed.ravel()[model.pair] * onward)[inside]
        moves: Any = sparse.csr_array((chances, (model.state[inside], next_states[inside])), shape=(len(states),) * 2)
        found = _solved(gamma * moves[order][:, order], (followed * immediate).sum(axis=1)[order])
        if found is None:
            return None
        values[order] = found
        if not improve(values):
            return None
        q = np.where(offered, rewards + gamma * model.total(onward * values[next_states]), -np.inf)
        present = q[order, chosen[order]]
        rounding = 1e-12 * np.abs(present)
        improvable = order[q[order].max(axis=1) > present + rounding + TINY]
        if share == 1 or not len(improvable):
            return values
        chosen[improvable] = q[improvable].argmax(axis=1)
    return None


def _solved(moves: Any, rewards: Array) -> Array | None:
    """Solves V = rewards + moves·V, eliminating in the order given. None if the policy ends too rarely."""
    system = sparse.csc_array(sparse.eye_array(len(rewards)) - moves)
    try:
        factors = linalg.splu(system, permc_spec="NATURAL", diag_pivot_thresh=0)
    except RuntimeError:  # it is singular: the policy never ends
        return None
    steps = factors.solve(np.ones(len(rewards)))
    return np.asarray(factors.solve(rewards)) if ((steps > 0) & (steps < MOST_MEAN_STEPS)).all() else None


def _narrow_order(tails: Array, heads: Array, states: Array) -> Array | None:
    """The states in an order that keeps neighbours close, with hubs last. None if elimination stays costly."""
    size = len(states)
    degrees = np.bincount(np.append(tails, heads), minlength=size)
    is_hub = degrees > size / 2 + 10 * len(tails) / size  # joined to most states, and to far more than the average
    ordinary = ~is_hub[tails] & ~is_hub[heads]
    order = csgraph.reverse_cuthill_mckee(graph(tails[ordinary], heads[ordinary], size))
    order = np.append(order[(states & ~is_hub)[order]], np.flatnonzero(states & is_hub))

    places = np.zeros(size, int)
    places[order] = np.arange(len(order))
    widths = np.zeros(size)  # of the matrix's band, in each row
    tail_places = places[tails[ordinary]]
    head_places = places[heads[ordinary]]
    np.maximum.at(widths, np.maximum(tail_places, head_places), np.abs(tail_places - head_places))
    return order if ((widths + is_hub.sum()) ** 2).sum() < MOST_WORK else None


def _towards_an_exit(model: Model, inside: Array, offered: Array) -> Array:
    """Each state's action that is likeliest to bring it nearer to an outcome that is not `inside`."""
    outside = len(offered)
    heads = np.where(inside, model.next, outside)
    possible = offered.ravel()[model.pair]
    backwards = graph(heads[possible], model.state[possible], outside + 1)
    distances = csgraph.dijkstra(backwards, indices=[outside], unweighted=True, min_only=True)
    nearer = model.total(model.chance * (distances[heads] < distances[model.state]))
    return np.asarray(np.where(offered, nearer, -1).argmax(axis=1))
