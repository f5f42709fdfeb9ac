"""Where an agent can get to, whatever the chances and the rewards.

`taken` marks the (state, action) pairs that it may use.
"""

import numpy as np
from scipy.sparse import csgraph, csr_array

from tdgui.compiled.jit import Array
from tdgui.worlds.model import Model


def reached_from(model: Model, taken: Array, sources: Array) -> Array:
    """The sources, and the states that can follow them."""
    tails, heads = _edges(model, taken)
    return _search(tails, heads, sources)


def leading_to(model: Model, taken: Array, targets: Array) -> Array:
    """The targets, and the states from which one of them can be reached."""
    tails, heads = _edges(model, taken)
    return _search(heads, tails, targets)


def ending(model: Model, taken: Array) -> Array:
    """The states in which the next step can end the episode."""
    return np.asarray((taken & _can_end(model)).any(axis=1))


def looping(model: Model, taken: Array) -> Array:
    """The states to which an agent can keep coming back, with no risk that the episode ends."""
    taken = taken & ~_can_end(model)
    while True:
        graph = _graph(*_edges(model, taken), len(taken))
        _, component = csgraph.connected_components(graph, connection="strong")
        leaves = ((component[model.next] != component[:, None, None]) & (model.chance > 0)).any(axis=2)
        if not (taken & leaves).any():
            return np.asarray(taken.any(axis=1))
        taken = taken & ~leaves


def _can_end(model: Model) -> Array:
    return np.asarray((model.terminated & (model.chance > 0)).any(axis=2))


def _edges(model: Model, taken: Array) -> tuple[Array, Array]:
    """The two ends of each transition that can happen and that the episode outlasts."""
    goes_on = taken[:, :, None] & (model.chance > 0) & ~model.terminated
    return np.nonzero(goes_on)[0], model.next[goes_on]


def _graph(tails: Array, heads: Array, size: int) -> "csr_array[np.float64, tuple[int, int]]":
    return csr_array((np.ones(len(tails)), (tails.astype("i4"), heads.astype("i4"))), shape=(size, size))


def _search(tails: Array, heads: Array, sources: Array) -> Array:
    """scipy searches from one node, so an extra node points at every source."""
    root = len(sources)
    firsts = np.flatnonzero(sources)
    graph = _graph(np.append(tails, np.full(len(firsts), root)), np.append(heads, firsts), root + 1)
    found = np.zeros(root + 1, bool)
    found[csgraph.breadth_first_order(graph, root, return_predecessors=False)] = True
    return found[:root]
