"""Where an agent can get to, whatever the chances and the rewards.

`taken` marks the (state, action) pairs that it may use. `leading_to` and `ending` also take a stack of such tables.
"""

import numpy as np
from scipy.sparse import csgraph

from tdgui.compiled.jit import Array
from tdgui.worlds.model import Model, graph, search


def reached_from(model: Model, taken: Array, sources: Array) -> Array:
    """The sources, and the states that can follow them."""
    tails, heads = _edges(model, taken)
    return search(tails, heads, sources)


def leading_to(model: Model, taken: Array, targets: Array) -> Array:
    """The targets, and the states from which one of them can be reached."""
    tails, heads = _edges(model, taken)
    return search(heads, tails, np.broadcast_to(targets, taken.shape[:-1]).ravel()).reshape(taken.shape[:-1])


def ending(model: Model, taken: Array) -> Array:
    """The states in which the next step can end the episode."""
    return np.asarray((taken & model.any(model.terminated)).any(axis=-1))


def looping(model: Model, taken: Array) -> Array:
    """The states to which an agent can keep coming back, with no risk that the episode ends."""
    taken = taken & ~model.any(model.terminated)
    while True:
        edges = graph(*_edges(model, taken), len(taken))
        _, component = csgraph.connected_components(edges, connection="strong")
        leaves = model.any(component[model.next] != component[model.state])
        if not (taken & leaves).any():
            return np.asarray(taken.any(axis=1))
        taken = taken & ~leaves


def _edges(model: Model, taken: Array) -> tuple[Array, Array]:
    """The two ends of each transition that can happen and that the episode outlasts.

    In a stack, each table has its own copy of the states, numbered after those of the table before.
    """
    states, actions = model.shape
    table, outcome = np.nonzero(taken.reshape(-1, states * actions)[:, model.pair] & ~model.terminated)
    return table * states + model.state[outcome], table * states + model.next[outcome]
